"""`certeq sensitivity`."""

from collections.abc import Sequence
from pathlib import Path

import click

from certeq.cli.common import FILE_HELP, FILES, JSON, OUTPUT, emit, open_family, reading_options
from certeq.files.options import Reading


@click.command(epilog=FILE_HELP)
@FILES
@click.option(
    "--entry",
    nargs=3,
    metavar="PARAMETER ROW COLUMN",
    help="The entry to move. Rows and columns go by name or position.",
)
@click.option(
    "--outcome", metavar="REWARD[@SIGNAL]", help="The outcome whose probability moves. Default: the cell's largest."
)
@click.option("--shared", is_flag=True, help="Move the entry in every parameter that has the same law in that cell.")
@reading_options
@JSON
@OUTPUT
def command(
    files: Sequence[str],
    entry: tuple[str, str, str] | None,
    outcome: str | None,
    shared: bool,
    reading: Reading,
    as_json: bool,
    output: Path | None,
) -> None:
    """Show how much the verdicts depend on the exact numbers.

    It lists the verdicts that hang on an exact equality, which measured data would not give. With --entry it also
    gives the exact interval over which that entry can move while C1, C2 and C3 stay the same. A probability moves
    within [0, 1], and the cell's other outcomes keep their proportions. A certain reward moves without limit.
    Of a Gaussian or Poisson law, the mean moves.

    \b
    certeq sensitivity inspection
    certeq sensitivity inspection --entry strong-scanner road road
    """
    from certeq.api.regions import sensitivity

    family = open_family(files, reading, output)
    emit(sensitivity(family, entry=entry, outcome=outcome, shared=shared), as_json, output)
