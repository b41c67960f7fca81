"""The states of player 2's decision process: vectors of likelihood ratios, as points of a lattice."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.worst_case.budget import Budget
from certeq.model.numeric import ULP, Floats, Mask
from certeq.symbolic.lattice import CoprimeBase
from certeq.symbolic.likelihoods import Chance, Event, Likelihoods

Points = NDArray[np.int32]
"""By coordinate and state."""

_Axis = tuple[int, int]
"""A parameter and an element of the base. The element 1 stands for being ruled out."""

_Move = tuple[tuple[_Axis, int], ...]
"""The step along each axis that an event moves."""


class Lattice:
    """The ratios λ(θ0)/λ(θ) as integer points.

    Each θ has a span of coordinates. The first is 1 once θ is ruled out, and the rest are then 0. The rest are the
    powers of pairwise coprime `elements`, so two histories have the same ratios exactly when they have one point.

    steps: by coordinate and move. move_of: the move of each event that the truth and some x* allow.
    """

    def __init__(self, solved: SolvedFamily, true: int, budget: Budget) -> None:
        count = solved.family.shape[0]
        events = _possible_events(solved, true)
        budget.hold(1000 * len(events) * count)
        budget.spend(8000 * len(events) * count)
        likelihoods = Likelihoods(solved.family)
        ratios = [likelihoods.ratios(event, true) for event in events]

        numbers = {number for by_parameter in ratios for ratio in by_parameter if ratio[1] for number in ratio}
        budget.spend(20 * sum(number.bit_length() > 48 for number in numbers) ** 2)
        base = CoprimeBase(numbers)
        powers = {n: [(base.elements[place], power) for place, power in base.powers(n).items()] for n in numbers}

        moves: dict[_Move, int] = {}
        self.move_of: dict[Event, int] = {}
        for event, by_parameter in zip(events, ratios, strict=True):
            self.move_of[event] = moves.setdefault(_move(by_parameter, powers), len(moves))

        axes = sorted({(parameter, 1) for parameter in range(count)} | {axis for move in moves for axis, _ in move})
        places = {axis: place for place, axis in enumerate(axes)}
        budget.hold(1000 * len(events) * count + 32 * len(axes) * len(moves))
        self.steps: Points = np.zeros((len(axes), len(moves)), np.int32)
        for move, index in moves.items():
            for axis, power in move:
                self.steps[places[axis], index] = power

        self.owners = np.array([parameter for parameter, _ in axes])
        self.elements = [element for _, element in axes]
        self.flags = np.searchsorted(self.owners, np.arange(count))
        self.spans = [slice(*ends) for ends in pairwise([*self.flags.tolist(), len(axes)])]
        self.excludes = bool(self.steps[self.flags].any())
        self._logs = np.array([math.log(element) for element in self.elements])
        self._error = max((span.stop - span.start + 8) * ULP * self._logs[span].sum() for span in self.spans)

    def leads(self, points: Points) -> tuple[Floats, float]:
        """Λ(θ0, θ) by θ and state, infinite where θ is ruled out; and a bound on their error."""
        leads = np.array([self._logs[span] @ points[span] for span in self.spans])
        leads[points.take(self.flags, axis=0) > 0] = np.inf
        return leads, self._error * float(np.abs(points).max(initial=0))

    def rule_out(self, points: Points, gone: Mask) -> None:
        """Change the points so that these parameters, by θ and state, are ruled out."""
        points *= ~gone[self.owners]
        points[self.flags] = gone


def _possible_events(solved: SolvedFamily, true: int) -> list[Event]:
    """Those that the truth allows, in the rows that some x* plays."""
    family = solved.family
    rows = sorted({row for relevant in solved.relevant_rows for row in relevant})
    cells = [(row, column) for row in rows for column in range(family.shape[2])]
    return [(row, column, place) for row, column in cells for place in family.finite_law(true, row, column).places]


def _move(ratios: list[Chance], powers: dict[int, list[tuple[int, int]]]) -> _Move:
    """The move of an event, from its ratio for each parameter and the elements' powers in each number."""
    steps = []
    for parameter, (above, below) in enumerate(ratios):
        if below:
            steps += [((parameter, element), power) for element, power in powers[above]]
            steps += [((parameter, element), -power) for element, power in powers[below]]
        else:
            steps.append(((parameter, 1), 1))
    return tuple(steps)
