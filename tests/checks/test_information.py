"""The float tables behind `check`: their stated errors hold, and they spare the exact work that they should."""

from fractions import Fraction
from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from flint import fmpq
from forging import extreme_families, game_of
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import mp

import certeq
from certeq.checks.conditions.information import Information
from certeq.checks.conditions.solved import solve_family
from certeq.model.laws import Divergence
from certeq.model.normal_form import read_normal_form
from certeq.strategies import families

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MENU = (fmpq(1, 512), fmpq(3, 16), fmpq(1))


@st.composite
def with_shared_outcomes(draw):
    """Cells of one to three outcomes, whose chances move by little or by much."""
    step = Fraction(1, draw(st.sampled_from([25, 10**3, 10**4, 10**7, 10**25, 10**120])))
    shifts = st.integers(-3, 3).map(lambda k: k * step)

    def cell(size):
        moved = [Fraction(1, 4) + draw(shifts) for _ in range(size - 1)]
        return {str(reward): str(chance) for reward, chance in enumerate([*moved, 1 - sum(moved)])}

    sizes = draw(st.lists(st.lists(st.integers(1, 3), min_size=2, max_size=2), min_size=1, max_size=3))
    count = draw(st.integers(2, 4))
    return read_normal_form(game_of([[[cell(size) for size in row] for row in sizes] for _ in range(count)]))


def real(number):
    return mp.mpf(int(number.p)) / int(number.q)


def log_ratios(family, true, other, row, column):
    theirs = dict(family.finite_law(other, row, column))
    for outcome, chance in family.finite_law(true, row, column):
        yield real(chance), mp.log(real(chance / theirs[outcome])) if outcome in theirs else mp.inf


def by_definition(solved, divergence, true, other, played, column):
    level = real(divergence.level)

    def term(r):
        h = -mp.expm1(-level * r) if r < mp.inf else 1
        return {"I": min(r, level), "h": h, "g": level * r if r <= 0 else h}[divergence.kind]

    return mp.fsum(
        real(weight) * chance * term(r)
        for row, weight in enumerate(solved.x_star[played])
        for chance, r in log_ratios(solved.family, true, other, row, column)
    )


@settings(max_examples=80)
@given(with_shared_outcomes() | with_shared_outcomes() | families(max_parameters=3) | extreme_families())
def test_the_information_is_within_its_stated_error(family):
    solved = solve_family(family)
    information = Information(solved)
    order = information.order.tolist()
    true = len(order) - 1
    with mp.workdps(120):
        amounts, error = information.own_g(MENU, true)
        for k, column, place in np.ndindex(amounts.shape):
            exact = by_definition(solved, Divergence("g", MENU[k]), true, order[place], order[place], column)
            assert abs(amounts[k, column, place] - exact) <= error
        for divergence in (information.truncated(None), Divergence("I", fmpq(1, 10**7)), Divergence("h", MENU[1])):
            own, _, about, error = information.under_mixes(divergence, true, len(order))
            under_first = about(information.mixes[None, :, 0])
            for column, place in np.ndindex(own.shape):
                other = order[place]
                assert abs(own[column, place] - by_definition(solved, divergence, true, other, other, column)) <= error
                exact = by_definition(solved, divergence, true, other, order[0], column)
                assert abs(under_first[column, 0, place] - exact) <= error


@settings(max_examples=40)
@given(with_shared_outcomes())
def test_the_ratios_and_the_largest_lead_are_within_their_stated_error(family):
    information = Information(solve_family(family))
    ratios = information.ratios(0)
    leads = [0]
    with mp.workdps(200):
        for row, column, (place, other) in product(*map(range, family.shape[1:]), enumerate(information.order)):
            for slot, (_, r) in enumerate(log_ratios(family, 0, other, row, column)):
                assert abs(ratios[row, column, slot, place] - r) <= information.ratio_error
                if place >= 1 and information.mixes[row].any():
                    leads.append(-r)
    assert abs(information.largest_lead(0, 1) - max(leads)) <= information.ratio_error


@pytest.mark.parametrize("step", [Fraction(1, 10**5), Fraction(1, 10**8)])
def test_close_laws_need_few_exact_divergences(step):
    shifts = np.random.default_rng(0).integers(-40, 41, (20, 4, 12)).astype(object)
    family = certeq.Family.bernoulli(Fraction(1, 2) + shifts * step)
    with patch.object(Information, "exactly", autospec=True, side_effect=Information.exactly) as exactly:
        certificate = certeq.check(family)
    assert exactly.call_count < 100
    assert certeq.verify(certificate).valid


def test_check_and_verify_tell_their_progress():
    told = []
    certificate = certeq.check("jammer", progress=lambda *done: told.append(done))
    assert told == [(1, 2), (2, 2)]
    assert certeq.verify(certificate, progress=lambda *done: told.append(done)).valid
    assert told[2:] == [(1, 2), (2, 2)]


def test_the_commands_draw_a_bar_only_on_a_terminal(cli, tmp_path, monkeypatch):
    path = tmp_path / "c.json"
    assert not cli("check", "jammer", "-o", path).err
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "Checking" in cli("check", "jammer").err
    assert "Verifying" in cli("verify", path).err


def test_each_true_parameter_gets_its_own_answer_from_a_batch():
    rng = np.random.default_rng(0)
    information = Information(solve_family(certeq.Family.bernoulli(rng.integers(1, 20, (70, 3, 2)) / 20)))
    for true in rng.permutation(70).tolist():
        ratios = information.ratios(true)
        for divergence in (information.truncated(None), Divergence("h", MENU[1])):
            cells = information.cells(divergence, true, ratios)
            found = information.under_mixes(divergence, true, 70)
            assert found.own == pytest.approx(information.under_own_mix(cells), abs=1e-12)
            mix = information.mixes[:, information.place[true]]
            rivals = np.tensordot(mix, cells, 1)[:, : information.above(true)[0]]
            assert not rivals.size or found.hardest_rival() == pytest.approx(rivals.min(axis=1), abs=1e-12)
        for s, amounts in zip(MENU, information.own_g(MENU, true)[0], strict=True):
            cells = information.cells(Divergence("g", s), true, ratios)
            assert amounts == pytest.approx(information.under_own_mix(cells), abs=1e-12)
