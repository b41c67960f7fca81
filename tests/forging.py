"""Ways to forge a certificate, and families whose numbers lie far outside the range of floats."""

import copy
from fractions import Fraction

from hypothesis import strategies as st

from certeq.model.normal_form import read_normal_form


def paths(node, path=()):
    """Every position in a JSON document."""
    yield path
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield from paths(node[key], (*path, key))


def at(document, path):
    for key in path:
        document = document[key]
    return document


def changed(document, path, value):
    forged = copy.deepcopy(document)
    at(forged, path[:-1])[path[-1]] = value
    return forged


def scaled(text, factor):
    return str(Fraction(text) * Fraction(factor))


def forgeries(document):
    """Each claim made false in turn, or left without its proof."""
    for path in paths(document):
        value, key = at(document, path), path[-1] if path else None
        if not path or path[0] == "game" or {"witness", "cover"} & set(path[:-1]) or value is None:
            continue
        if isinstance(value, bool):
            yield path, not value
        elif key == "C1_choices":
            yield from ((path, verdict) for verdict in {"all", "some", "none"} - {value})
        elif key in ("value", "loss"):
            yield from ((path, str(Fraction(value) + Fraction(sign, 10**30))) for sign in (1, -1))
        elif key in ("x_star", "y_star") and len(path) == 3 and value != value[::-1]:
            yield path, [str(Fraction(weight) / 2) for weight in value]
        elif key in ("relevant_rows", "relevant_columns"):
            yield path, value[1:]
        elif key == "M" and path[-2] == "lemma_5_2":
            yield path, scaled(value, "1.000001") if Fraction(value) else "1e-9"
            yield path, scaled(value, "0.999999999") if Fraction(value) else "-1"
        elif key == "M" and at(document, path[:-1])["frontier"]:
            yield path, scaled(value, "0.999999999")
        elif key == "delta" and at(document, path[:-1])["frontier"]:
            yield path, scaled(value, "1.001")
        elif len(path) > 2 and path[-3] == "frontier" and key == 1:
            yield from ((path, scaled(value, factor)) for factor in ("0.999999999", "1.000001"))
        elif key == "growth":
            others = {"bounded", "linear"} if path[-2] == "mle" else {"bounded", "logarithmic"}
            yield from ((path, growth) for growth in others - {value})
        elif key == "log_coefficient_upper":
            yield path, scaled(value, "0.9999") if Fraction(value) else "-1/1000"
        elif key in ("linear_rate", "log_floor") or path[-2:] == ("any_learner", "log_coefficient"):
            yield path, str(Fraction(value) * Fraction("1.001") + Fraction(1, 10**9))
        elif key in ("bound", "bound_at_horizon", "log_coefficient", "largest_loss"):
            yield path, scaled(value, "0.9999") if Fraction(value) else "-1/1000"
        elif key == "beta" and at(document, path[:-1])["growth"] != "bounded":
            yield path, scaled(value, "0.9999")
        elif key == "guarantees" or str(key).endswith("_witness"):
            yield path, None


def game_of(grids):
    return {"parameters": [{"name": f"t{k}", "distributions": grid} for k, grid in enumerate(grids)]}


def coin(chance, low=0, high=1):
    return {str(low): str(1 - chance), str(high): str(chance)}


@st.composite
def extreme_families(draw):
    hair, huge = (
        Fraction(1, 10 ** draw(st.sampled_from([7, 16, 160, 320, 400]))),
        10 ** draw(st.sampled_from([0, 15, 300])),
    )
    chances = st.sampled_from(
        [0, 1, Fraction(1, 2), Fraction(1, 2) + hair, hair, 2 * hair, 1 - hair, Fraction(1, 3), hair * hair]
    )
    low, high = draw(st.sampled_from([(0, 1), (-huge, huge), (huge, huge + 1), (0, Fraction(1, huge))]))
    cells = st.builds(coin, chances, st.just(low), st.just(high)) | st.just({str(high): "1/3", "-7": "2/3"})
    height, width = draw(st.integers(1, 2)), draw(st.integers(1, 2))
    grids = st.lists(st.lists(cells, min_size=width, max_size=width), min_size=height, max_size=height)
    return read_normal_form(game_of(draw(st.lists(grids, min_size=2, max_size=3))))
