"""The worst-case loss (2.3) by plain recursion over likelihoods, in Fractions. Games are as in `play`."""

from fractions import Fraction
from functools import cache

from oracles import play


def worst_loss(laws, values, x_star, true, strategy, horizon, exponent=Fraction(3, 2), start=None, stage=1, world=None):
    """What is lost from `stage` to the horizon, from the likelihoods `start`.

    `world` is (laws of one parameter, its value) if outcomes come from a game that is not on the list.
    """
    real, value = world or (laws[true], values[true])

    @cache
    def ahead(likelihoods, stage):
        if stage > horizon:
            return Fraction(0)
        mix = x_star[play.estimate(strategy, likelihoods, stage, values, exponent)]
        return max(
            play.one_stage_loss([real], [value], 0, mix, column)
            + sum(
                x * p * ahead(play.updated(laws, likelihoods, row, column, outcome), stage + 1)
                for row, x in enumerate(mix)
                for outcome, p in real[row][column].items()
                if x * p
            )
            for column in range(len(laws[true][0]))
        )

    return ahead(start or (Fraction(1),) * len(laws), stage)
