"""`certeq export`"""

from collections.abc import Sequence
from pathlib import Path

import click

from certeq.cli.common import EXPONENT, FILE_HELP, FILES, reading_options, say
from certeq.files.options import Reading
from certeq.files.output import check_output, write_atomically
from certeq.model.errors import InputError


@click.command(epilog=FILE_HELP)
@FILES
@click.option("--to", metavar="FORMAT", help="json, yaml, csv, nfg, smtlib or prism. Default: the extension of -o.")
@click.option("--true", metavar="NAME", help="For nfg and prism: the parameter.")
@click.option("--strategy", metavar="S", help="For prism: mle, value-biased (the default) or cost-biased.")
@click.option("--horizon", metavar="N", help="For prism: the number of stages.")
@EXPONENT
@click.option("--output", "-o", type=Path, metavar="PATH", help="Write to this file.")
@reading_options
def command(
    files: Sequence[str],
    to: str | None,
    true: str | None,
    strategy: str | None,
    horizon: str | None,
    exponent: str | None,
    output: Path | None,
    reading: Reading,
) -> None:
    """Write a game in another format, with every number exact.

    \b
    json, yaml  everything: unknowns, symbols, counts, costs, signals and pins
    csv         a line for each outcome of each cell; no symbols
    nfg         for Gambit: the mean payoffs of one parameter
    smtlib      for Z3: the claims about a game, or those of a certificate; unsat if they all hold
    prism       for Storm or PRISM: the decision problem that `certeq worst-case` solves

    Whatever the format leaves out is named on standard error.

    \b
        certeq export inspection --to csv
        certeq export inspection --true weak-scanner -o weak.nfg
        certeq export certificate.json -o claims.smt2
        certeq export inspection --true weak-scanner --horizon 50 -o play.prism
    """
    from certeq.api.export import export

    if output:
        check_output(output, files)
    named = (to or (output.suffix[1:] if output else "")).lower()
    if not named:
        raise InputError("no format is given. Name one, as in --to yaml.")
    target = {"yml": "yaml", "smt2": "smtlib"}.get(named, named)
    text = export(files, target, true=true, strategy=strategy, horizon=horizon, exponent=exponent, **reading)
    if output:
        write_atomically(output, text)
    else:
        say(text)
