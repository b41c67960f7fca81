"""Pictures of a solved bandit game. Each function draws on the axes that it is given."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from certeq.checks.bandit.solution import BanditSolution
from certeq.model.bandit import PLAYERS, Arm
from certeq.model.errors import InputError
from certeq.reports.plots import brief
from certeq.symbolic.bandit.induction import silent
from certeq.symbolic.bandit.solve import solve

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

_PLAYER_COLOURS = ("#0072b2", "#d55e00")
_ARM_COLOURS = ("#9ecae1", "#fdd49e")
_MOST_MARKED = 40


def values_by_horizon(solution: BanditSolution) -> NDArray[np.float64]:
    """The values from the start state, by who is first, by horizon from 0 to T, and by player.

    The last r stages of a game are the game of horizon r, so one more solution, for the other order, gives them all.
    """
    game = solution.game
    first = PLAYERS.index(solution.first)
    curves = {first: solution.induction.curve}
    curves[1 - first] = solve(game, 1 - first, game.position(solution.state), solution.exact, silent).curve
    return np.array([[curves[game.mover(opener, left)][left] for left in range(game.horizon + 1)] for opener in (0, 1)])


def draw_values(axes: "Axes", values: NDArray[np.float64]) -> None:
    """Both players' values against the horizon, for both orders of play, from `values_by_horizon`."""
    for player, name in enumerate(PLAYERS):
        for opener, strength, order in ((player, 1.0, "first"), (1 - player, 0.4, "second")):
            _draw_line(axes, values[opener, :, player], player, strength, f"{name}, moving {order}")
    _finish(axes, "Values against the horizon", "Value from the start state")


def draw_advantage(axes: "Axes", values: NDArray[np.float64]) -> None:
    """What each player gains by moving first, against the horizon, from `values_by_horizon`."""
    axes.axhline(0, color="0.6", linewidth=0.8)
    for player, name in enumerate(PLAYERS):
        _draw_line(axes, values[player, :, player] - values[1 - player, :, player], player, 1.0, name)
    _finish(axes, "The first mover's advantage", "Value if first − value if second")


def _draw_line(axes: "Axes", heights: NDArray[np.float64], player: int, strength: float, label: str) -> None:
    marker = "os"[player] if len(heights) <= _MOST_MARKED else ""
    axes.plot(heights, alpha=strength, marker=marker, markersize=3.5, color=_PLAYER_COLOURS[player], label=label)


def _finish(axes: "Axes", title: str, quantity: str) -> None:
    axes.set(title=title, xlabel="Horizon T (stages)", ylabel=quantity)
    axes.locator_params(axis="x", integer=True)
    axes.legend(edgecolor="none")


def has_policy_picture(solution: BanditSolution) -> bool:
    return len(solution.game.arms) == 2 and solution.game.horizon > 0


def draw_policy(axes: "Axes", solution: BanditSolution, stage: int = 1) -> None:
    """Which of two arms the mover pulls in each state at a stage. A cross marks a tie that matters, or a doubt."""
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    if not has_policy_picture(solution):
        raise InputError("the policy has a picture only for two arms and at least one stage.")
    arms = solution.game.arms
    tied_across, tied_up = np.nonzero(solution.tied(stage))
    colours = ListedColormap(_ARM_COLOURS)
    axes.imshow(
        solution.policies[stage - 1].T, colours, vmin=0, vmax=1, origin="lower", aspect="auto", interpolation="nearest"
    )
    names = [
        f"arm {position}" if arm.name == str(position) else brief(arm.name, 24) for position, arm in enumerate(arms)
    ]
    keys: list[Artist] = [
        Patch(color=colour, label=f"pull {name}") for colour, name in zip(_ARM_COLOURS, names, strict=True)
    ]
    if len(tied_across):
        size, label = (
            min(6, 150 / max(solution.game.shape)),
            "tie or unsettled" if solution.unsettled_count else "tie that matters",
        )
        keys += axes.plot(
            tied_across, tied_up, "x", color="black", markersize=size, label=label, rasterized=len(tied_up) > 2000
        )
    for axis, arm, name in zip((axes.xaxis, axes.yaxis), arms, names, strict=True):
        axis.set_label_text(f"State of {name}", parse_math=False)
        _label_states(axis, arm)
    axes.grid(False)
    axes.set_title(f"{solution.mover(stage)}'s policy at stage {stage:,} of {solution.game.horizon:,}")
    for text in axes.legend(handles=keys, frameon=False, loc="upper left", bbox_to_anchor=(1, 1)).get_texts():
        text.set_parse_math(False)


def _label_states(axis: "Axis", arm: Arm) -> None:
    shown = range(0, len(arm.states), -(-len(arm.states) // 12))
    labels = [brief(arm.states[state], 14) for state in shown]
    slanted: dict[str, Any] = (
        {"rotation": 40, "ha": "right"} if axis is axis.axes.xaxis and len("  ".join(labels)) > 50 else {}
    )
    axis.set_ticks(shown, labels, parse_math=False, **slanted)
