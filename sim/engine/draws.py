"""Random draws, from NumPy's generator. Each run has a stream of its own, so it does not depend on who plays it."""

import ctypes
import math
from typing import NamedTuple

import numpy as np
from numpy.random import SFC64, Generator, Philox
from numpy.typing import NDArray

from certeq.model.numeric import Floats
from certeq.sim.engine.batch import Batch
from certeq.sim.engine.native import inner, outlined

LONGEST = 4e18
"""Waits and blocks are cut to this, which fits an int64 and is past every horizon."""

_DIGITS = 53
_STIRLING = np.array(
    [0.0, *(math.lgamma(k) - (k - 0.5) * math.log(k) + k - math.log(math.tau) / 2 for k in range(1, 32))]
)


class Streams(NamedTuple):
    """The random streams of a batch: one generator, a view of its `state`, and the state that each run `starts` from.

    A new generator for each run would cost more than most runs. Draw no 32-bit numbers: NumPy keeps the spare half of
    a word outside this state, so it would pass from one run to the next.
    """

    rng: Generator
    state: NDArray[np.uint64]
    starts: NDArray[np.uint64]


def streams_of(batch: Batch) -> Streams:
    """Run k starts from block k of the seed's Philox stream, which can be reached without drawing those before it."""
    starts = Philox(batch.key, counter=batch.first).random_raw((len(batch.last_wrong), 4))
    bits = SFC64(0)
    state = np.ctypeslib.as_array((ctypes.c_uint64 * 4).from_address(bits.ctypes.state_address))
    if not np.array_equal(state, bits.state["state"]["state"]):
        raise RuntimeError("this NumPy lays out the state of SFC64 in an unknown way")
    return Streams(Generator(bits), state, starts)


@inner
def start_run(streams: Streams, run: int) -> None:
    """Set the generator to the start of the stream of this run of the batch."""
    for k in range(4):
        streams.state[k] = streams.starts[run, k]


@inner
def pick(rng: Generator, cumulative: Floats, start: int, stop: int) -> int:
    """A place from start to stop, by cumulative probabilities. The last place takes whatever rounding leaves."""
    draw = rng.random()
    size = stop - start
    while size > 1:
        half = size >> 1
        start += half * (cumulative[np.uint64(start + half - 1)] <= draw)
        size -= half
    return start


@inner
def wait(rng: Generator, chance: float) -> int:
    """The number of trials up to and including the first success."""
    if chance >= 1:
        return 1
    if chance <= 0:
        return int(LONGEST)
    return int(min(-rng.standard_exponential() / math.log1p(-chance), LONGEST)) + 1


@inner
def heads(rng: Generator, tosses: int) -> int:
    """The number of heads in so many tosses of a fair coin, which are the binary digits of uniform draws."""
    count = 0
    while tosses > _DIGITS:
        count += _ones(int(rng.random() * 2.0**_DIGITS))
        tosses -= _DIGITS
    return count + _ones(int(rng.random() * 2.0**_DIGITS) >> (_DIGITS - tosses))


@inner
def _ones(bits: int) -> int:
    """`int.bit_count`, which numba lacks. LLVM turns this loop into one instruction."""
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@outlined
def binomial(rng: Generator, trials: int, chance: float) -> int:
    """The number of successes, in constant expected time for up to 2^53 trials.

    With `Generator.binomial`, a run of 10⁶ stages of a small game takes 1.3 times as long. It also rounds 1 − chance,
    and so never succeeds in 10¹⁵ trials of chance 5e-17.
    """
    p = min(chance, 1 - chance)
    if p <= 0:
        count = 0
    elif trials * p < 10:
        count = _by_inversion(rng, float(trials), p)
    else:
        count = _by_rejection(rng, float(trials), p)
    return count if chance <= 0.5 else trials - count


@inner
def _by_inversion(rng: Generator, n: float, p: float) -> int:
    draw = rng.random()
    mass = math.exp(n * math.log1p(-p))
    odds = p / (1 - p)
    count = 0
    while draw > mass > 1e-18 and count < n:
        draw -= mass
        count += 1
        mass *= odds * (n - count + 1) / count
    return count


@inner
def _by_rejection(rng: Generator, n: float, p: float) -> int:
    """Hörmann's BTRS, worked in offsets from the mode so that a huge n loses no digits."""
    spread = math.sqrt(n * p * (1 - p))
    mode = np.floor((n + 1) * p)
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * p
    centre = n * p - mode + 0.5
    while True:
        u = rng.random() - 0.5
        v = rng.random()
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
    low = mode + 1
    high = n - mode + 1
    below = low + offset
    above = high - offset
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
