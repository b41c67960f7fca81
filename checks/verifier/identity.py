"""Whether a certificate is about the game that its reader has in mind."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from certeq.model.counts_form import read_counts
from certeq.model.errors import quoted
from certeq.model.family import Family
from certeq.model.grid_form import read_grid_form
from certeq.model.measurements import Measurements
from certeq.model.normal_form import normal_form, read_normal_form
from certeq.model.parametric import chances_of
from certeq.model.rationals import read_literal
from certeq.model.unknowns import Grid


def differences(family: Family, certificate: Mapping[str, Any]) -> list[str]:
    """The first way, if any, in which a valid certificate departs from the family's labels, laws, pins or counts.

    A report gives its advice in the certificate's labels, so each must be the reader's own. Only the title may differ.
    """
    certified = read_normal_form(certificate["game"])
    if (certified.shape, certified.objective) != (family.shape, family.objective):
        return ["the certificate is about a game of another size or objective."]
    labels = {
        "parameter": (family.names, certified.names),
        "row": (family.rows, certified.rows),
        "column": (family.columns, certified.columns),
    }
    for kind, (ours, theirs) in labels.items():
        if ours != theirs:
            return [_relabelling(kind, ours, theirs)]
    both = zip(normal_form(family)["parameters"], normal_form(certified)["parameters"], strict=True)
    for (wanted, found), pin, claims in zip(both, family.pins, certificate["parameters"], strict=True):
        if wanted["distributions"] != found["distributions"]:
            return [f"the certificate is about another game: the laws of {quoted(wanted['name'])} differ."]
        if pin not in (None, tuple(map(read_literal, claims["x_star"]))):
            return [f"the certificate does not use the x_star that is pinned for {quoted(wanted['name'])}."]
    if certificate.get("measured") and not _same_counts(family, read_counts(certified, certificate["measured"])):
        return ["the certificate is about other counts."]
    if family.grid and certificate.get("grid") and not _same_grid(family.grid, certified, certificate["grid"]):
        return ["the certificate has the same games, but other ranges, or other formulas between their levels."]
    return []


def _same_counts(family: Family, certified: Measurements) -> bool:
    own = family.measurements
    keys = ("successes", "trials", "sides")
    return own is not None and all(np.array_equal(getattr(own, key), getattr(certified, key)) for key in keys)


def _same_grid(own: Grid, certified: Family, given: object) -> bool:
    theirs = read_grid_form(certified, given).grid
    return theirs is not None and own.unknowns == theirs.unknowns and _formulas(own) == _formulas(theirs)


def _formulas(grid: Grid) -> list[object]:
    laws = [chances_of(law) if isinstance(law, tuple) else law for law in grid.formulas.laws]
    return [laws[law] for law in grid.formulas.law_ids.flat]


def _relabelling(kind: str, ours: Sequence[str], theirs: Sequence[str]) -> str:
    if sorted(ours) == sorted(theirs):
        return f"the certificate has the {kind}s in another order."
    own, other = next(pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1])
    return f"the certificate has other labels: it has {quoted(other)} for the {kind} {quoted(own)}."
