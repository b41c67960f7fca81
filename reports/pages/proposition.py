"""A certificate's claims as one proposition, with its assumptions and its source."""

from collections.abc import Iterator

from certeq.checks.certificate.document import Certificate
from certeq.checks.measured.claims import Measured
from certeq.model.version import VERSION
from certeq.reports.blocks import Proposition
from certeq.reports.overall import Highest, Overall, highest, loosest_in, overall_losses
from certeq.reports.recommendation import named
from certeq.reports.trivial import is_trivial, trivial_warning
from certeq.reports.verdict import GOOD_LEARNER
from certeq.reports.views.measured import line
from certeq.reports.wording import at_least, at_most, bias, counted, has_opponent, percent
from certeq.symbolic.strategies import MLE, VALUE_BIASED, Estimator

PAPER = (
    "N. Shimkin and A. Shwartz, “Asymptotically Efficient Adaptive Strategies in Repeated Games, Part I: "
    "Certainty Equivalence Strategies”"
)
_DIGEST_SHOWN = 12


def proposition(certificate: Certificate, digest: str) -> Proposition:
    """digest: that of the game, which ties the statement to its certificate."""
    checked = (
        f"A certificate with every constant was made and verified by certeq {VERSION}, for the game whose SHA-256 "
        f"digest begins {digest.removeprefix('sha256:')[:_DIGEST_SHOWN]}."
    )
    source = f"{_source(certificate)} {checked}"
    if certificate.measured:
        claims = _measured_claims(certificate, certificate.measured)
        return Proposition(_measured_setting(certificate, certificate.measured), list(claims), source)
    if certificate.probing:
        constants = f"the slack {certificate.probing.slack} and the certificate's constants"
        own = f"The probing strategy, here with {constants}, and its bounds are certeq's too."
        source = f"{_source(certificate)} {own} {checked}"
    listed = [*filter(None, (_about(certificate, each) for each in overall_losses(certificate))), *_others(certificate)]
    return Proposition(f"{_games(certificate)}. {_play(certificate)} {_learners(certificate)} Then:", listed, source)


def _games(certificate: Certificate) -> str:
    family = certificate.game
    count, height, width = family.shape
    name = f" of “{family.name}”" if family.name else ""
    size = counted(height, "row") + f" and {counted(width, 'column')}" * has_opponent(family)
    kinds = " and ".join(kind.kind for kind in family.named_kinds)
    amounts = "costs" if family.objective == "minimize" else "rewards"
    laws = f"{kinds} {amounts}{' in some cells' * bool(family.outcomes)}" if kinds else "finitely many outcomes"
    return f"Let Θ be the set of the {counted(count, 'game')}{name}, each with {size}, and with {laws}"


def _play(certificate: Certificate) -> str:
    family = certificate.game
    gap = "cost exceeds" if family.objective == "minimize" else "reward falls short of"
    total = f"amount by which the total {gap} n·v(θ₀), where v(θ₀) is the game's value"
    if not has_opponent(family):
        return (
            "One unknown game θ₀ ∈ Θ is played repeatedly: the learner picks a row, and sees an independent draw from "
            f"its law. Let Lₙ be the expected {total}."
        )
    return (
        "One game θ₀ ∈ Θ, known only to the opponent, is played repeatedly. At each stage the learner picks a row and "
        "the opponent, at the same time, a column. The learner then sees the column and an independent draw from "
        f"that cell's law. Let Lₙ be the supremum, over the opponent's strategies, of the expected {total}."
    )


def _learners(certificate: Certificate, whose: str = "its estimate") -> str:
    return (
        f"An estimator plays the optimal mix x* that the certificate gives for {whose}, the bias is "
        f"Kₜ = {bias(certificate.exponent)}, and remaining ties go to the game listed first."
    )


def _about(certificate: Certificate, loss: Overall) -> str:
    """One strategy's claims, or nothing if none is proven."""
    upper = []
    if loss.bound is not None:
        upper.append(f"Lₙ ≤ {at_most(loss.bound)} for every n")
    elif loss.is_bounded:
        upper.append("Lₙ is bounded")
    elif loss.log_coefficient is not None:
        upper.append(f"limsup Lₙ/log n ≤ {at_most(loss.log_coefficient)}")
    elif set(loss.growths) <= {"bounded", "logarithmic", "at-most-logarithmic"}:
        upper.append("Lₙ = O(log n)")
    horizon = certificate.horizon
    at_horizon = None if loss.bound_at_horizon is None else at_most(loss.bound_at_horizon)
    if at_horizon and (loss.bound is None or at_horizon != at_most(loss.bound)):
        upper.append(f"Lₙ ≤ {at_horizon} at n = {horizon:,}")
    said = []
    if upper:
        said += [f"whatever θ₀ is, {', and '.join(upper)}.", _triviality(certificate, loss)]
    for limit, unit in ((loss.log_floor, "log n"), (loss.linear_rate, "n")):
        if limit:
            said.append(f"{'If' if said else 'if'} {_limit(limit, unit)}.")
    return f"For {named(loss.strategy)}, {' '.join(filter(None, said))}" if said else ""


def _triviality(certificate: Certificate, loss: Overall) -> str:
    if isinstance(loss.strategy, Estimator):
        return trivial_warning(certificate, loss.strategy.name)
    bound = loss.bound_at_horizon
    trivial = bound and is_trivial(bound, loosest_in(certificate, loss.strategy), certificate.horizon or 0)
    return "The last is only the trivial bound." if trivial else ""


def _limit(limit: Highest, unit: str) -> str:
    return f"θ₀ is “{limit.name}”, then liminf Lₙ/{unit} ≥ {at_least(limit.amount)}"


def _others(certificate: Certificate) -> Iterator[str]:
    floor = highest(certificate, [claims.any_learner.log_coefficient for claims in certificate.parameters])
    if floor:
        yield f"For every {GOOD_LEARNER}, if {_limit(floor, 'log n')}."
    if certificate.fixed_mix:
        yield f"For the certificate's fixed mix, Lₙ ≤ {at_most(certificate.fixed_mix.rate)}·n for every n and θ₀."


def _source(certificate: Certificate) -> str:
    if certificate.measured or certificate.game.named_kinds:
        assumes = "exact laws" if certificate.measured else "finitely many rewards"
        return (
            f"The model and the estimators are from {PAPER}. That paper assumes {assumes}, so these results "
            "are certeq's own, and not the paper's."
        )
    conditions = certificate.conditions
    known = ["the MLE's loss is bounded (Theorem 4.1, as its condition C1 holds)"] if conditions.C1 else []
    if conditions.C2:
        known.append("the value-biased loss is bounded (Theorem 5.2, as C2 holds, read to include the true game)")
    else:
        known.append("the value-biased loss is O(log n) (Theorem 5.1)")
    return (
        f"The model and the MLE, value-biased and cost-biased estimators are from {PAPER}, which proves that "
        f"{', and that '.join(known)}. The constants, the lower bounds, and any claim that a loss is bounded where "
        "its condition fails are certeq's own, and not the paper's."
    )


def _measured_setting(certificate: Certificate, measured: Measured) -> str:
    trials = sum(cell.trials for matrix in measured.counts for row in matrix for cell in row if cell)
    return (
        f"{_games(certificate)}. Their true laws are unknown, and were estimated from {counted(trials, 'trial')}, "
        "independent and fixed in number beforehand; a law that was given, and not measured, is taken as exact. "
        f"{_play(certificate)} The learner computes likelihoods from the certificate's model of the counts. "
        f"{_learners(certificate, 'its estimate in that model')} Then, with probability at least "
        f"{percent(measured.confidence)} over the trials, all of the following hold for every θ₀:"
    )


def _measured_claims(certificate: Certificate, measured: Measured) -> Iterator[str]:
    trivial = max(claims.largest_loss or 0 for claims in measured.parameters)
    for strategy, loss in ((MLE, measured.mle), (VALUE_BIASED, measured.value_biased)):
        if loss is None:
            continue
        text = f"For {named(strategy)}, Lₙ ≤ {line(loss)} for every n"
        if 100 * loss.rate >= 99 * trivial:
            text += " (the trivial bound, or nearly)"
        if certificate.horizon and loss.bound_at_horizon is not None:
            text += f", and Lₙ ≤ {at_most(loss.bound_at_horizon)} at n = {certificate.horizon:,}"
        yield f"{text}."
    if measured.fixed_mix:
        yield f"For the certificate's fixed mix, Lₙ ≤ {at_most(measured.fixed_mix.rate)}·n for every n."
    if measured.C2:
        which = "conditions C1 and C2" if measured.C1 else "condition C2"
        yield f"The true games meet the {which} of Shimkin and Shwartz."
