"""`certeq simulate`."""

from collections.abc import Sequence
from pathlib import Path

import click

from certeq.cli.common import (
    EXPONENT,
    FILE_HELP,
    FILES,
    JSON,
    SLACK,
    TRUE_NAME,
    noted,
    progress_bar,
    reading_options,
    settings_of,
)
from certeq.cli.playing import DATA_OUTPUT, JOBS, SEED, allow_local_modules, emit_data
from certeq.files.loading import load, load_family
from certeq.files.options import Reading
from certeq.files.output import check_output
from certeq.model.errors import InputError, located
from certeq.model.family import Family


@click.command(epilog=FILE_HELP)
@FILES
@TRUE_NAME
@click.option(
    "--strategy",
    multiple=True,
    metavar="S",
    help="mle, value-biased (the default), cost-biased, probing; ucb, thompson, exp3; or your module:factory. "
    "Repeat it to compare.",
)
@click.option(
    "--opponent",
    metavar="O",
    default="best-reply",
    help="best-reply, hide, stall, trap, floor, worst-case, saddle, uniform, column:J or mix:1/3,2/3.",
)
@click.option("--horizon", metavar="N", default="1e5", help="The number of stages, up to 1e15.")
@click.option("--runs", metavar="R", default="1000", help="The number of independent runs.")
@SEED
@click.option("--world", metavar="FILE", help="Draw the outcomes from this family's parameter --true instead.")
@click.option("--plot", type=Path, metavar="FILE", help="Draw the curves in a .pdf, .svg or .png file.")
@click.option("--report", type=Path, metavar="FILE", help="Write the comparison as a .html, .md or .tex report.")
@click.option("--fragment", is_flag=True, help="In --report, only the table and the figure, for your own paper.")
@click.option("--legend", multiple=True, metavar="S=TEXT", help="What --plot and --report call a strategy.")
@click.option("--scale", metavar="linear|log|panels", help="The axis of the loss; panels gives each strategy its own.")
@click.option("--title", metavar="TEXT", help="The figure's title, which may be empty.")
@click.option("--no-bounds", is_flag=True, help="Leave out the certified bounds.")
@JOBS
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@EXPONENT
@SLACK
@reading_options
@JSON
@DATA_OUTPUT
def command(
    files: Sequence[str],
    true: str,
    strategy: Sequence[str],
    opponent: str,
    horizon: str,
    runs: str,
    seed: str | None,
    world: str | None,
    plot: Path | None,
    report: Path | None,
    fragment: bool,
    legend: Sequence[str],
    scale: str | None,
    title: str | None,
    no_bounds: bool,
    jobs: str | None,
    scheduler: str | None,
    exponent: str | None,
    slack: str | None,
    reading: Reading,
    as_json: bool,
    output: Path | None,
) -> None:
    """Play the game many times, and measure the loss.

    The loss is how much worse the learner does than the value of the true game. The estimators and probing leap
    over stages in which the estimate cannot change, so 1e12 stages take little longer than 1e6. The baselines and
    your own learners play every stage.

    The opponent best-reply takes the column that costs the learner most now. hide gives away the least
    information, and stall takes the most loss for each unit of it. trap follows the certificate's plan against the
    MLE, and floor the witness of each strategy's floor per log n. worst-case is the policy that does most harm by
    the horizon, as in `certeq worst-case`; it is within reach for small games only.

    In a game with unknowns, --true may give values between the levels, as in a=0.55,b=0.3.

    \b
    certeq simulate inspection --true strong-scanner --horizon 1e9 \\
        --strategy mle --strategy value-biased --plot loss.png
    """
    from certeq.api.simulate import simulate
    from certeq.reports.pages.comparison import comparison_report
    from certeq.reports.plots import save_figure
    from certeq.reports.plots.loss import Layout, draw_loss

    _check_outputs([*files, world] if world else files, output, plot, report)
    if fragment and not report:
        raise InputError("--fragment is a form of --report. Add that, as in --report comparison.tex.")
    if (legend or scale or title is not None) and not (plot or report):
        raise InputError("--legend, --scale and --title shape a figure. Add --plot or --report.")
    names = list(dict.fromkeys(strategy or ["value-biased"]))
    layout = Layout.read(names, settings_of(legend, "--legend", "mle=Plain"), scale, title)
    family, real = _games(files, world, reading)
    noted(family, files)
    allow_local_modules(strategy)
    with progress_bar("Simulating") as progress:
        result = simulate(
            family,
            true=true,
            strategy=strategy or "value-biased",
            opponent=opponent,
            horizon=horizon,
            runs=runs,
            seed=seed,
            exponent=exponent,
            slack=slack,
            world=real,
            bounds=not no_bounds,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    emit_data(result, as_json, output)
    if plot:
        save_figure(plot, lambda axes: draw_loss(axes, result, layout), layout.size(result))
    if report:
        comparison_report(result, layout).save(report, fragment=fragment)


def _check_outputs(inputs: Sequence[str], data: Path | None, plot: Path | None, report: Path | None) -> None:
    from certeq.reports.pages.page import read_format
    from certeq.reports.plots import figure_format

    for path in filter(None, (data, plot, report)):
        check_output(path, inputs)
    if plot:
        figure_format(plot)
    if report:
        read_format(report.suffix)
    for kind, other in (("plot", plot), ("report", report)):
        if other and data and other.resolve() == data.resolve():
            raise InputError(f"{other} is named for both the {kind} and the data. Give each its own file.")


def _games(files: Sequence[str], world: str | None, reading: Reading) -> tuple[Family, Family | None]:
    """The learner's game and the world. Each takes the settings of the symbols that it has."""
    if world is None:
        return load_family(files, **reading), None
    settings = reading.pop("set", None) or {}
    games = load(files, **reading), load(world, **reading)
    ours, theirs = (() if isinstance(game, Family) else game.symbol_names for game in games)
    family = load_family(
        games[0], set={name: settings[name] for name in settings if name in ours or name not in theirs}
    )
    with located(world):
        return family, load_family(games[1], set={name: settings[name] for name in settings if name in theirs})
