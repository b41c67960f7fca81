"""The divergences of named laws: closed forms, SymPy's derivation, the verifier and the floats, against quadrature."""

import math

import numpy as np
import pytest
import sympy
from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import certeq
from certeq.checks.conditions.information import Information
from certeq.checks.conditions.solved import solve_family
from certeq.checks.verifier import divergences as verifier
from certeq.checks.verifier.float_filter.named import NamedTable, NamedTerms
from certeq.model.laws import NAMED_LAWS, Divergence, GaussianLaw, PoissonLaw
from certeq.model.precision import working_precision
from certeq.symbolic.named_laws import SYMBOLIC, S, derive


def numbers(*texts):
    return st.sampled_from([fmpq(text) for text in texts])


gaussians = st.builds(GaussianLaw, numbers("0", "1/10", "-2", "3"), numbers("1", "1", "1/2", "5/4"))
poissons = st.builds(PoissonLaw, numbers("0", "1/10", "1", "11/10", "7"))
pairs = st.tuples(gaussians, gaussians) | st.tuples(poissons, poissons)
orders = numbers("0", "1/32", "1/2", "7/8", "1")


def sampled(law, other):
    """Log-weights and log-likelihood ratios on a fine grid of outcomes, from SciPy's densities."""
    if isinstance(law, PoissonLaw):
        ours, theirs = (stats.poisson.logpmf(np.arange(90), float(each.mean)) for each in (law, other))
    else:
        grid = np.arange(-40, 40, 0.002)
        ours, theirs = (stats.norm.logpdf(grid, *map(float, each.numbers)) + math.log(0.002) for each in (law, other))
    possible = ours > -np.inf
    return ours[possible], ours[possible] - theirs[possible]


@given(pairs, orders)
def test_every_route_gives_the_integrals(pair, s):
    logs, ratios = sampled(*pair)
    weights = np.exp(logs)
    finite = np.isfinite(ratios)
    hellinger = 1 - np.exp(logs[finite] - float(s) * ratios[finite]).sum()
    assert [float(end) for end in pair[0].hellinger(pair[1], s)] == pytest.approx([hellinger] * 2, abs=1e-10)
    assert float(verifier.between(verifier.Divergence("h", s), *pair)) == pytest.approx(hellinger, abs=1e-10)
    plain = verifier.between(verifier.KULLBACK_LEIBLER, *pair)
    if finite.all():
        assert [float(plain), *map(float, pair[0].kullback_leibler(pair[1]))] == pytest.approx([weights @ ratios] * 3)
    else:
        assert pair[0].kullback_leibler(pair[1]) is None
        assert plain is verifier.INFINITY


@given(pairs.filter(lambda pair: pair[0] != pair[1]), numbers("1/10", "1", "4", "60"))
def test_a_capped_divergence_is_a_lower_bound_on_which_both_sides_agree(pair, cap):
    logs, ratios = sampled(*pair)
    weights = np.exp(logs)
    found = pair[0].enclose(Divergence("capped", cap), pair[1]).lower
    assert float(found) <= max(0, weights @ np.minimum(ratios, float(cap))) + 1e-9
    assert float(verifier.between(verifier.Divergence("capped", cap), *pair)) == pytest.approx(float(found))


@given(pairs, st.sampled_from([0, 10**6, 10**20]), numbers("1", "1/1000000", "1000000"), orders, st.sampled_from("Ih"))
@settings(max_examples=150)
def test_the_floats_stay_within_their_errors(pair, offset, unit, s, kind):
    named = type(pair[0])
    pair = [named(law.mean * unit + offset % (10**21 if named.shifts else 10**7), *law.numbers[1:]) for law in pair]
    family = certeq.Family.from_laws(pair, np.arange(2).reshape(2, 1, 1))
    level = s if kind == "h" else fmpq(2)
    exact = pair[0].enclose(Divergence(kind, level), pair[1])
    information = Information(solve_family(family))
    found = information.cells(Divergence(kind, level), 0, information.finite_ratios(0))[0, 0, information.place[1]]
    assert abs(found - float(exact.lower)) <= information.error(Divergence(kind, level))
    ids = family.law_ids.ravel()
    with working_precision(128):
        terms = NamedTerms(NamedTable(family, named), ids[:1], ids[1:], np.zeros(1, int), np.ones(1))
    lower, upper = terms.sums(verifier.Divergence(kind, level), 1, 1e-15)
    assert lower[0] <= float(exact.lower) <= upper[0]


@pytest.mark.parametrize("kind", NAMED_LAWS.values())
def test_sympy_derives_the_closed_forms_that_check_uses(kind):
    ours, theirs, plain, overlap = derive(kind)
    assert sympy.simplify(plain - kind.mean_log_ratio(ours, theirs, SYMBOLIC)) == 0
    point = dict(zip([*ours, *theirs, S], map(sympy.Rational, ["3/7", "5/3", "9/4", "2/5", "1/3"]), strict=False))
    point[S] = sympy.Rational(2, 7)
    assert abs((overlap - kind.log_overlap(ours, theirs, S, SYMBOLIC)).subs(point).evalf(50)) < 1e-40


@pytest.mark.parametrize(
    ("law", "reference"), [(GaussianLaw(fmpq(1), fmpq(2)), stats.norm(1, 2)), (PoissonLaw(fmpq(3)), stats.poisson(3))]
)
def test_the_distribution_function_and_the_variance(law, reference):
    for outcome in (-1, 0, 2, 9):
        assert float(arb(law.at_most(fmpq(outcome)))) == pytest.approx(reference.cdf(outcome))
    assert float(law.variance) == pytest.approx(reference.var())
