"""The probability of every event under every parameter: the one table behind bounds, traps, learners and engines."""

from certeq.symbolic.likelihoods.events import Chance, Event, EventLikelihood, exact_lead, log_ratio
from certeq.symbolic.likelihoods.table import Likelihoods

__all__ = ["Chance", "Event", "EventLikelihood", "Likelihoods", "exact_lead", "log_ratio"]
