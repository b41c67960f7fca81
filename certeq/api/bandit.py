"""Yoshida's two-player bandit game: load it, solve it, and play it."""

from dataclasses import replace
from typing import Any

from certeq.checks.bandit.solution import BanditSolution
from certeq.files.bandits import read_bandit, read_horizon
from certeq.files.options import check_values
from certeq.files.text import MAX_BYTES, MAX_VALUES
from certeq.model.bandit import PLAYERS, BanditGame
from certeq.model.errors import InputError, LimitError, located, unknown
from certeq.model.numbers import read_count
from certeq.model.progress import Progress
from certeq.sim.bandit import BanditSimulation, play
from certeq.symbolic.bandit.induction import silent
from certeq.symbolic.bandit.solve import solve

_CHECKED_AT_ONCE = 1_000_000
"""Up to so many choices, best replies are computed before the solution is returned."""


def load_bandit(source: Any, *, encoding: str | None = None) -> BanditGame:
    """Read a bandit game: a path, an example's name, a mapping in the shape of a file, or a certificate.

    encoding: as for `load`.
    """
    check_values({"encoding": encoding})
    return read_bandit(source, encoding)


def solve_bandit(
    game: Any,
    *,
    first: str = "A",
    state: object = None,
    horizon: object = None,
    exact: bool = False,
    check: bool = True,
    full: bool = False,
    progress: Progress = silent,
) -> BanditSolution:
    """Both players' values at every state, and their equilibrium policies at every stage (Iteration 1).

    game: a bandit game, or anything that `load_bandit` takes.
    first: who pulls at stage 1, "A" or "B".
    state: the start state, as a position or a name for each arm. The default is all zeros.
    horizon: the number of stages, in place of the game's own.
    exact: work in rationals. The values are then Fractions, and the JSON is a certificate.
    check: compute each player's best reply to the other's policy (Theorem 1). With over a million choices
        (states × stages) in floats, that waits until `equilibrium_checked` is read or the solution is shown.
    full: put the values at every state, and the policies, in the JSON and the printed form.
    progress: is called with the stages done and their total.

    >>> solve_bandit("shared-fishery", horizon=2, exact=True).values((0, 0))
    (Fraction(359, 125), Fraction(783, 200))
    """
    game = read_bandit(game)
    if horizon is not None:
        game = replace(game, horizon=read_horizon(horizon))
    if (player := str(first).strip().upper()) not in PLAYERS:
        with located("first"):
            raise unknown("player", first, PLAYERS)
    start = game.read_state(state)
    if full:
        _check_listable(game, exact)
    found = solve(game, PLAYERS.index(player), game.position(start), exact, progress)
    solution = BanditSolution(game, player, start, check, full, found)
    if exact or game.size * game.horizon <= _CHECKED_AT_ONCE:
        solution.check_equilibrium(progress)
    return solution


def _check_listable(game: BanditGame, exact: bool) -> None:
    """The tables must stay small enough to read back."""
    digits = 0.61 * game.exact_bits(game.horizon) + 8 if exact else 25
    if game.size * (game.horizon + 4) > MAX_VALUES or game.size * (2 * digits + 3 * game.horizon) > 0.9 * MAX_BYTES:
        raise LimitError(
            f"the tables for {game.size:,} states and {game.horizon:,} stages are too large to write out. Leave out "
            "--full, and choose a state with --state or read `all_values` and `policies` in Python."
        )


def simulate_bandit(
    solution: Any, *, runs: object = 100_000, seed: object = 0, progress: Progress = silent, **options: Any
) -> BanditSimulation:
    """Play the game under its equilibrium policies from the start state, and compare the rewards with the values.

    solution: what `solve_bandit` returned; or a game, which is first solved with the other options, such as `first`.
    """
    count, key = read_play_options(runs, seed)
    if not isinstance(solution, BanditSolution):
        solution = solve_bandit(solution, progress=progress, **options)
    elif options:
        raise InputError(f"{', '.join(options)}: the game is already solved. Give that to `solve_bandit`.")
    return play(solution, count, key, progress)


def read_play_options(runs: object, seed: object) -> tuple[int, int]:
    return read_count(runs, "runs", least=2, most=10**9), read_count(seed, "seed", least=0)
