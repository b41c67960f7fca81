"""Random games in the shape of game files: ordinary ones of several sizes, and the awkward shapes."""

import numpy as np


def family(kind, matrices):
    return {"parameters": [{kind: matrix} for matrix in np.asarray(matrices).tolist()]}


def coins(rng, *shape):
    return rng.integers(1, 100, shape) / 100


def degenerate(rng, size):
    """A quarter of the rows and columns are means of two others."""
    base = size * 3 // 4
    matrix = 4 * rng.integers(-1000, 1001, (base, base))
    for _ in range(2):
        first, second = rng.integers(base, size=(2, size - base))
        matrix = np.vstack([matrix, (matrix[first] + matrix[second]) // 2]).T
    return matrix


def long_fractions(rng, *shape):
    """Probabilities as text, with numerators and denominators of 30 digits, all different."""
    high, low = rng.integers(10**14, 10**15, (2, 2, *shape)).astype(object)
    return np.frompyfunc("{}/{}".format, 2, 1)(*np.sort(high * 10**15 + low, axis=0))


def many_rewards(rng, *shape):
    weights = rng.multinomial(950, np.full(50, 1 / 50), shape) + 1
    laws = [{str(reward): f"{weight}/1000" for reward, weight in enumerate(law)} for law in weights.reshape(-1, 50)]
    return np.array(laws).reshape(shape)


def equal_values(rng, count):
    """One game with its rows and columns shuffled."""
    game = coins(rng, 10, 10)
    return [rng.permutation(rng.permutation(game), axis=1) for _ in range(count)]


def hiding_columns(rng, count):
    games = coins(rng, count, 10, 10)
    games[:, :, :8] = games[0, :, :8]
    return games


def symbolic(rng, count, size, symbols="p", degree=1):
    """Entries are random polynomials within [0, 1]. Each later parameter differs from the first in about half."""

    def entry():
        symbol, (high, low) = rng.choice(list(symbols)), rng.integers(1, 100, 2)
        return f"({high}*{symbol}**{degree} + {low}*(1 - {symbol}))/100"

    first = [[entry() for _ in range(size)] for _ in range(size)]
    others = [[[entry() if rng.random() < 0.5 else cell for cell in row] for row in first] for _ in range(count - 1)]
    return {"symbols": {symbol: [0, 1] for symbol in symbols}, **family("bernoulli", [first, *others])}


def bandit(rng, shape, *, twins=False, plain=False):
    """Dense arms and 20 stages. `plain` gives probabilities in twentieths and rewards from 0 to 9, so ties abound."""

    def arm(count):
        even = np.ones(count) / count
        weights = rng.multinomial(20, even, count) if plain else rng.integers(1, 100, (count, count))
        rewards = rng.integers(0, 10, (2, count)) if plain else rng.integers(0, 1000, (2, count)) / 100
        rows = [[f"{weight}/{row.sum()}" for weight in row] for row in weights]
        return {"transitions": rows, "reward_a": rewards[0].tolist(), "reward_b": rewards[1].tolist()}

    arms = [arm(shape[0])] * len(shape) if twins else list(map(arm, shape))
    return {"discount": "9/10", "horizon": 20, "arms": arms}


GAMES = {
    "2 of 2×2": lambda rng: family("bernoulli", rng.integers(1, 5, (2, 2, 2)) / 5),
    "20 of 4×4": lambda rng: family("bernoulli", coins(rng, 20, 4, 4)),
    "200 of 4×4": lambda rng: family("bernoulli", coins(rng, 200, 4, 4)),
    "100 of 10×10": lambda rng: family("bernoulli", coins(rng, 100, 10, 10)),
    "1,000 of 10×10": lambda rng: family("bernoulli", coins(rng, 1000, 10, 10)),
    "5 degenerate of 60×60": lambda rng: family("deterministic", [degenerate(rng, 60) for _ in range(5)]),
    "10 of 2×2,000": lambda rng: family("bernoulli", coins(rng, 10, 2, 2000)),
    "100 of 10×10, 30-digit fractions": lambda rng: family("bernoulli", long_fractions(rng, 100, 10, 10)),
    "100 of 5×5, 50 rewards a cell": lambda rng: family("distributions", many_rewards(rng, 100, 5, 5)),
    "200 of 10×10, two laws a cell": lambda rng: family("bernoulli", rng.choice([0.3, 0.7], (200, 10, 10))),
    "300 of 5×5, in quarters from 0 to 1": lambda rng: family("bernoulli", rng.integers(0, 5, (300, 5, 5)) / 4),
    "200 of 10×10, equal values": lambda rng: family("bernoulli", equal_values(rng, 200)),
    "200 of 10×10, 8 hiding columns": lambda rng: family("bernoulli", hiding_columns(rng, 200)),
}
OTHERS = {
    "2 of 2×2 in p": lambda rng: symbolic(rng, 2, 2),
    "3 of 4×4 in p": lambda rng: symbolic(rng, 3, 4),
    "2 arms of 3": lambda rng: bandit(rng, (3, 3)),
    "6 arms of 10": lambda rng: bandit(rng, (10,) * 6),
}
