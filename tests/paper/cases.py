"""What the properties are stated over: a game with a true parameter, its histories, and player 2 at its worst."""

from collections import namedtuple
from fractions import Fraction
from functools import cache, cached_property

from flint import fmpq
from hypothesis import settings
from hypothesis import strategies as st
from oracles import play
from oracles.conditions import truth_of

import certeq
from certeq.strategies import families
from certeq.symbolic.strategies import STRATEGIES

Step = namedtuple("Step", "stage likelihoods estimate column")
"""What `certeq.Learner` knew and believed at a stage, and the column that it then met."""

SMALL = {"min_rows": 2, "max_rows": 2, "max_columns": 2, "max_outcomes": 2}
"""Sizes at which every history of a few stages can be listed."""

FEWER = settings(max_examples=settings().max_examples // 3)
RANDOMS = st.randoms(use_true_random=True)


class Case:
    """certificate, claims, table: the product's. truth: the oracle's."""

    def __init__(self, family, true, exponent):
        self.family, self.true, self.exponent = family, true % len(family.names), Fraction(exponent)
        self.certificate = certeq.check(family, bounds=False)
        self.claims, self.truth = self.certificate.parameters[self.true], truth_of(self.certificate)
        self.gaps = [value - self.truth.values[self.true] for value in self.truth.values]
        self.higher = self.truth.higher(self.true)

    def __repr__(self):
        return f"Case({self.family!r}, {self.true}, '{self.exponent}')"

    @cached_property
    def table(self):
        """d, I and Î, by estimate and column."""
        return [entry.columns for entry in certeq.divergences(self.family, true=self.claims.name).parameters]

    @cached_property
    def largest_loss(self):
        return max(entry.d.upper for columns in self.table for entry in columns)

    def bounded(self, strategy, horizon=None):
        """The product's claims about a strategy's loss, with their numbers."""
        certificate = certeq.check(self.family, horizon=horizon, exponent=self.exponent)
        return certificate.parameters[self.true].loss_of(strategy)

    def loss(self, played, column):
        return self.truth.loss(self.true, self.truth.x_star[played], column)

    def information(self, about, played, column):
        """I_{θ0,about}(x*(played), j), by the oracle."""
        x, truncation = self.truth.x_star[played], float(self.certificate.M0)
        return float(self.truth.divergence(self.true, about, x, column, truncation))

    def draws(self, played, column):
        """Each row and outcome that can follow, with its probability."""
        cells = zip(self.truth.x_star[played], self.truth.laws[self.true], strict=True)
        return [(i, outcome, x * p) for i, (x, row) in enumerate(cells) if x for outcome, p in row[column].items()]

    def within(self, a, b, stage, power=1):
        """Whether a ≤ K_t^power · b, exactly."""
        p, q = self.exponent.as_integer_ratio()
        return a**q <= Fraction(stage) ** (p * power) * b**q

    def worst_case(self, strategy, horizon):
        """The product's L_n of (2.3), exactly."""
        options = {"strategy": strategy, "horizon": horizon, "exponent": self.exponent}
        return certeq.worst_case(self.family, true=self.claims.name, exact=True, **options).upper

    def most(self, strategy, horizon, gain, *, once=False):
        """The most that player 2 can expect of Σ gain(step) against the product's estimator. `once` stops at a gain."""
        ranks = list(map(sorted(set(self.gaps)).index, self.gaps))
        exponent = fmpq(*self.exponent.as_integer_ratio())

        @cache
        def rest(likelihoods, stage):
            played = STRATEGIES[strategy].estimate(
                [fmpq(*p.as_integer_ratio()) for p in likelihoods], stage, ranks, exponent
            )
            totals = []
            for j in self.truth.columns:
                now = gain(Step(stage, likelihoods, played, j))
                draws = () if stage == horizon or (once and now) else self.draws(played, j)
                later = (p * rest(play.updated(self.truth.laws, likelihoods, i, j, a), stage + 1) for i, a, p in draws)
                totals.append(now + sum(later))
            return max(totals)

        return rest((Fraction(1),) * len(self.gaps), 1)

    def history(self, strategy, random, horizon=25):
        """One play of `certeq.Learner`. Every possible outcome is as likely as any other, so it is often misled."""
        learner, steps = certeq.Learner(self.family, strategy, exponent=self.exponent), []
        likelihoods = (Fraction(1),) * len(self.gaps)
        for stage in range(1, horizon + 1):
            played, column = self.family.index(learner.estimate), random.choice(self.truth.columns)
            assert learner.mixed_action == self.truth.x_star[played]
            steps.append(Step(stage, likelihoods, played, column))
            row, outcome, _ = random.choice(self.draws(played, column))
            learner.observe(row, column, outcome)
            likelihoods = play.updated(self.truth.laws, likelihoods, row, column, outcome)
        return steps


def cases(**options):
    exponents = st.sampled_from(["3/2", "11/10", "2"])
    return st.builds(Case, families(min_parameters=2, **options), st.integers(0, 5), exponents)


def noisy_cases():
    """Coins that are seldom fair and never certain: no outcome ends the doubt, and a few can mislead by K_t."""
    chances = st.sampled_from(["1/10", "9/10", "1/2", "1/4", "3/4"])
    grid = st.lists(st.lists(chances, min_size=2, max_size=2), min_size=2, max_size=2)
    drawn = st.lists(grid, min_size=2, max_size=3).map(certeq.Family.bernoulli)
    return st.builds(Case, drawn, st.integers(0, 5), st.sampled_from(["11/10", "3/2"]))


def learning_cases(**options):
    return cases(**options) | noisy_cases()
