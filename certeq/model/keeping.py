"""A cache for tables that many steps ask for in a row."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from numpy.typing import NDArray

_Method = TypeVar("_Method", bound=Callable[[Any, int], NDArray[Any]])


def keeps_last(method: _Method) -> _Method:
    """Keep the method's array until it is asked about another parameter. Its users share it, so it is read-only."""
    name = f"_last_{method.__name__}"

    @wraps(method)
    def keeping(self: object, parameter: int) -> NDArray[Any]:
        kept: tuple[int, NDArray[Any]] | None = getattr(self, name, None)
        if kept is None or kept[0] != parameter:
            kept = parameter, method(self, parameter)
            kept[1].flags.writeable = False
            setattr(self, name, kept)
        return kept[1]

    return cast(_Method, keeping)
