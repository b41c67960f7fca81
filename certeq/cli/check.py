"""`certeq check`."""

from collections.abc import Sequence
from pathlib import Path

import click

from certeq.cli.common import (
    EXPONENT,
    FILE_HELP,
    FILES,
    JSON,
    MAX_LOSS,
    OUTPUT,
    REQUIRE,
    SLACK,
    TRUNCATION,
    emit,
    open_family,
    progress_bar,
    reading_options,
    say,
)
from certeq.files.options import Reading
from certeq.files.output import write_atomically
from certeq.model.errors import InputError


@click.command(epilog=FILE_HELP)
@FILES
@click.option("--horizon", metavar="N", help="Also bound the loss at stage N, as in 1e6.")
@click.option(
    "--bounds/--no-bounds",
    default=True,
    help="--no-bounds keeps to the paper: conditions, constants and the growth that they give.",
)
@click.option("--tune", is_flag=True, help="Choose x* and the exponent to lower the value-biased bound at the horizon.")
@click.option("--repair", is_flag=True, help="Name the cells where a side signal would mend a failed condition.")
@click.option("--repaired", type=Path, metavar="PATH", help="Write the game with those signals (.yaml, .json or .csv).")
@click.option("--advice", type=Path, metavar="PATH", help="Write the answers by unknown, and all other advice.")
@REQUIRE
@MAX_LOSS
@EXPONENT
@SLACK
@TRUNCATION
@reading_options
@JSON
@OUTPUT
def command(
    files: Sequence[str],
    horizon: str | None,
    bounds: bool,
    tune: bool,
    repair: bool,
    repaired: Path | None,
    advice: Path | None,
    require: Sequence[str],
    max_loss: str | None,
    exponent: str | None,
    slack: str | None,
    truncation: str | None,
    reading: Reading,
    as_json: bool,
    output: Path | None,
) -> None:
    """Prove how fast the loss can grow, and bound it.

    The loss is how far the expected total reward falls short of what you could guarantee if you knew the true game.
    Under C1 (no column both hurts a wrong estimate and hides the error) the plain MLE's loss is bounded. Under the
    weaker C2 (hiding a better game always costs the opponent) the value-biased strategy's is. It is never worse
    than logarithmic. The JSON is a certificate, which `certeq verify` checks.

    \b
    certeq check inspection
    certeq check game.yaml --horizon 1e6 -o certificate.json
    certeq check game.yaml --require bounded
    certeq check game.yaml --horizon 1e6 --max-loss 500
    """
    from certeq.api.check import advise, check, enforce
    from certeq.checks.certificate.max_loss import read_max_loss
    from certeq.checks.certificate.requirements import read_requirements

    family = open_family(files, reading, output, repaired, advice)
    requirements = read_requirements(require)
    limit = read_max_loss(max_loss, has_horizon=horizon is not None)
    form = repaired and repaired.suffix.lower().removeprefix(".").replace("yml", "yaml")
    if repaired and form not in ("yaml", "json", "csv"):
        raise InputError(f"--repaired {repaired}: give a path that ends in .yaml, .json or .csv.")
    with progress_bar("Checking") as progress:
        certificate = check(
            family,
            horizon=horizon,
            bounds=bounds,
            tune=tune,
            repair=repair or bool(repaired),
            exponent=exponent,
            slack=slack,
            truncation=truncation,
            progress=progress,
        )
    if repaired and form and certificate.repair:
        from certeq.api.export import export

        write_atomically(repaired, export(certificate.repair.family, to=form))
    if advice:
        write_atomically(advice, advise(certificate).to_json())
    emit(certificate, as_json, output)
    within_limit = enforce(certificate, requirements, limit)
    if within_limit and not as_json:
        say(f"\n{within_limit}\n")
