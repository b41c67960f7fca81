"""The law of one cell's outcome. Each kind of law is one file here, with one subclass of `Law`."""

from certeq.model.laws.divergences import Divergence, Enclosure
from certeq.model.laws.finite import FiniteLaw
from certeq.model.laws.law import Law, Outcome, Statistics

__all__ = ["Divergence", "Enclosure", "FiniteLaw", "Law", "Outcome", "Statistics"]
