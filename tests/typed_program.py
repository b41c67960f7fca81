"""A user's program, for mypy in `make lint`. It is never run.

`assert_type` fails on `Any`, and an ignore fails if it is not needed, so each line shows that a lazy name has its type.
"""

from fractions import Fraction
from pathlib import Path
from typing import assert_type

import numpy as np
from hypothesis.strategies import SearchStrategy

import certeq
from certeq.strategies import bandit_games, families, matrices
from certeq.testing import assert_plays_like, assert_within_bounds


def right_calls(game: certeq.GameSource, horizon: certeq.Number, log: Path) -> None:
    family = certeq.Family.bernoulli([[[0.5, "1/3"]]], names=["only"])
    assert_type(family, certeq.Family)
    assert_type(certeq.load(game, set={"p": "1/3"}).names, tuple[str, ...])
    assert_type(certeq.solve(np.eye(2)).value, Fraction)

    certificate = certeq.check(family, horizon=horizon, exponent=Fraction(3, 2), confidence="99%")
    assert_type(certificate, certeq.Certificate)
    assert_type(certificate.parameters[0].mle.bound, Fraction | None)
    assert_type(certeq.verify(certificate, game=game).valid, bool)
    assert_type(certeq.advise(certificate).fragile[0].true, str)
    assert_type(certeq.confusion_graph(game).number_of_edges(), int)
    assert_type(certeq.divergences(game, true="t0").M0, Fraction)
    assert_type(certeq.repair(game).family, certeq.Family)

    learner = certeq.Learner(game, "mle")
    assert_type(learner.mixed_action, tuple[Fraction, ...] | tuple[float, ...])
    assert_type(learner.family.mean("t0", 0, 0), Fraction)
    assert_type(learner.family.law("t0", 0, 0).log_likelihood(1), float)
    assert_type(certeq.replay(game, log=log).learner, certeq.Learner)
    assert_type(certeq.simulate(game, true="t0", strategy=["mle", own_learner], horizon=1e9).loss, float)
    assert_type(certeq.confirm(game, runs=100).refuted, bool)
    assert_type(certeq.worst_case(game, true="t0", horizon=10, memory="1GB").upper, Fraction)

    assert_type(certeq.regions(game).pieces[0].C1, bool | None)
    assert_type(certeq.sensitivity(game, entry=("t0", 0, 1)).C2, bool)
    assert_type(certeq.report(certificate).text("md"), str)
    assert_type(certeq.export(game, "yaml"), str)
    assert_type(next(iter(certeq.sweep([log]))).C1, bool | None)

    solution = certeq.solve_bandit(certeq.load_bandit("shared-fishery"), state=(0, "low"))
    assert_type(certeq.simulate_bandit(solution).agrees, bool)

    assert_type(families(), SearchStrategy[certeq.Family])
    assert_type(matrices(), SearchStrategy[list[list[Fraction]]])
    assert_type(bandit_games().example().horizon, int)
    assert_within_bounds(own_learner, game, opponents=["hide", lambda history: len(history) % 2])
    assert_plays_like(own_learner, game)


def own_learner(family: certeq.Family, rng: np.random.Generator) -> certeq.Learner:
    return certeq.Learner(family)


def errors(error: certeq.InputError | certeq.LimitError | certeq.RequirementError | certeq.SolverError) -> None:
    base: certeq.CerteqError = error
    assert_type(base.exit_code, int)


def wrong_calls() -> None:
    certeq.chek("jammer")  # type: ignore[attr-defined]
    certeq.check(3)  # type: ignore[arg-type]
    certeq.check("jammer", horizon=[10])  # type: ignore[arg-type]
    certeq.check("jammer", horizn=10)  # type: ignore[call-arg]
    certeq.worst_case("jammer", true="t0")  # type: ignore[call-arg]
    certeq.simulate_bandit("shared-fishery", first=1)  # type: ignore[arg-type]
