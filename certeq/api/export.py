"""A game in another program's format."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Unpack

from certeq.files.kinds import kind_of
from certeq.files.loading import load, load_family
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource
from certeq.files.writing import FORMATS, game_text
from certeq.model.errors import InputError, unknown
from certeq.model.family import Family
from certeq.model.numbers import Number, read_count


@dataclass(frozen=True)
class Request:
    """What `export` was asked for. Each target reads the source in the way it needs."""

    source: GameSource
    to: str
    true: str | None
    reading: Reading
    strategy: str | None
    horizon: Number | None
    exponent: Number | None

    def family(self) -> Family:
        return load_family(self.source, **self.reading)


def _game_file(request: Request) -> str:
    if request.true is not None:
        raise InputError(f"{request.to} holds the whole family, so --true does not apply. Drop it.")
    return game_text(load(request.source, **request.reading), request.to)


def _nfg(request: Request) -> str:
    family = request.family()
    return game_text(family if request.true is None else family.only(family.index(request.true)), "nfg")


def _smtlib(request: Request) -> str:
    from certeq.api.check import check
    from certeq.reports.exports.smtlib import refuse_too_many_comparisons, smtlib_text

    if request.true is not None:
        raise InputError("smtlib holds the whole family, so --true does not apply. Drop it.")
    source = request.source
    if isinstance(source, list | tuple) and len(source) == 1:
        source = source[0]
    kind, certificate = kind_of(source, request.reading.get("encoding"))
    if kind.startswith("bandit"):
        raise InputError(
            "smtlib is for matrix games, and this is a bandit game. Use `certeq verify` on its certificate."
        )
    if kind == "game":
        family = request.family()
        refuse_too_many_comparisons(family)
        return smtlib_text(check(family, bounds=False).to_dict())
    if request.reading.get("set"):
        raise InputError("a certificate is exported as it stands. Drop --set, or give its game.")
    return smtlib_text(certificate)


def _prism(request: Request) -> str:
    from certeq.api.worst_case import process_of
    from certeq.reports.exports.prism import MAX_STAGES, prism_model

    if request.true is None or request.horizon is None:
        raise InputError("prism holds the opponent's problem for one true parameter. Give --true and --horizon.")
    horizon = read_count(request.horizon, "horizon", most=MAX_STAGES)
    strategy = "value-biased" if request.strategy is None else request.strategy
    return prism_model(process_of(request.family(), request.true, strategy, request.exponent), horizon)


TARGETS: dict[str, Callable[[Request], str]] = {
    **dict.fromkeys(FORMATS, _game_file),
    "nfg": _nfg,
    "smtlib": _smtlib,
    "prism": _prism,
}


@takes_reading
def export(
    source: GameSource,
    to: str,
    *,
    true: str | None = None,
    strategy: str | None = None,
    horizon: Number | None = None,
    exponent: Number | None = None,
    **reading: Unpack[Reading],
) -> str:
    """Write a game, its claims or its decision process in another program's format.

    Args:
        source: the games, as anything that `load` takes.
        to: "json", "yaml", "csv" or "nfg" for the game. "smtlib" for its claims: a certificate's own, unverified, or
            else those of `check`. "prism" for the decision problem that `worst_case` solves.
        true: for nfg, which holds one matrix, the parameter to write. For prism, the true parameter.
        strategy: for prism, as for `worst_case`.
        horizon: for prism, the number of stages.
        exponent: for prism, the c of K_t = t^c.
        **reading: the keywords of `load`.

    Returns:
        The text. A warning names any lesser part of the game that is left out.

    Raises:
        InputError: if the game or an option is unusable, or the format cannot hold the game.

    Example:
        >>> print(certeq.export("safe-row", "yaml"))
        name: Safe row
        parameters:
        ...
    """
    if to not in TARGETS:
        raise unknown("format", to, TARGETS)
    if to != "prism" and (strategy, horizon, exponent) != (None, None, None):
        raise InputError(f"--strategy, --horizon and --exponent are for prism, and do not apply to {to}. Drop them.")
    return TARGETS[to](Request(source, to, true, reading, strategy, horizon, exponent))
