"""What the verifier reports."""

from dataclasses import dataclass, field
from fractions import Fraction

from certeq.model.results import OPTIONAL, Result

PAPER = "paper"
READING = "our reading A3"
PROJECT = "this project"

TRIVIAL = ", no better than the trivial bound"
"""Follows a bound that would hold even if every stage lost the most that a stage can."""

Proved = tuple[str, str]
"""A statement and its basis."""

_OWN_RESULTS = {
    "(Theorem 4.1)": "(B2)",
    "(Theorem 5.1)": "(B3)",
    "(Theorem 5.2)": "(B4)",
    "Lemma 5.2:": "d ≤ M·I, as in Lemma 5.2:",
    "Lemma 6.1:": "d ≤ −δ + M·I, as in Lemma 6.1:",
}


def beyond_the_paper(proved: Proved) -> Proved:
    """The same claim about a family with named laws. The paper assumes finitely many rewards, so it is no basis."""
    statement, _ = proved
    for theirs, ours in _OWN_RESULTS.items():
        statement = statement.replace(theirs, ours)
    return statement, PROJECT


@dataclass(frozen=True)
class Claim:
    """A statement that was proved. `parameter` is the true one, or None for the family. `key` is its JSON field."""

    parameter: str | None
    key: str
    statement: str
    basis: str


@dataclass(frozen=True, repr=False)
class Verification(Result):
    """A certificate with any error proves nothing, so then there are no claims.

    M0, exponent: the truncation of (2.9), and the c of K_t = t^c, for which the claims hold.
    named_laws: the kinds of law with infinitely many outcomes that the game has, such as "Gaussian".
    """

    view = "verification"

    valid: bool
    errors: tuple[str, ...]
    claims: tuple[Claim, ...]
    game_digest: str | None
    M0: Fraction | None = None
    exponent: Fraction | None = None
    notes: tuple[str, ...] = ()
    named_laws: tuple[str, ...] | None = field(default=None, metadata=OPTIONAL)
