"""certeq bandit-game"""

from pathlib import Path

import click

from certeq.cli.common import JSON, OUTPUT, emit, progress_bar
from certeq.files.options import FLAGS
from certeq.files.output import check_output


@click.command(epilog="FILE is a bandit game (.yaml, .json, .toml), its certificate, or an example.")
@click.argument("file", metavar="FILE")
@click.option("--first", metavar="A|B", default="A", help="Who pulls first.")
@click.option(
    "--state", metavar="0,0,...", help="The start state: a position from 0, or a name, for each arm. Default: zeros."
)
@click.option("--horizon", metavar="T", help="The number of stages, in place of the file's.")
@click.option("--exact", is_flag=True, help="Work in rationals. The JSON is then a certificate.")
@click.option("--check/--no-check", default=True, help="Compute each player's best reply to the other's policy.")
@click.option("--full", is_flag=True, help="Give the values and the policies at every state.")
@click.option("--runs", metavar="R", help="Also play so many games, and compare the rewards with the values.")
@click.option("--seed", metavar="K", default="0", help="The seed of those games.")
@click.option("--encoding", metavar="NAME", help=FLAGS["encoding"].help)
@JSON
@OUTPUT
def command(
    file: str,
    first: str,
    state: str | None,
    horizon: str | None,
    exact: bool,
    check: bool,
    full: bool,
    runs: str | None,
    seed: str,
    encoding: str | None,
    as_json: bool,
    output: Path | None,
) -> None:
    """Solve a game in which two players share Markov arms.

    The players take turns.
    Only the pulled arm moves, and the player who pulled earns a reward at its new state. Backward induction gives
    each player's value and an equilibrium, which is then checked. A tie goes to the lowest arm, and the output says
    where that matters to the other player. The values are floats with a proven error bound, unless you ask for
    --exact. The exit code is 1 if simulated play contradicts them.

    \b
    certeq examples shared-fishery        (prints a game, as a model for your own)
    certeq bandit-game shared-fishery --first B --state low,high --runs 1e5
    certeq bandit-game shared-fishery --exact -o fishery.json
    certeq verify fishery.json
    """
    from certeq.api.bandit import load_bandit, read_play_options, simulate_bandit, solve_bandit

    if output:
        check_output(output, [file])
    if runs is not None:
        read_play_options(runs, seed)
    game = load_bandit(file, encoding=encoding)
    with progress_bar("Solving, then checking") as progress:
        solution = solve_bandit(
            game, first=first, state=state, horizon=horizon, exact=exact, check=check, full=full, progress=progress
        )
        solution.check_equilibrium(progress)
        played = None if runs is None else simulate_bandit(solution, runs=runs, seed=seed, progress=progress)
    emit(played or solution, as_json, output)
    if played and not played.agrees:
        raise click.exceptions.Exit(1)
