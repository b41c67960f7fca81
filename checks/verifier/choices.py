"""Whether C1 holds for all, some or none of the choices of x* in the relative interiors."""

from collections.abc import Mapping, Sequence
from typing import Any

from flint import fmpq

from certeq.checks.verifier.arithmetic import product, shortfalls, total
from certeq.checks.verifier.conditions import Conditions, Ranks
from certeq.checks.verifier.fields import distribution, numbers, require, support
from certeq.checks.verifier.game import CheckedGame
from certeq.model.family import Mix
from certeq.model.normal_form import listed, record
from certeq.model.rationals import read_literal


def check_guarantees(game: CheckedGame, parameter: int, given: object) -> list[int]:
    """For each column, the rank of the highest value that every optimal x is proven to earn there.

    If A(i, j) − level ≥ Σ_k m_k·(A(i, k) − v) on each relevant row, with m ≥ 0, then A(x, j) ≥ level on all of X*.
    """
    reached = [int(game.ranks[parameter])] * game.width
    guarantees = listed(given)
    require(len(guarantees) <= game.width, "there are more guarantees than columns.")
    for entry in guarantees:
        guarantee = record(entry, {"column", "level", "multipliers"})
        column = game.column(guarantee["column"])
        level = game.family.signed(read_literal(guarantee["level"]))
        surplus = _surplus(game, parameter, numbers(guarantee["multipliers"], game.width))
        for row in game.rows[parameter]:
            margin = total([game.payoffs[parameter][row, column], -level])
            require(margin >= surplus[row], "the multipliers do not prove it.")
        reached[column] = max(reached[column], game.rank_reached(level))
    return reached


def check_choices(conditions: Conditions, guaranteed: Ranks, claims: Mapping[str, Any], scope: Sequence[int]) -> None:
    verdict = claims["C1_choices"]
    witness = claims.get("C1_choices_witness")
    if verdict is None:
        verdict = "some" if isinstance(witness, Mapping) and "good" in witness else "none"
    require(verdict in ("all", "some", "none"), 'expected "all", "some" or "none".')
    if verdict == "all":
        require(witness is None, '"all" rests on the guarantees, and takes no other witness.')
        unproven = any(conditions.violations(true, guaranteed).any() for true in scope)
        require(not unproven, "a hiding column has no guarantee that every optimal x earns the true value there.")
    elif verdict == "some":
        _check_some(conditions, witness, scope)
    else:
        _check_none(conditions.game, witness, scope)


def _check_some(conditions: Conditions, given: object, scope: Sequence[int]) -> None:
    """C1 holds at the good choices, and the bad one breaks it."""
    game = conditions.game
    witness = record(given, {"good", "bad", "true", "column"})
    good = listed(witness["good"])
    require(len(good) <= game.count, "there are more good choices than parameters.")
    reached = conditions.reached.copy()
    for choice in good:
        parameter, x = _interior_choice(game, choice)
        reached[:, parameter] = [game.rank_reached(earned) for earned in game.earnings(parameter, x)]
    require(not any(conditions.violations(true, reached).any() for true in scope), "C1 fails at the good choices.")

    played, x = _interior_choice(game, witness["bad"])
    true = game.parameter(witness["true"])
    column = game.column(witness["column"])
    require(true in scope, "the witness speaks of another true parameter.")
    breaks = game.hides(played, true, column) and game.earnings(true, x)[column] < game.values[true]
    require(breaks, "the bad choice does not break C1.")


def _interior_choice(game: CheckedGame, given: object) -> tuple[int, Mix]:
    """An x in the relative interior: it plays just the relevant rows, and only the relevant columns hold it to v."""
    choice = record(given, {"parameter", "x_star"})
    parameter = game.parameter(choice["parameter"])
    x = distribution(choice["x_star"], game.height)
    losses = shortfalls(game.values[parameter], game.earnings(parameter, x))
    tight = [column for column, loss in enumerate(losses) if loss == 0]
    inside = max(losses) <= 0 and support(x) == game.rows[parameter] and tight == game.columns[parameter]
    require(inside, "a choice is not in the relative interior of the optimal set.")
    return parameter, x


def _check_none(game: CheckedGame, given: object, scope: Sequence[int]) -> None:
    """Let r_i = Σ weight·(A(i, j) − v(true)) + Σ_k m_k·(A(i, k) − v).

    An x in the relative interior that met the demands would have Σ x_i·r_i ≥ 0, and > 0 if some m_k > 0 off J*.
    """
    witness = record(given, {"parameter", "demands", "multipliers"})
    played = game.parameter(witness["parameter"])
    multipliers = numbers(witness["multipliers"], game.width)
    demands = [record(entry, {"true", "column", "weight"}) for entry in listed(witness["demands"])]
    require(len(demands) <= game.width, "there are more demands than columns.")
    weights = numbers([demand["weight"] for demand in demands], len(demands))

    surplus = _surplus(game, played, multipliers)
    r = {row: surplus[row] for row in game.rows[played]}
    for demand, weight in zip(demands, weights, strict=True):
        true = game.parameter(demand["true"])
        column = game.column(demand["column"])
        require(true in scope and game.hides(played, true, column), "C1 makes no such demand.")
        for row in r:
            margin = game.payoffs[played][row, column] - game.values[true]
            r[row] = total([r[row], product(weight, margin)])
    strict = min(r.values()) < 0 or not set(support(multipliers)) <= set(game.columns[played])
    require(max(r.values()) <= 0 and strict, "the weights and multipliers do not prove it.")


def _surplus(game: CheckedGame, parameter: int, multipliers: Mix) -> list[fmpq]:
    """Σ_k m_k·(A(i, k) − v) for each row."""
    due = product(total(multipliers), game.values[parameter])
    return [-shortfall for shortfall in shortfalls(due, game.concessions(parameter, multipliers))]
