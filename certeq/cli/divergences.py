"""`certeq divergences`."""

from collections.abc import Sequence
from pathlib import Path

import click

from certeq.cli.common import FILE_HELP, FILES, JSON, OUTPUT, TRUE_NAME, TRUNCATION, emit, open_family, reading_options
from certeq.files.options import Reading


@click.command(epilog=FILE_HELP)
@FILES
@TRUE_NAME
@TRUNCATION
@reading_options
@JSON
@OUTPUT
def command(
    files: Sequence[str],
    true: str,
    truncation: str | None,
    reading: Reading,
    as_json: bool,
    output: Path | None,
) -> None:
    """Show what each wrong estimate loses and learns.

    For each estimate and column: the loss d of one stage, and the information I that the stage gives against that
    estimate. Î is the plain Kullback-Leibler divergence, and I is truncated at M0. A column with d > 0 and I = 0
    breaks C1, and may trap the MLE.

    \b
    certeq divergences inspection --true strong-scanner
    """
    from certeq.api.divergences import divergences

    emit(divergences(open_family(files, reading, output), true=true, truncation=truncation), as_json, output)
