"""The values and constants along one symbol's range, as floats for a picture."""

import math
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.bounds.upper import Bounds
from certeq.checks.certificate.certify import certify
from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import solve_family
from certeq.checks.regions.results import Piece
from certeq.model.family import Family
from certeq.model.numeric import Floats
from certeq.model.options import DEFAULT_EXPONENT
from certeq.model.rationals import to_fmpq
from certeq.symbolic.parametric.reals import between
from certeq.symbolic.strategies import VALUE_BIASED

_SAMPLES = 120


class Profile(NamedTuple):
    """At each sample of the symbol: each parameter's value, and the constants that serve every true parameter."""

    samples: Floats
    values: Floats
    constants: dict[str, Floats]


def profile(piece: Piece) -> Profile:
    """The profile of a valid piece that is an interval, with the piece's own x*."""
    (symbol,) = piece.family.symbols
    low, high = piece.segment.ends
    count = 4 + int(_SAMPLES * (high.lower - low.lower) / (symbol.high - symbol.low))
    # Constants blow up at the ends of a piece, so the samples crowd there.
    shares = np.sin(np.pi / 2 * (np.arange(count) + 0.47) / count) ** 2
    samples = [between(low, high, to_fmpq(share)) for share in shares.tolist()]
    table = np.array([_measured(piece, sample) for sample in samples]).T
    names = "Lemma 5.2: M", "Lemma 6.1: M", "Lemma 6.1: δ", "Theorem 5.1: β"
    return Profile(np.array(list(map(float, samples))), table[4:], dict(zip(names, table, strict=False)))


def _measured(piece: Piece, sample: fmpq) -> list[float]:
    game = piece.family.at({piece.family.symbol_names[0]: sample})
    count = len(piece.parameters)
    assert isinstance(game, Family)
    game = game.pinned(
        tuple(weight.value([sample]) for weight in piece.segment.strategies[k, "x"]) for k in range(count)
    )
    certificate = certify(game, bounds=False)
    information = information_of(solve_family(game))
    log_beta = max(Bounds(information, true, DEFAULT_EXPONENT).log_beta(VALUE_BIASED) for true in range(count))
    exact = certificate.lemma_5_2.M, certificate.lemma_6_1.M, certificate.lemma_6_1.delta
    values = (claims.value for claims in certificate.parameters)
    return [*map(float, exact), math.exp(min(log_beta, 700)), *map(float, values)]
