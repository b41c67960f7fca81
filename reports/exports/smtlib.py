"""A certificate's rational claims as an SMT-LIB 2.6 problem that is unsatisfiable exactly when they all hold.

Nothing is computed or verified here. The laws and the claims are copied, the paper's definitions are written over
them, and the solver does the rest. See docs/how-to/check-with-z3.md.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from certeq.checks.verifier.fields import require
from certeq.model.errors import InputError, LimitError, located, quoted
from certeq.model.family import Family, Mix
from certeq.model.normal_form import CERTIFICATE_FORMAT, listed, read_normal_form
from certeq.model.rationals import read_literal
from certeq.reports.exports.smt_definitions import (
    COLUMNS,
    ROWS,
    Side,
    define_conditions,
    define_hiding,
    define_laws,
    serves,
)
from certeq.reports.exports.smt_terms import all_of, any_of, define, forall, real

MAX_COMPARISONS = 10**6
"""Every cell is compared with the same cell under every other parameter."""

_MODEL_ONLY = "; This game is the learner's model of some counts. The claims below say nothing of the true games."
_HEADER = """\
; The claims of a certeq certificate: values, x*, y*, relevant actions, C1, C1_choices, C2 and C3.
; unsat: they all hold. sat: some claim is false, and the model sets a `wrong.` constant to true.
; Bounds, constants and growth are not stated. Definitions follow Shimkin and Shwartz,
; "Asymptotically Efficient Adaptive Strategies in Repeated Games, Part I". Every index counts from 0.
(set-info :smt-lib-version 2.6)
(set-logic ALL)"""
_GAMES = """
; For each parameter T: the claimed v.T, x*.T and y*.T; free mixes x.T and y.T, in which the solver seeks a
; counterexample; the payoff A of a mix against each reply (1.1); the optimal sets; and `inside`, the optimal mixes
; that are slack wherever the claimed one is. That is the relative interior, once the claimed one lies there."""
_CLAIMS = """
; The claims. A `wrong.` constant can be true only where its claim fails, so a claim speaks of every free mix."""

Claim = tuple[str, str]
"""A key of the certificate, and a formula."""


def smtlib_text(certificate: object) -> str:
    """The problem for a certificate's JSON. Only a malformed certificate is refused, never a false one."""
    top = _object(certificate)
    require(
        top.get("format") == CERTIFICATE_FORMAT, f'smtlib states certificates of the format "{CERTIFICATE_FORMAT}".'
    )
    with located("game"):
        family = read_normal_form(top.get("game"))
    refuse_too_many_comparisons(family)
    with located("parameters"):
        entries = list(map(_object, listed(top.get("parameters"))))
        names = tuple(entry.get("name") for entry in entries)
        require(names == family.names, "they are not those of the game, in order. Run `certeq check` again.")

    caution = [_MODEL_ONLY] if top.get("measured") else []
    lines = [*caution, _HEADER, *define_laws(family), _GAMES]
    everyone = range(len(entries))
    sides = [Side(family, ROWS, k) for k in everyone]
    claims: dict[str, list[Claim]] = {}
    for k, entry in enumerate(entries):
        with located(f"parameter {quoted(family.names[k])}"):
            both = sides[k], Side(family, COLUMNS, k)
            lines += _game(family, k, both, entry)
            claims[f"t{k}"] = [*_solution_claims(both, family.pins[k], entry), *_condition_claims(sides, [k], entry)]
    with located("conditions"):
        claims["family"] = list(_condition_claims(sides, everyone, _object(top.get("conditions"))))
    lines += [*define_hiding(family), *define_conditions(sides), _CLAIMS]
    wrong = {f"wrong.{scope}.{key}": formula for scope, own in claims.items() for key, formula in own}
    lines += [f"(declare-const {flag} Bool)\n(assert (=> {flag} (not {claim})))" for flag, claim in wrong.items()]
    return "\n".join([*lines, f"(assert {any_of(wrong)})", "(check-sat)", ""])


def refuse_too_many_comparisons(family: Family) -> None:
    count, height, width = family.shape
    size = count * count * height * width
    if size > MAX_COMPARISONS:
        raise LimitError(
            f"smtlib allows parameters² × rows × columns up to {MAX_COMPARISONS:,}, and this game has {size:,}. "
            "Use `certeq verify`, or export fewer parameters."
        )


def _game(family: Family, k: int, both: Sequence[Side], entry: Mapping[str, Any]) -> Iterator[str]:
    yield f"\n; t{k} is the parameter {json.dumps(family.names[k])}."
    with located("value"):
        yield define(f"v.t{k}", "Real", real(family.signed(read_literal(entry.get("value")))))
    for side in both:
        key = f"{side.player.mix}_star"
        with located(key):
            yield from side.definitions(entry.get(key))


def _solution_claims(both: Sequence[Side], pin: Mix | None, entry: Mapping[str, Any]) -> Iterator[Claim]:
    # By (2.1), the value is the one number that both players can guarantee.
    yield "value", all_of(side.optimal(side.star) for side in both)
    for side in both:
        yield f"{side.player.mix}_star", side.interior()
        key = f"relevant_{side.player.actions}"
        with located(key):
            yield key, side.relevant(entry.get(key))
    if pin is not None:
        require(len(pin) == len(both[0].star), "its pin in the game does not have a number for each row.")
        yield "pin", all_of(f"(= {name} {real(weight)})" for name, weight in zip(both[0].star, pin, strict=True))


def _condition_claims(sides: Sequence[Side], trues: Sequence[int], stated: Mapping[str, Any]) -> Iterator[Claim]:
    """The claims that hold under all of these true parameters at once. A null claims nothing."""
    for key in ("C1", "C1_choices", "C2", "C3"):
        require(key in stated, f"the key {quoted(key)} is missing.")
        claimed = stated[key]
        if claimed is None:
            continue
        if key == "C1_choices":
            yield key, _choices(sides, trues, claimed)
        else:
            require(isinstance(claimed, bool), f"{key} must be true, false or null.")
            holds = all_of(f"{key}.t{true}" for true in trues)
            yield key, holds if claimed else f"(not {holds})"


def _choices(sides: Sequence[Side], trues: Sequence[int], claimed: object) -> str:
    """x* is chosen for each parameter apart, so C1 can always hold, or never, one parameter at a time."""
    require(claimed in ("all", "some", "none"), 'C1_choices must be "all", "some", "none" or null.')
    always = []
    never = []
    for k, side in enumerate(sides):
        mix = side.bound if claimed == "some" else side.free
        always.append(f"(=> {side.inside(mix)} {serves(k, trues, mix)})")
        never.append(f"(=> {side.inside(mix)} (not {serves(k, trues, mix)}))")
    if claimed != "some":
        return all_of(always) if claimed == "all" else any_of(never)
    # No single mix refutes "some", so it takes quantifiers.
    mix = sides[0].bound
    return f"(not {any_of([forall(mix, all_of(always)), *(forall(mix, case) for case in never)])})"


def _object(given: object) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError("expected a JSON object, as `certeq check -o` writes it.")
    return given
