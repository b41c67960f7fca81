"""The verifier on numbers far outside the range of floats, and on certificates made to keep it busy."""

import gc
import json
import tracemalloc
from fractions import Fraction as F
from itertools import product
from random import Random
from unittest.mock import patch

import numpy as np
import pytest
from flint import fmpq
from forging import coin, extreme_families, game_of
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles.conditions import truth_of

import certeq
from certeq.checks.verifier import certificate as walk
from certeq.model.errors import LimitError
from certeq.model.normal_form import read_normal_form


@settings(max_examples=40)
@given(extreme_families(), st.sampled_from(["5/4", 3]))
def test_extreme_games_verify_and_their_bounds_are_true(family, exponent):
    certificate = certeq.check(family, horizon=2, exponent=exponent)
    assert certeq.verify(certificate).errors == ()
    truth = truth_of(certificate)
    for k, claims in enumerate(certificate.parameters):
        for strategy in ("mle", "value-biased", "cost-biased"):
            assert truth.worst_case(k, strategy, 2, certificate.exponent) <= claims.loss_of(strategy).bound_at_horizon


def test_a_constant_that_holds_by_a_hair_is_accepted_and_one_that_fails_by_a_hair_is_not():
    # Under t0, d = 0 and I = −log(1 − hair) = hair + hair²/2 + …, so δ ≤ 1·I is decided in the 320th digit.
    hair = F(1, 10**320)
    document = certeq.check(read_normal_form(game_of([[[coin(0)]], [[coin(hair)]]]))).to_dict()
    assert certeq.verify(document).errors == ()
    for delta, valid in ((hair + hair**2 / 2, True), (hair + hair**2 * F(501, 1000), False)):
        document["parameters"][0]["lemma_6_1"] = {"M": "1", "delta": str(delta), "frontier": []}
        assert certeq.verify(document).valid == valid


CONDITIONS = dict.fromkeys(["C1", "C1_choices", "C2", "C3"])
LEMMAS = dict.fromkeys(["lemma_5_2", "lemma_6_1"])
LOSSES = dict.fromkeys(["mle", "value_biased", "cost_biased", "any_learner"])


def bare(grids, solutions, **claims):
    """A certificate with each parameter's value, x and y, and no other claims but these."""
    parameters = [
        {"name": f"t{k}", "value": str(value), "x_star": x, "y_star": y, **CONDITIONS, **LEMMAS, **LOSSES, **claims}
        | {"relevant_rows": [i for i, weight in enumerate(x) if weight != "0"]}
        | {"relevant_columns": [j for j, weight in enumerate(y) if weight != "0"]}
        for k, (value, x, y) in enumerate(solutions)
    ]
    top = {"format": "certeq-certificate/1", "M0": "100", "exponent": "3/2", "horizon": 1000, "conditions": CONDITIONS}
    return {**top, **LEMMAS, "game": game_of(grids), "parameters": parameters}


def coins(chances, **claims):
    """A coin against a certain 1/2."""
    solutions = [(p, ["1", "0"], ["1"]) if 2 * p > 1 else ("1/2", ["0", "1"], ["1"]) for p in chances]
    return bare([[[coin(p)], [{"1/2": "1"}]] for p in chances], solutions, **claims)


def bandits(chances, **claims):
    """A coin against its opposite."""
    solutions = [(p, ["1", "0"], ["1"]) if 2 * p > 1 else (1 - p, ["0", "1"], ["1"]) for p in chances]
    return bare([[[coin(p)], [coin(1 - p)]] for p in chances], solutions, **claims)


def with_menu(denominator):
    """A true bound for the MLE, whose check needs 64 values of s."""
    witness = {"s": [f"{k}/{denominator}" for k in range(1, 65)]}
    return {"growth": None, "bound": "1" + "0" * 50_000, "linear_rate": None, "witness": witness}


def long(bits, seed=0):
    return fmpq(Random(seed).getrandbits(bits) | 1)


def unrelated_denominators():
    return bare([[[{str(1 / long(260, k)): "1"}] for k in range(5000)]], [(0, ["1/5000"] * 5000, ["1"])])


def a_long_mix_against_many_columns():
    x = 1 / long(300_000)
    return bare([[[{"0": "1"}] * 10_000] * 2], [(0, [str(x), str(1 - x)], ["1/10000"] * 10_000)])


def a_long_reward_among_many():
    grid = [[{str(-long(300_000) / long(290_000, 1)): "1"}, *({str(k): "1"} for k in range(5000))]]
    return bare([grid], [(next(iter(grid[0][0])), ["1"], ["1", *["0"] * 5000])])


def exponents_too_small_for_floats():
    return bandits([fmpq(1, 2) + fmpq(2 * k - 99, 10**25) for k in range(100)], mle=with_menu(10**12))


def laws_that_differ_in_the_last_digit():
    return bandits([fmpq(1, 2) + fmpq(2 * k - 7, 10**20_000) for k in range(8)], mle=with_menu(64))


def many_zones():
    zones = [{"estimate": estimate, "alive": [0, 1], "bounds": []} for estimate in [0] * 5000 + [1]]
    witness = {"s": [], "reach": {"estimates": [0, 1], "teams": [], "zones": zones}}
    return coins([fmpq(1, 4), fmpq(3, 4)], mle={"growth": None, "bound": None, "linear_rate": None, "witness": witness})


@pytest.mark.parametrize(
    "make",
    [
        unrelated_denominators,
        a_long_mix_against_many_columns,
        a_long_reward_among_many,
        exponents_too_small_for_floats,
        laws_that_differ_in_the_last_digit,
        many_zones,
    ],
)
def test_a_small_certificate_that_asks_for_hours_gets_no_answer(make):
    with pytest.raises(LimitError, match="too large to check"):
        certeq.verify(make(), effort=1)


def peak_megabytes(document):
    tracemalloc.start()
    try:
        return certeq.verify(document), tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def test_one_wide_law_does_not_widen_the_others():
    grid = [[dict.fromkeys(map(str, range(2000)), "1/2000"), *({str(5000 + k): "1"} for k in range(2000))]]
    result, peak = peak_megabytes(bare([grid], [("1999/2", ["1"], ["1", *["0"] * 2000])]))
    assert result.valid
    assert peak < 20


def test_a_wide_true_law_is_not_repeated_for_every_other_parameter():
    wide = [[dict.fromkeys(map(str, range(10_000)), "1/10000")]]
    grids = [wide, *([[{str(k): "1"}]] for k in range(300))]
    solutions = [("9999/2", ["1"], ["1"]), *((k, ["1"], ["1"]) for k in range(300))]
    result, peak = peak_megabytes(bare(grids, solutions, lemma_5_2={"M": "0"}))
    assert result.valid
    assert peak < 20


def with_reach(count, **reach):
    document = coins([fmpq(count + k, 2 * count + 1) for k in range(1, count + 1)])
    witness = {"s": [], "reach": {"estimates": list(range(count)), "teams": [], **reach}}
    document["parameters"][0]["mle"] = {"growth": None, "bound": None, "linear_rate": None, "witness": witness}
    return document


def many_states():
    return with_reach(100, states=1000)


def a_zone_with_a_limit_for_every_pair():
    bounds = [[a, b, "<=", "1"] for k in range(1, 100) for a, b in ((0, k), (k, 0))]
    return with_reach(100, zones=[{"estimate": 0, "alive": list(range(100)), "bounds": bounds}])


def a_cover_with_many_vertices():
    grids = [[[coin(F(1, 2))] * 160, [coin(F(k, 3))] * 160] for k in (1, 2)]
    document = bare(grids, [("1/2", ["1", "0"], ["1/160"] * 160), ("2/3", ["0", "1"], ["1/160"] * 160)])
    cover = {"rows": [], "nodes": [{"cut": ["1", "-1"] * 80}, {}, {}]}
    document["parameters"][0]["any_learner"] = {"log_coefficient": None, "log_coefficient_upper": "0", "cover": cover}
    return document


def budgets_for_many_cells():
    grids = [[[coin(F(k, 3))] * 200] for k in (1, 2)]
    document = bare(grids, [(F(k, 3), ["1"], ["1/200"] * 200) for k in (1, 2)])
    prices = {"bound": {"budgets": [[[[0, 1]], "twin", 0, "1", "1"]] * 200}}
    claims = {"growth": None, "bound": None, "linear_rate": None, "witness": {"s": [], "prices": prices}}
    document["parameters"][0]["mle"] = claims
    return document | {"factors": [[[0, column] for column in range(200)]]}


@pytest.mark.parametrize(
    "make",
    [many_states, a_zone_with_a_limit_for_every_pair, a_cover_with_many_vertices, budgets_for_many_cells],
)
def test_a_witness_that_asks_for_too_much_memory_gets_no_answer_unless_the_effort_is_raised(make):
    with patch.object(walk, "LEAST_ROOM", 2**20):
        with pytest.raises(LimitError, match="Raise --effort"):
            certeq.verify(make())
        assert certeq.verify(make(), effort=10**5).valid == (make is budgets_for_many_cells)


def test_the_cover_of_a_wide_game_fits_the_memory():
    family = certeq.Family.bernoulli([[[0.5] * 200, [mean] * 200] for mean in (0.2, 0.9)])
    document = certeq.check(family).to_dict()
    assert document["parameters"][0]["any_learner"]["cover"]
    with patch.object(walk, "LEAST_ROOM", 2**20):
        assert certeq.verify(document).errors == ()


@pytest.mark.parametrize("turned", [False, True])
def test_a_matrix_with_no_room_over_its_common_denominators_is_weighed_term_by_term(turned):
    matrix = np.array([[F(1, 10**12 + 7 * k + row) for k in range(300)] for row in (0, 2000)])
    matrix[0, -1] = matrix[1, 0] = 0
    document = certeq.check(certeq.Family.deterministic([-matrix.T if turned else matrix])).to_dict()
    (entry,) = document["parameters"]
    with patch.object(walk, "LEAST_ROOM", 2**16):
        assert certeq.verify(document).errors == ()
        for sign in (1, -1):
            forged = entry | {"value": str(F(entry["value"]) + F(sign, 10**60))}
            assert not certeq.verify(document | {"parameters": [forged]}).valid


def test_budgets_for_one_cell_of_many_take_no_table_of_them_all():
    zeros = [[{"0": "1"}] * 100] * 100
    uniform = ["1/100"] * 100
    document = bare([zeros, [[{"0@x": "1"}, *zeros[0][1:]], *zeros[1:]]], [(0, uniform, uniform)] * 2)
    prices = {"bound": {"budgets": [[[[0, 1]], "twin", 0, str(cap), "1"] for cap in range(1, 1001)]}}
    claims = {"growth": None, "bound": None, "linear_rate": None, "witness": {"s": [], "prices": prices}}
    document["parameters"][0]["mle"] = claims
    result, peak = peak_megabytes(document | {"factors": [[[0, 0]]]})
    assert result.valid
    assert peak < 60


def test_the_checks_leave_no_cycles_for_the_collector_that_they_pause():
    points = product((0.2, 0.5, 0.8), repeat=3)
    document = certeq.check(certeq.Family.bernoulli([[[a, b], [c, a]] for a, b, c in points]), horizon=99).to_dict()
    found = []
    with patch.object(walk, "_BATCH", 2):
        assert certeq.verify(document, progress=lambda *_: found.append(gc.collect(0))).valid
    assert not any(found[1:])


def test_a_bandit_game_is_checked_one_arm_at_a_time():
    def arm(states, reward="1"):
        stay = np.eye(states, dtype=int).astype(str).tolist()
        return {"transitions": stay, "reward_a": [reward] * states, "reward_b": ["1"] * states}

    document = certeq.solve_bandit("shared-fishery", horizon=1, exact=True).to_dict()
    arms = [*[arm(2)] * 11, *[arm(1)] * 20, arm(1, str(1 / long(9000)))]
    document |= {"game": {"discount": "1/2", "horizon": "1", "arms": arms}, "state": [0] * 32}
    document |= {"policies": [[0] * 2**11], "values": {"A": "1", "B": "0"}, "tie_count": 0, "ties": []}
    result, peak = peak_megabytes(document)
    assert result.valid
    assert peak < 30


def test_only_the_first_errors_are_listed():
    result = certeq.verify(coins([fmpq(3, 4)] * 50, C1=False, C2=False))
    assert (result.valid, len(result.errors)) == (False, 20)


def test_running_out_of_effort_is_no_refutation(cli, tmp_path):
    path = tmp_path / "c.json"
    for result in (certeq.check("safe-row"), certeq.solve_bandit("shared-fishery", exact=True)):
        path.write_text(result.to_json())
        ended = cli("verify", path, "--effort", "1e-6")
        assert (ended.code, "Raise --effort" in " ".join(ended.err.split())) == (3, True)
        assert (cli("verify", path, "--effort", "5").code, cli("verify", path, "--effort", "0").code) == (0, 2)
    path.write_text(json.dumps(many_zones() | {"conditions": CONDITIONS | {"C3": True}}))
    assert cli("verify", path, "--effort", "0.1").code == 1
