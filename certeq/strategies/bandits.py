"""A Hypothesis strategy for bandit games."""

from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from certeq.files.bandits import read_bandit
from certeq.model.bandit import REWARD_KEYS, TERMINAL_KEYS, BanditGame
from certeq.model.numbers import read_count

_DISCOUNTS = st.sampled_from(["1/2", "9/10", "1/3", "999/1000", "1/1000"])
_PLAIN = st.integers(0, 2).map(Fraction)
_NEARLY_EQUAL = st.builds(lambda whole, steps: whole + Fraction(steps, 10**20), st.integers(0, 1), st.integers(-1, 1))
_VARIED = st.fractions(-10, 10, max_denominator=12)


def bandit_games(*, max_arms: int = 3, max_states: int = 3, max_horizon: int = 5) -> st.SearchStrategy[BanditGame]:
    """Draw bandit games, often with identical arms, zero probabilities, exact ties, and ties broken only by 1e-20.

    Args:
        max_arms: the most arms.
        max_states: the most states of one arm.
        max_horizon: the most stages.

    Returns:
        A Hypothesis strategy for a `BanditGame`.

    Raises:
        InputError: if a limit is out of range.

    Example:
        >>> from hypothesis import given, settings
        >>> @settings(max_examples=5)
        ... @given(bandit_games(max_arms=2))
        ... def test_no_player_gains_by_deviating(game):
        ...     assert certeq.solve_bandit(game, exact=True).deviation_gain == 0
        >>> test_no_player_gains_by_deviating()
    """
    arms = read_count(max_arms, "max_arms")
    states = read_count(max_states, "max_states")
    return _bandit_games(arms, states, read_count(max_horizon, "max_horizon", least=0))


@st.composite
def _bandit_games(draw: st.DrawFn, max_arms: int, max_states: int, max_horizon: int) -> BanditGame:
    rewards = draw(st.sampled_from([_PLAIN, _VARIED, _NEARLY_EQUAL]))
    arms: list[dict[str, Any]] = []
    for _ in range(draw(st.integers(1, max_arms))):
        twin = arms and draw(st.integers(0, 2)) == 2
        arms.append(draw(st.sampled_from(arms) if twin else _arms(draw(st.integers(1, max_states)), rewards)))
    document = {"discount": draw(_DISCOUNTS), "horizon": draw(st.integers(0, max_horizon)), "arms": arms}
    table: st.SearchStrategy[Any] = rewards
    for arm in reversed(arms):
        table = _exactly(len(arm["transitions"]), table)
    return read_bandit(document | {key: draw(table) for key in TERMINAL_KEYS if draw(st.integers(0, 2)) == 2})


def _arms(states: int, rewards: st.SearchStrategy[Fraction]) -> st.SearchStrategy[dict[str, Any]]:
    weights = _exactly(states, st.sampled_from([1, 0, 0, 2, 3])).filter(any)
    rows = weights.map(lambda row: [Fraction(weight, sum(row)) for weight in row])
    return st.fixed_dictionaries(
        {"transitions": _exactly(states, rows)} | dict.fromkeys(REWARD_KEYS, _exactly(states, rewards))
    )


def _exactly(count: int, entries: st.SearchStrategy[Any]) -> st.SearchStrategy[list[Any]]:
    return st.lists(entries, min_size=count, max_size=count)
