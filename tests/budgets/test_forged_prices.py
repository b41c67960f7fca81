"""The verifier rejects forged prices, false factors and a false fixed mix."""

import copy
from fractions import Fraction
from functools import cache
from itertools import product

import pytest

import certeq

LEVELS = (0.2, 0.5, 0.8)


@cache
def honest(gain=False):
    """A gain needs C2, which holds where every column tells of both unknowns."""
    games = [[[a, b], [c, a]] for a, b, c in product(LEVELS, repeat=3)]
    if gain:
        games = [[[a, a / 2], [b / 2, b]] for a, b in product((0.5, 0.6, 0.7, 0.8), repeat=2)]
    return certeq.check(certeq.Family.bernoulli(games), horizon=10_000).to_dict()


def forged(strategy="value_biased", claim="bound_at_horizon", gain=False):
    """A copy of the certificate; the claims with the largest such figure that rests on prices; and those prices."""
    document = copy.deepcopy(honest(gain))
    priced = []
    for entry in document["parameters"]:
        prices = entry[strategy].get("witness", {}).get("prices", {}).get(claim)
        if prices and ("gain" in prices) == gain:
            priced.append((entry[strategy], prices))
    return document, *max(priced, key=lambda pair: Fraction(pair[0][claim]))


def reasons(document):
    found = [certeq.verify(document, float_filter=used).errors for used in (True, False)]
    assert bool(found[0]) == bool(found[1])
    return " ".join(found[0])


def scaled(text, share):
    return str(Fraction(text) * Fraction(share))


CLAIMS = [
    ("mle", "bound", False),
    ("mle", "bound_at_horizon", False),
    ("value_biased", "bound", False),
    ("value_biased", "bound", True),
    ("value_biased", "bound_at_horizon", False),
    ("value_biased", "log_coefficient", False),
    ("cost_biased", "bound", True),
    ("cost_biased", "bound_at_horizon", False),
    ("cost_biased", "log_coefficient", False),
]


def test_the_honest_certificate_is_valid():
    assert reasons(honest()) == reasons(honest(gain=True)) == ""


@pytest.mark.parametrize(("strategy", "claim", "gain"), CLAIMS)
def test_a_figure_just_below_its_prices_is_rejected(strategy, claim, gain):
    document, claims, _ = forged(strategy, claim, gain)
    claims[claim] = scaled(claims[claim], "0.9999")
    assert f"{claim} is below" in " ".join(certeq.verify(document).errors)


@pytest.mark.parametrize(("strategy", "claim", "gain"), CLAIMS)
def test_lower_prices_are_rejected(strategy, claim, gain):
    document, _, prices = forged(strategy, claim, gain)
    for budget in prices["budgets"]:
        budget[4] = scaled(budget[4], "0.999")
    assert "the prices do not pay for the estimate" in " ".join(certeq.verify(document).errors)


@pytest.mark.parametrize(
    ("place", "value", "reason"),
    [
        (1, "twin", "do not pay"),
        (2, 0, "do not pay"),
        (3, "1/100", "do not pay"),
        (3, "0", "do not pay"),
        (4, "-1", "negative"),
        (1, "nearest", "the comparison must be"),
        (0, [[0, 1], [0, 2]], "one factor or of two"),
        (0, [], "one factor or of two"),
        (0, [[7, 1]], "a whole number"),
    ],
)
def test_a_budget_that_claims_too_much_is_rejected(place, value, reason):
    document = copy.deepcopy(honest())
    for entry in document["parameters"]:
        prices = entry["value_biased"]["witness"].get("prices", {}).get("bound_at_horizon", {"budgets": []})
        for budget in prices["budgets"]:
            if len(budget[0]) == 1:
                budget[place] = value
    assert reason in reasons(document)


def test_a_gain_cannot_be_raised_dropped_or_had_for_nothing():
    document, _, prices = forged(claim="bound", gain=True)
    gain = prices.pop("gain")
    assert "only budgets of power 0" in reasons(document)
    prices["gain"] = gain | {"delta": scaled(gain["delta"], 2)}
    assert "do not pay" in reasons(document)
    prices["gain"] = gain
    for entry in document["parameters"]:
        entry["value_biased"]["witness"].get("prices", {}).get("bound", {}).get("gain", {})["M"] = "0"
    assert "do not pay" in reasons(document)


def test_a_bound_for_every_n_cannot_price_every_stage():
    document, _, prices = forged("mle", "bound")
    prices["any_stage"] = "1"
    assert "no price for any stage" in reasons(document)


@pytest.mark.parametrize(
    ("factors", "reason"),
    [
        (None, "no factors"),
        ([[[0, 0], [1, 1]], [[0, 1]]], "in no factor"),
        ([[[0, 0]], [[0, 1], [0, 0]], [[1, 0]]], "listed twice"),
        ([[[0, 1]], [[0, 0], [1, 1]], [[1, 0]]], "do not pay"),
        ([[[0, 0]], [[0, 1]], [[1, 0]], []], "no cells"),
    ],
)
def test_false_factors_are_rejected(factors, reason):
    assert reason in reasons(honest() | {"factors": factors})


def claim_of(family, true, factors, budgets):
    """The errors of a certificate in which these prices stand behind the MLE's bound at the horizon."""
    document = certeq.check(family, horizon=1000).to_dict()
    for entry in document["parameters"]:
        entry |= {"mle": None, "value_biased": None, "cost_biased": None}
    witness = {"s": [], "prices": {"bound_at_horizon": {"budgets": budgets}}}
    claims = {"growth": "open", "bound": None, "linear_rate": None, "bound_at_horizon": "1000000", "witness": witness}
    document["parameters"][true]["mle"] = claims
    return reasons(document | {"factors": factors})


def test_a_twin_that_is_not_in_the_family_covers_nothing():
    arms = [[[0.2], [0.6]], [[0.8], [0.5]]]
    factors = [[[0, 0]], [[1, 0]]]
    twin = [[[[0, 1]], "twin", 0, "2", "10"]]
    assert claim_of(certeq.Family.bernoulli([*arms, [[0.2], [0.5]]]), 0, factors, twin) == ""
    assert "do not pay" in claim_of(certeq.Family.bernoulli(arms), 0, factors, twin)
    assert claim_of(certeq.Family.bernoulli(arms), 0, factors, [[[[0, 1]], "true", 0, "2", "10"]]) == ""


@pytest.mark.parametrize(("far", "covered"), [([0.9, 0.9], True), ([0.61, 0.99], False), ([0.55, 0.55], False)])
def test_a_level_covers_only_those_on_its_line(far, covered):
    family = certeq.Family.bernoulli([[row, [0.52, 0.52]] for row in ([0.5, 0.5], [0.6, 0.6], far)])
    found = claim_of(family, 0, [[[0, 0], [0, 1]]], [[[[0, 1]], "twin", 0, "1", "10"]])
    assert found == "" if covered else "do not pay" in found


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"rate": "1/100"}, "loses more than its rate"),
        ({"x": ["1", "0"]}, "loses more than its rate"),
        ({"x": ["1", "1"]}, "do not sum to 1"),
        ({"rate": "1"}, "some row lose less"),
        ({"replies": [[0, 0, "1"]]}, "some row lose less"),
    ],
)
def test_a_false_fixed_mix_is_rejected(change, reason):
    assert reason in " ".join(certeq.verify(honest() | {"fixed_mix": honest()["fixed_mix"] | change}).errors)
