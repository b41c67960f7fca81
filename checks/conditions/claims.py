"""The conditions and the constants of the lemmas, with their witnesses, as a certificate states them."""

from dataclasses import dataclass, field
from fractions import Fraction

from certeq.checks.conditions.choices import Verdict
from certeq.model.results import OPTIONAL

Weights = tuple[Fraction, ...]


@dataclass(frozen=True)
class C1Witness:
    """While `estimate` is believed and `true` is true, the column costs `loss` a stage and cannot tell them apart."""

    true: str
    estimate: str
    column: int
    loss: Fraction


@dataclass(frozen=True)
class C3Witness:
    """Against x*(parameter), the column concedes only the value, and hides `rival`, whose value is better."""

    parameter: str
    rival: str
    column: int


@dataclass(frozen=True)
class Choice:
    """A choice of x* for one parameter."""

    parameter: str
    x_star: Weights


@dataclass(frozen=True)
class SomeChoices:
    """C1 holds once the `good` choices are put in. With the `bad` one it fails at `true` and `column`."""

    good: tuple[Choice, ...]
    bad: Choice
    true: str
    column: int


@dataclass(frozen=True)
class Demand:
    """What C1 asks of x* in one column when `true` is true, and its weight in the dual proof."""

    true: str
    column: int
    weight: Fraction


@dataclass(frozen=True)
class NoChoice:
    """The dual proof that no x*(parameter) in the relative interior meets all the demands of C1."""

    parameter: str
    demands: tuple[Demand, ...]
    multipliers: Weights


@dataclass(frozen=True)
class ColumnGuarantee:
    """Every optimal x does at least as well as `level` in the column. The multipliers are the dual proof."""

    column: int
    level: Fraction
    multipliers: Weights


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """C1 (section 4 of the paper), C2 and C3 (section 5), with a witness for each that fails."""

    C1: bool
    C1_choices: Verdict
    C2: bool
    C3: bool
    C1_witness: C1Witness | None = field(default=None, metadata=OPTIONAL)
    C1_choices_witness: SomeChoices | NoChoice | None = field(default=None, metadata=OPTIONAL)
    C2_witness: C3Witness | None = field(default=None, metadata=OPTIONAL)
    C3_witness: C3Witness | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class Lemma52:
    """The least M with d ≤ M·I for every parameter of at least the true value, rounded up."""

    M: Fraction


@dataclass(frozen=True)
class Lemma61:
    """A pair with d ≤ −δ + M·I on all the lemma's rows, and points (δ, least M) of their frontier."""

    M: Fraction
    delta: Fraction
    frontier: tuple[tuple[Fraction, Fraction], ...]
