"""No certified bound lies below the worst case, and no trap above it, at horizons far past brute force."""

import pytest
from hypothesis import given, settings
from known import ESTIMATORS, FAMILIES

import certeq
from certeq.checks.conditions.solved import solve_family
from certeq.checks.traps import find_trap
from certeq.checks.worst_case import Budget, Process
from certeq.checks.worst_case.search import Search
from certeq.model.options import DEFAULT_EXPONENT
from certeq.model.rationals import to_fraction
from certeq.strategies import families
from certeq.symbolic.strategies import STRATEGIES


def compare(family, horizon, effort):
    """Gives how many of the worst cases were pinned down to a tenth of one stage's largest loss."""
    certificate, solved, tight = certeq.check(family, horizon=horizon), solve_family(family), 0
    for true, entry in enumerate(certificate.parameters):
        for strategy in ESTIMATORS:
            process = Process(solved, true, STRATEGIES[strategy], DEFAULT_EXPONENT)
            search = Search(process, horizon, process.unit / 10).run_in_floats(Budget(effort))
            lower, upper = map(to_fraction, search.known[horizon])
            claims = getattr(entry, strategy.replace("-", "_"))
            assert lower <= claims.bound_at_horizon
            assert claims.bound is None or lower <= claims.bound
            if strategy == "mle" and (trap := find_trap(solved, true)):
                assert trap.loss_at_least(horizon) <= upper
            tight += search.limit is None
    return tight


@pytest.mark.parametrize("name", FAMILIES)
def test_the_known_cases_lie_between_their_traps_and_their_bounds(name):
    family = certeq.load(FAMILIES[name]["game"])
    assert compare(family, 25 if name in ("near-tie", "equal-values") else 100, 0.2) >= len(family.names)


@settings(max_examples=30)
@given(families(min_parameters=2, max_outcomes=2))
def test_random_families_lie_between_their_traps_and_their_bounds(family):
    compare(family, 60, 0.06)


@settings(max_examples=15)
@given(families(min_parameters=2, max_outcomes=2, violating="C1"))
def test_families_that_break_c1_lie_between_their_traps_and_their_bounds(family):
    compare(family, 60, 0.06)
