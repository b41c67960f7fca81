"""How the kernels that leap enter their stages in a batch."""

from certeq.sim.engine.batch import PROGRESS, Batch
from certeq.sim.engine.native import inner


@inner
def tally_losses(batch: Batch, run: int, point: int, stage: int, stages: int, loss: float, rate: float) -> int:
    """Enter the loss at each point of the grid within so many stages from this one, and return the next point.

    loss: that of the earlier stages. rate: that of each of these.
    """
    while point < len(batch.stages) and batch.stages[point] < stage + stages:
        batch.losses[point, run] = loss + rate * (batch.stages[point] - stage + 1)
        point += 1
    return point


@inner
def tally_estimate(batch: Batch, run: int, stage: int, stages: int, estimate: int, right: int) -> None:
    """Enter that so many stages from this one were played at an estimate."""
    batch.usage[estimate] += stages
    if estimate != right:
        batch.last_wrong[run] = stage + stages - 1
    batch.status[PROGRESS] += stages
