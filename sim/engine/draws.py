"""Random draws. Each run has a generator of its own, so a run does not depend on who plays it."""

import math

import numpy as np
from numpy.typing import NDArray

from certeq.sim.engine.native import entry, inner, seldom, smaller
from certeq.sim.learners.evidence import Floats

Generator = NDArray[np.uint64]
"""The four words of xoshiro256++, by Blackman and Vigna."""

LONGEST = 4e18
"""Waits and blocks are cut to this, which fits an int64 and is past every horizon."""

_WORD = np.uint64
_STIRLING = np.array(
    [0.0, *(math.lgamma(k) - (k - 0.5) * math.log(k) + k - math.log(math.tau) / 2 for k in range(1, 32))]
)


@entry
def reseed(rng: Generator, key: Generator, run: int) -> None:
    """Each word is an output of SplitMix64, at the run's place in a stream that starts from a word of the key."""
    for k in range(4):
        word = key[k] + _WORD(run) * _WORD(0x9E3779B97F4A7C15)
        word = (word ^ (word >> _WORD(30))) * _WORD(0xBF58476D1CE4E5B9)
        word = (word ^ (word >> _WORD(27))) * _WORD(0x94D049BB133111EB)
        rng[k] = word ^ (word >> _WORD(31))


@inner
def uniform(rng: Generator) -> float:
    """In the open interval (0, 1)."""
    a, b, c, d = rng[0], rng[1], rng[2] ^ rng[0], rng[3] ^ rng[1]
    total = a + rng[3]
    word = ((total << _WORD(23)) | (total >> _WORD(41))) + a
    rng[0], rng[1], rng[2], rng[3] = a ^ d, b ^ c, c ^ (b << _WORD(17)), (d << _WORD(45)) | (d >> _WORD(19))
    return float(np.int64((word >> _WORD(11)) | _WORD(1))) * 2.0**-53


@inner
def pick(rng: Generator, cumulative: Floats, start: int, stop: int) -> int:
    """A place from start to stop, by cumulative probabilities. The last place takes whatever rounding leaves."""
    draw, size = uniform(rng), stop - start
    while size > 1:
        half = size >> 1
        start += half * (cumulative[_WORD(start + half - 1)] <= draw)
        size -= half
    return start


@inner
def wait(rng: Generator, chance: float) -> int:
    """The number of trials up to and including the first success."""
    if chance >= 1:
        return 1
    if chance <= 0:
        return int(LONGEST)
    return int(smaller(math.log(uniform(rng)) / math.log1p(-chance), LONGEST)) + 1


@entry
def binomial(rng: Generator, trials: int, chance: float) -> int:
    """The number of successes, in constant expected time for up to 2^53 trials."""
    p = smaller(chance, 1 - chance)
    if p <= 0:
        count = 0
    elif trials * p < 10:
        count = _by_inversion(rng, float(trials), p)
    else:
        count = _by_rejection(rng, float(trials), p)
    return count if chance <= 0.5 else trials - count


@inner
def _by_inversion(rng: Generator, n: float, p: float) -> int:
    draw, mass, odds, count = uniform(rng), math.exp(n * math.log1p(-p)), p / (1 - p), 0
    while draw > mass > 1e-18 and count < n:
        draw -= mass
        count += 1
        mass *= odds * (n - count + 1) / count
    return count


@inner
def _by_rejection(rng: Generator, n: float, p: float) -> int:
    """Hörmann's BTRS, worked in offsets from the mode so that a huge n loses no digits."""
    spread, mode = math.sqrt(n * p * (1 - p)), np.floor((n + 1) * p)
    b = 1.15 + 2.53 * spread
    a, centre = -0.0873 + 0.0248 * b + 0.01 * p, n * p - mode + 0.5
    while True:
        u, v = uniform(rng) - 0.5, uniform(rng)
        edge = 0.5 - abs(u)
        offset = np.floor((2 * a / edge + b) * u + centre)
        if 0 <= mode + offset <= n and (
            (edge >= 0.07 and v * b <= 0.92 * b - 4.2)
            or math.log(v * (2.83 + 5.1 / b) * spread / (a / edge**2 + b)) <= _log_mass(n, p, mode, offset)
        ):
            return int(mode + offset)


@inner
def _log_mass(n: float, p: float, mode: float, offset: float) -> float:
    """The logarithm of the probability at mode + offset over that at the mode. Log-gammas would cancel at 1e12."""
    low, high = mode + 1, n - mode + 1
    below, above = low + offset, high - offset
    main = (low - 0.5) * math.log1p(offset / low) + (high - 0.5) * math.log1p(-offset / high)
    tails = _stirling(low) + _stirling(high) - _stirling(below) - _stirling(above)
    return offset * math.log(p * above / ((1 - p) * below)) - main + tails


@inner
def _stirling(k: float) -> float:
    """What Stirling's formula leaves of log Γ(k)."""
    if k < len(_STIRLING):
        return float(_STIRLING[int(k)])
    r = 1 / k
    return r * (1 / 12 - r * r * (1 / 360 - r * r * (1 / 1260 - r * r / 1680)))


@seldom
def arrival(rng: Generator, trials: int, successes: int, rank: int) -> int:
    """The trial of the success of this rank, given how many there were in all. Its place is a Beta variable."""
    before, after = _gamma(rng, float(rank)), _gamma(rng, float(successes - rank + 1))
    return rank + binomial(rng, trials - successes, before / (before + after))


@inner
def _gamma(rng: Generator, shape: float) -> float:
    """Marsaglia and Tsang's method, for a shape of at least 1, worked in offsets so that a huge one loses no digits."""
    d = shape - 1 / 3
    while True:
        normal = math.sqrt(-2 * math.log(uniform(rng))) * math.cos(math.tau * uniform(rng))
        y = normal / math.sqrt(9 * d)
        if y > -1 and math.log(uniform(rng)) < normal**2 / 2 + d * (3 * math.log1p(y) - y * (3 + y * (3 + y))):
            return d * (1 + y) ** 3
