"""The gates of `--require`, read off a certificate's JSON."""

from collections.abc import Iterable, Mapping
from typing import Any

from certeq.model.errors import quoted, unknown

REQUIREMENTS = ("C1", "C2", "bounded")


def read_requirements(given: str | Iterable[str] | None) -> list[str]:
    names = {name.lower(): name for name in REQUIREMENTS}
    wanted = [given] if isinstance(given, str) else list(given or ())
    for name in wanted:
        if str(name).lower() not in names:
            raise unknown("requirement", name, REQUIREMENTS)
    return [names[name.lower()] for name in wanted]


def unmet(certificate: Mapping[str, Any], requirements: Iterable[str]) -> list[str]:
    """Why each requirement that the certificate does not establish is unmet. For counts, `measured` alone decides."""
    measured = certificate.get("measured")
    reasons = (_unmet_by_counts(measured, name) if measured else _unmet(certificate, name) for name in requirements)
    return [reason for reason in reasons if reason]


def _unmet(certificate: Mapping[str, Any], requirement: str) -> str | None:
    if requirement == "bounded":
        for claims in certificate["parameters"]:
            if (claims["value_biased"] or {}).get("growth") != "bounded":
                return f"a bounded value-biased loss is required, and is not proven under {quoted(claims['name'])}."
        return None
    holds = certificate["conditions"][requirement]
    if holds is True:
        return None
    return f"{requirement} is required, and {'it fails' if holds is False else 'is not claimed'}."


def _unmet_by_counts(measured: Mapping[str, Any], requirement: str) -> str | None:
    if requirement == "bounded":
        return (
            "a bounded loss is required, which counts can never prove: errors in the measured rates may lose a little "
            "at every stage. Limit the loss with --max-loss and --horizon instead, or require C1 or C2."
        )
    if measured[requirement] is True:
        return None
    return f"{requirement} is required, and cannot be settled by these data. `certeq check` says what to measure."
