"""The options that say how a game is read. Every function and command that reads a game takes them all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any, ParamSpec, TypedDict, TypeVar, get_type_hints

from certeq.model.errors import InputError, quoted, unknown
from certeq.model.laws import NAMED_LAWS
from certeq.model.measurements import read_confidence, read_level
from certeq.model.numbers import Number, read_number

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_ENTRIES = "|".join(["deterministic", "bernoulli", *NAMED_LAWS])


@dataclass(frozen=True)
class Flag:
    """A reading option on the command line.

    example: for an option whose value is a mapping, one NAME=VALUE pair.
    """

    metavar: str
    help: str
    example: str | None = None

    @property
    def choices(self) -> list[str]:
        return self.metavar.split("|") if "|" in self.metavar else []


class Reading(TypedDict, total=False):
    """The keywords that `load` describes. A key added here reaches every function and command."""

    set: Annotated[Mapping[Any, object] | None, Flag("SYMBOL=VALUE", "Give a symbol its value, as in p=1/3.", "p=1/3")]
    confidence: Annotated[
        Number | None, Flag("P", "For counts: the chance that the measured claims hold. Default: 99%.")
    ]
    pool: Annotated[
        Number | None, Flag("ALPHA", "For counts: the level at which the learner pools cells. Default: 0.01.")
    ]
    labels: Annotated[str | None, Flag("rows|columns|both|none", "For a matrix: which sides have labels.")]
    totals: Annotated[str | None, Flag("row|column|both|none", "For a matrix: which last lines are totals.")]
    objective: Annotated[str | None, Flag("maximize|minimize", "For a matrix: whether it holds rewards or costs.")]
    entries: Annotated[str | None, Flag(_ENTRIES, "For a matrix: certain rewards, chances of 1, or a law's means.")]
    sd: Annotated[Number | None, Flag("SD", "The standard deviation of Gaussian rewards, if the file gives none.")]
    diagonal: Annotated[Number | None, Flag("V", "The entry for a blank or dashed diagonal.")]
    header: Annotated[Mapping[str, str] | None, Flag("row=NAME,...", "A table's own name for each header.", "row=item")]
    ignore: Annotated[str | Sequence[str] | None, Flag("NAME,...", "Columns of a table to leave out.")]
    encoding: Annotated[str | None, Flag("NAME", "The encoding of text files. Default: UTF-8, UTF-16 or cp1252.")]


FLAGS: dict[str, Flag] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Reading, include_extras=True).items()
}


def check_values(reading: Reading) -> None:
    """Refuse a value that would be wrong for any game."""
    read_level(reading.get("pool"))
    read_confidence(reading.get("confidence"))
    if reading.get("diagonal") is not None:
        read_number(reading["diagonal"], "diagonal")
    for name, given in reading.items():
        choices = FLAGS[name].choices
        if choices and given is not None and given not in choices:
            raise unknown(f"value of {name},", given, choices)
    if not isinstance(reading.get("header"), Mapping | None):
        raise InputError('header: give the names in a mapping, as in {"row": "item"}.')
    try:
        "".encode(reading.get("encoding") or "utf-8")
    except (LookupError, TypeError, ValueError):
        raise InputError(f"unknown encoding {quoted(reading['encoding'])}. Give one such as cp1251.") from None


def takes_reading(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Mark a public function that takes `**reading`: `help` then lists those keywords, and any other is refused."""
    declared = signature(function)
    own = [parameter for parameter in declared.parameters.values() if parameter.kind != Parameter.VAR_KEYWORD]
    added = [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in FLAGS]
    whole = declared.replace(parameters=own + added)

    @wraps(function)
    def checked(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        for keyword in keywords:
            if keyword not in whole.parameters:
                nearest = get_close_matches(keyword, whole.parameters, n=1)
                advice = f" Did you mean {nearest[0]!r}?" if nearest else ""
                raise TypeError(f"{function.__name__}() got an unexpected keyword argument {keyword!r}.{advice}")
        return function(*arguments, **keywords)

    checked.__dict__["__signature__"] = whole
    return checked
