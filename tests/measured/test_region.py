"""The claims about counts, against brute force over the corners of the region."""

from fractions import Fraction
from itertools import product
from math import comb

import mpmath as mp
import numpy as np
import pytest
from flint import fmpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracles import conditions, games, play
from oracles.worst_case import worst_loss
from scipy.stats import beta, hypergeom

import certeq
from certeq.checks.measured.intervals import proven_interval
from certeq.checks.verifier.measured.tails import are_apart, covers
from certeq.model.boxes import Segment
from certeq.model.precision import working_precision

LEVELS = st.sampled_from([fmpq(1, 8), fmpq(1, 400), fmpq(1, 10**6)])
CHANCES = [Fraction(k, 10) for k in (0, 1, 5, 5, 6, 9, 10)]


@st.composite
def counted_games(draw, sizes=(5, 200, 10**4, 10**8), shapes=((2, 1), (2, 2), (1, 2), (3, 1))):
    """Two or three parameters that often share cells, ties and certainties. The last may be given, not measured."""
    height, width = draw(st.sampled_from(shapes))
    usual = draw(st.sampled_from(sizes))

    def count():
        trials = draw(st.sampled_from([usual, usual, usual, *sizes]))
        return [round(draw(st.sampled_from(CHANCES)) * trials), trials]

    def matrix(cell):
        return [[cell() for _ in range(width)] for _ in range(height)]

    parameters = [{"counts": matrix(count)} for _ in range(draw(st.integers(1, 2)))]
    last = {"counts": matrix(count)}
    if draw(st.integers(0, 3)) == 0:
        last = {"bernoulli": matrix(lambda: str(draw(st.sampled_from(CHANCES))))}
    game = {"parameters": [*parameters, last], "objective": draw(st.sampled_from(["maximize", "minimize"]))}
    return game | ({"outcomes": [2, -1]} if draw(st.booleans()) else {})


def as_payoffs(law, certificate):
    sign = -1 if certificate.game.objective == "minimize" else 1
    return {str(sign * Fraction(outcome)): chance for outcome, chance in law.items() if chance}


def model_of(certificate):
    laws = play.laws_of(certificate.to_dict()["game"])
    return [[[as_payoffs(law, certificate) for law in row] for row in game] for game in laws]


def law_at(certificate, place, pick):
    """The cell's law, with `pick(low, high)` as its chance of success if it was measured."""
    parameter, row, column = place
    law = play.laws_of(certificate.to_dict()["game"])[parameter][row][column]
    count = certificate.measured.counts[parameter][row][column]
    if count:
        chance = pick(*count.interval)
        law = {outcome: chance if outcome == count.success else 1 - chance for outcome in law}
    return as_payoffs(law, certificate)


def corners(certificate, true):
    _, height, width = certificate.game.shape
    ends = [[law_at(certificate, (true, *cell), pick) for pick in (min, max)] for cell in np.ndindex(height, width)]
    for laws in product(*ends):
        world = [list(laws[row * width : (row + 1) * width]) for row in range(height)]
        yield world, games.solve([[play.mean(law) for law in row] for row in world]).value


def binomial_tail(successes, trials, chance):
    return sum(comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in range(successes, trials + 1))


@given(st.integers(1, 40), st.floats(0, 1), LEVELS)
def test_each_end_misses_no_more_often_than_the_level(trials, rate, level):
    successes = round(rate * trials)
    with working_precision(128):
        low, high = proven_interval(successes, trials, level)
    assert low == 0 or binomial_tail(successes, trials, low) <= level
    assert high == 1 or binomial_tail(trials - successes, trials, 1 - high) <= level


@given(st.integers(1, 12), st.floats(0.01, 0.99), LEVELS)
def test_an_interval_holds_clopper_and_pearsons_and_a_narrower_one_is_refused(digits, rate, level):
    trials = 10**digits
    successes = max(round(rate * trials), 1)
    exact = beta.ppf(float(level), successes, trials - successes + 1)
    assume(not np.isnan(exact))
    reach = successes / trials - exact
    with working_precision(128):
        low, high = proven_interval(successes, trials, level)
        narrower = fmpq(*(exact + reach / 100).as_integer_ratio())
        assert not covers((narrower, high), successes, trials, level)
    assert exact - reach * (0.2 if level > fmpq(1, 100) else 0.03) <= float(low) <= exact


@given(st.integers(1, 300), st.integers(1, 300), st.floats(0, 1), st.floats(0, 1), LEVELS)
def test_two_counts_are_apart_exactly_when_fishers_test_parts_them(first, second, rate, other_rate, level):
    counts = sorted([(round(rate * first), first), (round(other_rate * second), second)], key=lambda c: c[0] / c[1])
    (fewer, _), (more, higher_trials) = counts
    tail = hypergeom.sf(more - 1, first + second, fewer + more, higher_trials)
    anything = ({0: fmpq(1), 1: fmpq(0)}, {0: fmpq(0), 1: fmpq(1)})
    cells = [Segment(anything, (), count) for count in counts]
    with working_precision(128):
        parted = are_apart(*cells, level)
        assert parted == are_apart(*reversed(cells), level)
    assert parted == (tail <= float(level)) or tail == pytest.approx(float(level))


@settings(max_examples=120)
@given(counted_games(), st.randoms(use_true_random=False))
def test_a_settled_condition_holds_for_families_that_fit_the_data(game, random):
    certificate = certeq.check(game, bounds=False)
    measured = certificate.measured
    count, height, width = certificate.game.shape
    assert certeq.verify(certificate).valid
    assert measured.C2 or not measured.C1
    for _ in range(6 if measured.C2 else 0):
        laws = [[[None] * width for _ in range(height)] for _ in range(count)]
        for k, i, j in np.ndindex(count, height, width):
            cell = measured.counts[k][i][j]
            # Cells whose rates are equal often get one law, as no test can part them.
            seen = cell and Fraction(cell.successes, cell.trials)
            laws[k][i][j] = law_at(certificate, (k, i, j), lambda *ends, seen=seen: random.choice([seen, seen, *ends]))
        solutions = [games.solve([[play.mean(law) for law in row] for row in matrix]) for matrix in laws]
        truth = conditions.Truth(laws, [games.centroid(solution[1]) for solution in solutions])
        assert all(truth.c2(true) for true in range(count))
        assert not measured.C1 or all(truth.c1(true) for true in range(count))


@settings(max_examples=25)
@given(counted_games(sizes=(200, 10**4, 10**8), shapes=((2, 1), (2, 2))), st.sampled_from([2, 4]))
def test_no_corner_of_a_box_loses_more_than_the_bounds(game, horizon):
    certificate = certeq.check(game, horizon=horizon)
    laws = model_of(certificate)
    values = [games.solve([[play.mean(law) for law in row] for row in matrix]).value for matrix in laws]
    x_star = [claims.x_star for claims in certificate.parameters]
    fixed = certificate.measured.fixed_mix
    for true, claims in enumerate(certificate.measured.parameters):
        for world, value in list(corners(certificate, true))[::3]:
            for strategy, loss in (("mle", claims.mle), ("value-biased", claims.value_biased)):
                worst = worst_loss(laws, values, x_star, true, strategy, horizon, world=(world, value))
                assert worst <= min(loss.bound_at_horizon, loss.rate * horizon + loss.constant)
            earned = games.earnings([[play.mean(law) for law in row] for row in world], fixed.x)
            assert value - min(earned) <= fixed.rate


def information(world_law, ours, theirs, s):
    """h_s and g_s."""
    h = g = 0
    for outcome, chance in world_law.items():
        ratio = conditions.real(theirs.get(outcome, Fraction(0)) / ours[outcome])
        term = 1 - ratio ** conditions.real(s)
        h += conditions.real(chance) * term
        g += conditions.real(chance) * (-conditions.real(s) * mp.log(ratio) if ratio > 1 else term)
    return h, g


@settings(max_examples=40)
@given(counted_games())
def test_the_prices_pay_for_every_stage_at_every_corner(game):
    certificate = certeq.check(game)
    laws = model_of(certificate)
    count, height, width = certificate.game.shape
    for true, claims in enumerate(certificate.measured.parameters):
        prices = claims.mle.witness.prices if claims.mle.witness else ()
        assert sum(price.M for price in prices) <= claims.mle.constant
        for (world, value), estimate, j in product(corners(certificate, true), range(count), range(width)):
            x = certificate.parameters[estimate].x_star
            unpaid = conditions.real(value - sum(x[i] * play.mean(world[i][j]) for i in range(height)))
            for price, i in product(prices, range(height)):
                h, g = information(world[i][j], laws[true][i][j], laws[price.estimate][i][j], price.s)
                unpaid -= conditions.real(price.M * x[i]) * (g if price.estimate == estimate else min(h, 0))
            assert unpaid <= conditions.real(claims.mle.rate)


@given(st.floats(0, 12), st.floats(0, 1), st.booleans(), LEVELS)
def test_every_count_up_to_the_limit_gets_a_narrow_interval(digits, share, mirrored, level):
    trials = round(10**digits)
    successes = trials - round(trials**share) if mirrored else round(trials**share)
    with working_precision(128):
        low, high = proven_interval(successes, trials, level)
    assert float(high - low) * trials <= 10 * (successes * (trials - successes) / trials) ** 0.5 + 20
