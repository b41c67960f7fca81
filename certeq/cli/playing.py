"""What the commands that play a game share."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from certeq.cli.common import emit
from certeq.files.output import write_atomically

if TYPE_CHECKING:
    from certeq.sim.learners.replay import Replay
    from certeq.sim.runs.simulation import Simulation

SEED = click.option("--seed", metavar="K", help="Fixes the result. Default: a new one, which is reported.")
JOBS = click.option("--jobs", metavar="J", help="How many cores to use. Default: all.")
DATA_OUTPUT = click.option(
    "--output", "-o", type=Path, metavar="PATH", help="Write the JSON to this file, or a table if it ends in .csv."
)


def allow_local_modules(strategies: Iterable[str]) -> None:
    """Let `module:factory` name a module in the current folder, where an installed command does not look."""
    if any(":" in name for name in strategies) and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())


def emit_data(result: "Simulation | Replay", as_json: bool, output: Path | None) -> None:
    if output and output.suffix.lower() == ".csv":
        write_atomically(output, result.to_csv())
        output = None
    emit(result, as_json, output)
