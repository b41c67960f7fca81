"""Loss against information, and the frontier of (M, δ): Lemma 6.1 for the whole family."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from certeq.checks.certificate.document import Certificate
from certeq.checks.conditions.claims import Lemma61
from certeq.checks.conditions.constants import Tradeoff
from certeq.checks.conditions.frontier import Frontier
from certeq.checks.conditions.information import Information
from certeq.model.laws import Divergence
from certeq.model.numeric import Floats
from certeq.model.rationals import to_fmpq

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 20_000


@dataclass(frozen=True)
class Cloud:
    """The rows of Lemma 6.1 as points (I, d). Of many, an even sample and all those on the frontier."""

    points: Floats
    count: int
    frontier: Frontier
    lemma: Lemma61


def cloud_of(certificate: Certificate, information: Information) -> Cloud | None:
    """None if all the values are equal, so that the lemma has no row."""
    divergence = Divergence("I", to_fmpq(certificate.M0))
    trues = range(len(certificate.parameters))
    points = []
    frontiers = []
    count = 0
    for tradeoff in (Tradeoff(information, true, divergence) for true in trues if information.above(true)[0]):
        _, losses, learned = tradeoff.lemma_rows()
        rows = np.column_stack([learned.ravel(), losses.ravel() * float(information.scale)])
        points.append(rows[:: 1 + len(rows) * len(trues) // _MOST_POINTS])
        frontiers.append(tradeoff.frontier)
        count += len(rows)
    if not points:
        return None
    frontier = Frontier.joint(frontiers)
    deciding = [(float(row.information), float(row.loss)) for _, row in frontier.pieces]
    return Cloud(np.vstack([*points, *deciding]), count, frontier, certificate.lemma_6_1)


def draw_cloud(axes: "Axes", cloud: Cloud) -> None:
    m = float(cloud.lemma.M)
    delta = float(cloud.lemma.delta)
    learned, losses = cloud.points.T
    many = len(learned) > 300
    axes.scatter(
        learned, losses, 4 if many else 22, "#0072b2", alpha=0.3 if many else 0.8, linewidths=0, rasterized=many
    )
    top = max(losses.max(), 0) + 0.15 * (np.ptp(losses) or delta)
    reach = 1.08 * learned.max() or 1
    end = min(reach, (top + delta) / m)
    axes.plot([0, end], [-delta, m * end - delta], color="#d55e00", label="d = −δ + M·I")
    axes.axhline(0, color="0.6", linewidth=0.8, zorder=0)
    axes.set(xlabel="Information I a stage", ylabel="Loss d a stage", xlim=(-0.04 * reach, reach))
    axes.legend(loc="lower right", fontsize="small")


def draw_frontier(axes: "Axes", cloud: Cloud) -> None:
    m = float(cloud.lemma.M)
    delta = float(cloud.lemma.delta)
    corners = [float(corner) for corner, _ in cloud.lemma.frontier]
    last = float(cloud.frontier.limit or 2 * to_fmpq(max([delta, *corners])))
    deltas = np.union1d(np.linspace(0, last, 100), corners)
    least = np.array([float(cloud.frontier.least_m(to_fmpq(float(at)))) for at in deltas])
    ceiling = 1.25 * max(least.max(), m)
    axes.fill_between(deltas, least, ceiling, color="#009e73", alpha=0.12, linewidth=0, label="pairs that hold")
    axes.plot(deltas, least, color="#009e73", label="least M")
    axes.plot(delta, m, "o", color="#d55e00", label="the certified pair", clip_on=False)
    axes.set(xlabel="δ", ylabel="M", xlim=(0, last * (1.1 if cloud.frontier.limit else 1)), ylim=(0, ceiling))
    axes.legend(loc="best", fontsize="small")
