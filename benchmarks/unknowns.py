"""Channels of three qualities each: expanding the unknowns beside listing them in a script, and their answers."""

from itertools import product

import numpy as np

import certeq
from benchmarks.measuring import header, row, seconds, timed
from certeq.checks.certificate.unknowns.between import between_levels
from certeq.checks.certificate.unknowns.summary import by_unknown


def channels(qualities):
    return [[0.1 if i == j else quality for j in range(len(qualities))] for i, quality in enumerate(qualities)]


def listed(levels):
    return certeq.Family.bernoulli([channels(chosen) for chosen in product(*levels)])


def main(seed):
    rng = np.random.default_rng(seed)
    header("games", "load (s)", "by a script (s)", "check --no-bounds (s)", "by unknown (s)", "between the levels (s)")
    for count in (4, 6, 8):
        lows = (rng.integers(3, 6, count) / 10).tolist()
        unknowns = {f"q{k}": {"from": low, "to": 0.9, "levels": 3} for k, low in enumerate(lows)}
        game = {"unknowns": unknowns, "parameters": [{"bernoulli": channels(list(unknowns))}]}
        loading, family = timed(certeq.load, game)
        scripted = seconds(listed, [np.linspace(low, 0.9, 3).round(2).tolist() for low in lows])
        checking, certificate = timed(certeq.check, family, bounds=False)
        answers = [seconds(work, certificate) for work in (by_unknown, between_levels)]
        row(len(family.names), loading, scripted, checking, *answers)
