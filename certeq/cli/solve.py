"""`certeq solve`."""

from collections.abc import Sequence
from pathlib import Path

import click

from certeq.checks.conditions.solution import family_solution
from certeq.cli.common import FILE_HELP, FILES, JSON, OUTPUT, emit, open_family, reading_options
from certeq.files.options import Reading


@click.command(epilog=FILE_HELP)
@FILES
@JSON
@OUTPUT
@reading_options
def command(files: Sequence[str], as_json: bool, output: Path | None, reading: Reading) -> None:
    """Find each game's exact value and optimal strategies.

    You choose the row and maximise the reward (or minimise the cost); the opponent chooses the column. A row or column
    is relevant if some optimal strategy plays it. x* and y* play all the relevant ones. Where several strategies are
    optimal, x* is a central one that meets condition C1 if any does, or the one that the file pins; every command uses
    the same x*.

    --json gives every number in full, and the equalities and inequalities that describe the optimal set.

    \b
    Examples:
      certeq solve inspection
      certeq solve matrix.csv --json
    """
    emit(family_solution(open_family(files, reading, output)), as_json, output)
