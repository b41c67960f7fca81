"""The conditions of a solved family as the certificate states them, each failure with its witness."""

from typing import Any

from flint import fmpq

from certeq.checks.conditions.choices import Choices, Dependence, Refutation, verdict
from certeq.checks.conditions.claims import C1Witness, C3Witness, Choice, ColumnGuarantee, Demand, NoChoice, SomeChoices
from certeq.checks.conditions.definitions import Hiding
from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.family import Mix
from certeq.model.rationals import to_fraction, to_fractions


class Witnesses:
    """The conditions of a solved family, with their witnesses. `of` and `of_family` give the fields of `Conditions`."""

    def __init__(self, solved: SolvedFamily) -> None:
        self._solved = solved
        self._names = solved.family.names
        self._choices = Choices(solved, solved.x_star)
        self._c1 = [self._c1_witness(true) if found else None for true, found in enumerate(self._choices.by_true)]

    def of(self, true: int) -> dict[str, Any]:
        solved = self._solved
        return self._fields(
            self._c1[true], self._choices.by_true[true], solved.c2_failures[true], solved.c3_failures[true]
        )

    def of_family(self) -> dict[str, Any]:
        c1 = max(filter(None, self._c1), key=lambda witness: witness.loss, default=None)
        c3 = next(filter(None, self._solved.c3_failures), None)
        return self._fields(c1, self._choices.overall, c3, c3)

    def guarantees(self, parameter: int) -> tuple[ColumnGuarantee, ...] | None:
        """The dual proofs, about this parameter's optimal set, on which verdicts of "all" rest."""
        solved = self._solved
        proven = self._choices.guarantees
        found = []
        for column in solved.demands[parameter]:
            proof = proven.get((parameter, column))
            if proof:
                level = to_fraction(solved.family.signed(proof.at_least))
                found.append(ColumnGuarantee(column, level, to_fractions(proof.multipliers)))
        return tuple(found) or None

    def _fields(
        self, c1: C1Witness | None, choices: Refutation[fmpq] | Dependence[fmpq] | None, *failures: Hiding | None
    ) -> dict[str, Any]:
        c2, c3 = (
            C3Witness(self._names[failure.lower], self._names[failure.higher], failure.column) if failure else None
            for failure in failures
        )
        return {
            "C1": c1 is None,
            "C1_choices": verdict(choices),
            "C2": c2 is None,
            "C3": c3 is None,
            "C1_witness": c1,
            "C1_choices_witness": choices and self._choices_witness(choices),
            "C2_witness": c2,
            "C3_witness": c3,
        }

    def _c1_witness(self, true: int) -> C1Witness | None:
        violation = self._solved.worst_violation(true)
        if violation is None:
            return None
        played, column = violation
        loss = to_fraction(self._solved.loss(true, played, column))
        return C1Witness(self._names[true], self._names[played], column, loss)

    def _choices_witness(self, found: Refutation[fmpq] | Dependence[fmpq]) -> NoChoice | SomeChoices:
        if isinstance(found, Refutation):
            demands = tuple(
                Demand(self._names[demand.higher], demand.column, to_fraction(weight))
                for demand, weight in zip(found.demands, found.weights, strict=True)
                if weight
            )
            return NoChoice(self._names[found.demands[0].lower], demands, to_fractions(found.multipliers))
        lower, higher, column = found.broken
        good = tuple(self._choice(parameter, x) for parameter, x in found.good.items())
        return SomeChoices(good, self._choice(lower, found.bad), self._names[higher], column)

    def _choice(self, parameter: int, x: Mix) -> Choice:
        return Choice(self._names[parameter], to_fractions(x))
