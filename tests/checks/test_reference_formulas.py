"""The verifier accepts a bound just when it reaches the formula in docs/reference/certificate.md, worked in mpmath."""

from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import inf, mp, mpf
from oracles.conditions import real, truth_of

import certeq
from certeq.strategies import families


class Formulas:
    def __init__(self, truth, true, c, menu):
        self.truth, self.true, self.c, self.menu = truth, true, c, menu
        rank = sorted(set(truth.values)).index
        self.gaps = {k: rank(value) - rank(truth.values[true]) for k, value in enumerate(truth.values) if k != true}
        self.higher, self.equal, self.lower = (
            [k for k, gap in self.gaps.items() if (gap > 0) - (gap < 0) == sign] for sign in (1, 0, -1)
        )

    def losses(self, k):
        return [real(max(self.truth.loss(self.true, self.truth.x_star[k], j), 0)) for j in self.truth.columns]

    def g(self, k, j, s):
        def psi(p, q):
            return 1 if not q else s * mp.log(real(p / q)) if p <= q else 1 - real(q / p) ** s

        laws = self.truth.laws
        return mp.fsum(
            real(x * p) * psi(p, laws[k][i][j].get(outcome, 0))
            for i, x in enumerate(self.truth.x_star[k])
            for outcome, p in laws[self.true][i][j].items()
        )

    def term(self, k, b=0, menu=None):
        def price(s):
            return max(d and (d / g if (g := self.g(k, j, s)) else inf) for j, d in enumerate(self.losses(k)))

        return min(((1 + s * b) * price(s) for s in menu or self.menu), default=inf)

    def lower_values(self, weighted, first, n):
        """N_n and R_n."""

        def tail(p, a):
            return 0 if n < a else mpf(a) ** -p + ((a + mpf(0.5)) ** (1 - p) - (n + mpf(0.5)) ** (1 - p)) / (p - 1)

        worst, terms = {k: max(self.losses(k)) for k in self.lower}, {k: self.term(k) for k in self.lower}
        if weighted:
            visits = {k: tail(-self.c * self.gaps[k], first) + (k == 0) for k in self.lower}
            return sum(visits.values()), sum(min(terms[k], worst[k] * visits[k]) for k in self.lower)
        rare = max(first, int(len(self.lower) ** (1 / self.c)) + 1)
        stages = max(0, min(rare, n + 1) - first) + len(self.lower) * tail(self.c, rare)
        rest = max((worst[k] for k in self.lower if terms[k] == inf), default=0)
        priced = sum(term for term in terms.values() if term < inf)
        return stages, min(stages * max(worst.values(), default=0), priced + stages * rest)

    def b3(self, weighted, first, n):
        higher = [
            self.term(k, menu=[0]) if n == inf else self.term(k, self.gaps[k] ** weighted * self.c * mp.log(n))
            for k in self.higher
        ]
        return sum(higher) + sum(map(self.term, self.equal)) + self.lower_values(weighted, first, n)[1]

    def b4(self, weighted, first, compensation):
        s, m, delta, step = (real(Fraction(compensation[key])) for key in ("s", "M", "delta", "step"))
        a = m * s * self.c * sum(self.gaps[k] ** weighted for k in self.higher)
        stages, loss = self.lower_values(weighted, first, inf)
        settling = m * (len(self.higher) * (1 + step) + len(self.equal))
        return max(0, a * (mp.log(a / delta) - 1)) + settling + delta * stages + loss


def assert_threshold(document, claims, key, formula):
    cases = [("1" + "0" * 99, False)] if formula == inf else [("0", True), ("-0.001", False)]
    if 0 < formula < inf:
        exact = Fraction(mp.nstr(formula, 30))
        cases = [(str(exact * Fraction("1.00000003")), True), (str(exact * Fraction("0.999999999999")), False)]
    for claimed, valid in cases:
        claims[key] = claimed
        assert certeq.verify(document).valid == valid, (key, claimed)
    claims[key] = None


@settings(max_examples=25)
@given(
    families(min_parameters=2, max_parameters=5, max_rows=2, max_columns=2),
    st.sampled_from(["5/4", 3]),
    st.sampled_from([1, 2, 1000, 10**18]),
    st.lists(st.sampled_from(["0", "1/1000", "1/5", "2/3", "1"]), max_size=3),
    st.data(),
)
def test_each_bound_is_accepted_from_its_formula_up(family, exponent, horizon, menu, data):
    certificate = certeq.check(family, horizon=horizon, exponent=exponent)
    document, true = certificate.to_dict(), data.draw(st.integers(0, len(family.names) - 1))
    entry = document["parameters"][true]
    strategies = [entry[key] for key in ("mle", "value_biased", "cost_biased")]
    for claims in strategies:
        claims.update(bound=None, bound_at_horizon=None, witness={**claims.get("witness", {}), "s": menu})
        claims["witness"].pop("prices", None)
    for claims in strategies[1:]:
        claims.update(growth=None, log_coefficient=None)
    if "cover" not in entry["any_learner"]:
        entry["any_learner"]["log_coefficient_upper"] = None
    with mp.workdps(60):
        formulas = Formulas(truth_of(certificate), true, real(certificate.exponent), [real(Fraction(s)) for s in menu])
        estimates = entry["mle"]["witness"].get("reach", {"estimates": formulas.gaps})["estimates"]
        assert_threshold(document, entry["mle"], "bound", mpf(sum(formulas.term(k) for k in estimates if k != true)))
        for weighted, claims in enumerate(strategies[1:]):
            first, compensation = claims["witness"]["first_stage"], claims["witness"].get("compensation")
            always = min(
                formulas.b3(weighted, first, inf), formulas.b4(weighted, first, compensation) if compensation else inf
            )
            assert_threshold(document, claims, "bound", mpf(always))
            trivial = horizon * real(certificate.parameters[true].largest_loss)
            at_horizon = min(always, formulas.b3(weighted, first, horizon), trivial)
            assert_threshold(document, claims, "bound_at_horizon", mpf(at_horizon))
