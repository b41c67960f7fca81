"""The floor of a biased strategy itself, from player 2's reply to each estimate (docs/theory/floors.md, D3)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.floors.divergences import cell_bounds
from certeq.checks.floors.plan import Plan, Reply, allowances_for, written
from certeq.checks.floors.rivals import Floor
from certeq.checks.floors.stages import Stages
from certeq.checks.floors.ways_in import find_ways_in
from certeq.checks.floors.weights import improved, lengths, stretched
from certeq.model.numeric import Floats, Indices, Mask
from certeq.symbolic.strategies import Estimator

_TRIED = 3
"""How many rivals the greedy pass tries in each round."""
_MOST_CELLS = 2400
"""Of the rivals that are searched, unless that leaves too few."""
_FEWEST_RIVALS = 24
_ROUNDS = 6
_WORTH_ADDING = 0.02
_PROGRAMS = 10_000
"""The most linear programs for one true parameter, times the square of the number of parameters."""


class _Choice(NamedTuple):
    """A free column for each estimate that player 2 must wait at, and the weights on the rivals that it then hides."""

    replies: list[Reply]
    allowances: Floats
    rivals: Indices
    learnt: Floats
    weights: Floats


def find_plans(
    stages: Stages, lasting: Mask, strategies: Sequence[Estimator], exponent: fmpq, known: Floor | None
) -> list[Plan | None]:
    """For each strategy, the highest floor found, if it is positive.

    lasting: the rivals that may have weight. known: the floor for every learner, which these are to be no lower than.
    """
    if not lasting.any():
        return [None] * len(strategies)
    search = _Search(stages, _shortlist(stages, np.flatnonzero(lasting), known))
    choices = list(search.choices(known))
    if not choices:
        return find_ways_in(stages, search.rivals[search.slopes > 0], strategies, exponent)
    plans: list[Plan | None] = []
    solved_for: dict[bytes, tuple[_Choice, Floats]] = {}
    for strategy in strategies:
        bias = strategy.bias(stages.gaps)
        key = (bias[lasting] / bias[lasting].max()).tobytes()
        if key not in solved_for:
            solved_for[key] = search.best(choices, bias)
        choice, weights = solved_for[key]
        by_rival = dict(zip(choice.rivals.tolist(), weights.tolist(), strict=True))
        plans.append(written(stages, strategy, exponent, by_rival, choice.replies))
    return plans


def _shortlist(stages: Stages, rivals: Indices, known: Floor | None) -> Indices:
    """Of many rivals in a large game, those of the known floor, and those that cost most at their own estimates."""
    most = max(_FEWEST_RIVALS, _MOST_CELLS // stages.solved.law_ids[0].size)
    if len(rivals) <= most:
        return rivals
    information = stages.information
    higher, _ = information.above(stages.true)
    own = information.under_mixes(information.truncated(None), stages.true, higher).own
    slopes = lengths(stages.losses[rivals].T, own[:, information.place[rivals]]).max(axis=0)
    weighted = [rival.parameter for rival in known.rivals] if known else []
    return np.union1d(rivals[np.argsort(-slopes, kind="stable")[:most]], np.array(weighted, dtype=np.intp))


class _Search:
    """cells: Î rounded up, by row, column and rival. own: the same by rival and column, under the rival's own x*."""

    def __init__(self, stages: Stages, rivals: Indices) -> None:
        self.stages = stages
        self.rivals = rivals
        self.cells = cell_bounds(stages.solved, stages.true, rivals).upper
        mixes = stages.mixes[rivals].T[:, None]
        self.own = (np.where(mixes > 0, self.cells, 0) * mixes).sum(axis=0).T
        self.slopes = lengths(stages.losses[rivals], self.own).max(axis=1)
        self.programs = min(200, _PROGRAMS // len(stages.gaps) ** 2)

    def choices(self, known: Floor | None) -> Iterator[_Choice]:
        """Ways to wait that hide the rivals of each start."""
        stages = self.stages
        unavoidable = stages.hidden_while_waiting(self.rivals, self._waiters(stages.telling))
        possible = np.where(unavoidable.any(axis=1).all(axis=0), np.maximum(self.slopes, 0), 0)
        at_truth = stages.hidden_while_waiting(self.rivals, np.array([stages.true]))[0]
        seen = set()
        for start in self._starts(known, possible, at_truth):
            risky = stages.excludes(self.rivals[start > 0]).any(axis=2)
            waiters = self._waiters(stages.telling & ~risky)
            hidden = stages.hidden_while_waiting(self.rivals, waiters) if risky.any() else unavoidable
            # Of the columns that hide the start's rivals, each estimate takes the one that hides most besides.
            worth = np.where(hidden[..., start > 0].all(axis=2), hidden @ possible, -1)
            columns = worth.argmax(axis=1)
            replies = list(map(Reply, waiters.tolist(), columns.tolist()))
            if worth.max(axis=1).min() < 0 or tuple(replies) in seen:
                continue
            seen.add(tuple(replies))
            choice = self._greedy(replies, hidden[np.arange(len(waiters)), columns].all(axis=0), start)
            if choice.weights.any():
                yield choice

    def _waiters(self, corrective: Mask) -> Indices:
        """The estimates of the true value that none of these stages puts right. One stands for all with its x*."""
        stages = self.stages
        equal = np.flatnonzero(stages.gaps == 0)
        waiters: Indices = equal[~corrective[equal].any(axis=1)]
        return waiters[np.unique(stages.solved.first_with_mix[waiters], return_index=True)[1]]

    def _starts(self, known: Floor | None, slopes: Floats, hidden_at_truth: Mask) -> Iterator[Floats]:
        """The known floor's weights; then, alone, the hardest rival that each column hides, and other hard ones."""
        if known:
            weights = np.zeros(len(self.stages.gaps))
            for rival, weight in known.rivals:
                weights[rival] = weight / known.log_coefficient
            yield weights[self.rivals]
        by_column = hidden_at_truth * slopes
        columns = np.argsort(-by_column.max(axis=1), kind="stable")
        hardest = by_column.argmax(axis=1)[columns].tolist()
        others = np.argsort(-slopes, kind="stable")[: self.programs // 10].tolist()
        singles = [rival for rival in dict.fromkeys(hardest + others) if slopes[rival]]
        for rival in singles[: 1 + self.programs // 4]:
            yield np.eye(1, len(self.rivals), rival)[0]

    def _greedy(self, replies: list[Reply], hidden: Mask, start: Floats) -> _Choice:
        """Add the rival with most room until none has any. The choice has those weights, and the start's stretched."""
        stages = self.stages
        allowances = allowances_for(stages, replies)
        estimates, places = self._binding(allowances, replies)
        allowances = np.asfortranarray(allowances[estimates])
        candidates = hidden & (self.slopes > 0)
        is_tried = (start > 0) | (candidates & (self.programs > 0))
        tried = np.flatnonzero(is_tried)
        learnt = stages.mixed(self.cells[..., tried], estimates)
        weights = np.zeros(len(tried))
        left = allowances
        for _ in range(_ROUNDS):
            # A rival has no more room than at its own estimate.
            untried = np.flatnonzero(candidates & ~is_tried)
            if untried.size:
                hopes = lengths(left.T[:, places[self.rivals[untried]]], self.own.T[:, untried]).max(axis=0)
                new = untried[np.argsort(-hopes, kind="stable")[:_TRIED]]
                is_tried[new] = True
                tried = np.concatenate([tried, new])
                learnt = np.concatenate([learnt.T, stages.mixed(self.cells[..., new], estimates).T]).T
                weights = np.concatenate([weights, np.zeros(len(new))])
            room = lengths(left[..., None], learnt).max(axis=1).min(axis=0)
            room[room == np.inf] = 0
            best = room.argmax()
            if room[best] <= _WORTH_ADDING * weights.sum():
                break
            added = room[best] * (1 - 1e-12)
            weights[best] += added
            spent = learnt[..., best] * added
            left = np.subtract(left, spent, out=np.full_like(left, -1), where=spent < np.inf)
        found = [stretched(allowances, learnt, direction) for direction in (weights, start[tried])]
        return _Choice(replies, allowances, self.rivals[tried], learnt, np.array(found))

    def _binding(self, allowances: Floats, replies: list[Reply]) -> tuple[Indices, Indices]:
        """The estimates that may limit the weights, one for each x*; and for each that does, its place among them."""
        stages = self.stages
        rare = np.asarray(np.isinf(allowances.T).any(axis=0))
        kinds = np.where(rare, np.arange(len(rare)) + len(rare), stages.solved.first_with_mix)
        if not stages.information.has_exclusions:
            kinds[rare] = -1
        for estimate, _ in replies:
            kinds[estimate] = estimate + len(rare)
        _, estimates, places = np.unique(kinds, return_index=True, return_inverse=True)
        return estimates, places

    def best(self, choices: list[_Choice], bias: Indices) -> tuple[_Choice, Floats]:
        """The choice and the weights of largest Σ w(θ)·u_θ."""
        found = []
        for choice in choices:
            profits = bias[choice.rivals].astype(float)
            weights = choice.weights[np.argmax(choice.weights @ profits)]
            if self.programs:
                weights = improved(choice.allowances, choice.learnt, profits, weights, self.programs // len(choices))
            found.append((weights @ profits, choice, weights))
        _, choice, weights = max(found, key=lambda entry: entry[0])
        return choice, weights
