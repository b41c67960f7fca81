"""The law of one cell's outcome. Each kind of law is one file here, with one subclass of `Law`."""

from certeq.model.laws.divergences import Divergence, Enclosure
from certeq.model.laws.finite import FiniteLaw
from certeq.model.laws.gaussian import GaussianLaw
from certeq.model.laws.law import Law, Outcome, Statistics
from certeq.model.laws.named import NamedLaw
from certeq.model.laws.poisson import PoissonLaw

NAMED_LAWS: dict[str, type[NamedLaw]] = {law.fields[0].key: law for law in (GaussianLaw, PoissonLaw)}
"""The registry of named laws, by their key in a game file. Every reader, writer and check goes by it."""

__all__ = [
    "NAMED_LAWS",
    "Divergence",
    "Enclosure",
    "FiniteLaw",
    "GaussianLaw",
    "Law",
    "NamedLaw",
    "Outcome",
    "PoissonLaw",
    "Statistics",
]
