"""Bounds by budgets: never below the worst case, accepted by the verifier, and far below the sum over parameters."""

import json
import math
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from known import ESTIMATORS
from oracles import play

import certeq
from certeq.checks.bounds import upper
from certeq.checks.conditions.solved import solve_family
from certeq.checks.verifier.bounds import CostBiased, ValueBiased
from certeq.checks.verifier.budgets import _Pricing
from certeq.checks.verifier.conditions import Conditions
from certeq.checks.verifier.factors import Factors
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.truth import Settings, Truth, Unfiltered
from certeq.checks.worst_case import Budget, Process
from certeq.checks.worst_case.search import Search
from certeq.model.options import DEFAULT_EXPONENT
from certeq.model.rationals import to_fraction
from certeq.symbolic.strategies import STRATEGIES

GRIDS = json.loads((Path(__file__).parents[1] / "cases/grids.json").read_text())
CHANCES = [Fraction(k, 10) for k in (0, 1, 3, 5, 5, 7, 9, 10)]


@st.composite
def products(draw):
    """A few unknowns. Cells may share them, chances may be 0, and some members may be missing."""
    height, width = draw(st.sampled_from([(2, 1), (3, 1), (2, 2), (2, 2), (3, 2)]))
    sizes = draw(st.sampled_from([(2, 2), (3, 2), (2, 2, 2), (3, 3), (4,)]))
    levels = [draw(st.lists(st.sampled_from(CHANCES), min_size=size, max_size=size, unique=True)) for size in sizes]
    unknown = st.integers(0, len(sizes) - 1)
    others = st.one_of(
        unknown.map(lambda k: lambda point: point[k]),
        unknown.map(lambda k: lambda point: 1 - point[k]),
        unknown.map(lambda k: lambda point: point[k] / 2),
        st.sampled_from(CHANCES).map(lambda chance: lambda point: chance),
        st.just(lambda point: (point[0] + point[-1]) / 2),
    )
    own = [lambda point, k=k: point[k] for k in range(len(sizes))]
    cells = draw(st.permutations([*own, *(draw(others) for _ in range(height * width))][: height * width]))
    points = draw(st.permutations(list(product(*levels))))
    points = points[: max(4, len(points) - draw(st.sampled_from([0, 0, 1, 3])))]
    return certeq.Family.bernoulli(
        np.reshape([[cell(p) for cell in cells] for p in points], (-1, height, width)).tolist()
    )


@pytest.fixture
def budgets_alone(monkeypatch):
    """State the bound by budgets even where the other is less, so that it is the one on trial."""
    lesser = upper.Bounds._lesser

    def by_budgets(self, strategy, claim, priced, by_terms, _least):
        return lesser(self, strategy, claim, priced, by_terms, lambda: math.inf)

    monkeypatch.setattr(upper.Bounds, "_lesser", by_budgets)


@settings(max_examples=25)
@given(products(), st.sampled_from([3, 12, 40]), st.data())
def test_no_bound_is_below_the_worst_case(budgets_alone, family, horizon, data):
    certificate = certeq.check(family, horizon=horizon)
    assert certeq.verify(certificate).errors == ()
    solved = solve_family(family)
    true = data.draw(st.integers(0, len(family.names) - 1))
    for strategy in ESTIMATORS:
        process = Process(solved, true, STRATEGIES[strategy], DEFAULT_EXPONENT)
        forced, _ = Search(process, horizon, process.unit / 20).run_in_floats(Budget(0.05)).known[horizon]
        assert to_fraction(forced) <= certificate.parameters[true].loss_of(strategy).bound_at_horizon


@settings(max_examples=12)
@given(products())
def test_the_verifier_accepts_the_prices_without_its_float_filter(budgets_alone, family):
    certificate = certeq.check(family, horizon=10**6)
    assert certeq.verify(certificate, float_filter=False).errors == ()
    for claims in certificate.parameters:
        assert claims.any_learner.log_coefficient <= claims.value_biased.log_coefficient
        assert claims.any_learner.log_coefficient <= claims.cost_biased.log_coefficient


@pytest.mark.parametrize("threshold", [0, 0.3, 2, 14])
@pytest.mark.parametrize(("true", "other"), [(0.5, 0.6), (0.5, 0.9), (0.9, 0.5), (0.05, 0.3), (0.99, 0.01)])
def test_the_amount_covers_the_time_that_a_walk_spends_below_its_threshold(true, other, threshold):
    from scipy.stats import binom

    down, up = sorted([(math.log(true / other), true), (math.log((1 - true) / (1 - other)), 1 - true)])
    steps = np.arange(20_000)
    time = binom.cdf(np.floor((threshold - steps * down[0]) / (up[0] - down[0]) + 1e-9), steps, up[1]).sum()
    spent = time * (up[0] * up[1] + down[0] * down[1])
    amount = threshold + up[0] / -math.expm1(-up[0])
    assert amount - up[0] - 0.5 < spent <= amount


def largest_bound(family, trues):
    solved = solve_family(family)
    strategy = STRATEGIES["value-biased"]
    return max(upper.loss_ceilings(solved, true, strategy, DEFAULT_EXPONENT, [10_000])[0] for true in trues)


@pytest.mark.parametrize("name", sorted(GRIDS.keys() - {"about"}))
def test_the_grids_meet_their_goals(name):
    """The hardest parameters are among these, and `python -m benchmarks grids` takes them all."""
    family = certeq.load(GRIDS[name]["game"])
    assert largest_bound(family, [*range(9), *range(9, len(family.names), 11)]) <= GRIDS[name]["goal"]


def channels(points):
    return certeq.Family.bernoulli([[[0.1 if i == j else p[i] for j in range(3)] for i in range(3)] for p in points])


@pytest.mark.parametrize(
    "keep", [lambda p: p != (0.8, 0.5, 0.65), lambda p: p[0] <= p[1], lambda p: round(sum(p) * 20) % 2 == 0]
)
def test_part_of_a_product_gains_too(keep, monkeypatch):
    family = channels(filter(keep, product([0.5, 0.65, 0.8, 0.9], repeat=3)))
    trues = range(len(family.names))
    by_budgets = largest_bound(family, trues)
    monkeypatch.setattr(upper, "levels_of", lambda information: None)
    assert 2 * by_budgets < largest_bound(family, trues)


def test_finer_levels_of_one_unknown_cost_little_more():
    def bound(count):
        chances = [Fraction(2, 10) + Fraction(6 * k, 10 * count) for k in range(count + 1)]
        return largest_bound(certeq.Family.bernoulli([[[chance], [0.5]] for chance in chances]), [count // 4])

    assert bound(120) < 3 * bound(12)


def ratios_to_the_truth(laws, factors, true, history):
    """e^(−Λ_q), for each factor and each parameter's level of it."""

    def ratio(parameter, cells):
        seen = [(row, column, outcome) for row, column, outcome in history if [row, column] in cells]
        return math.prod((laws[parameter][i][j].get(o, 0) / laws[true][i][j][o] for i, j, o in seen), start=Fraction(1))

    return [[ratio(parameter, cells) for parameter in range(len(laws))] for cells in factors]


def compared_sets(laws, factors, claims, true, factor, against):
    """Each distinct way in which a comparison changes the other factors, with a parameter that has those levels."""

    def is_changed(parameter, cells):
        played = [(i, j) for i, j in cells if i in claims["relevant_rows"]]
        short = any(play.mean(laws[parameter][i][j]) < play.mean(laws[true][i][j]) for i, j in played)
        differs = any(laws[parameter][i][j] != laws[true][i][j] for i, j in cells)
        return {"twin": False, "raised": short, "true": differs}[against]

    sets = {}
    for parameter, game in enumerate(laws):
        changed = [k for k, cells in enumerate(factors) if k != factor and is_changed(parameter, cells)]
        sets[str([(k, [game[i][j] for i, j in factors[k]]) for k in changed])] = parameter, changed
    return list(sets.values())


@settings(max_examples=12)
@given(products(), st.randoms(use_true_random=True))
def test_a_budget_covers_an_estimate_only_while_its_evidence_is_below_the_threshold(family, random):
    """On any history, Z ≤ w·log K_t at each estimate that the verifier lets a budget cover, and R counts Z's terms."""
    document = certeq.check(family, bounds=False).to_dict()
    game = CheckedGame(family, document["parameters"])
    laws = play.laws_of(document["game"])
    cells = [[row, column] for row in range(game.height) for column in range(game.width)]
    random.shuffle(cells)
    factors = random.choice([[[cell] for cell in cells], [cells[::2], cells[1::2]]])
    true = random.randrange(game.count)
    given_settings = Settings(fmpq(1), fmpq(2), None, Factors(game, factors))
    truth = Truth(Conditions(game), given_settings, {}, Unfiltered(game, true))
    levels = [[k, parameter] for k in range(len(factors)) for parameter in range(game.count)]
    kinds = [([level], against) for level in levels for against in ("twin", "raised", "true")]
    kinds += [([one, other], "twin") for one, other in product(levels, levels) if one[0] < other[0]]
    entries = [[*kind, random.choice([0, 0, 1, 2]), "1", "1"] for kind in random.sample(kinds, min(60, len(kinds)))]
    claims = document["parameters"][true]
    sets = [compared_sets(laws, factors, claims, true, own[0][0], against) for own, against, *_ in entries]
    events = [(row, column, outcome) for row, column in cells for outcome in laws[true][row][column]]
    values = [Fraction(entry["value"]) for entry in document["parameters"]]

    for strategy, kind in (("mle", None), ("value-biased", ValueBiased), ("cost-biased", CostBiased)):
        budgets = _Pricing(truth, kind and kind(truth, [], 2, truth.higher), {"budgets": entries})._budgets
        assert all(len(own) <= budget.patterns for own, budget in zip(sets, budgets, strict=True))
        for _ in range(15):
            ratios = ratios_to_the_truth(laws, factors, true, random.choices(events, k=random.randrange(12)))
            stage = random.randint(1, 3)
            estimate = play.estimate(
                strategy, list(map(math.prod, zip(*ratios, strict=True))), stage, values, Fraction(2)
            )
            for (own, _, power, *_), others, budget in zip(entries, sets, budgets, strict=True):
                if budget.charge.covers[estimate]:
                    mixture = sum(math.prod(ratios[k][parameter] for k in changed) for parameter, changed in others)
                    assert math.prod(ratios[k][level] for k, level in own) * mixture * stage ** (2 * power) >= 1
