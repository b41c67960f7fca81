"""The paper's definitions in SMT-LIB, written over a family's laws and the claimed solutions of its games."""

import json
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple, cast

import numpy as np

from certeq.checks.verifier.fields import integer, require
from certeq.model.family import Family
from certeq.model.laws import FiniteLaw, NamedLaw
from certeq.model.normal_form import listed
from certeq.model.rationals import read_literal
from certeq.reports.exports.smt_terms import all_of, call, define, real, total


class Player(NamedTuple):
    """mix: the letter of its mixed action. better: the sign with which it likes a payoff to compare."""

    mix: str
    actions: str
    better: str
    axis: int


ROWS = Player("x", "rows", ">", 1)
COLUMNS = Player("y", "columns", "<", 2)


class Side:
    """The formulas of one player in one game. Its mixes are `bound` arguments, the claimed `star`, and a `free` one."""

    def __init__(self, family: Family, player: Player, k: int) -> None:
        self.player = player
        self.value = f"v.t{k}"
        self.tag = f"{player.mix}.t{k}"
        self.laws = np.moveaxis(family.law_ids[k], player.axis - 1, 1).tolist()
        self.bound, self.star, self.free = (
            [f"{prefix}{action}" for action in range(family.shape[player.axis])]
            for prefix in (player.mix, f"{player.mix}*.t{k}.", f"{self.tag}.")
        )

    def payoff(self, mix: Sequence[str], reply: int) -> str:
        return call(f"A.{self.tag}.{reply}", mix)

    def optimal(self, mix: Sequence[str]) -> str:
        return call(f"optimal.{self.tag}", mix)

    def inside(self, mix: Sequence[str]) -> str:
        return call(f"inside.{self.tag}", mix)

    def walls(self, mix: Sequence[str], equality: str = "") -> list[str]:
        """The inequalities that bound the optimal set: strict, or weak with "="."""
        payoffs = (self.payoff(mix, reply) for reply in range(len(self.laws)))
        return [
            *(f"(>{equality} {weight} 0.0)" for weight in mix),
            *(f"({self.player.better}{equality} {payoff} {self.value})" for payoff in payoffs),
        ]

    def slack_wherever(self, mix: Sequence[str], other: Sequence[str]) -> str:
        """That the mix is clear of every wall that the other is clear of."""
        return all_of(f"(=> {a} {b})" for a, b in zip(self.walls(other), self.walls(mix), strict=True))

    def definitions(self, claimed: object) -> Iterator[str]:
        mix = self.bound
        weights = listed(claimed)
        require(len(weights) == len(mix), f"expected {len(mix)} numbers, not {len(weights)}.")
        yield from (define(name, "Real", real(read_literal(w))) for name, w in zip(self.star, weights, strict=True))
        yield from (f"(declare-const {name} Real)" for name in self.free)
        for reply, laws in enumerate(self.laws):
            terms = (f"(* mean.{law} {weight})" for law, weight in zip(laws, mix, strict=True))
            yield define(f"A.{self.tag}.{reply}", "Real", total(terms), mix)
        yield define(f"optimal.{self.tag}", "Bool", all_of([f"(= {total(mix)} 1.0)", *self.walls(mix, "=")]), mix)
        yield define(
            f"inside.{self.tag}", "Bool", all_of([self.optimal(mix), self.slack_wherever(mix, self.star)]), mix
        )

    def interior(self) -> str:
        """That the claimed mix, if optimal, is in the relative interior."""
        return f"(=> {self.optimal(self.free)} {self.slack_wherever(self.star, self.free)})"

    def relevant(self, claimed: object) -> str:
        """That the claimed mix plays each of these actions, and that no optimal mix plays another."""
        actions = {integer(action, 0, len(self.free) - 1) for action in listed(claimed)}
        unplayed = all_of(f"(<= {weight} 0.0)" for action, weight in enumerate(self.free) if action not in actions)
        played = (f"(> {self.star[action]} 0.0)" for action in sorted(actions))
        return all_of([*played, f"(=> {self.optimal(self.free)} {unplayed})"])


def define_laws(family: Family) -> Iterator[str]:
    costs = family.objective == "minimize"
    yield f"\n; r.A is the payoff of outcome A{': its cost, negated' if costs else ''}."
    for a, outcome in enumerate(family.outcomes):
        yield f"{define(f'r.{a}', 'Real', real(family.signed(outcome.reward)))} ; {json.dumps(str(outcome))}"
    yield "\n; p.L.A is the probability of outcome A under law L, where that is not 0."
    if family.named_kinds:
        yield "; n.L.K is number K of the named law L, the mean first. The paper has no such laws, but C1 to C3 need"
        yield "; only their means, and that two are equal just when their numbers are."
    for number, law in enumerate(family.laws):
        if not isinstance(law, FiniteLaw):
            numbers = enumerate(cast(NamedLaw, law).numbers)
            yield from (f"{define(f'n.{number}.{k}', 'Real', real(amount))} ; {law.kind}" for k, amount in numbers)
            yield define(f"mean.{number}", "Real", f"(- n.{number}.0)" if costs else f"n.{number}.0")
            continue
        yield from (define(f"p.{number}.{a}", "Real", real(chance)) for a, chance in law)
        yield define(f"mean.{number}", "Real", total(f"(* p.{number}.{a} r.{a})" for a, _ in law))


def define_hiding(family: Family) -> Iterator[str]:
    yield "\n; same.L.M: the two laws give each outcome the same probability."
    count, _, width = family.shape
    ids = family.law_ids.tolist()
    pairs = set()
    for first, second in combinations(family.law_ids.reshape(count, -1), 2):
        pairs |= set(zip(np.minimum(first, second).tolist(), np.maximum(first, second).tolist(), strict=True))
    for pair in sorted(pairs):
        yield define("same.{}.{}".format(*pair), "Bool", all_of(_equalities(family, pair)))
    yield "\n; blind.T.U.J: I(x*(T), J) between T and U is 0, by (2.10)."
    for k, other, j in product(range(count), range(count), range(width)):
        cells = enumerate(zip(ids[k], ids[other], strict=True)) if k != other else ()
        terms = (f"(=> (> x*.t{k}.{i} 0.0) same.{min(a[j], b[j])}.{max(a[j], b[j])})" for i, (a, b) in cells)
        yield define(f"blind.t{k}.t{other}.{j}", "Bool", all_of(terms))


def _equalities(family: Family, pair: tuple[int, int]) -> Iterator[str]:
    """What makes two laws of one cell the same."""
    first = family.laws[pair[0]]
    if isinstance(first, NamedLaw):
        return (call("=", [f"n.{law}.{k}" for law in pair]) for k in range(len(first.numbers)))
    supports = [set(cast(FiniteLaw, family.laws[law]).places) for law in pair]
    return (
        call("=", [f"p.{law}.{a}" if a in support else "0.0" for law, support in zip(pair, supports, strict=True)])
        for a in sorted(supports[0] | supports[1])
    )


def define_conditions(sides: Sequence[Side]) -> Iterator[str]:
    everyone = range(len(sides))
    columns = range(len(sides[0].laws))
    mix = sides[0].bound
    yield "\n; serves.T.U: as x*(T), the mix does what C1(U) asks. All of the relative interior is blind alike."
    for k, true in product(everyone, everyone):
        asked = (f"(=> blind.t{k}.t{true}.{j} (>= {sides[true].payoff(mix, j)} v.t{true}))" for j in columns)
        yield define(f"serves.t{k}.t{true}", "Bool", all_of(asked), mix)
    yield "\n; C1 (section 4) and C3 (section 5)."
    for true in everyone:
        yield define(f"C1.t{true}", "Bool", all_of(serves(k, [true], side.star) for k, side in enumerate(sides)))
    for k, side in enumerate(sides):
        seen = (
            all_of(f"(=> (> v.t{other} v.t{k}) (not blind.t{k}.t{other}.{j}))" for other in everyone) for j in columns
        )
        ways = (f"(or (> {side.payoff(side.star, j)} v.t{k}) {rivals})" for j, rivals in enumerate(seen))
        yield define(f"C3.t{k}", "Bool", all_of(ways))
    yield "\n; C2(T) is C3 at every parameter of the same value, T included (docs/theory/reading.md, A3)."
    for true in everyone:
        yield define(f"C2.t{true}", "Bool", all_of(f"(=> (= v.t{k} v.t{true}) C3.t{k})" for k in everyone))


def serves(k: int, trues: Sequence[int], mix: Sequence[str]) -> str:
    return all_of(call(f"serves.t{k}.t{true}", mix) for true in trues)
