"""The errors that certeq raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class CerteqError(Exception):
    """The base of certeq's own errors."""

    exit_code = 3


class InputError(CerteqError, ValueError):
    """The input is unusable. The message gives the place, the cause and the fix."""

    exit_code = 2


class AmbiguityError(InputError):
    """The input has two readings. The message names what settles it."""


class RequirementError(CerteqError):
    """The game does not meet what the caller required of it."""

    exit_code = 1


class LimitError(CerteqError):
    """There is no answer within a limit on time or memory."""


class SolverError(CerteqError):
    """A solver failed, or its answer did not pass the exact check. This is never a verdict."""


class ClusterError(CerteqError):
    """A Dask cluster did not do the work. The work itself is not at fault."""


class CerteqWarning(UserWarning):
    """The base of certeq's own warnings. A command prints each as a plain line."""


class located:
    """Put a place, such as a file or a cell, before the message of an input error raised inside."""

    # A generator would cost three times as much, and a certificate has tens of thousands of places.
    def __init__(self, place: str) -> None:
        self._place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, InputError):
            raise InputError(f"{self._place}: {error}" if self._place else str(error)) from None


def quoted(text: object) -> str:
    """A user's text for a message: in quotes, and cut short if it is long."""
    whole = str(text)
    # A game that is named by its levels can be told from the others only by all of them.
    most = 60 + 20 * min(whole.count("="), 16)
    return f'"{whole}"' if len(whole) <= most else f'"{whole[: most - 3]}..."'


def unknown(kind: str, given: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not on a list, with the nearest name or else the list."""
    names = list(known)
    nearest = get_close_matches(str(given)[:100], names[:1000], n=1)
    listed = ", ".join(map(quoted, names[:12])) + (", ..." if len(names) > 12 else "")
    advice = f"Did you mean {quoted(nearest[0])}?" if nearest else f"Use one of {listed}."
    return InputError(f"unknown {kind} {quoted(given)}. {advice}")
