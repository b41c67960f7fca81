"""How results show themselves. The layer that can lay them out registers here, so that no import runs upward."""

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Display(Protocol):
    """The three ways in which a result is shown."""

    def text(self, result: Any) -> str: ...

    def html(self, result: Any) -> str: ...

    def plot(self, result: Any, axes: "Axes | None", **layout: Any) -> "Axes": ...


_registered: list[Display] = []


def register_display(display: Display) -> None:
    _registered.append(display)


def display() -> Display:
    """The display that `import certeq` registered."""
    return _registered[-1]
