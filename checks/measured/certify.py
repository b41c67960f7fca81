"""From counts to the `measured` section. Floats propose its numbers, and the verifier's intervals prove them."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial

from flint import fmpq, fmpq_mat

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.measured.claims import Count, Exclusion, Measured, MeasuredLoss, MeasuredMix, MeasuredParameter
from certeq.checks.measured.conditions import SolvedBox, exclusions
from certeq.checks.measured.intervals import proven_interval
from certeq.checks.measured.losses import LossSearch
from certeq.checks.verifier.measured.losses import Model
from certeq.checks.verifier.measured.section import measured_statements
from certeq.model.boxes import Interval, box_of, comparison_level, interval_level
from certeq.model.errors import InputError, SolverError
from certeq.model.family import Family, Mix
from certeq.model.measurements import Measurements
from certeq.model.precision import working_precision
from certeq.model.rationals import round_up, to_fractions
from certeq.model.results import plain
from certeq.symbolic.games import solve_game

_TOLERANCE = Fraction(101, 100)


def certify_counts(
    solved: SolvedFamily, counts: Measurements, exponent: fmpq, horizon: int | None, bounds: bool
) -> Measured:
    """What the counts prove of the true games, and of the learner that holds the solved family as its model."""
    with working_precision(128):
        measured = _proposed(solved, counts, exponent, horizon, bounds)
        model = Model(solved.family, solved.x_star, solved.ranks.tolist(), exponent)
        try:
            list(measured_statements(model, horizon, plain(measured)))
        except InputError as error:
            raise SolverError(f"a claim about the counts did not pass the exact check: {error}") from None
    return measured


def _proposed(
    solved: SolvedFamily, counts: Measurements, exponent: fmpq, horizon: int | None, bounds: bool
) -> Measured:
    family = solved.family
    level = interval_level(counts)
    interval_of = cache(lambda successes, trials: proven_interval(successes, trials, level))

    def interval(*place: int) -> Interval:
        return interval_of(int(counts.successes[place]), int(counts.trials[place]))

    cells = [box_of(family, counts, parameter, partial(interval, parameter)) for parameter in range(len(family.names))]
    boxes = [SolvedBox(box, comparison_level(counts)) for box in cells]
    c1 = exclusions(boxes, "C1")
    # C1 implies C2 (Lemma 5.4), and its proof serves for both.
    c2 = exclusions(boxes, "C2") if c1 is None else c1
    parameters = [
        MeasuredParameter(name, to_fractions(box.lowest.x), to_fractions(box.highest.y), None, None, None)
        for name, box in zip(family.names, boxes, strict=True)
    ]
    fixed_mix = None
    if bounds:
        searches = [LossSearch(solved, true, box, exponent) for true, box in enumerate(boxes)]
        parameters = _with_losses(parameters, searches, horizon)
        mix = _fixed_mix(boxes)
        fixed_mix = MeasuredMix(to_fractions(mix), max(search.fixed_rate(mix) for search in searches))
    return Measured(
        confidence=counts.confidence,
        pool=counts.level,
        C1=None if c1 is None else True,
        C2=None if c2 is None else True,
        mle=_under_all([claims.mle for claims in parameters if claims.mle]),
        value_biased=_under_all([claims.value_biased for claims in parameters if claims.value_biased]),
        fixed_mix=fixed_mix,
        parameters=tuple(parameters),
        exclusions=tuple(
            Exclusion(hiding.true, hiding.estimate, hiding.column, to_fractions(weights))
            for hiding, weights in (c2 or {}).items()
        ),
        counts=_stated_counts(family, counts, interval),
    )


def _with_losses(
    parameters: list[MeasuredParameter], searches: list[LossSearch], horizon: int | None
) -> list[MeasuredParameter]:
    """The family's ε is that of its worst parameter. The others need no lower one, and keep their C small."""
    most_mle = _TOLERANCE * max(search.least_total(biased=False) for search in searches)
    most_biased = _TOLERANCE * max(search.least_total(biased=True) for search in searches)
    return [
        replace(
            claims,
            largest_loss=search.largest_loss,
            mle=search.loss(False, most_mle, horizon),
            value_biased=search.loss(True, most_biased, horizon),
        )
        for claims, search in zip(parameters, searches, strict=True)
    ]


def _fixed_mix(boxes: list[SolvedBox]) -> Mix:
    """The mix whose lowest payoffs fall least short of the highest values."""
    rows = range(len(boxes[0].cells))
    matrix = [[cell.lowest - box.highest.value for box in boxes for cell in box.cells[row]] for row in rows]
    return solve_game(fmpq_mat(matrix)).x


def _under_all(losses: list[MeasuredLoss]) -> MeasuredLoss | None:
    if not losses:
        return None
    at_horizon = [loss.bound_at_horizon for loss in losses if loss.bound_at_horizon is not None]
    rate = max(loss.rate for loss in losses)
    return MeasuredLoss(rate, max(loss.constant for loss in losses), max(at_horizon, default=None))


def _stated_counts(
    family: Family, counts: Measurements, interval: Callable[[int, int, int], Interval]
) -> tuple[tuple[tuple[Count | None, ...], ...], ...]:
    def stated(*place: int) -> Count | None:
        if not counts.trials[place]:
            return None
        success = family.outcomes[counts.sides[place][1]]
        low, high = (round_up(end, 20) for end in interval(*place))
        return Count(str(success), int(counts.successes[place]), int(counts.trials[place]), (low, high))

    count, height, width = family.shape
    return tuple(tuple(tuple(stated(k, i, j) for j in range(width)) for i in range(height)) for k in range(count))
