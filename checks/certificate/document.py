"""The certificate: the game, every claim about it, and the witnesses. See docs/reference/certificate.md."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

from certeq.checks.bounds.claims import Compensation, FixedMix, Pricings
from certeq.checks.conditions.claims import ColumnGuarantee, Conditions, Lemma52, Lemma61, Weights
from certeq.checks.measured.claims import Measured
from certeq.checks.probing.claims import ProbingConstants, ProbingLoss
from certeq.model.family import Family
from certeq.model.grid_form import grid_form
from certeq.model.results import HIDDEN, OPTIONAL, Result
from certeq.symbolic.strategies import read_certified, read_estimator

if TYPE_CHECKING:
    from certeq.checks.design.repair import Repair
    from certeq.checks.floors.any_learner import Cover
    from certeq.checks.floors.plan import Plan
    from certeq.checks.floors.rivals import Floor
    from certeq.checks.floors.waiting import Waiting
    from certeq.checks.traps import Reach, Trap
    from certeq.checks.traps.intervals import IntervalTrap


@dataclass(frozen=True)
class MleWitness:
    """s: the exponents at which estimates are priced. reach, trap: see docs/theory/traps.md, B5.

    interval_trap: in place of `trap`, if the family has named laws (docs/theory/named-laws.md).
    """

    s: Weights
    reach: "Reach | None" = field(default=None, metadata=OPTIONAL)
    trap: "Trap | None" = field(default=None, metadata=OPTIONAL)
    prices: Pricings | None = field(default=None, metadata=OPTIONAL)
    interval_trap: "IntervalTrap | None" = field(default=None, metadata=OPTIONAL)

    @property
    def any_trap(self) -> "Trap | IntervalTrap | None":
        """The proof of a linear loss, of either kind."""
        return self.trap or self.interval_trap


@dataclass(frozen=True)
class BiasedWitness:
    """s: the exponents at which estimates are priced. first_stage: from 2 up to it, no estimate has a lower value.

    waiting, plan: the witnesses of log_coefficient and of log_floor (docs/theory/floors.md, D3).
    """

    s: Weights
    first_stage: int
    compensation: Compensation | None = field(default=None, metadata=OPTIONAL)
    prices: Pricings | None = field(default=None, metadata=OPTIONAL)
    waiting: "Waiting | None" = field(default=None, metadata=OPTIONAL)
    plan: "Plan | None" = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class MleLoss:
    """The worst-case loss (2.3) of the MLE. linear_rate: a lower limit of L_n/n."""

    growth: Literal["bounded", "linear", "open"]
    bound: Fraction | None = None
    bound_at_horizon: Fraction | None = field(default=None, metadata=OPTIONAL)
    linear_rate: Fraction | None = None
    witness: MleWitness | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class BiasedLoss:
    """The worst-case loss of a biased estimator. Upper limits: log_coefficient per log n, beta (5.8) per log K_n.

    log_floor: a lower limit per log n.
    """

    growth: Literal["bounded", "logarithmic", "at-most-logarithmic"]
    bound: Fraction | None = None
    bound_at_horizon: Fraction | None = field(default=None, metadata=OPTIONAL)
    log_coefficient: Fraction | None = None
    log_floor: Fraction | None = None
    beta: Fraction | None = None
    witness: BiasedWitness | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class AnyLearner:
    """The two ends of the best coefficient b(θ0) (docs/theory/floors.md, B6 and D4).

    log_coefficient: a lower limit of L_n/log n for every uniformly good learner.
    log_coefficient_upper: no floor of that kind is higher. None if no limit was proven.
    """

    log_coefficient: Fraction | None
    log_coefficient_upper: Fraction | None = None
    witness: "Floor | None" = field(default=None, metadata=OPTIONAL)
    cover: "Cover | None" = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class Solution:
    """value: v(θ), equation (2.1), in the user's sign. relevant_rows, relevant_columns: I*_θ and J*_θ."""

    name: str
    value: Fraction
    x_star: Weights
    y_star: Weights
    relevant_rows: tuple[int, ...]
    relevant_columns: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class ParameterClaims(Conditions, Solution):
    """What holds when this parameter is the true one. largest_loss: the most that one stage at any x*(θ) loses."""

    guarantees: tuple[ColumnGuarantee, ...] | None = field(default=None, metadata=OPTIONAL)
    lemma_5_2: Lemma52
    lemma_6_1: Lemma61
    largest_loss: Fraction | None
    mle: MleLoss
    value_biased: BiasedLoss
    cost_biased: BiasedLoss
    any_learner: AnyLearner
    probing: ProbingLoss | None = field(default=None, metadata=OPTIONAL)

    def loss_of(self, strategy: str) -> MleLoss | BiasedLoss:
        """The claims about one estimator. Those about the probing strategy are `probing`.

        Args:
            strategy: "mle", "value-biased" or "cost-biased".

        Returns:
            An `MleLoss` or a `BiasedLoss`.

        Raises:
            InputError: if a certificate makes no claims about that strategy.

        Example:
            >>> certeq.check("jammer").parameters[0].loss_of("mle").growth
            'linear'
        """
        estimator = read_estimator(read_certified(strategy), "loss_of")
        loss: MleLoss | BiasedLoss = getattr(self, str(estimator.certificate_field))
        return loss


@dataclass(frozen=True, repr=False)
class Certificate(Result):
    """The game, every claim about it, and the witnesses. `verify` checks it.

    M0: the truncation of (2.9). exponent: the c of K_t = t^c. The top level speaks of the whole family.

    measured: for counts, what holds for the true games. Every other field then speaks only of the learner's model.
    fixed_mix: the best play with no learning. factors: the cells of each, if the family has budgets.
    probing: the constants of the probing strategy, if the parameters have claims about it.
    repair: the side signals, if they were asked for. They are advice, and stay out of the JSON.
    """

    view = "certificate"

    format: str
    game: Family
    M0: Fraction
    exponent: Fraction
    horizon: int | None
    conditions: Conditions
    lemma_5_2: Lemma52
    lemma_6_1: Lemma61
    parameters: tuple[ParameterClaims, ...]
    measured: Measured | None = field(default=None, metadata=OPTIONAL)
    fixed_mix: FixedMix | None = field(default=None, metadata=OPTIONAL)
    factors: tuple[tuple[tuple[int, int], ...], ...] | None = field(default=None, metadata=OPTIONAL)
    probing: ProbingConstants | None = field(default=None, metadata=OPTIONAL)
    repair: "Repair | None" = field(default=None, metadata=HIDDEN)

    def to_dict(self) -> dict[str, Any]:
        """The JSON document as plain Python data. The game's unknowns, if it has any, are its `grid`."""
        grid = self.game.grid
        return super().to_dict() | ({"grid": grid_form(grid)} if grid else {})


def largest(bounds: Iterable[Fraction | None]) -> Fraction | None:
    """The bound that holds under all the parameters, if each has one."""
    listed = list(bounds)
    return None if None in listed else max(filter(None, listed), default=Fraction(0))
