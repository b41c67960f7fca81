"""The verifier's float filter only spares work: with it and without it, every certificate gets the same answer."""

from fractions import Fraction
from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from flint import arb, fmpq
from forging import at, changed, extreme_families, forgeries, game_of, paths, scaled
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from mpmath import mp

import certeq
from certeq.checks.verifier import certificate as walk
from certeq.checks.verifier.arithmetic import is_finite, limited_to
from certeq.checks.verifier.conditions import Conditions
from certeq.checks.verifier.divergences import KULLBACK_LEIBLER, Divergence
from certeq.checks.verifier.float_filter import law_pairs
from certeq.checks.verifier.float_filter.places import FloatFilter
from certeq.checks.verifier.float_filter.stages import Rivals, Stages
from certeq.checks.verifier.float_filter.tables import Tables
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.truth import Unfiltered
from certeq.model.errors import LimitError
from certeq.model.normal_form import read_normal_form
from certeq.strategies import families

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@st.composite
def close_families(draw):
    """Laws on three outcomes that differ by little, and now and then by much."""
    step = Fraction(1, 10 ** draw(st.sampled_from([2, 3, 5, 7, 12, 17])))
    shifts = st.integers(-3, 3).map(lambda k: k * step) | st.sampled_from([0, Fraction(1, 4)])
    cells = st.builds(
        lambda a, b: (
            {"0": str(Fraction(1, 4) - a if a > 0.2 else Fraction(1, 4) + a)}
            | {"1": str(Fraction(1, 8) + b), "3": str(Fraction(5, 8) - b + (a if a > 0.2 else -a))}
        ),
        shifts,
        shifts,
    )
    grids = st.lists(st.lists(cells, min_size=2, max_size=2), min_size=2, max_size=2)
    return read_normal_form(game_of(draw(st.lists(grids, min_size=2, max_size=4))))


@st.composite
def bernoulli_families(draw):
    """All their laws have the same two outcomes, which is where the filter takes products. They may all be close."""
    shapes = st.tuples(st.integers(2, 4), st.integers(1, 3), st.integers(1, 3))
    shifts = draw(arrays(int, shapes, elements=st.integers(-49, 49), unique=True)).astype(object)
    centre, step = draw(st.sampled_from([(2, 100), (2, 100), (2, 13_000), (3, 10**7), (1000, 10**12), (7, 10**20)]))
    return certeq.Family.bernoulli(Fraction(1, centre) + shifts * Fraction(1, step))


def with_law_pairs(used):
    """Whether the filter takes its table of the pairs of laws, however many they are."""
    return patch.object(law_pairs, "_PAIRS_FOR_EACH_PARAMETER", 10**6 if used else -1)


ALL_KINDS = families(max_parameters=4) | close_families() | extreme_families() | bernoulli_families()


def near_misses(document):
    """Each constant of a witness moved a little or a lot, which may or may not leave it true."""
    for path in paths(document):
        value = at(document, path)
        if path == ("M0",):
            yield from ((path, truncation) for truncation in ("1/100", "1/3", "1", "1000000"))
        elif "first_stage" in path:
            yield from ((path, value + more) for more in (1, 2, value))
        elif "compensation" in path[:-1]:
            yield from ((path, scaled(value, factor)) for factor in ("0.9", "0.9999", "1.0001"))
        elif isinstance(value, str) and path[-1] in ("bound", "bound_at_horizon", "beta", "largest_loss"):
            yield from ((path, scaled(value, 1 - Fraction(1, 10**digits))) for digits in (8, 9, 12))


def both_answers(document, by_pairs):
    with patch.object(walk, "SMALL", 0), with_law_pairs(by_pairs):
        return [walk.check_certificate(document, float_filter=on).to_dict() for on in (True, False)]


@settings(max_examples=60)
@given(ALL_KINDS, st.sampled_from([2, 1000, 10**18]), st.booleans(), st.randoms(use_true_random=False))
def test_the_answer_is_the_same_with_and_without_the_filter(family, horizon, by_pairs, random):
    document = certeq.check(family, horizon=horizon).to_dict()
    filtered, exact = both_answers(document, by_pairs)
    assert filtered == exact
    assert filtered["valid"]
    numeric = [(path, value) for path, value in forgeries(document) if isinstance(value, str) and value[-1].isdigit()]
    for path, value in random.choices(numeric, k=3) + random.choices(list(near_misses(document)), k=4):
        filtered, exact = both_answers(changed(document, path, value), by_pairs)
        assert filtered == exact, (path, value)


def tables_of(family, by_pairs=False):
    game = CheckedGame(family, certeq.check(family, bounds=False).to_dict()["parameters"])
    with with_law_pairs(by_pairs):
        return Tables(Conditions(game))


def real(number):
    return mp.mpf(int(number.p)) / int(number.q)


def information(divergence, own, other):
    level = real(divergence.level)

    def term(chance, theirs):
        if not theirs:
            return {"Î": mp.inf, "I": level}.get(divergence.kind, 1)
        r = mp.log(real(chance / theirs))
        h = -mp.expm1(-level * r)
        return {"Î": r, "I": min(r, level), "h": h, "g": level * r if r <= 0 else h}[divergence.kind]

    return mp.fsum(real(chance) * term(chance, dict(other).get(outcome)) for outcome, chance in own)


DIVERGENCES = [
    KULLBACK_LEIBLER,
    *(Divergence("I", fmpq(level)) for level in (1, 3, 10**6)),
    *(Divergence(kind, s) for kind in "hg" for s in (fmpq(0), fmpq(1, 10**12), fmpq(17, 32), fmpq(1))),
]


@settings(max_examples=60)
@given(ALL_KINDS, st.booleans())
def test_the_floats_are_within_their_stated_error(family, by_pairs):
    with limited_to(100), mp.workdps(80):
        tables = tables_of(family, by_pairs)
        game = tables.game
        true = game.count - 1
        stages = Stages(tables, true)
        lower, upper = tables.losses.under(true)
        for j, k in np.ndindex(lower.shape):
            loss = game.losses(true, k)[j]
            assert lower[j, k] <= real(loss / tables.losses.scale) <= upper[j, k]
            assert stages.losing[j, k] == (loss > 0)
        for divergence in DIVERGENCES:
            lower, upper = stages.information(divergence)
            for j, k in np.ndindex(lower.shape):
                laws = {i: [family.finite_law(owner, i, j) for owner in (true, k)] for i in game.rows[k]}
                exact = mp.fsum(real(game.x[k][i]) * information(divergence, *laws[i]) for i in laws)
                # The oracle's own rounding may take it just below 0.
                assert lower[j, k] <= max(exact, 0) <= upper[j, k], divergence


@settings(max_examples=40)
@given(ALL_KINDS, st.booleans())
def test_the_information_about_rivals_is_bounded_closely_from_below(family, by_pairs):
    with limited_to(100), mp.workdps(80):
        tables = tables_of(family, by_pairs)
        game = tables.game
        true = int(tables.order[0])
        assume(game.ranks.any())
        rivals = Rivals(tables, true)
        for divergence in (divergence for divergence in DIVERGENCES if divergence.kind in "Ih"):
            for (j, k), lower in np.ndenumerate(rivals.information(divergence, true)):
                laws = {
                    i: [family.finite_law(own, i, j) for own in (true, rivals.parameters[k])] for i in game.rows[true]
                }
                exact = mp.fsum(real(game.x[true][i]) * information(divergence, *laws[i]) for i in laws)
                assert exact * (1 - 1e-4) - 1e-6 <= lower <= max(exact, 0) * (1 + tables.roundings), divergence


@settings(max_examples=40)
@given(bernoulli_families() | close_families())
def test_the_products_are_within_their_stated_error(family):
    with limited_to(100), mp.workdps(80):
        tables = tables_of(family)
        products = tables.products
        assume(products)
        game = tables.game
        true = int(tables.order[-1])
        for divergence in filter(products.serves, DIVERGENCES):
            own = products.own(divergence, game.count - 1, 0)
            under_first = products.under_mix(divergence, game.count - 1, tables.place[0], 0)
            for j, place in np.ndindex(own.shape):
                about = tables.order[place]
                for amounts, played in ((own, about), (under_first, 0)):
                    laws = {i: [family.finite_law(k, i, j) for k in (true, about)] for i in game.rows[played]}
                    exact = mp.fsum(real(game.x[played][i]) * information(divergence, *laws[i]) for i in laws)
                    assert abs(amounts[j, place] - exact) <= products.error / 2, divergence


def test_the_products_keep_their_digits_when_all_the_laws_are_close():
    shifts = np.arange(12).reshape(3, 2, 2).astype(object)
    with limited_to(100):
        products = tables_of(certeq.Family.bernoulli(Fraction(1, 3) + shifts * Fraction(1, 10**9))).products
        assert products.own(Divergence("h", fmpq(1, 32)), 0, 1).min() > 1e9 * products.error


@settings(max_examples=40)
@given(ALL_KINDS, st.sampled_from([fmpq(1, 10**400), fmpq(1, 30), fmpq(1), fmpq(10**400)]))
def test_a_stage_that_is_said_to_pay_for_the_rivals_does(family, weight):
    with limited_to(100), mp.workdps(1000):
        tables = tables_of(family)
        game = tables.game
        weights = dict.fromkeys(range(1, game.count), weight)
        for j, k in np.argwhere(FloatFilter(tables, 0).paying_stages(weights)).tolist():
            spent = mp.fsum(
                real(weight * game.x[k][i]) * information(KULLBACK_LEIBLER, *laws)
                for rival, i in product(weights, game.rows[k])
                for laws in [(family.finite_law(0, i, j), family.finite_law(rival, i, j))]
            )
            assert spent == mp.inf or spent <= real(game.losses(0, k)[j])


@settings(max_examples=40)
@given(ALL_KINDS, st.booleans(), st.lists(st.sampled_from([fmpq(0), fmpq(1, 1000), fmpq(2, 3), fmpq(1)]), max_size=3))
def test_the_sums_in_floats_are_never_below_the_exact_ones(family, by_pairs, menu):
    with limited_to(100):
        quick, exact = FloatFilter(tables_of(family, by_pairs), 0).prices
        others = np.arange(1, family.shape[0])
        weights = others[::-1]

        def visits(weight):
            return arb(3) ** -weight

        for name, arguments in {
            "sum_of_terms": (others, weights, menu, arb(7).log()),
            "sum_of_capped_terms": (others, weights, menu, visits),
            "sum_of_slopes": (others, weights),
            "sum_of_visits": (weights, visits),
            "largest_loss": (others,),
        }.items():
            above, truth = (getattr(prices, name)(*arguments) for prices in (quick, exact))
            assert not is_finite(above) or (is_finite(truth) and not above < truth), name


@pytest.mark.parametrize("step", [Fraction(1, 100), Fraction(1, 10**8)])
def test_the_filter_spares_most_of_the_work_however_close_the_laws_are(step):
    shifts = np.random.default_rng(0).integers(-40, 41, (12, 3, 3)).astype(object)
    document = certeq.check(certeq.Family.bernoulli(Fraction(1, 2) + shifts * step), horizon=10**6).to_dict()
    # The filter has no part in the claims about the probing strategy.
    for claims in (document, *document["parameters"]):
        claims.pop("probing", None)
    assert walk.check_certificate(document, 0.06).valid
    with pytest.raises(LimitError):
        walk.check_certificate(document, 0.06, float_filter=False)


def test_the_filter_can_be_turned_off_for_any_certificate(cli, tmp_path):
    means = np.random.default_rng(0).integers(1, 10, (6, 3, 3)) / 10
    path = tmp_path / "c.json"
    path.write_text(certeq.check(certeq.Family.bernoulli(means)).to_json())
    with patch.object(walk, "Tables", wraps=Tables) as tables:
        assert certeq.verify(path, float_filter=False).valid
        assert cli("verify", path, "--no-float-filter").code == 0
        assert tables.call_count == 0
        assert cli("verify", path).code == 0
        assert tables.call_count == 1


def test_a_small_certificate_does_without_the_filter():
    with patch.object(walk, "Tables", side_effect=AssertionError):
        assert certeq.verify(certeq.check("inspection", horizon=100)).valid


@pytest.mark.parametrize("layout", [[[0, 1], [2, 0]], [[0], [1], [2]], [[3, 0, 0], [1, 3, 1]]])
def test_one_of_each_kind_of_tied_stage_stands_for_all_the_others(layout):
    points = product((0.2, 0.5, 0.8), (0.2, 0.5, 0.8), (0.5, 0.8), [0.1])
    family = certeq.Family.bernoulli([np.array(point)[layout] for point in points])
    truncated = Divergence("I", fmpq(3))
    with limited_to(100):
        tables = tables_of(family)
        game = tables.game
        everyone = np.arange(game.count)
        for true in range(0, game.count, 4):

            def inequality(played, column, *rivals, true=true):
                learned = [game.information(truncated, true, about, played, column) for about in (played, *rivals)]
                return str(game.losses(true, played)[column]), *(float(amount) for amount in learned)

            # With M = 0 and a huge δ, floats clear nothing.
            places = FloatFilter(tables, true), Unfiltered(game, true)
            equal = everyone[game.ranks == game.ranks[true]]
            for method, among in (("stages_for_lemma", everyone), ("stages_for_rivals", equal)):
                some, every = (list(getattr(kind, method)(among, truncated, fmpq(0), fmpq(9))) for kind in places)
                assert {inequality(*stage) for stage in some} == {inequality(*stage) for stage in every}
                assert len(some) < len(every) or method == "stages_for_rivals"
