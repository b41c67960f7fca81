"""`certeq confirm`."""

from collections.abc import Sequence
from pathlib import Path

import click

from certeq.cli.common import (
    EXPONENT,
    FILE_HELP,
    FILES,
    JSON,
    OUTPUT,
    SLACK,
    emit,
    open_family,
    progress_bar,
    reading_options,
)
from certeq.cli.playing import JOBS, SEED
from certeq.files.options import Reading


@click.command(epilog=FILE_HELP)
@FILES
@click.option("--horizon", metavar="N", default="1e9", help="The number of stages, up to 1e15.")
@click.option("--runs", metavar="R", help="Runs for each opponent. Default: 1000, fewer above 6 parameters.")
@click.option(
    "--strategy",
    metavar="S",
    multiple=True,
    default=("mle", "value-biased"),
    help="mle, value-biased, cost-biased or probing; may be repeated. Default: the first two.",
)
@SEED
@JOBS
@EXPONENT
@SLACK
@reading_options
@JSON
@OUTPUT
def command(
    files: Sequence[str],
    horizon: str,
    runs: str | None,
    strategy: Sequence[str],
    seed: str | None,
    jobs: str | None,
    exponent: str | None,
    slack: str | None,
    reading: Reading,
    as_json: bool,
    output: Path | None,
) -> None:
    """Put the predicted growth of the loss beside simulated play.

    For each true parameter, each strategy meets several opponents, and the worst is shown.
    A prediction is contradicted (exit code 1) only if the mean loss crosses a proven bound, by a test that errs at
    most once in a million confirmations. For a game of counts, it also shows what errors in the counts may cost.
    Where the levels of an unknown come from a range, it measures the loss between them, beside that of ucb.

    \b
    certeq confirm inspection --horizon 1e12 --seed 1
    """
    from certeq.api.confirm import confirm

    family = open_family(files, reading, output)
    with progress_bar("Confirming") as progress:
        result = confirm(
            family,
            horizon=horizon,
            runs=runs,
            strategy=strategy,
            seed=seed,
            exponent=exponent,
            slack=slack,
            jobs=jobs,
            progress=progress,
        )
    emit(result, as_json, output)
    if result.refuted:
        raise click.exceptions.Exit(1)
