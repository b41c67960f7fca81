"""`certeq sweep`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from certeq.cli.common import EXPONENT, MAX_LOSS, complain, progress_bar, reading_options, say, settings_of
from certeq.cli.playing import allow_local_modules
from certeq.files.options import Reading
from certeq.model.progress import Progress

if TYPE_CHECKING:
    from certeq.api.sweep import Sweep
    from certeq.api.sweeping.lines import Line


@click.command(epilog="Each FILE is a game file or an example, and gets a line of its own.")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--grid",
    multiple=True,
    metavar="SYMBOL=VALUES",
    help="As in p=0:1:101 (101 even steps) or p=0.1,1/3. Repeat for more.",
)
@click.option("--output", "-o", type=Path, metavar="PATH", help="A .jsonl or .csv file. Default: print JSON lines.")
@click.option("--bounds/--no-bounds", default=True, help="--no-bounds keeps to the conditions and constants.")
@click.option("--horizon", metavar="N", help="Bound, and simulate, the loss at stage N.")
@MAX_LOSS
@click.option("--simulate", is_flag=True, help="Also simulate, by default for 1e6 stages.")
@click.option("--true", metavar="NAME", help="Simulate under this parameter only.")
@click.option("--strategy", metavar="S", default="value-biased", help="As in `certeq simulate`.")
@click.option("--opponent", metavar="O", default="best-reply", help="As in `certeq simulate`.")
@click.option("--runs", metavar="R", default="1000", help="Simulated runs.")
@click.option("--seed", metavar="K", default="1", help="The seed, the same for every game.")
@click.option("--jobs", metavar="J", help="Local processes. Default: one for each core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@EXPONENT
@reading_options
@click.option("--json", "as_json", is_flag=True, help="Print nothing but JSON lines, which is the default without -o.")
def command(
    files: Sequence[str],
    grid: Sequence[str],
    output: Path | None,
    bounds: bool,
    horizon: str | None,
    max_loss: str | None,
    simulate: bool,
    true: str | None,
    strategy: str,
    opponent: str,
    runs: str,
    seed: str,
    jobs: str | None,
    scheduler: str | None,
    exponent: str | None,
    reading: Reading,
    as_json: bool,
) -> None:
    """Check many files, or a grid of symbol values.

    Each game gets one line, in order, whatever the workers. A bad game gets its error there, and the sweep goes on.
    If a sweep to a file is interrupted, the same command takes it up where it stopped. An error never takes the
    place of an answer in the file.

    \b
    certeq sweep games/*.yaml -o verdicts.csv
    certeq sweep scanner-range --grid p=0:1:101 --simulate -o grid.jsonl
    """
    from certeq.api.sweep import sweep
    from certeq.reports.wording import counted

    allow_local_modules([strategy])
    games = sweep(
        files,
        grid=settings_of(grid, "--grid"),
        bounds=bounds,
        horizon=horizon,
        max_loss=max_loss,
        exponent=exponent,
        simulate=simulate,
        true=true,
        strategy=strategy,
        opponent=opponent,
        runs=runs,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        **reading,
    )
    # A bar would tangle with lines that go to the same screen.
    with progress_bar("Sweeping", shown=bool(output) or not sys.stdout.isatty()) as progress:
        failures = games.save(output, progress) if output else _print_lines(games, progress, max_loss is not None)
    if output and not as_json:
        say(f"Wrote {counted(len(games), 'line')} to {output}\n")
    if failures:
        complain(f"{counted(len(failures), 'game')} got no answer. The first: {failures[0].error}")


def _print_lines(games: "Sweep", progress: Progress, gated: bool) -> "list[Line]":
    """Print JSON lines, and return those that failed. Only a gate on the loss goes on when nobody reads them."""
    from certeq.api.sweeping.lines import enforce_max_loss, no_answer
    from certeq.api.sweeping.records import json_line

    failures = []
    within = 0
    for done, line in enumerate(games, 1):
        if not say(json_line(line)) and not gated:
            break
        if line.error:
            failures.append(line)
        within += bool(line.within_max_loss)
        progress(done, len(games))
    if len(failures) == len(games):
        raise no_answer(failures[0])
    if gated:
        enforce_max_loss(within, len(games))
    return failures
