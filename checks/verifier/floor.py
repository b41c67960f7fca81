"""The best coefficient of any learner (docs/theory/floors.md). Its floor (B6) is a weight on each rival, for one y."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from flint import fmpq

from certeq.checks.verifier.arithmetic import INFINITY, Real, at_least, dot, shortfalls, total
from certeq.checks.verifier.claims import PROJECT, Proved
from certeq.checks.verifier.cover import check_cover
from certeq.checks.verifier.divergences import KULLBACK_LEIBLER
from certeq.checks.verifier.fields import distribution, numbers, optional, pairs, require, support
from certeq.checks.verifier.game import Cell, CheckedGame
from certeq.checks.verifier.truth import Truth
from certeq.model.errors import InputError
from certeq.model.normal_form import record
from certeq.model.rationals import read_literal


def check_any_learner(truth: Truth, given: object) -> Iterator[Proved]:
    claims = _read(given)
    coefficient = claimed_floor(truth.entry)
    # No learner gains against y*(θ0), so 0 needs no witness.
    if coefficient > 0 or claims.get("witness") is not None:
        check_floor(truth.game, truth.true, claims.get("witness"), coefficient)
    if coefficient > 0:
        yield f"every uniformly good learner has liminf L_n/log n ≥ {claims['log_coefficient']}", PROJECT

    if claims.get("log_coefficient_upper") is None:
        require(claims.get("cover") is None, "there is a cover but no log_coefficient_upper.")
        return
    upper = read_literal(claims["log_coefficient_upper"])
    if claims.get("cover") is not None:
        check_cover(truth.game, truth.true, claims["cover"], upper)
    else:
        proven = upper >= 0 and (truth.conditions.c3[truth.true] or _is_above_value_biased(truth, upper))
        require(proven, "log_coefficient_upper needs a cover, or C3, or to be the value-biased coefficient over c.")
    if not truth.conditions.c3[truth.true]:
        yield f"the best coefficient b is at most {claims['log_coefficient_upper']}", PROJECT


def _is_above_value_biased(truth: Truth, upper: fmpq) -> bool:
    """The value-biased strategy loses at least c·b per log n. Its own claim is checked in its turn."""
    claims = truth.entry.get("value_biased")
    if not isinstance(claims, Mapping) or claims.get("log_coefficient") is None:
        return False
    return bool(upper * truth.settings.exponent >= read_literal(claims["log_coefficient"]))


def claimed_floor(entry: Mapping[str, Any]) -> fmpq:
    """The floor in a parameter's entry. Other claims may rest on it, since a false one voids them all."""
    claims = _read(optional(entry, "any_learner", {"log_coefficient": None}))
    return read_literal(optional(claims, "log_coefficient", "0"))


def _read(given: object) -> Mapping[str, Any]:
    return record(given, {"log_coefficient"}, {"witness", "log_coefficient_upper", "cover"})


def check_floor(game: CheckedGame, true: int, witness: object, coefficient: fmpq) -> None:
    """Reject the witness unless Σ_θ u_θ·Î(i, y) ≤ v − A(i, y) in every row, and Σ_θ u_θ reaches the coefficient."""
    fields = record(witness, {"y", "rivals"}, {"log_coefficient"})
    y = distribution(fields["y"], game.width)
    gaps = shortfalls(game.values[true], game.concessions(true, y))
    require(min(gaps) >= 0, "the floor's y is not optimal.")
    weights = read_rivals(game, true, fields["rivals"])
    claimed = max(coefficient, read_literal(fields.get("log_coefficient", "0")))
    require(claimed <= total(weights.values()), "the floor is above the sum of the rivals' weights.")

    columns = support(y)
    for row, gap in enumerate(gaps):
        cells = {(row, column): y[column] for column in columns}
        if not at_least(gap, partial(weighted_divergence, game, true, weights, cells)):
            raise InputError(f"in {game.family.row_label(row)} the rivals' weighted divergences exceed the gap.")


def weighted_divergence(game: CheckedGame, true: int, weights: dict[int, fmpq], cells: dict[Cell, fmpq]) -> Real:
    """Σ_θ u_θ·Î(i, y)."""
    divergences = [game.divergence(KULLBACK_LEIBLER, true, rival, cells) for rival in weights]
    require(all(divergence is not INFINITY for divergence in divergences), "a rival's divergence under y is infinite.")
    return dot(weights.values(), divergences)


def read_rivals(game: CheckedGame, true: int, given: object) -> dict[int, fmpq]:
    """The positive weights u_θ, on parameters in H."""
    entries = pairs(given, "a rival must be a parameter and a weight.")
    rivals = [game.position(rival) for rival, _ in entries]
    require(len(set(rivals)) == len(rivals), "a rival is listed twice.")
    require(all(game.ranks[rival] > game.ranks[true] for rival in rivals), "a rival's value is not higher.")
    weights = numbers([weight for _, weight in entries], len(entries))
    return {rival: weight for rival, weight in zip(rivals, weights, strict=True) if weight > 0}
