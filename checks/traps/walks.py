"""Greedy walks into a trap. A step is one product of a matrix and a vector, so they suit large families.

A walk lowers a sum of powers of likelihood ratios. For a power below 1 the mean of that sum falls in any cell that
tells the parameters apart, so some outcome lowers it, and a walk ends only where the MLE stops playing such cells.
"""

from collections import Counter
from collections.abc import Iterator
from copy import copy

import numpy as np

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.traps.closed import Violation, violation_of
from certeq.checks.traps.observations import LONGEST_HISTORY, Observations, groups_in
from certeq.checks.traps.route import Offer, Route
from certeq.checks.traps.trap import History
from certeq.model.numeric import Floats, Indices

_TINY = 1e-300
_POWER = 0.9
_LARGEST_EXPONENT = 300
_CLOSED_ENOUGH = 0.6
"""The ρ at which a route ends. It leaves room for true parameters that tolerate fewer estimates."""
_LONGEST_APPROACH = 60
_PATIENCE = 20
"""A sum that does not fall by a hundredth in so many stages will not close a trap within the longest history."""


class Walk:
    """A history so far, the MLE before each stage and after the last, and the log-likelihoods."""

    def __init__(self, observations: Observations) -> None:
        self.observations = observations
        self.history: list[int] = []
        self.estimates = [0]
        self.logs = np.zeros(len(observations.everyone))

    def possible(self) -> Indices:
        """The observations that can come next and tell some parameters apart, even in floats."""
        observations = self.observations
        played = observations.relevant[observations.rows, self.estimates[-1]]
        return np.flatnonzero(played & observations.telling)

    def log_chances(self, possible: Indices) -> Floats:
        observations = self.observations
        row_chances = observations.mix(self.estimates[-1])[observations.rows[possible]]
        return np.log(row_chances) + observations.true_logs[possible]

    def after(self, observation: int) -> "Walk":
        observations = self.observations
        walk = copy(self)
        walk.history = [*self.history, observation]
        walk.logs = self.logs + observations.steps[observation]
        walk.estimates = [*self.estimates, observations.likeliest(walk.history, observations.everyone, walk.logs)]
        return walk


def estimates_along(solved: SolvedFamily, true: int, history: History) -> list[int]:
    """The MLE before each stage of a trap's history."""
    observations = Observations(solved, true)
    outcomes = solved.family.outcomes
    numbers = {(i, j, str(outcomes[outcome])): k for k, (i, j, outcome, _) in enumerate(observations.listed)}
    walk = Walk(observations)
    for place in history.order:
        walk = walk.after(numbers[history.observations[place]])
    return walk.estimates[:-1]


def direct_offers(observations: Observations, targets: Indices, detours: bool = False) -> Iterator[Offer | None]:
    """An attempt at each violation of the targets, with no more evidence than makes it the leader of its group.

    Those come first that lose most and have few members before them, which would win the ties.
    detours: whether to go by way of other estimates, for rows that the MLE does not play.
    """
    information = observations.information
    solved = observations.solved
    places, columns = np.nonzero(observations.violating[targets])
    anchors = targets[places]
    hidden = solved.hidden_from(observations.true)
    earlier = hidden.cumsum(axis=0)[anchors, columns]
    losses = information.losses(observations.true)[columns, information.place[anchors]]
    for k in np.argsort(np.log(earlier) - np.log(losses.clip(min=_TINY)), kind="stable").tolist():
        violation = violation_of(solved, int(anchors[k]), int(columns[k]))
        walk = _lead_group(Walk(observations), violation, detours)
        yield None if walk is None else _close(walk, violation)


def roundabout_offers(observations: Observations, targets: Indices, cost_weight: float) -> Iterator[Offer]:
    """The routes from one walk on which the posterior gathers on the targets."""
    visits = Counter[int]()
    for walk in _towards(Walk(observations), targets, cost_weight):
        estimate = walk.estimates[-1]
        visits[estimate] += 1
        # An estimate that could not be held is tried again at its 2nd, 4th, 8th visit, and so on.
        if visits[estimate].bit_count() == 1:
            columns = np.flatnonzero(observations.violating[estimate]).tolist()
            violations = (violation_of(observations.solved, estimate, column) for column in columns)
            yield from filter(None, (_close(walk, violation) for violation in violations))


def _towards(walk: Walk, targets: Indices, cost_weight: float) -> Iterator[Walk]:
    """This walk and its next steps, each of which gathers the posterior on the targets.

    cost_weight: how much it prefers likely observations.
    """
    steps = walk.observations.steps
    roots = np.exp((steps - steps.max(axis=1, keepdims=True)) / 2)
    squares = roots[:, targets] ** 2
    for _ in range(_LONGEST_APPROACH):
        yield walk
        possible = walk.possible()
        if not possible.size:
            return
        weights = np.exp((walk.logs - walk.logs.max()) / 2)
        concentration = (squares @ weights[targets] ** 2) / ((roots @ weights) ** 2 + _TINY)
        scores = np.log(concentration[possible] + _TINY) + cost_weight * walk.log_chances(possible)
        walk = walk.after(int(possible[scores.argmax()]))


def _lead_group(walk: Walk | None, violation: Violation, detours: bool) -> Walk | None:
    """Go on until the anchor leads its group. No observation within the violation's cells could bring that about."""
    anchor = violation.anchor
    members = np.flatnonzero(violation.groups == violation.groups[anchor])
    while walk and len(walk.history) < _LONGEST_APPROACH:
        observations = walk.observations
        logs = walk.logs[members]
        if observations.likeliest(walk.history, members, logs) == anchor:
            return walk
        if walk.logs[anchor] == -np.inf:
            return None
        leads = logs - walk.logs[anchor]
        ahead = leads > np.where(members < anchor, -1, 1) * observations.history_error
        allowed = np.flatnonzero(np.isfinite(observations.steps[:, anchor]))
        changes = observations.steps[allowed[:, None], members] - observations.steps[allowed, anchor, None]
        helpful = (changes[:, ahead] < -observations.history_error).any(axis=1)
        usable = helpful & observations.relevant[observations.rows[allowed], walk.estimates[-1]]
        if usable.any():
            sums = _powers(leads + changes[usable], 1 / 2).sum(axis=1)
            scores = np.log(sums) - 0.01 * walk.log_chances(allowed[usable])
            walk = walk.after(int(allowed[usable][scores.argmin()]))
        else:
            walk = _playing(walk, observations.rows[allowed[helpful]]) if detours else None
    return None


def _playing(walk: Walk, rows: Indices) -> Walk | None:
    """Go on until the MLE plays one of these rows."""
    observations = walk.observations
    playing = np.asarray(observations.relevant[rows].any(axis=0))
    # Of parameters that play cannot tell apart so far, only the first can lead.
    cells = observations.telling_cells(observations.rows_of(walk.estimates))
    firsts = np.unique(groups_in(observations.family, cells), return_index=True)[1]
    targets = firsts[playing[firsts]]
    steps = _towards(walk, targets, 0.003) if targets.size else ()
    return next((later for later in steps if playing[later.estimates[-1]]), None)


def _close(walk: Walk, violation: Violation) -> Offer | None:
    """Go on within the violation's cells until ρ is small. The anchor must lead its group."""
    observations = walk.observations
    history = list(walk.history)
    estimates = list(walk.estimates)
    rivals = violation.rivals(observations, history, walk.logs)
    anchor = violation.anchor
    leaders = np.array(sorted([*rivals.parameters.tolist(), anchor]))
    is_rival = leaders != anchor
    threats = rivals.threats_under(observations.true)[-1]
    inside = ((observations.columns == violation.column) & observations.relevant[observations.rows, anchor]).nonzero()[
        0
    ]
    rows = observations.rows[inside]
    steps = observations.steps[inside][:, leaders]
    # The anchor stands among the leaders, with no charge.
    charges = np.zeros((len(leaders), threats.charges.shape[1]))
    charges[is_rival] = threats.charges
    factors = _powers(steps, _POWER)
    unplayed = np.where(observations.relevant[rows].T, 0, np.inf)
    log_ratios = [walk.logs[leaders] - walk.logs[anchor]]
    totals: list[float] = []
    while len(history) < LONGEST_HISTORY:
        logs = np.minimum(log_ratios[-1], _LARGEST_EXPONENT)
        unclosed = np.exp(logs).dot(charges) > _CLOSED_ENOUGH
        powers = np.exp(logs * _POWER) * charges.dot(unclosed)
        sums = factors.dot(powers) + unplayed[estimates[-1]]
        best = sums.argmin()
        least = sums.item(best)
        stalled = len(totals) >= _PATIENCE and least > 0.99 * totals[-_PATIENCE]
        if stalled or least >= powers.sum() * (1 - 1e-6):
            break
        totals.append(least)
        history.append(inside.item(best))
        log_ratios.append(log_ratios[-1] + steps[best])
        estimates.append(observations.likeliest(history, leaders, log_ratios[-1]))
    upper = _powers(np.array(log_ratios)[:, is_rival], 1) * (1 + 4 * observations.power_error)
    if not threats.chance(upper[-1]):
        return None
    seen = [observations.listed[observation][:3] for observation in history]
    return Offer.of(Route(seen, estimates, len(walk.history), rivals, upper), observations, history)


def _powers(logs: Floats, power: float) -> Floats:
    """The numbers with these logarithms, to a power. Huge ones are cut down, and stay far above 1."""
    return np.exp(np.minimum(logs * power, _LARGEST_EXPONENT))
