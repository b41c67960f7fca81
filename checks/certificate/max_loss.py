"""The gate of `--max-loss`, read off a certificate's JSON. It uses only claims that the verifier checks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq

from certeq.model.errors import InputError, quoted
from certeq.model.numbers import number_text, read_number
from certeq.model.rationals import read_literal, round_up, to_fmpq
from certeq.symbolic.strategies import Estimator, certified_strategies

FIXED_MIX = "fixed-mix"
_DIGITS = 4


@dataclass(frozen=True)
class LeastLoss:
    """The strategy, or "fixed-mix", with the least proven bound at the horizon that holds under every parameter."""

    strategy: str
    bound_at_horizon: Fraction


class Judgement(NamedTuple):
    """Whether a certificate passes the gate, and a sentence that says by what, or why not."""

    passes: bool
    reason: str


def read_max_loss(given: object, *, has_horizon: bool) -> fmpq | None:
    limit = None if given is None else read_number(given, "max-loss")
    if limit is not None and limit < 0:
        raise InputError(f"max-loss: {quoted(given)} is out of range. Give 0 or more.")
    if limit is not None and not has_horizon:
        raise InputError("--max-loss limits the loss over a number of stages. Give that number, as in --horizon 1e6.")
    return limit


def least_loss(certificate: Mapping[str, Any], horizon: int) -> LeastLoss | None:
    """None if nothing is proven. For counts, `measured` alone decides."""
    least = _least(certificate, horizon)
    return least and LeastLoss(least[0], round_up(least[1]))


def judge(certificate: Mapping[str, Any], limit: fmpq, horizon: int) -> Judgement:
    """Whether one strategy is proven to lose at most the limit in so many stages, whichever parameter is true."""
    stages = f"{horizon:,} stage{'s' * (horizon > 1)}"
    wanted = f"a loss of at most {number_text(limit)} in {stages} is required"
    least = _least(certificate, horizon)
    own_horizon = certificate["horizon"] or 0
    hint = f" Run `certeq check` with --horizon {horizon} for bounds at that stage." if own_horizon != horizon else ""
    if least is None:
        return Judgement(False, f"{wanted}, and the certificate has no bound that holds under every parameter.{hint}")
    name, bound = least
    player = "the fixed mix, with no learning," if name == FIXED_MIX else f"the strategy {quoted(name)}"
    measured = certificate.get("measured")
    sure = f", with confidence {measured['confidence']}" if measured else ""
    if bound <= limit:
        shown = number_text(min(to_fmpq(round_up(bound, _DIGITS)), limit))
        claim = f"{player} loses at most {shown} in {stages}, whichever parameter is true{sure}"
        return Judgement(True, f"As required, {claim}.")
    shown = number_text(to_fmpq(round_up(bound, _DIGITS)))
    return Judgement(
        False, f"{wanted}, and is not proven. The least bound is that {player} loses at most {shown}{sure}.{hint}"
    )


def _least(certificate: Mapping[str, Any], horizon: int) -> tuple[str, fmpq] | None:
    """Of equal bounds the first is chosen, and the fixed mix is the simplest to play."""
    return min(_options(certificate, horizon), key=lambda option: option[1], default=None)


def _options(certificate: Mapping[str, Any], horizon: int) -> Iterator[tuple[str, fmpq]]:
    """Each strategy that has a bound under every parameter, with the largest of those."""
    section = certificate.get("measured") or certificate
    if section.get("fixed_mix"):
        yield FIXED_MIX, read_literal(section["fixed_mix"]["rate"]) * horizon
    # The opponent can make every further stage lose at least 0, so a bound at a later stage holds too.
    within_horizon = horizon <= (certificate["horizon"] or 0)
    for strategy in certified_strategies():
        if isinstance(strategy, Estimator):
            field = str(strategy.certificate_field)
            bounds = [list(_bounds(claims, field, horizon, within_horizon)) for claims in section["parameters"]]
            if all(bounds):
                yield strategy.name, max(map(min, bounds))


def _bounds(claims: Mapping[str, Any], field: str, horizon: int, within_horizon: bool) -> Iterable[fmpq]:
    """An estimator's bounds under one parameter. It plays only x*'s, so no stage loses more than `largest_loss`."""
    loss = claims.get(field) or {}
    if claims.get("largest_loss") is not None:
        yield read_literal(claims["largest_loss"]) * horizon
    if loss.get("bound") is not None:
        yield read_literal(loss["bound"])
    if loss.get("constant") is not None:
        yield read_literal(loss["rate"]) * horizon + read_literal(loss["constant"])
    if loss.get("bound_at_horizon") is not None and within_horizon:
        yield read_literal(loss["bound_at_horizon"])
