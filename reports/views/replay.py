"""A learner's course over a log, for a person."""

from collections.abc import Iterator

from certeq.model.errors import quoted
from certeq.reports.blocks import Block, Paragraph, Table
from certeq.reports.wording import counted, mix
from certeq.sim.learners.replay import Replay

_MOST_ROWS = 20


def blocks(replay: Replay) -> Iterator[Block]:
    family = replay.learner.family
    steps = replay.stages
    yield Paragraph(
        f"After {counted(len(steps), 'stage')}, the {replay.strategy} estimate is {quoted(replay.estimate)}. "
        f"Play next: {mix(replay.mixed_action, [family.row_label(row) for row in range(len(family.rows))])}."
    )
    earlier = [replay.first_estimate, *(step.estimate for step in steps)]
    changes = [step for step, before in zip(steps, earlier, strict=False) if step.estimate != before]
    course = f"changed {counted(len(changes), 'time')}" if changes else "never changed"
    yield Paragraph(f"It began as {quoted(replay.first_estimate)}, and {course}.")
    if changes:
        rows = [
            [f"{step.stage:,}", family.rows[step.row], family.columns[step.column], step.outcome, step.estimate]
            for step in changes[-_MOST_ROWS:]
        ]
        header = ["Stage", "Row", "Column", "Cost" if family.objective == "minimize" else "Reward", "New estimate"]
        yield Table(header, rows, f"The last {_MOST_ROWS} changes." * (len(changes) > _MOST_ROWS))
