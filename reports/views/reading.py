"""What a table was read as, so that a person can see a misreading."""

from collections.abc import Sequence

from certeq.model.family import numbered
from certeq.reports.wording import counted, some


def as_read(rows: Sequence[str], columns: Sequence[str], objective: str) -> str:
    aim = "minimise the cost" if objective == "minimize" else "maximise the reward"
    return f"Read as {_side(rows, 'row')} × {_side(columns, 'column')}. The rows {aim}."


def _side(labels: Sequence[str], kind: str) -> str:
    shown = "numbered from 0" if tuple(labels) == numbered(len(labels)) else some(labels)
    return f"{counted(len(labels), kind)} ({shown})"
