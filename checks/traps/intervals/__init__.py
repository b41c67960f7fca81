"""Traps in families with named laws, whose way in is a list of intervals of outcomes (docs/theory/named-laws.md)."""

from certeq.checks.traps.intervals.reach import find_named_reach
from certeq.checks.traps.intervals.search import find_interval_trap
from certeq.checks.traps.intervals.witness import IntervalStage, IntervalTrap

__all__ = ["IntervalStage", "IntervalTrap", "find_interval_trap", "find_named_reach"]
