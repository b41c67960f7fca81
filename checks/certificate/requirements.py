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
    """Why each requirement that the certificate does not establish is unmet."""
    reasons = []
    for name in requirements:
        if name != "bounded":
            if (holds := certificate["conditions"][name]) is not True:
                reasons.append(f"{name} is required, and {'it fails' if holds is False else 'is not claimed'}.")
            continue
        for claims in certificate["parameters"]:
            if (claims["value_biased"] or {}).get("growth") != "bounded":
                reasons.append(
                    f"a bounded value-biased loss is required, and is not proven under {quoted(claims['name'])}."
                )
                break
    return reasons
