"""The loss of the learner that holds the model, when the truth is any game of one parameter's box."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

from flint import arb, fmpq

from certeq.checks.verifier.arithmetic import each, expm1, log, quotient
from certeq.checks.verifier.measured.conditions import CheckedBox
from certeq.model.boxes import Chances, model_chances
from certeq.model.family import Family, Mix

ByEnd = dict[tuple[int, int], list[arb]]
"""For each row and column, an amount at each end of the cell's segment."""


@dataclass(frozen=True)
class Model:
    """What the learner holds: the laws, each x*(θ), the rank of each value, and the c of K_t = t^c."""

    family: Family
    x_star: Sequence[Mix]
    ranks: Sequence[int]
    exponent: fmpq


class Losses:
    """The inequalities of D6 under one true parameter."""

    def __init__(self, model: Model, true: int, box: CheckedBox) -> None:
        self.model = model
        self.true = true
        self.box = box
        height, width = model.family.shape[1:]
        self._cells = list(product(range(height), range(width)))
        self._played = {row for x in model.x_star for row in range(height) if x[row]}
        # Payoffs are measured from the highest value, so that a large common part costs no digits.
        self._payoffs = {(i, j): [arb(mean - box.most) for mean in box.cells[i][j].means] for i, j in self._cells}
        self._nothing: ByEnd = {cell: [arb(0)] * len(ends) for cell, ends in self._payoffs.items()}
        self._y = list(map(arb, box.y))
        self._conceded = {(i, j): self._y[j] * _largest(self._payoffs[i, j]) for i, j in self._cells}
        self._row_totals = [sum((self._conceded[i, j] for j in range(width)), arb(0)) for i in range(height)]

    def widest_gap(self) -> fmpq:
        """The highest value less the lowest payoff that play can meet, which no stage's loss exceeds."""
        return self.box.most - min(cell.lowest for row in self._played for cell in self.box.cells[row])

    def stage(self, x: Mix, charges: ByEnd | None = None) -> arb:
        """The largest d_p(x, j) + Σ_i x_i·charge(i, j), over the columns j and the games p of the box.

        v(p) ≤ max_k A_p(k, y), and for each k the total is a sum over cells of convex functions.
        """
        charges = charges or self._nothing
        totals = []
        shares = list(map(arb, x))
        for column, weight in enumerate(self._y):
            alone = []
            with_value = []
            for row, share in enumerate(each(shares)):
                ends = list(zip(self._payoffs[row, column], charges[row, column], strict=True))
                alone.append(_largest([share * (charge - payoff) for payoff, charge in ends]))
                with_value.append(_largest([share * charge + (weight - share) * payoff for payoff, charge in ends]))
            column_total = sum(alone, arb(0))
            for row, row_total in enumerate(self._row_totals):
                other_columns = row_total - self._conceded[row, column]
                totals.append(column_total - alone[row] + with_value[row] + other_columns)
        return _largest(totals)

    def largest(self) -> arb:
        """The most that one stage loses at any estimate."""
        return _largest([self.stage(x) for x in self.model.x_star])

    def line(
        self, biased: bool, prices: Mapping[int, tuple[fmpq, fmpq]], rare: Sequence[int], rare_s: fmpq, stage: int
    ) -> tuple[arb, arb]:
        """ε and C with L_n ≤ ε·n + C for every n. Terms that are concave in n give way to their tangents at `stage`."""
        stage_losses = self._charged_stages(prices)
        rate = _largest([loss for estimate, loss in enumerate(stage_losses) if estimate not in rare])
        excess = _largest([arb(0), *(stage_losses[estimate] - rate for estimate in rare)])
        constant = arb(0)
        for estimate, (s, price) in prices.items():
            constant += price
            if biased and self.model.ranks[estimate] > self.model.ranks[self.true]:
                per_log = arb(price * s * self.model.exponent)
                rate += per_log / stage
                constant += per_log * (arb(stage).log() - 1)
        if rare:
            slope, intercept = _rare_stages(len(rare), self.model.exponent * rare_s, stage)
            rate += excess * slope
            constant += excess * intercept
        return rate, constant

    def never_gains(self, estimate: int, s: fmpq) -> bool:
        """Whether h_s ≥ 0 throughout the box, in every cell that play can meet."""
        h = self._information(estimate, s)[0]
        return all(amount >= 0 for (row, _), ends in h.items() if row in self._played for amount in ends)

    def _charged_stages(self, prices: Mapping[int, tuple[fmpq, fmpq]]) -> list[arb]:
        """For each estimate, its loss less the price of what is learned about it, plus that of what is unlearned."""
        unlearned = {cell: list(ends) for cell, ends in self._nothing.items()}
        own: dict[int, ByEnd] = {}
        for estimate, (s, price) in prices.items():
            h, g = self._information(estimate, s)
            own[estimate] = {}
            for cell, totals in unlearned.items():
                setbacks = [price * arb(0).max(-amount) for amount in h[cell]]
                unlearned[cell] = [total + setback for total, setback in zip(totals, setbacks, strict=True)]
                own[estimate][cell] = [price * gain + back for gain, back in zip(g[cell], setbacks, strict=True)]
        losses = []
        for estimate, x in enumerate(self.model.x_star):
            paid = own.get(estimate, self._nothing)
            charges = {cell: [a - b for a, b in zip(unlearned[cell], paid[cell], strict=True)] for cell in self._cells}
            losses.append(self.stage(x, charges))
        return losses

    def _information(self, estimate: int, s: fmpq) -> tuple[ByEnd, ByEnd]:
        """h_s and g_s about the estimate: the model's log-ratios, averaged under each end of the box."""
        h: ByEnd = {}
        g: ByEnd = {}
        for row, column in self._cells:
            ours = model_chances(self.model.family, self.true, row, column)
            theirs = model_chances(self.model.family, estimate, row, column)
            h_terms = dict.fromkeys(ours, arb(1))
            g_terms = dict.fromkeys(ours, arb(1))
            for outcome in ours.keys() & theirs.keys():
                scaled = s * log(quotient(ours[outcome], theirs[outcome]))
                h_terms[outcome] = -expm1(-scaled)
                g_terms[outcome] = scaled if ours[outcome] < theirs[outcome] else h_terms[outcome]
            ends = self.box.cells[row][column].ends
            h[row, column] = [_mean(end, h_terms) for end in ends]
            g[row, column] = [_mean(end, g_terms) for end in ends]
        return h, g


def _rare_stages(count: int, power: fmpq, stage: int) -> tuple[arb, arb]:
    """The slope and intercept of the tangent, at `stage`, to the integral of min(1, count·t^(−power)) from 0."""
    start = arb(count) ** arb(1 / power)
    touching = start.max(stage)
    slope = count * touching ** arb(-power)
    integral = start + (touching * slope - start) / (1 - power)
    return slope, integral - touching * slope


def _mean(chances: Chances, terms: Mapping[int, arb]) -> arb:
    return sum((terms[outcome] * chance for outcome, chance in chances.items()), arb(0))


def _largest(amounts: Sequence[arb]) -> arb:
    return reduce(arb.max, amounts)
