"""Answers depend neither on the caller's precision nor on other threads, and process-wide settings are left alone."""

import gc
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import flint
import numpy as np
import pytest

import certeq
from certeq.checks.bounds.upper import loss_ceilings
from certeq.checks.conditions.solved import solve_family
from certeq.checks.traps import find_trap
from certeq.model.collector import without_collection
from certeq.model.warning_filters import without_warnings
from certeq.symbolic.strategies.registry import VALUE_BIASED

FAINT = {"parameters": [{"bernoulli": [["1e-400", "1/2"]]}, {"bernoulli": [["3e-400", "2/3"]]}]}


@pytest.fixture
def odd_precision():
    with flint.ctx.workprec(7):
        yield
        assert flint.ctx.prec == 7


@pytest.fixture
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def checked(game):
    certificate = certeq.check(game, horizon=1000)
    return certificate.to_json(), certeq.verify(certificate).to_json(), certeq.advise(certificate).to_json()


def outside_a_certificate(name):
    solved = solve_family(certeq.load(name))
    return (
        loss_ceilings(solved, 1, VALUE_BIASED, flint.fmpq(3, 2), [10, 1000]),
        [find_trap(solved, true) for true in (0, 1)],
        certeq.divergences(name, true=solved.family.names[0]).to_json(),
    )


@pytest.mark.parametrize(
    "question",
    [
        lambda: [checked(game) for game in ("jammer", "near-tie", FAINT)],
        lambda: [outside_a_certificate(game) for game in ("jammer", "late-trap", FAINT)],
        lambda: certeq.check("bias-repairs", tune=True).to_json(),
        lambda: certeq.worst_case("jammer", true="t1", horizon=20).to_json(),
        lambda: certeq.regions("two-looks").to_json(),
    ],
    ids=["check", "bounds and traps", "tune", "worst case", "regions"],
)
def test_the_callers_precision_changes_no_answer(question):
    with flint.ctx.workprec(2):
        coarse = question()
        assert flint.ctx.prec == 2
    with flint.ctx.workprec(1001):
        assert question() == coarse


def test_four_threads_give_the_certificates_of_one(request):
    rng = np.random.default_rng(0)
    games = [certeq.Family.bernoulli(rng.integers(1, 4, (3, 2, 2)) / 4) for _ in range(6)] + ["jammer", "late-trap"]
    expected = [checked(game) for game in games]
    bounds = outside_a_certificate("jammer")
    request.getfixturevalue("odd_precision")
    request.getfixturevalue("frequent_switches")
    with ThreadPoolExecutor(4) as pool:
        pending = [(pool.submit(checked, game), pool.submit(outside_a_certificate, "jammer")) for game in games * 2]
    assert [certificate.result() for certificate, _ in pending] == expected * 2
    assert all(other.result() == bounds for _, other in pending)
    assert gc.isenabled()


@pytest.mark.usefixtures("frequent_switches")
def test_threads_leave_the_collector_and_the_warning_filters_as_they_were():
    def pause_often(_):
        for _ in range(2000):
            with without_collection(), without_warnings():
                pass

    filters = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(pause_often, range(4)))
    assert gc.isenabled()
    assert warnings.filters == filters
