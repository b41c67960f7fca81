"""Yoshida's two-player bandit game: load it, solve it, and play it."""

from dataclasses import replace
from typing import TypedDict, Unpack

from certeq.checks.bandit.solution import BanditSolution
from certeq.files.bandits import read_bandit, read_horizon
from certeq.files.options import check_values
from certeq.files.sources import BanditSource
from certeq.files.text import MAX_BYTES, MAX_VALUES
from certeq.model.bandit import PLAYERS, BanditGame, StateLike
from certeq.model.errors import InputError, LimitError, located, unknown
from certeq.model.numbers import Number, read_count
from certeq.model.progress import Progress
from certeq.sim.bandit import BanditSimulation, play
from certeq.symbolic.bandit.induction import silent
from certeq.symbolic.bandit.solve import solve

_CHECKED_AT_ONCE = 1_000_000
"""Up to so many choices, best replies are computed before the solution is returned."""


class Solving(TypedDict, total=False):
    """The keywords that `solve_bandit` describes."""

    first: str
    state: StateLike | None
    horizon: Number | None
    exact: bool
    check: bool
    full: bool


def load_bandit(source: BanditSource, *, encoding: str | None = None) -> BanditGame:
    """Read a two-player bandit game.

    Args:
        source: a path, an example's name, a mapping in the shape of a file, or a certificate.
        encoding: as for `load`.

    Returns:
        A `BanditGame`.

    Raises:
        InputError: if the source is no bandit game.

    Example:
        >>> certeq.load_bandit("shared-fishery").shape
        (3, 3)
    """
    check_values({"encoding": encoding})
    return read_bandit(source, encoding)


def solve_bandit(
    game: BanditSource,
    *,
    first: str = "A",
    state: StateLike | None = None,
    horizon: Number | None = None,
    exact: bool = False,
    check: bool = True,
    full: bool = False,
    progress: Progress = silent,
) -> BanditSolution:
    """Find both players' values at every state, and their equilibrium policies at every stage (Iteration 1).

    Args:
        game: a bandit game, or anything that `load_bandit` takes.
        first: who pulls at stage 1, "A" or "B".
        state: the start state, as a position or a name for each arm. The default is all zeros.
        horizon: the number of stages, in place of the game's own.
        exact: work in rationals. The values are then Fractions, and the JSON is a certificate.
        check: compute each player's best reply to the other's policy (Theorem 1). With over a million choices
            (states × stages) in floats, that waits until `equilibrium_checked` is read or the solution is shown.
        full: put the values at every state, and the policies, in the JSON and the printed form.
        progress: is called with the stages done and their total.

    Returns:
        A `BanditSolution`.

    Raises:
        InputError: if the game or an option is unusable.
        LimitError: if the game is too large to solve, or with `full` to write out.
        SolverError: if a best reply refutes the equilibrium.

    Example:
        >>> certeq.solve_bandit("shared-fishery", horizon=2, exact=True).values((0, 0))
        (Fraction(359, 125), Fraction(783, 200))
    """
    game = read_bandit(game)
    if horizon is not None:
        game = replace(game, horizon=read_horizon(horizon))
    player = str(first).strip().upper()
    if player not in PLAYERS:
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
    values = game.size * (game.horizon + 4)
    characters = game.size * (2 * digits + 3 * game.horizon)
    if values > MAX_VALUES or characters > 0.9 * MAX_BYTES:
        raise LimitError(
            f"the tables for {game.size:,} states and {game.horizon:,} stages are too large to write out. Leave out "
            "--full, and choose a state with --state or read `all_values` and `policies` in Python."
        )


def simulate_bandit(
    solution: BanditSolution | BanditSource,
    *,
    runs: Number = 100_000,
    seed: Number = 0,
    progress: Progress = silent,
    **options: Unpack[Solving],
) -> BanditSimulation:
    """Play a bandit game under its equilibrium policies from the start state, and compare the rewards with the values.

    Args:
        solution: what `solve_bandit` returned; or a game, which is first solved.
        runs: how many times to play.
        seed: fixes the result.
        progress: is called with the work done and the total.
        **options: the keywords of `solve_bandit`, for a game that is not yet solved.

    Returns:
        A `BanditSimulation`, with each player's mean reward beside its value.

    Raises:
        InputError: if the game or an option is unusable, or `options` come with a solution.

    Example:
        >>> certeq.simulate_bandit("shared-fishery", horizon=2, runs=1000).agrees
        True
    """
    count, key = read_play_options(runs, seed)
    if not isinstance(solution, BanditSolution):
        solution = solve_bandit(solution, progress=progress, **options)
    elif options:
        raise InputError(f"{', '.join(options)}: the game is already solved. Give that to `solve_bandit`.")
    return play(solution, count, key, progress)


def read_play_options(runs: object, seed: object) -> tuple[int, int]:
    return read_count(runs, "runs", least=2, most=10**9), read_count(seed, "seed", least=0)
