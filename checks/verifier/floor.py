"""A floor for every learner: a dual vector for one optimal y (docs/theory/traps.md, B6)."""

from flint import arb, fmpq

from certeq.checks.verifier.game import CheckedGame, distribution, integer, numbers, require, support
from certeq.checks.verifier.work import PRECISIONS, Work
from certeq.model.normal_form import listed, record
from certeq.model.precision import working_precision
from certeq.model.rationals import read_literal

Chances = dict[int, fmpq]


def check_floor(game: CheckedGame, true: int, witness: object, coefficient: fmpq) -> None:
    """Reject the witness unless Σ_θ u_θ·Î(i, y) ≤ v − A(i, y) in every row, and Σ_θ u_θ reaches the coefficient."""
    fields = record(witness, {"y", "rivals"}, {"log_coefficient"})
    y = distribution(fields["y"], game.width)
    gaps = [game.values[true] - conceded for conceded in game.concessions(true, y)]
    require(min(gaps) >= 0, "the floor's y is not optimal.")

    pairs = [listed(pair) for pair in listed(fields["rivals"])]
    require(all(len(pair) == 2 for pair in pairs), "a rival must be a parameter and a weight.")
    rivals = [integer(rival, 0, game.count - 1) for rival, _ in pairs]
    require(len(set(rivals)) == len(rivals), "a rival is listed twice.")
    require(all(game.ranks[rival] > game.ranks[true] for rival in rivals), "a rival's value is not higher.")
    weights = numbers([weight for _, weight in pairs], len(pairs))
    claimed = max(coefficient, read_literal(fields.get("log_coefficient", "0")))
    require(claimed <= sum(weights, fmpq(0)), "the floor is above the sum of the rivals' weights.")

    ids, columns = game.family.law_ids, support(y)
    for row, gap in enumerate(gaps):
        game.work.spend_on([gap, *weights], len(columns))
        terms = [
            (weight, y[column], game.chances(ids[true, row, column]), game.chances(ids[rival, row, column]))
            for rival, weight in zip(rivals, weights, strict=True)
            for column in columns
            if weight and ids[true, row, column] != ids[rival, row, column]
        ]
        covered = _at_most(terms, gap, game.work)
        require(covered, f"in {game.family.row_label(row)} the rivals' weighted divergences exceed the gap.")


def _at_most(terms: list[tuple[fmpq, fmpq, Chances, Chances]], gap: fmpq, work: Work) -> bool:
    for precision in PRECISIONS:
        work.spend_on_logarithms(sum(len(own) for _, _, own, _ in terms), precision)
        with working_precision(precision):
            total = sum((_divergence(own, other) * weight * share for weight, share, own, other in terms), arb(0))
            if total <= arb(gap) or total > arb(gap):
                return bool(total <= arb(gap))
    return False


def _divergence(own: Chances, other: Chances) -> arb:
    """Î of (2.8)."""
    require(own.keys() <= other.keys(), "a rival's divergence under y is infinite.")
    return sum(((arb(chance) / arb(other[outcome])).log() * chance for outcome, chance in own.items()), arb(0))
