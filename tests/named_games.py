"""Families with named laws, from the plain lists that the oracles read."""

from fractions import Fraction

import numpy as np
from flint import fmpq

import certeq
from certeq.model.laws import NAMED_LAWS, Outcome


def exact(laws):
    return [[[(kind, *map(Fraction, map(str, numbers))) for kind, *numbers in row] for row in game] for game in laws]


def family_of(laws, **details):
    """laws: by parameter, row and column, such as ("gaussian", mean, sd), ("poisson", mean) or ("bernoulli", mean)."""

    def law(kind, *numbers):
        numbers = [fmpq(number.numerator, number.denominator) for number in numbers]
        if kind == "bernoulli":
            return [(Outcome(fmpq(0)), 1 - numbers[0]), (Outcome(fmpq(1)), numbers[0])]
        return NAMED_LAWS[kind](*numbers)

    flat = [law(*cell) for game in exact(laws) for row in game for cell in row]
    return certeq.Family.from_laws(flat, np.arange(len(flat)).reshape(len(laws), len(laws[0]), -1), **details)
