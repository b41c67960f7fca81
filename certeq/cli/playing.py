"""What the commands that play a game share."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from certeq.cli.common import emit, progress_bar
from certeq.files.output import write_atomically
from certeq.model.progress import Progress

if TYPE_CHECKING:
    from certeq.sim.learners.replay import Replay
    from certeq.sim.runs.simulation import Simulation

SEED = click.option("--seed", metavar="K", help="Fixes the result. Default: a new one, which is reported.")
JOBS = click.option("--jobs", metavar="J", help="How many cores to use. Default: all.")
DATA_OUTPUT = click.option(
    "--output", "-o", type=Path, metavar="PATH", help="Write the JSON to this file, or a table if it ends in .csv."
)


@contextmanager
def watching(title: str) -> Iterator[Progress]:
    """A progress bar, with any warning shown at once as a plain line."""
    with warnings.catch_warnings(), progress_bar(title) as progress:
        warnings.showwarning = lambda message, *_, **__: print(f"certeq: {message}", file=sys.stderr, flush=True)
        yield progress


def emit_data(result: "Simulation | Replay", as_json: bool, output: Path | None) -> None:
    if output and output.suffix.lower() == ".csv":
        write_atomically(output, result.to_csv())
        output = None
    emit(result, as_json, output)
