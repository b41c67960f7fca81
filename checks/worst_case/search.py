"""Narrowing the interval at one horizon, by following more and more states."""

import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from flint import fmpq

from certeq.checks.worst_case.arithmetic import ExactIntegers, OutwardFloats, stage_cost
from certeq.checks.worst_case.budget import Budget, Exhausted, Limit
from certeq.checks.worst_case.cutoff import CutOff
from certeq.checks.worst_case.exploration import explore, reachable
from certeq.checks.worst_case.graph import Graph
from certeq.checks.worst_case.process import Process
from certeq.checks.worst_case.sweep import Interval, sweep
from certeq.model.numeric import ULP
from certeq.model.rationals import to_fmpq

_FIRST_GUESS = 1e-3
"""The threshold that usually meets a tolerance, as a share of it."""
_LEAST_THRESHOLD = 1e-25
_QUICK = 0.4
"""The least effort that is risked on going straight for the tolerance."""
_FAIR_TRY = 2.0
"""No case is called hopeless on less effort."""


class Round(NamedTuple):
    """What one threshold reached, and what that took."""

    threshold: float
    width: float
    effort: float
    peak: int


class Search:
    """known: the best proven intervals, at the horizon and at whichever of the `marks` come free.

    limit: what kept the interval wider than the tolerance, if anything. A tolerance of 0 asks for the exact value.
    share: a width of this share of the lower end is enough too.
    """

    def __init__(
        self, process: Process, horizon: int, tolerance: fmpq, marks: Collection[int] = (), share: fmpq | int = 0
    ) -> None:
        self.process = process
        self.horizon = horizon
        self._least_tolerance = tolerance
        self._share = share
        self._marks = marks if process.stationary else ()
        self.known: dict[int, Interval] = {horizon: (horizon * blind_loss(process)[0], horizon * process.unit)}
        self.limit: Limit | None = None
        self.states = 0
        self.proof: tuple[float, int] | None = None
        """The threshold and the last stage of the sweep that proved the lower end."""
        self._sufficient: tuple[Graph, CutOff, float, int] | None = None
        """The graph that met the tolerance, with its cut-off, threshold and last stage."""

    @property
    def width(self) -> fmpq:
        lower, upper = self.known[self.horizon]
        return upper - lower

    @property
    def _tolerance(self) -> fmpq:
        return max(self._least_tolerance, self.known[self.horizon][0] * self._share)

    @property
    def _goal(self) -> float:
        """The tolerance in the process's unit."""
        return max(float(min(self._tolerance / self.process.unit, fmpq(self.horizon))), 1e-18)

    @property
    def _done(self) -> bool:
        return self.width <= self._tolerance or self.limit is not None

    def run(self, budget: Budget) -> "Search":
        if self._tolerance:
            self.run_in_floats(budget)
        # Rounding may be all that is left, and integers have none.
        if self.width > self._tolerance and self.limit in (None, "rounding"):
            try:
                self._exactly(budget.part(_FAIR_TRY / 4) if self._tolerance else budget)
                self.limit = None
            except Exhausted as exhausted:
                self.limit = self.limit or exhausted.limit
        return self

    def run_in_floats(self, budget: Budget) -> "Search":
        try:
            if not self._done:
                self._narrow(budget)
        except Exhausted as exhausted:
            self.limit = self.limit or exhausted.limit
        if self.width <= self._tolerance:
            self.limit = None
        return self

    def reuse_for(self, horizons: Iterable[int], budget: Budget) -> None:
        """Add intervals for shorter horizons to `known`, in rising order, while the same graph meets the tolerance.

        The graph is then given up, so that another search has all the memory.
        """
        if self._sufficient is None:
            return
        graph, cutoff, threshold, last = self._sufficient
        self._sufficient = None
        graph.budget = budget
        with suppress(Exhausted):
            for horizon in horizons:
                self._sweep(graph, cutoff, threshold, horizon, min(last, horizon))
                lower, upper = self.known[horizon]
                if upper - lower > self._tolerance:
                    return

    def _exactly(self, budget: Budget) -> None:
        graph = reachable(self.process, self.horizon, budget)
        self._record(graph, self.horizon, sweep(graph, ExactIntegers(graph), self.horizon, self._watched(self.horizon)))

    def _narrow(self, budget: Budget) -> None:
        cutoff = CutOff(self.process, self.horizon)
        rounds: list[Round] = []
        self._sweep(Graph(self.process, budget), cutoff, 0, self.horizon, 0)
        risked = min(max(_QUICK, budget.left / 20), budget.left / 3)
        with suppress(Exhausted):
            if not self._done:
                rounds.append(self._round(cutoff, self._goal * _FIRST_GUESS, budget.part(0.8 * budget.left), risked))
        coarse = max(self._goal, float(self.width / self.process.unit) / 20)
        too_fine = 0.0
        while not self._done:
            reached = rounds[-1].threshold if rounds else 20 * coarse
            aimed = _next_threshold(rounds, self._goal, budget) if rounds else coarse
            threshold = max(aimed, math.sqrt(reached * too_fine))
            try:
                rounds.append(self._round(cutoff, threshold, budget.part(0.7 * budget.left), budget.left / 3))
            except Exhausted:
                # A round that fails proves nothing, but one between it and the latest may still fit.
                too_fine = threshold
                if too_fine > reached / 2:
                    raise

    def _round(self, cutoff: CutOff, threshold: float, budget: Budget, for_exploring: float) -> Round:
        graph, last, lingering, waiting = explore(
            self.process, cutoff, self.horizon, threshold, budget.part(for_exploring)
        )
        graph.budget = budget
        if lingering:
            width, last = self._sweep_far(graph, cutoff, threshold, last, waiting)
        else:
            width = self._sweep(graph, cutoff, threshold, self.horizon, last)
        if last and self.width <= self._tolerance:
            self._sufficient = graph, cutoff, threshold, last
        if self._marks and 0 < last < self.horizon and self.width <= self._tolerance:
            with suppress(Exhausted):
                self._sweep(graph, cutoff, threshold, last, last)
        return Round(threshold, width, budget.spent, budget.peak)

    def _sweep_far(self, graph: Graph, cutoff: CutOff, threshold: float, last: int, waiting: bool) -> tuple[float, int]:
        """Player 2 may gain nothing by lingering, which is much quicker to prove than the whole horizon.

        Gives the width, and the last stage of the sweep that reached it.
        """
        process = self.process
        budget = graph.budget
        before = float(self.width / self.process.unit)
        # Where a hiding column loses, the values grow at every stage, and none can be skipped.
        always_growing = graph.cutoffs[0, : graph.size].any() or (
            not process.stationary and process.solved.violations(process.true)
        )
        width = math.inf
        affordable = (
            not always_growing or self.horizon < 64 * last or stage_cost(graph) * self.horizon < budget.left * 1e9
        )
        while 0 < 64 * last <= self.horizon:
            spent = budget.spent
            last = 4 * last
            earlier = width
            width = self._sweep(graph, cutoff, threshold, self.horizon, last)
            cost = budget.spent - spent
            # Unless play can wait, a width that no longer falls is that of the cut-offs.
            if self._done or (width > 0.99 * earlier and not waiting):
                return width, last
            if width > 0.7 * earlier or (affordable and always_growing) or 4 * cost > budget.effort / 8:
                break
        if affordable:
            return self._sweep(graph, cutoff, threshold, self.horizon, self.horizon), self.horizon
        if width > before / 2 or threshold < width * 1e-4:
            raise Exhausted("effort")
        return width, last

    def _sweep(self, graph: Graph, cutoff: CutOff, threshold: float, horizon: int, last: int) -> float:
        """Gives the width that it reaches."""
        numbers = OutwardFloats(graph, cutoff, horizon, last)
        found = sweep(graph, numbers, last, self._watched(horizon) if last == horizon else ())
        forgetting = to_fmpq(threshold) * self.process.unit * graph.forgot
        found = {stage: (lower - forgetting, upper + forgetting) for stage, (lower, upper) in found.items()}
        width, upper = (float(amount / self.process.unit) for amount in (found[1][1] - found[1][0], found[1][1]))
        if horizon == self.horizon:
            if found[1][0] > self.known[horizon][0]:
                self.proof = threshold, last
            if width <= 4 * (graph.successors.shape[0] + 16) * ULP * (numbers.steps + 1) * upper + 1e-30:
                self.limit = "rounding"
        self._record(graph, horizon, found)
        return width

    def _watched(self, horizon: int) -> list[int]:
        """Without a bias, the start state's value at a later stage is the worst case of a shorter horizon."""
        return [horizon + 1 - mark for mark in self._marks if mark <= horizon]

    def _record(self, graph: Graph, horizon: int, found: dict[int, Interval]) -> None:
        self.states = max(self.states, graph.open)
        for stage, (lower, upper) in found.items():
            old = self.known.get(horizon + 1 - stage, (fmpq(0), upper))
            self.known[horizon + 1 - stage] = max(lower, old[0]), min(upper, old[1])


def blind_loss(process: Process) -> tuple[fmpq, int]:
    """What player 2 can win at every stage by never letting an unbiased learner see a difference, and in what column.

    The column is -1 if that wins nothing.
    """
    laws = process.solved.law_ids[:, list(process.solved.relevant_rows[0])]
    blank = ((laws == laws[0]).all(axis=(0, 1)) & process.stationary).nonzero()[0].tolist()
    options = [(fmpq(0), -1), *((process.solved.loss(process.true, 0, column), column) for column in blank)]
    return max(options, key=lambda option: option[0])


def _next_threshold(rounds: list[Round], goal: float, budget: Budget) -> float:
    """Aim at the goal, but so that the next round costs only a few times the latest, and fits in what is left."""
    threshold, width, effort, peak = rounds[-1]
    growth = 0.25 if threshold <= goal * _FIRST_GUESS else 0.7
    gain = 1.0
    if len(rounds) > 1:
        earlier = rounds[-2]
        span = math.log(earlier.threshold / threshold)
        growth = max(math.log(effort / earlier.effort) / span, 0.05)
        gain = min(max(math.log(earlier.width / width) / span, 0.01), 1)
    needed = math.log(max(2 * width / goal, 2)) / gain
    rooms: dict[Limit, float] = {"effort": budget.left / effort, "memory": budget.memory / (peak or 1)}
    limit = min(rooms, key=rooms.__getitem__)
    hopeless = budget.spent > max(_FAIR_TRY, budget.effort / 4) and needed * growth > math.log(1e4 * rooms[limit])
    if rooms[limit] < 1.3 or hopeless or threshold < _LEAST_THRESHOLD:
        raise Exhausted(limit)
    allowed = math.log(min(0.85 * rooms[limit], (10 if effort < 0.05 else 5))) / growth
    return threshold * math.exp(-min(needed, allowed, 10))
