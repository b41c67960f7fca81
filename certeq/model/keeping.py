"""A cache for the tables that many steps ask for about the same few parameters."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from numpy.typing import NDArray

_MOST_KEPT = 32
_MOST_BYTES = 3_000_000

_Method = TypeVar("_Method", bound=Callable[[Any, int], NDArray[Any]])


def keeps_recent(method: _Method) -> _Method:
    """Keep the method's arrays for a run of parameters, or just the last if they are large. They are read-only."""
    name = f"_recent_{method.__name__}"

    @wraps(method)
    def keeping(self: object, parameter: int) -> NDArray[Any]:
        slots: list[tuple[int, NDArray[Any]]] | None = getattr(self, name, None)
        if slots:
            owner, table = slots[parameter % len(slots)]
            if owner == parameter:
                return table
        table = method(self, parameter)
        table.flags.writeable = False
        if not slots:
            slots = [(parameter, table)] * min(_MOST_KEPT, 1 + _MOST_BYTES // (1 + table.nbytes))
            setattr(self, name, slots)
        slots[parameter % len(slots)] = parameter, table
        return table

    return cast(_Method, keeping)
