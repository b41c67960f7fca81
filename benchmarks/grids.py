"""Families of a few unknowns: their times, and the largest value-biased bound at n = 10,000 beside a forced loss."""

import json
from itertools import product
from unittest.mock import patch

import numpy as np

import certeq
from benchmarks.large_traps import GRIDS, expanded
from benchmarks.measuring import header, row, timed
from benchmarks.releases import beside, both, by_commands, in_python
from certeq.checks.bounds import upper
from certeq.checks.conditions.solved import solve_family
from certeq.model.options import DEFAULT_EXPONENT
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.hiding import hiding_columns
from certeq.sim.opponents.scripts import by_estimate
from certeq.sim.runs.runner import Runner
from certeq.sim.runs.simulation import compare
from certeq.symbolic.strategies import VALUE_BIASED

HORIZON = 10_000
TRIED = 8
"""The opponents are tried under so many parameters, with the largest distinct bounds."""


def families(seed):
    stored = json.loads(GRIDS.read_text())
    for name, case in stored.items():
        if name != "about":
            yield name, certeq.load(case["game"])

    channels = [
        [[0.1 if i == j else qualities[i] for j in range(4)] for i in range(4)]
        for qualities in product([0.5, 0.65, 0.8, 0.9], repeat=4)
    ]
    rng = np.random.default_rng(seed)
    half = [channels[k] for k in rng.permutation(len(channels))[::2]]
    yield "half of four-channels", certeq.Family.bernoulli(half)

    levels = [np.sort(rng.choice(range(1, 10), 3, replace=False)) for _ in range(5)]
    points = np.array(list(product(*levels))) / 10
    yield "random 2×3", certeq.Family.bernoulli([[[a, b, c], [d, e, a]] for a, b, c, d, e in points])

    shared = product(np.linspace(0.3, 0.7, 5).round(1), repeat=3)
    yield "shared cells", certeq.Family.bernoulli([[[a, round(a * b, 2)], [c, b]] for a, b, c in shared])


def by_terms(solved):
    """The largest bound with a term for each parameter, and no budgets."""
    with patch.object(upper, "levels_of", return_value=None):
        trues = range(len(solved.values))
        return max(upper.loss_ceilings(solved, true, VALUE_BIASED, DEFAULT_EXPONENT, [HORIZON])[0] for true in trues)


def opponents(environment):
    """The best reply, `hide`, and for each column one who keeps to it wherever that gives up no loss."""
    best = environment.best_columns
    yield best
    yield hiding_columns(environment)
    for column in range(environment.family.shape[2]):
        yield [column if losses[column] >= 0 else reply for losses, reply in zip(environment.losses, best, strict=True)]


def forced(solved, names, seed):
    """The loss against the best opponent of a short trial, measured afresh so that its luck does not count."""

    def loss(environment, columns, runs, seed):
        runner = Runner.read(HORIZON, runs, seed, 1, None)
        opponent = by_estimate("by estimate", columns, environment)
        return compare(environment, [VALUE_BIASED], opponent, DEFAULT_EXPONENT, runner, False, None).loss

    environments = [Environment(solved, name, None) for name in names]
    trials = [(environment, columns) for environment in environments for columns in opponents(environment)]
    return loss(*max(trials, key=lambda trial: loss(*trial, 10, seed)), 200, seed + 1)


def default_calls():
    games = {name: case["game"] for name, case in json.loads(GRIDS.read_text()).items() if name != "about"}
    header("Default calls", "`check`, s", "0.1.0, s", "Ratio", "`verify`, s", "0.1.0, s", "Ratio")
    for way, measure in (("Python", in_python), ("commands", by_commands)):
        for name, game in games.items():
            ours, theirs = both(measure, expanded(game["unknowns"], game["parameters"][0]["bernoulli"]))
            row(f"{name}, by {way}", *beside(ours.check, theirs.check), *beside(ours.verify, theirs.verify))


def main(seed):
    default_calls()
    header("Family", "Games", "By terms", "By budgets", "Forced", "Ratio", "Fixed mix", "`check`, s", "`verify`, s")
    for name, family in families(seed):
        checking, certificate = timed(certeq.check, family, horizon=HORIZON)
        verifying, verification = timed(certeq.verify, certificate)
        if not verification.valid:
            raise RuntimeError(f"{name}: {verification.errors}")
        names = {round(claims.value_biased.bound_at_horizon): claims.name for claims in certificate.parameters}
        bound = float(max(claims.value_biased.bound_at_horizon for claims in certificate.parameters))
        solved = solve_family(family)
        loss = forced(solved, [names[key] for key in sorted(names)[-TRIED:]], seed)
        fixed = float(certificate.fixed_mix.rate * HORIZON)
        row(name, len(family.names), float(by_terms(solved)), bound, loss, bound / loss, fixed, checking, verifying)
