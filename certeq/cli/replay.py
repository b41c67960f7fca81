"""`certeq replay`."""

from collections.abc import Sequence
from pathlib import Path

import click

from certeq.cli.common import EXPONENT, FILE_HELP, FILES, JSON, SLACK, open_family, reading_options
from certeq.cli.playing import DATA_OUTPUT, emit_data
from certeq.files.options import Reading
from certeq.files.output import check_output


@click.command(epilog=FILE_HELP)
@FILES
@click.option(
    "--log", type=Path, metavar="FILE", required=True, help="A CSV file with the headers row, column and reward."
)
@click.option("--strategy", metavar="S", default="value-biased", help="mle, value-biased, cost-biased or probing.")
@EXPONENT
@SLACK
@reading_options
@JSON
@DATA_OUTPUT
def command(
    files: Sequence[str],
    log: Path,
    strategy: str,
    exponent: str | None,
    slack: str | None,
    reading: Reading,
    as_json: bool,
    output: Path | None,
) -> None:
    """Run a learner over a log of real play.

    It shows what the learner believes after the log, what it would play next, and where its estimate changed.
    The JSON, and a .csv output, have every stage. The log has one line a stage; rows and columns are names, or
    numbers from 0.

    \b
    certeq replay inspection --log stages.csv --strategy mle
    """
    from certeq.api.learner import replay

    if output:
        check_output(output, [log])
    family = open_family(files, reading, output)
    for_log = reading | {"set": None}
    emit_data(replay(family, log=log, strategy=strategy, exponent=exponent, slack=slack, **for_log), as_json, output)
