"""Player 2's decision process in the PRISM language, which Storm reads too."""

import json
import math
import sys
from collections.abc import Iterator

import numpy as np
from flint import fmpq

from certeq.checks.worst_case import Budget, Process
from certeq.checks.worst_case.estimates import Comparisons
from certeq.checks.worst_case.exploration import reachable
from certeq.checks.worst_case.graph import Graph
from certeq.model.errors import LimitError

MAX_STAGES = 10**9
"""The checkers' integers have 32 bits."""

_TIE = 1e-10
_MOST_PARAMETERS = 30
_LEAST_DOUBLE = fmpq(*sys.float_info.min.as_integer_ratio())
_LARGEST_DOUBLE = fmpq(*sys.float_info.max.as_integer_ratio())


def prism_model(process: Process, horizon: int) -> str:
    """A model whose greatest expected reward, less the `offset` in its header, is the worst-case loss."""
    family = process.solved.family
    if len(family.names) > _MOST_PARAMETERS:
        raise LimitError(f"a PRISM model can have at most {_MOST_PARAMETERS} parameters. Use fewer.")
    graph = reachable(process, horizon, Budget())
    _refuse_near_ties(graph, horizon)
    model = _Model(graph)
    # Model checkers want no negative reward, so every stage gets the same addition.
    losses = [loss for k in range(len(family.names)) for loss in process.transitions(k).losses]
    shift = -min(fmpq(0), *losses)
    _refuse_beyond_doubles((max(losses) + shift) * horizon)
    lines = [
        f"// The worst case of the {process.strategy.name} learner over {horizon} stages, written by certeq.",
        '// The loss is Rmax=? [ F "done" ] minus the offset.',
        f"// offset: {shift * horizon}",
        f"// true parameter: {process.true}",
        # JSON's escapes keep a line break in a name from ending the comment.
        *(f"// parameter {k}: {json.dumps(name)}" for k, name in enumerate(family.names)),
        *(f"// column {j}: {json.dumps(name)}" for j, name in enumerate(family.columns)),
        "mdp",
        "",
        f"const int n = {horizon};",
        f"const double tie = {_TIE:.10f}; // every comparison that is no exact tie is wider than this",
        *model.formulas(),
        "",
        "module play",
        "  t : [1..n+1] init 1;",
        *model.variables(),
        *model.commands(),
        "  [end] t>n -> true;",
        "endmodule",
        "",
        'label "done" = t>n;',
        "",
        'rewards "loss"',
        *model.rewards(shift),
        "endrewards",
    ]
    return "\n".join(lines) + "\n"


def _refuse_near_ties(graph: Graph, horizon: int) -> None:
    """The model compares logarithms in doubles. Check that these decide as the exact rule does, at every stage."""
    process = graph.process
    count = len(graph.process.gaps)
    powers = process.largest_bias
    for batch in graph.batches(graph.open):
        points = graph.points.take(graph.followed[batch], axis=1)
        leads = process.lattice.leads(points)[0]
        for holder in range(count):
            alive = np.isfinite(leads[holder])
            for rival in range(count):
                for power in range(powers + 1) if rival != holder else ():
                    # The closest call is at the stage where K_t^power is nearest to the ratio.
                    log_stage = (leads[rival, alive] - leads[holder, alive]) / (power * float(process.exponent) or 1)
                    stages = np.exp(log_stage.clip(0, math.log(horizon))).round().astype(np.int64)
                    comparisons = Comparisons(process, points[:, alive], stages, graph.budget)
                    margins = np.abs(comparisons.compare(rival, np.full(len(stages), holder), power))
                    if comparisons.error > _TIE / 2 or ((margins > 0) & (margins < 2 * _TIE)).any():
                        raise LimitError(
                            "some likelihoods come closer than a model checker's doubles can tell apart, so the "
                            "model would not be this learner. Round the probabilities, or use certeq worst-case."
                        )


class _Model:
    """`out_K` is 1 once parameter K is ruled out. `e_K_P` is the power of a number in λ(true)/λ(K)."""

    def __init__(self, graph: Graph) -> None:
        self._process = graph.process
        self._lattice = graph.process.lattice
        self._everyone = range(len(self._process.gaps))
        self._has_allowance = self._process.strategy.allowance > 0 and not self._process.stationary
        points = graph.points[:, : graph.size]
        self._least = points.min(axis=1).tolist()
        self._most = points.max(axis=1).tolist()
        self._used = [bool(steps.any()) for steps in self._lattice.steps]
        self._names = [
            f"e_{parameter}_{axis - span.start}" if axis > span.start else f"out_{parameter}"
            for parameter, span in enumerate(self._lattice.spans)
            for axis in range(span.start, span.stop)
        ]

    def variables(self) -> Iterator[str]:
        for axis, (name, element) in enumerate(zip(self._names, self._lattice.elements, strict=True)):
            if self._used[axis]:
                meaning = "1 once it is ruled out" if element == 1 else f"the power of {fmpq(element)} in the ratio"
                yield f"  {name} : [{self._least[axis]}..{self._most[axis]}] init 0; // {meaning}"

    def formulas(self) -> Iterator[str]:
        """`lead_K` is log λ(true)/λ(K), and `is_K` says that K is the estimate."""
        process = self._process
        lattice = self._lattice
        for k, span in enumerate(lattice.spans):
            terms = [
                f"{self._names[axis]}*{math.log(lattice.elements[axis]) or 1e7!r}"
                for axis in range(span.start, span.stop)
                if self._used[axis]
            ]
            yield f"formula lead_{k} = ({' + '.join(terms) or '0.0'});"
        if not process.stationary:
            yield f"formula bias = ({float(process.exponent) * math.log(2)!r}*log(t, 2)); // log K_t"
        for k in self._everyone if self._has_allowance else ():
            tests = [self._is_likely_beside(k, other) for other in self._everyone if other != k]
            yield f"formula likely_{k} = ({' & '.join(tests)});"
        for k in self._everyone:
            yield f"formula is_{k} = ({' & '.join(self._wins(k)) or 'true'});"

    def _weight_over(self, k: int, other: int) -> int:
        """The power of K_t by which the other's score is raised above that of k."""
        process = self._process
        return process.strategy.weight * int(process.gaps[other] - process.gaps[k])

    def _is_likely_beside(self, k: int, other: int) -> str:
        power = self._process.strategy.allowance - self._weight_over(k, other)
        return f"lead_{k} - lead_{other} <= {'bias' if power == 1 else f'({power})*bias'} + tie"

    def _wins(self, k: int) -> Iterator[str]:
        gaps = self._process.gaps
        if self._has_allowance:
            yield f"likely_{k}"
        for other in self._everyone:
            if self._has_allowance and gaps[other] != gaps[k]:
                if gaps[other] > gaps[k]:
                    yield f"(!likely_{other})"
            elif other != k:
                weight = self._weight_over(k, other)
                bias = f" - ({weight})*bias" if weight else ""
                yield f"lead_{other} - lead_{k}{bias} {'> tie' if other < k else '>= -tie'}"

    def commands(self) -> Iterator[str]:
        for k in self._everyone:
            transitions = self._process.transitions(k)
            for column, chances in enumerate(transitions.chances):
                branches = [
                    f"{_number(p)} : {self._update(move)}"
                    for move, p in zip(transitions.moves, chances, strict=True)
                    if p
                ]
                yield f"  [column_{column}] t<=n & is_{k} ->\n      " + "\n    + ".join(branches) + ";"

    def _update(self, move: int) -> str:
        updates = ["(t'=t+1)"]
        steps = self._lattice.steps[:, move].tolist()
        for span in self._lattice.spans:
            out = self._names[span.start]
            for name, step in zip(self._names[span], steps[span], strict=True):
                if steps[span.start]:
                    updates.append(f"({name}'={step})")
                elif step:
                    moved = f"{name}{step:+}"
                    updates.append(f"({name}'={f'({out}=1 ? 0 : {moved})' if self._used[span.start] else moved})")
        return " & ".join(updates)

    def rewards(self, shift: fmpq) -> Iterator[str]:
        for k in self._everyone:
            for column, loss in enumerate(self._process.transitions(k).losses):
                yield f"  [column_{column}] is_{k} : {_number(loss + shift)};"


def _number(number: fmpq) -> str:
    """A fraction, unless its parts would overflow the checker's 32-bit integers."""
    if number.height_bits() < 31:
        return str(number)
    _refuse_beyond_doubles(number)
    return repr(float(number))


def _refuse_beyond_doubles(number: fmpq) -> None:
    if number and not _LEAST_DOUBLE <= abs(number) <= _LARGEST_DOUBLE:
        raise LimitError(
            "a loss or a probability is outside the range of a model checker's doubles, about 1e-308 to 1e308. "
            "Rescale the rewards, or round the probabilities."
        )
