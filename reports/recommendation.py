"""What is proven to lose least at the user's horizon: an estimator, or the best fixed mix."""

from fractions import Fraction
from typing import NamedTuple

from certeq.checks.bounds.claims import FixedMix
from certeq.checks.certificate.document import Certificate, largest
from certeq.reports.blocks import Paragraph
from certeq.reports.wording import at_most, counted, mix
from certeq.symbolic.strategies import MLE, Strategy, certified_strategies


class _Option(NamedTuple):
    """A strategy, or None for the fixed mix, with the most that it loses at the horizon under any parameter."""

    strategy: Strategy | None
    bound: Fraction


def least_at_horizon(certificate: Certificate, usual: Strategy) -> list[Strategy | None]:
    """What has a lesser bound at the horizon than the usual advice, if anything: a strategy, or None for the mix."""
    contest = _contest(certificate, usual)
    return [contest[0].strategy] if contest else []


def _contest(certificate: Certificate, usual: Strategy) -> tuple[_Option, _Option] | None:
    """The option of least bound and the usual one, if the first is better."""
    options = _options(certificate)
    own = next((option for option in options if option.strategy == usual), None)
    if own is None:
        return None
    best = min(options, key=lambda option: option.bound)
    return (best, own) if best.bound < own.bound else None


def better_at_horizon(certificate: Certificate, usual: Strategy) -> Paragraph | None:
    """The advice for the horizon, if something has a lesser bound there than the usual advice."""
    fixed = certificate.fixed_mix
    contest = _contest(certificate, usual)
    if contest is None or certificate.horizon is None:
        return None
    best, own = contest
    advice = f"use {named(best.strategy)}" if best.strategy else ""
    if fixed and not best.strategy:
        advice = f"do not learn, and play the fixed mix {_shown(fixed, certificate)}"
    probing = largest(claims.probing.bound_at_horizon if claims.probing else None for claims in certificate.parameters)
    least = "No proven bound is less."
    if probing is not None and probing < best.bound:
        least = f"Only the probing strategy has a lesser bound, {at_most(probing)}."
    loss = f"at most {at_most(best.bound)}" if best.bound else "nothing"
    return Paragraph(
        f"For {counted(certificate.horizon, 'stage')}, {advice}: it loses {loss}, whichever parameter is true. "
        f"{least} That of {named(usual)} is {at_most(own.bound)}, though its real loss may be lower.",
        "good",
    )


def without_learning(certificate: Certificate) -> Paragraph | None:
    """The baseline: what the best fixed mix loses."""
    fixed = certificate.fixed_mix
    if fixed is None:
        return None
    shown = _shown(fixed, certificate)
    if not fixed.rate:
        return Paragraph(f"No learning is needed: the fixed mix {shown} loses nothing under any parameter.", "good")
    best = "the best fixed mix" if fixed.replies else "a fixed mix"
    text = f"With no learning, {best} {shown} loses at most {at_most(fixed.rate)} a stage"
    if certificate.horizon and certificate.horizon > 1:
        text += f", or {at_most(fixed.rate * certificate.horizon)} in {counted(certificate.horizon, 'stage')}"
    return Paragraph(f"{text}.")


def _options(certificate: Certificate) -> list[_Option]:
    """Of equal bounds the first is chosen, and the fixed mix is the simplest to play."""
    options = []
    if certificate.fixed_mix and certificate.horizon:
        options.append(_Option(None, certificate.fixed_mix.rate * certificate.horizon))
    for strategy in certified_strategies():
        bound = largest(claims.loss_of(strategy.name).bound_at_horizon for claims in certificate.parameters)
        if bound is not None:
            options.append(_Option(strategy, bound))
    return options


def _shown(fixed: FixedMix, certificate: Certificate) -> str:
    text = mix(fixed.x, certificate.game.rows)
    return text if text.startswith("(") else f"({text})"


def named(strategy: Strategy) -> str:
    """A strategy, for a sentence."""
    return "the plain MLE" if strategy == MLE else f"the {strategy.label} strategy"
