"""Limits on memory and work. Work is counted and never timed, so an answer does not depend on the machine's speed."""

from dataclasses import dataclass, field
from typing import Literal

from certeq.model.errors import LimitError

DEFAULT_MEMORY = 2 * 10**9
DEFAULT_EFFORT = 60

Limit = Literal["memory", "effort", "rounding"]


class Exhausted(LimitError):
    def __init__(self, limit: Limit) -> None:
        super().__init__(f"the decision process is too large for the {limit} allowed. Try a shorter horizon.")
        self.limit = limit


@dataclass
class Budget:
    """effort: about a second of one core to the unit. memory and peak: in bytes."""

    effort: float = DEFAULT_EFFORT
    memory: int = DEFAULT_MEMORY
    whole: "Budget | None" = None
    spent: float = field(default=0.0, init=False)
    peak: int = field(default=0, init=False)

    @property
    def left(self) -> float:
        return self.effort - self.spent

    def part(self, effort: float) -> "Budget":
        """A tighter limit, whose spending counts here too."""
        return Budget(min(effort, self.left), self.memory, self)

    def spend(self, nanoseconds: float) -> None:
        """Pay for work before it is done."""
        seconds = nanoseconds * 1e-9
        if seconds > self.effort - self.spent:
            raise Exhausted("effort")
        self.spent += seconds
        if self.whole:
            self.whole.spend(nanoseconds)

    def hold(self, size: int) -> None:
        """Ask for room, before it is taken, for so many bytes in all."""
        if size > self.memory:
            raise Exhausted("memory")
        self.peak = max(self.peak, size)
        if self.whole:
            self.whole.hold(size)
