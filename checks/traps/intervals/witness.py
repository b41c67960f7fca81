"""An interval trap, as a certificate states it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple


class IntervalStage(NamedTuple):
    """A stage of the way in. Player 2 plays the column, and needs the row and one of the outcomes to come up.

    outcomes: the closed ends of an interval, with None for no end; or, in a finite cell, the text of one outcome.
    leader: before the stage, every parameter that this one is not sure to beat plays the row.
    """

    row: int
    column: int
    outcomes: tuple[Fraction | None, Fraction | None] | str
    leader: int


@dataclass(frozen=True)
class IntervalTrap:
    """Player 2's policy: go through the stages, and then keep to the column while the MLE is tolerated.

    A *tolerated* estimate plays only rows of the anchor, and loses at least as much in the column. The anchor breaks
    C1 there. If a stage goes otherwise, or the MLE is not tolerated, player 2 plays y* or a best reply for ever.
    guards: tolerated parameters, each sure to stay ahead of some others with its laws in the cells played.
    """

    stages: tuple[IntervalStage, ...]
    anchor: int
    column: int
    guards: tuple[int, ...]
    rate: Fraction
    offset: Fraction

    def loss_at_least(self, stages: int) -> Fraction:
        """A lower bound on what the MLE loses to this policy. The way into a trap may pay, so it may be negative."""
        return self.rate * stages - self.offset
