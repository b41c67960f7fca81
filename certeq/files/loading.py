"""The one door through which every game comes in."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from certeq.files.documents import EXAMPLES, read_certificate, read_document
from certeq.files.games import read_game
from certeq.files.options import Reading, check_values, takes_reading
from certeq.files.sources import GameSource, place_of
from certeq.files.suffixes import DOCUMENT_SUFFIXES, MATRIX_SUFFIXES, PAGE_SUFFIXES, TABLE_SUFFIXES
from certeq.model import bandit
from certeq.model.collector import without_collection
from certeq.model.counts_form import read_counts
from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.family import Family
from certeq.model.grid_form import read_grid_form
from certeq.model.matrices import aligned, is_frame
from certeq.model.measurements import read_confidence, read_level
from certeq.model.normal_form import CERTIFICATE_FORMAT, listed, read_normal_form
from certeq.model.parametric import ParametricFamily
from certeq.model.pooling import pooled
from certeq.model.rationals import read_literal

OTHER_FORMATS = {
    ".efg": "files, which hold Gambit's games in extensive form (Gambit can export their strategic form as .nfg)",
    ".xls": "files, the workbooks of Excel before 2007",
    ".ods": "files, the workbooks of LibreOffice",
    ".npz": "files, which hold several NumPy arrays",
}


@takes_reading
def load(source: GameSource, **reading: Unpack[Reading]) -> Family | ParametricFamily:
    """Read a family of games.

    Args:
        source: a path, an example's name, a mapping in the shape of a game file, a family, a certificate,
            a pandas frame, or a list of files or frames that each hold a matrix.
        **reading: these keywords, which the other functions that read a game take too.

    Keyword Args:
        set: values for symbols, by name.
        confidence: for counts, the chance that the claims about the true games hold. The default is 99%.
        pool: for counts, the level of the test by which the learner's model pools cells. The default is 0.01.
        labels: "rows", "columns", "both" or "none", for the sides of a bare matrix that have labels.
        totals: "row", "column", "both" or "none", for the last lines of a bare matrix that are totals to leave out.
        objective: "maximize" or "minimize", for a game that does not say.
        entries: "deterministic" if a bare matrix holds certain rewards, "bernoulli" if chances of reward 1, and
            "gaussian" or "poisson" if the means of those laws.
        sd: the standard deviation of Gaussian rewards, if the source gives none.
        diagonal: the entry for a blank or dashed diagonal.
        header: a table's own name for each header, as in ``{"row": "item"}``.
        ignore: a table's columns to leave out.
        encoding: that of a text file which is not in UTF-8, UTF-16 or Windows-1252.

    Returns:
        A `Family`, or a `ParametricFamily` while any symbol stays free.

    Raises:
        InputError: if the source is no game, or could be either of two. The message names what settles it.

    Example:
        >>> certeq.load("inspection").names
        ('weak-scanner', 'strong-scanner')
        >>> certeq.load("scanner-range", set={"p": "1/2"})
        <Family Scanner of unknown rate: 2 parameters, 2×2>
    """
    if isinstance(source, list | tuple) and len(source) == 1:
        source = source[0]
    family = _at_confidence(_read(source, reading), reading.get("confidence"))
    if reading.get("objective") not in (None, family.objective):
        with located(place_of(source)):
            raise InputError(f"the game itself says to {family.objective}. Change that, or drop --objective.")
    settings = reading.get("set")
    if not settings:
        return family
    with located(place_of(source)):
        family.refuse_to_set_unknowns(settings)
        if isinstance(family, Family):
            raise InputError(f"the game has no symbols, so {quoted(next(iter(settings)))} cannot be set. Drop --set.")
        return family.at(settings)


def load_family(source: GameSource, **reading: Unpack[Reading]) -> Family:
    """As `load`, for work that needs a value for every symbol."""
    family = load(source, **reading)
    if isinstance(family, Family):
        return family
    wanted = " ".join(f"--set {name}={(low + high) / 2}" for name, low, high in family.symbols)
    with located(place_of(source)):
        raise InputError(
            f"no value is given for {', '.join(family.symbol_names)}. Give one, as in {wanted} "
            "(in Python, `load(..., set={...})`), or use `certeq regions` for the whole range."
        )


def examples() -> dict[str, Path]:
    """The built-in examples by name."""
    return {path.stem: path for path in sorted(EXAMPLES.glob("*.yaml"))}


def find_file(source: str | os.PathLike[str]) -> Path:
    """The file at this path, or else the built-in example of this name."""
    name = os.fspath(source)
    if os.path.exists(name) and not os.path.isdir(name):
        return Path(name)
    if name in (known := examples()):
        return known[name]
    if os.path.isdir(name):
        raise InputError(f"{name} is a folder. Give a file.")
    if Path(name).suffix or os.sep in name:
        raise InputError(f"{name}: there is no such file. Check the path, or see `certeq examples`.")
    raise unknown("file or example", name, known)


def is_bandit(keys: Mapping[str, Any]) -> bool:
    """Whether a document is a bandit game, its certificate, or its solution in floats."""
    return keys.get("format") == bandit.CERTIFICATE_FORMAT or "arms" in keys or "error_bound" in keys


@without_collection()
def _read(source: Any, reading: Reading) -> Family | ParametricFamily:
    check_values(reading)
    pool = reading.get("pool")
    if isinstance(source, Family) and source.measurements and pool is not None:
        return pooled(source, replace(source.measurements, level=read_level(pool)))
    if isinstance(source, Family | ParametricFamily):
        return source
    document = _document(source, reading)
    with located(place_of(source)):
        keys = document if isinstance(document, Mapping) else {}
        if is_bandit(keys):
            raise InputError("this is a bandit game, not a matrix game. Use `certeq bandit-game` for it.")
        if "format" in keys:
            return _certified(keys)
        return read_game(document, reading)


def _at_confidence(family: Family | ParametricFamily, confidence: object) -> Family | ParametricFamily:
    if confidence is None or not isinstance(family, Family) or not family.measurements:
        return family
    return replace(family, measurements=replace(family.measurements, confidence=read_confidence(confidence)))


def _document(source: Any, reading: Reading) -> object:
    if isinstance(source, Mapping):
        return source
    if _is_table_or_path(source):
        return _one_document(source, "t0", reading)
    if isinstance(source, list | tuple) and source and all(map(_is_table_or_path, source)):
        return _joined(source, reading)
    if hasattr(source, "to_dict"):
        return source.to_dict()
    raise InputError(
        f"cannot load a {type(source).__name__}. Give a path, an example's name, a mapping, a frame or a certificate. "
        "For an array, use `Family.bernoulli`, `deterministic`, `gaussian` or `poisson`."
    )


def _is_table_or_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike) or is_frame(source)


def _one_document(source: Any, frame_name: str, reading: Reading) -> Any:
    if is_frame(source):
        return _table(source, frame_name, reading)
    path = find_file(source)
    suffix = path.suffix.lower()
    if suffix in PAGE_SUFFIXES:
        return read_certificate(path)
    if suffix in (*DOCUMENT_SUFFIXES, ""):
        return read_document(path, reading.get("encoding"))

    from certeq.files.nfg import nfg_document
    from certeq.files.npy import npy_document

    with located(str(path)):
        if suffix == ".nfg":
            return nfg_document(path, reading.get("encoding"))
        if suffix == ".npy":
            return npy_document(path, reading.get("entries"))
        if suffix in TABLE_SUFFIXES:
            return _table(path, path.stem, reading)
        raise unread_format(suffix)


def _table(source: Any, name: str, reading: Reading) -> Any:
    from certeq.files.table_games import table_document

    return table_document(source, name, reading)


def unread_format(suffix: str) -> InputError:
    what = OTHER_FORMATS.get(suffix, "files")
    formats = ", ".join((*DOCUMENT_SUFFIXES, *MATRIX_SUFFIXES))
    return InputError(f"certeq does not read {quoted(suffix)} {what}. Save the game as one of {formats}.")


def _joined(sources: Sequence[Any], reading: Reading) -> dict[str, Any]:
    """The family whose parameters are those of these matrices and tables, in order."""
    if all(is_frame(source) and "row" not in (*source.columns, *source.index.names) for source in sources):
        sources = aligned(sources)[0]
    joined: dict[str, Any] = {"parameters": []}
    paths = [Path(place_of(source) or f"t{k}") for k, source in enumerate(sources)]
    clashing = len({path.stem for path in paths}) < len(paths)
    for source, path in zip(sources, paths, strict=True):
        if not is_frame(source) and find_file(source).suffix.lower() not in MATRIX_SUFFIXES:
            raise InputError(f"{path}: only tables and matrices can be joined into a family. Give this one alone.")
        document = {"objective": reading.get("objective") or "maximize"} | _one_document(source, path.stem, reading)
        for key in document.keys() & {"rows", "columns", "objective"}:
            if joined.setdefault(key, document[key]) != document[key]:
                raise InputError(f"{path}: it differs from an earlier one in its {key}. Make them the same, in order.")
        for parameter in document["parameters"]:
            renamed = clashing and parameter["name"] == path.stem
            joined["parameters"].append(parameter | {"name": str(path)} if renamed else parameter)
    return joined


def _certified(certificate: Mapping[str, Any]) -> Family:
    """The game of a certificate, with its x* pinned, its exponent, and any counts or unknowns."""
    if certificate["format"] != CERTIFICATE_FORMAT:
        raise unknown("format", certificate["format"], [CERTIFICATE_FORMAT])
    with located("the certificate's game"):
        family = read_normal_form(certificate.get("game"))
    if certificate.get("measured") is not None:
        with located("the certificate's measured"):
            family = replace(family, measurements=read_counts(family, certificate["measured"]))
    if certificate.get("grid") is not None:
        with located("the certificate's grid"):
            family = read_grid_form(family, certificate["grid"])
    with located("the certificate's x_star"):
        entries = [entry if isinstance(entry, Mapping) else {} for entry in listed(certificate.get("parameters"))]
        pins = [tuple(map(read_literal, listed(entry.get("x_star")))) for entry in entries]
        if tuple(entry.get("name") for entry in entries) != family.names or not all(
            len(pin) == len(family.rows) and min(pin) >= 0 and sum(pin) == 1 for pin in pins
        ):
            raise InputError("each parameter needs a distribution over the rows. Run `certeq check` again.")
    probing = certificate.get("probing")
    if isinstance(probing, Mapping):
        with located("the certificate's slack"):
            family = replace(family, slack=read_literal(probing.get("slack")))
    with located("the certificate's exponent"):
        return replace(family.pinned(pins), exponent=read_literal(certificate.get("exponent")))
