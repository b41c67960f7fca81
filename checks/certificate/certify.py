"""From a family to its certificate."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from certeq.checks.certificate.document import AnyLearner, BiasedLoss, Certificate, MleLoss, ParameterClaims
from certeq.checks.conditions.claims import Conditions, Lemma52
from certeq.checks.conditions.constants import Tradeoff, lemma_6_1
from certeq.checks.conditions.frontier import Frontier
from certeq.checks.conditions.information import Information, information_of
from certeq.checks.conditions.solved import solve_family
from certeq.checks.conditions.witnesses import Witnesses
from certeq.model.collector import without_collection
from certeq.model.family import Family
from certeq.model.normal_form import CERTIFICATE_FORMAT
from certeq.model.options import read_exponent, refuse_too_large
from certeq.model.precision import working_precision
from certeq.model.progress import Progress
from certeq.model.rationals import round_up, to_fraction, to_fractions
from certeq.symbolic.strategies.probing import DEFAULT_SLACK

# A larger family has claims about the probing strategy only if a slack is given, since they take time.
_MOST_PROBED = 32
_MOST_PROBED_LAWS = 1000
_BUFFER = 256
"""With its usual buffer, NumPy would copy out each number that it broadcasts along θ. `errstate` restores that one."""


def certify(
    family: Family,
    *,
    bounds: bool = True,
    horizon: int | None = None,
    exponent: fmpq | None = None,
    truncation: fmpq | None = None,
    slack: Fraction | None = None,
    progress: Progress | None = None,
) -> Certificate:
    refuse_too_large(family)
    exponent = read_exponent(exponent, family)
    solved = solve_family(family)
    information, witnesses = information_of(solved), Witnesses(solved)
    divergence = information.truncated(truncation)
    count = len(family.names)
    frontiers, parameters = [], []
    # FLINT's precision is global, and a caller may have changed it.
    with working_precision(64), np.errstate():
        np.setbufsize(_BUFFER)
        for first in range(0, count, information.batch):
            trues = range(first, min(first + information.batch, count))
            # The searches leave cycles, which can wait for the end of a batch.
            with without_collection():
                fields = []
                for true in trues:
                    tradeoff = Tradeoff(information, true, divergence)
                    frontiers.append(tradeoff.frontier)
                    fields.append(_by_the_paper(information, true, tradeoff, witnesses))
                if bounds:
                    from certeq.checks.certificate.growth import bounded_growth

                    growths = bounded_growth(information, trues, exponent, horizon)
                else:
                    growths = (_growth_by_the_paper(own["C1"], own["C2"]) for own in fields)
                for own, growth in zip(fields, growths, strict=True):
                    parameters.append(ParameterClaims(**own, **growth))
                    if progress:
                        progress(len(parameters), count)
    of_family = {}
    if bounds:
        from certeq.checks.certificate.growth import family_bounds

        of_family = family_bounds(information)
    if bounds and (slack or (len(parameters) <= _MOST_PROBED and family.law_ids.size <= _MOST_PROBED_LAWS)):
        from certeq.checks.probing.certify import certify_probing

        floors = [claims.any_learner.log_coefficient for claims in parameters]
        of_family["probing"], losses = certify_probing(solved, slack or DEFAULT_SLACK, exponent, horizon, floors)
        parameters = [replace(claims, probing=loss) for claims, loss in zip(parameters, losses, strict=True)]
    measured = None
    if family.measurements:
        from certeq.checks.measured.certify import certify_counts

        measured = certify_counts(solved, family.measurements, exponent, horizon, bounds)
    return Certificate(
        CERTIFICATE_FORMAT,
        family,
        to_fraction(divergence.level),
        to_fraction(exponent),
        horizon,
        Conditions(**witnesses.of_family()),
        Lemma52(max(claims.lemma_5_2.M for claims in parameters)),
        lemma_6_1(Frontier.joint(frontiers), information.scale),
        tuple(parameters),
        measured,
        **of_family,
    )


def _by_the_paper(information: Information, true: int, tradeoff: Tradeoff, witnesses: Witnesses) -> dict[str, Any]:
    """The fields of `ParameterClaims` for the solution, the conditions and the constants."""
    solved = information.solved
    saddle = solved.saddles[true]
    return {
        "name": solved.family.names[true],
        "value": to_fraction(solved.family.signed(saddle.value)),
        "x_star": to_fractions(solved.x_star[true]),
        "y_star": to_fractions(saddle.y),
        "relevant_rows": saddle.rows,
        "relevant_columns": saddle.columns,
        "guarantees": witnesses.guarantees(true),
        "lemma_5_2": Lemma52(round_up(tradeoff.least_m)),
        "lemma_6_1": lemma_6_1(tradeoff.frontier, information.scale),
        **witnesses.of(true),
    }


def _growth_by_the_paper(c1: bool, c2: bool) -> dict[str, Any]:
    """Theorems 4.1, 5.1 and 5.2."""
    coefficient = Fraction(0) if c2 else None
    biased = BiasedLoss("bounded" if c2 else "at-most-logarithmic", log_coefficient=coefficient, log_floor=coefficient)
    return {
        "largest_loss": None,
        "mle": MleLoss("bounded" if c1 else "open"),
        "value_biased": biased,
        "cost_biased": biased,
        "any_learner": AnyLearner(coefficient, coefficient),
    }
