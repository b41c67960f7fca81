"""`certeq verify`."""

from collections.abc import Sequence
from pathlib import Path

import click

from certeq.cli.common import JSON, MAX_LOSS, OUTPUT, REQUIRE, emit, progress_bar, reading_options
from certeq.files.options import Reading
from certeq.files.output import check_output


@click.command(epilog="FILE is a certificate (.json) or a report (.html).")
@click.argument("certificate", type=Path, metavar="FILE")
@REQUIRE
@MAX_LOSS
@click.option("--horizon", metavar="N", help="The number of stages for --max-loss. Default: the certificate's own.")
@click.option("--game", multiple=True, metavar="FILE", help="Insist on this game: its labels, laws, order and pins.")
@click.option("--effort", metavar="E", help="The most work to do, in about seconds. The default grows with the game.")
@click.option("--no-float-filter", is_flag=True, help="Check every inequality in exact arithmetic, however slow.")
@reading_options
@JSON
@OUTPUT
def command(
    certificate: Path,
    require: Sequence[str],
    max_loss: str | None,
    horizon: str | None,
    game: Sequence[str],
    effort: str | None,
    no_float_filter: bool,
    reading: Reading,
    as_json: bool,
    output: Path | None,
) -> None:
    """Check a certificate, without trusting the code that made it.

    Every claim is checked from the game and its witness, with no solver. The exit code is 0 if all are proven, 1 if
    not, and 3 if the effort runs out. A valid certificate may well prove bad news: use --require to demand a verdict,
    --max-loss to demand a number, and --game to make sure that it is about your game.

    \b
    certeq check inspection -o certificate.json
    certeq verify certificate.json --game inspection
    """
    from certeq.api.verify import verify

    if output:
        check_output(output, [certificate, *game])
    with progress_bar("Verifying") as progress:
        result = verify(
            certificate,
            require=require,
            max_loss=max_loss,
            horizon=horizon,
            game=game or None,
            effort=effort,
            float_filter=not no_float_filter,
            progress=progress,
            **reading,
        )
    emit(result, as_json, output)
    if not result.valid:
        raise click.exceptions.Exit(1)
