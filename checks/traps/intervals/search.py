"""The search for a history of single outcomes after which the MLE is trapped."""

from collections.abc import Iterator
from functools import cache, lru_cache
from heapq import heappop, heappush
from itertools import count, islice
from typing import NamedTuple, cast

import numpy as np
from flint import fmpq

from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.traps.intervals.leads import Leads, Seen
from certeq.checks.traps.intervals.reach import reachable
from certeq.checks.traps.intervals.way_in import Violation, WayIn, spread_of
from certeq.checks.traps.intervals.witness import IntervalTrap
from certeq.model.laws import FiniteLaw, NamedLaw
from certeq.model.numeric import Floats, Indices
from certeq.model.precision import float_log

MAX_STAGES = 200
_DEVIATIONS = (0, -1, 1, -2, 2, -4, 4, -8, 8, -20, 20)
"""The outcomes that are tried, in standard deviations from the true mean."""
_FARTHEST = 40
_COST_WEIGHTS = (0.3, 0.003)
"""How much a history's improbability counts against its progress, in each attempt."""
_FEW_PARAMETERS = 20
_MOST_VIOLATIONS = 3
_AFTER_THE_FIRST = 6
"""So many more histories are looked at once one has ended in a trap."""
_FLOOR = -1e9


class _Options(NamedTuple):
    """The observations that are tried. costs: about −log of each one's chance. steps: by θ, log(p_θ/p_true)."""

    seen: list[Seen]
    rows: Indices
    costs: Floats
    steps: Floats


class _Node(NamedTuple):
    """A history of positions among the options, the MLE before each of its stages, and the log-likelihoods after it."""

    history: tuple[int, ...]
    leaders: tuple[int, ...]
    cost: float
    logs: Floats


def find_interval_trap(solved: SolvedFamily, true: int) -> IntervalTrap | None:
    """A proof that the MLE's loss is linear, if one is found."""
    return _searches(solved).trap(true) if solved.violating(true).any() else None


class _Searches:
    """The ways into a family's traps. Each is sought once, for all the true parameters that it may serve."""

    def __init__(self, solved: SolvedFamily) -> None:
        self._solved = solved
        self._count = len(solved.values)
        self._information = information_of(solved)
        self._leads = Leads(solved.family)
        firsts: dict[str, int] = {}
        self._mixes = np.array([firsts.setdefault(str(x), k) for k, x in enumerate(solved.x_star)])
        self._way_in = cache(self._search)
        self._options = lru_cache(maxsize=4)(self._options_under)

    def trap(self, true: int) -> IntervalTrap | None:
        traps = []
        for anchor, column in islice(self._violations(true), _MOST_VIOLATIONS):
            way = self._way_in(anchor, column)
            trap = way.trap(true) if way else None
            if trap and self._count > _FEW_PARAMETERS:
                return trap
            traps.append(trap)
        return max(filter(None, traps), key=lambda trap: trap.rate, default=None)

    def _violations(self, true: int) -> Iterator[tuple[int, int]]:
        """For each mix and column that break C1 within reach, the first parameter with the mix; worst first."""
        played, columns = np.nonzero(self._solved.violating(true) & reachable(self._solved, true)[:, None])
        firsts = np.unique(self._mixes[played] * self._solved.family.shape[2] + columns, return_index=True)[1]
        losses = self._information.losses(true)[columns[firsts], self._information.place[played[firsts]]]
        worst = firsts[np.argsort(-losses, kind="stable")]
        return zip(played[worst].tolist(), columns[worst].tolist(), strict=True)

    def _search(self, anchor: int, column: int) -> WayIn | None:
        solved = self._solved
        violation = Violation(solved, self._mixes, anchor, column)
        hidden = np.flatnonzero(violation.groups == violation.groups[anchor]).tolist()
        truths = sorted((true for true in hidden if solved.values[true] > violation.earned), key=solved.ranks.item)
        true = truths[len(truths) // 2]
        options = self._options(true)
        for weight in _COST_WEIGHTS:
            for node in self._trapped(violation, options, weight)[:3]:
                history = [options.seen[option] for option in node.history]
                way = WayIn.of(violation, self._leads, history, node.leaders, node.logs).widened(true)
                if way:
                    return way
        return None

    def _trapped(self, violation: Violation, options: _Options, weight: float) -> list[_Node]:
        """Histories that end in the trap, the most promising first."""
        found: list[tuple[float, _Node]] = []
        budget = max(40, min(300, 30_000 // self._count))
        for visited, node in enumerate(self._explore(violation, options, weight)):
            holding = _holding(violation, node.logs)
            if holding > 1e-6:
                found.append((node.cost - np.log(holding), node))
                budget = min(budget, visited + _AFTER_THE_FIRST)
            if visited >= budget or (found and not node.history):
                break
        return [node for _, node in sorted(found, key=lambda entry: entry[0])]

    def _explore(self, violation: Violation, options: _Options, weight: float) -> Iterator[_Node]:
        """Histories, best first. Each set of rows seen and rows in play takes its turn, so detours are tried too."""
        queues: dict[object, list[tuple[float, int, _Node, Iterator[tuple[float, int]], int]]] = {}
        tie_breakers = count()
        visited = set()

        def push_next(turn: object, node: _Node, rest: Iterator[tuple[float, int]]) -> None:
            for score, option in islice(rest, 1):
                heappush(queues.setdefault(turn, []), (score, next(tie_breakers), node, rest, option))

        node = _Node((), (), 0.0, np.zeros(self._count))
        while True:
            counts = tuple(sorted(node.history))
            if counts not in visited:
                visited.add(counts)
                yield node
                rows = self._solved.relevant_rows[node.logs.argmax()]
                turn = (rows, frozenset(options.rows[list(node.history)].tolist()))
                if len(node.history) < MAX_STAGES:
                    push_next(turn, node, self._next_options(violation, options, weight, node))
            if not queues:
                return
            oldest = next(iter(queues))
            queue = queues.pop(oldest)
            _, _, parent, rest, option = heappop(queue)
            if queue:
                queues[oldest] = queue
            push_next(oldest, parent, rest)
            leader = int(parent.logs.argmax())
            cost = parent.cost + self._costs(options, leader)[option]
            node = _Node(
                (*parent.history, option), (*parent.leaders, leader), cost, parent.logs + options.steps[option]
            )

    def _costs(self, options: _Options, leader: int) -> Floats:
        with np.errstate(divide="ignore"):
            weights = self._information.mixes[options.rows, self._information.place[leader]]
            costs: Floats = options.costs - np.log(weights)
        return costs

    def _next_options(
        self, violation: Violation, options: _Options, weight: float, node: _Node
    ) -> Iterator[tuple[float, int]]:
        """The observations that can come next, by how far they leave the anchors behind what is not tolerated."""
        costs = node.cost + self._costs(options, int(node.logs.argmax()))
        possible = np.flatnonzero(np.isfinite(costs))
        logs = node.logs + options.steps[possible]
        behind = _log_sum(logs[:, ~violation.tolerated]) - _log_sum(logs[:, violation.anchors])
        scores = np.logaddexp(behind, -1) + weight * costs[possible]
        order = np.argsort(scores, kind="stable")
        return zip(scores[order].tolist(), possible[order].tolist(), strict=True)

    def _options_under(self, true: int) -> _Options:
        ids = self._solved.law_ids
        cells = np.argwhere((ids != ids[0]).any(axis=0)).tolist()
        # In one row, cells with the same laws under each parameter offer the same.
        distinct = {(row, ids[:, row, column].tobytes()): (row, column) for row, column in reversed(cells)}
        tried = [option for cell in sorted(distinct.values()) for option in self._outcomes(true, *cell)]
        seen = [observation for observation, _ in tried]
        steps = np.array([self._leads.after([observation], true) for observation in seen]).clip(min=_FLOOR)
        return _Options(seen, np.array([each.row for each in seen]), np.array([cost for _, cost in tried]), steps)

    def _outcomes(self, true: int, row: int, column: int) -> Iterator[tuple[Seen, float]]:
        """The outcomes to try in a cell, each with its cost."""
        family = self._solved.family
        law = family.cell_law(true, row, column)
        if isinstance(law, FiniteLaw):
            yield from ((Seen(row, column, fmpq(place), fmpq(place)), -float_log(chance)) for place, chance in law)
            return
        named = cast(NamedLaw, law)
        spread = spread_of(named)
        means = sorted(family.laws[other].mean for other in self._leads.cell(row, column)[0])
        points = [named.mean + deviations * spread for deviations in _DEVIATIONS] + means[:: 1 + len(means) // 8]
        if named.integers:
            points = [fmpq(whole) for point in points for whole in (point.floor(), point.ceil()) if whole >= 0]
            points.append(fmpq(0))
        for point in {str(point): point for point in points}.values():
            density = named.log_density_at(point)
            if abs(point - named.mean) <= _FARTHEST * (spread + named.integers) and density > -np.inf:
                yield Seen(row, column, point, point), -density - (0 if named.integers else float_log(spread))


@lru_cache(maxsize=1)
def _searches(solved: SolvedFamily) -> _Searches:
    return _Searches(solved)


def _holding(violation: Violation, logs: Floats) -> float:
    """1 − ρ after single outcomes."""
    if not violation.tolerated[logs.argmax()]:
        return 0.0
    leaders = violation.leaders(logs)
    leads = logs[leaders[~violation.tolerated[leaders]]] - logs[violation.anchors].max()
    return float(1 - np.exp(leads.clip(max=1)).sum())


def _log_sum(logs: Floats) -> Floats:
    tops = logs.max(axis=1, initial=_FLOOR * MAX_STAGES)
    sums: Floats = tops + np.log(np.exp(logs - tops[:, None]).sum(axis=1) + 1e-300)
    return sums
