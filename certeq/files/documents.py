"""JSON, YAML and TOML files as plain data, and the checks on the shape of such data."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from certeq.files.text import check_values, past_limit, read_text, read_unicode
from certeq.model.collector import without_collection
from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.normal_form import text as checked_text
from certeq.model.rationals import exact_text

EXAMPLES = Path(__file__).parents[1] / "examples"
MAX_DEPTH = 50
_NESTING = f"{MAX_DEPTH} levels of nesting"
_EMBEDDED = '<script type="application/json" id="certeq-certificate">'
_NUMBERS = re.compile(r"\[[-0-9.,% ]*+\]")
_TIGHT_COMMA = re.compile(r"(?<![0-9.])[0-9]++,[0-9]")


def read_document(path: str | Path, encoding: str | None = None) -> object:
    """The data of a JSON, TOML or YAML file, with numbers as text. In YAML every scalar is text."""
    path = Path(path)
    with located(str(path)):
        text = read_text(path, "utf-8" if path.parent == EXAMPLES else encoding)
        suffix = path.suffix.lower()
        if suffix == ".json":
            data = _json(text, parse_int=str, parse_float=str, parse_constant=str)
        elif suffix == ".toml":
            data = _toml(text)
        else:
            from certeq.files.yaml_data import yaml_data

            data = _shallow(yaml_data(text, MAX_DEPTH))
        _refuse_decimal_commas(text, data)
        return data


def _refuse_decimal_commas(text: str, data: object) -> None:
    """Refuse a list such as [0,5, 1] or [1,500, 900], but not the same characters in a name or a comment."""
    lists = _NUMBERS.finditer(text) if _TIGHT_COMMA.search(text) else ()
    mixed = [match for match in lists if ", " in match[0].rstrip(", ]") and _TIGHT_COMMA.search(match[0])]
    suspects = {tuple(re.findall("[-0-9.%]+", match[0])): match for match in mixed}
    for node in (node for level in _levels(data) for node in level) if suspects else ():
        if type(node) is list and set(map(type, node)) == {str} and (match := suspects.get(tuple(node))):
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(
                f"line {line}: {quoted(match[0])} is ambiguous, since every comma parts two numbers. "
                "Use decimal points and no thousands separators, or put a space after every comma."
            )


def read_certificate(path: str | Path) -> object:
    """The plain JSON of a certificate, from its own file or from the HTML report that holds it."""
    path = Path(path)
    with located(str(path)):
        text = read_unicode(path)
        if text.lstrip().startswith("<"):
            parts = text.split(_EMBEDDED, 2)
            if len(parts) != 2:
                found = "no certificate" if len(parts) == 1 else "several certificates"
                raise InputError(f"the page holds {found}. Give a page that `certeq report` wrote, or the JSON.")
            text = parts[1].partition("</script>")[0]
        return _json(text, parse_float=_finite, parse_constant=_finite)


def _finite(text: str) -> float:
    if not np.isfinite(number := float(text)):
        raise InputError(f"{quoted(text)} is not a finite number. Use the certificate as certeq wrote it.")
    return number


@without_collection()
def _json(text: str, **numbers: Any) -> object:
    check_values(sum(map(text.count, ",[{")))
    try:
        return _shallow(json.loads(text, object_pairs_hook=_without_repeats, **numbers))
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise InputError(f"line {error.lineno}, column {error.colno}: not valid JSON ({cause}). Correct it.") from None
    except RecursionError:
        raise past_limit(_NESTING) from None
    except InputError:
        raise
    except ValueError:
        raise InputError("an integer has thousands of digits. Write exact numbers as strings.") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        place = quoted(json.dumps(pairs[0][1])[:61].strip('"'))
        raise InputError(f"the key {quoted(key)} is repeated in the object whose first value is {place}. Keep one.")
    return fields


def _toml(text: str) -> object:
    import tomli

    check_values(sum(map(text.count, ",[{=")))
    try:
        return _as_text(_shallow(tomli.loads(text, parse_float=lambda number: number.replace("_", ""))))
    except RecursionError:
        raise past_limit(_NESTING) from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f'not valid TOML: {error}. Correct it; a fraction needs quotes, as in "1/3".') from None


def _as_text(data: object) -> object:
    """TOML has a hook for floats only."""
    if isinstance(data, dict):
        return {key: _as_text(entry) for key, entry in data.items()}
    if isinstance(data, list):
        return [_as_text(entry) for entry in data]
    return data if isinstance(data, bool) else scalar(data)


def _shallow(data: object) -> object:
    if any(depth > MAX_DEPTH for depth, _ in enumerate(_levels(data))):
        raise past_limit(_NESTING)
    return data


def _levels(data: object) -> Iterator[list[Any]]:
    """The values other than text, at each depth in turn."""
    level: list[Any] = [data]
    while level:
        yield level
        nested = (node.values() if type(node) is dict else node for node in level if type(node) in (dict, list))
        level = [entry for entries in nested for entry in entries if type(entry) is not str]


def fields_of(given: object, required: Iterable[str], optional: Iterable[str] = ()) -> Mapping[str, Any]:
    """A mapping with every required key and no stray one. A misspelt key gets the right one suggested."""
    needed = list(required)
    known = [*needed, *optional]
    if not isinstance(given, Mapping):
        raise InputError(f"expected keys and values, not {_shown(given)}. Use the keys {', '.join(known)}.")
    for key in given:
        if key not in known:
            raise unknown("key", key, known)
    for key in needed:
        if key not in given:
            raise InputError(f"the key {quoted(key)} is missing. Add it.")
    return given


def list_of(given: object, what: str) -> list[Any]:
    """A list that is not empty. From Python, a tuple, an array or a SymPy matrix will do."""
    entries = list(np.asarray(given)) if isinstance(given, np.ndarray) and given.ndim else given
    entries = entries.tolist() if hasattr(entries, "tolist") else entries
    if not isinstance(entries, list | tuple) or not entries:
        raise InputError(f"expected a list of {what}, not {_shown(given)}. Write them in [ ], with commas between.")
    return list(entries)


def scalar(given: object) -> str:
    """A number or an expression as text: a float is its shortest decimal."""
    if type(given) is str:
        return given
    if given is None:
        return ""
    return exact_text(given) if type(given) is int or type(given) is Fraction else str(given)


def name_of(given: object) -> str:
    """A name, which may have been written as a number."""
    if isinstance(given, Mapping | list | tuple) or not (name := scalar(given)).strip():
        raise InputError(f"expected a name, not {_shown(given)}. Write some text.")
    return checked_text(name)


def _shown(given: object) -> str:
    if isinstance(given, Mapping | list | tuple):
        return "an empty value" if not given else "keys and values" if isinstance(given, Mapping) else "a list"
    return quoted(shown) if (shown := scalar(given)) else "an empty value"
