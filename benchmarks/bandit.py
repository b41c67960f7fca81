"""`solve_bandit` beside SciPy sparse product matrices, with 20 stages and A first.

The first ratio is the headline: the default call with its check by best replies, beside the peer with its matrices
already built. The peer makes no check, and lets rounding decide ties.
"""

import numpy as np

import certeq
from benchmarks.inputs import bandit
from benchmarks.measuring import alone, header, ratio, row, seconds, timed


def random_game(seed, shape, **kind):
    return certeq.load_bandit(bandit(np.random.default_rng(seed), shape, **kind))


def product_matrices(game):
    from scipy import sparse

    matrices, rewards = [], []
    for arm, count, stride in zip(game.arms, game.shape, game.strides, strict=True):
        own = np.array(
            [[float(dict(law).get(target, 0) * game.discount) for target in range(count)] for law in arm.rows]
        )
        before = game.size // (count * stride)
        matrices.append(sparse.kron(sparse.kron(sparse.identity(before), own, "csr"), sparse.identity(stride), "csr"))
        rewards.append([np.tile(np.repeat(list(map(float, means)), stride), before) for means in arm.means])
    return matrices, rewards


def sparse_iteration(game, matrices, rewards):
    """Iteration 1 with A first, policies included. It neither bounds its error nor looks at ties."""
    values, policies = [np.zeros(game.size), np.zeros(game.size)], []
    for left in range(1, game.horizon + 1):
        mover = game.mover(0, left)
        best, other, policy = np.full(game.size, -np.inf), np.empty(game.size), np.empty(game.size, np.uint8)
        for arm, matrix in enumerate(matrices):
            earned = matrix @ values[mover]
            earned += rewards[arm][mover]
            better = earned > best
            np.maximum(best, earned, out=best)
            np.copyto(other, matrix @ values[1 - mover], where=better)
            np.copyto(policy, arm, where=better)
        values[mover], values[1 - mover] = best, other
        policies.append(policy)
    return values


def solved_and_checked(game):
    solution = certeq.solve_bandit(game)
    solution.check_equilibrium()
    return solution


def compare(title, game):
    ours, solution = timed(solved_and_checked, game)
    unchecked = seconds(certeq.solve_bandit, game, check=False)
    building, built = timed(product_matrices, game, repeats=1)
    iterating, values = timed(sparse_iteration, game, *built)
    gap = float(np.abs(solution.all_values.reshape(2, -1) - values).max())
    row(title, ours, iterating, ratio(iterating, ours), unchecked, building, gap)


def largest(seed):
    return seconds(solved_and_checked, random_game(seed, (10,) * 7), repeats=1)


def main(seed):
    # So that no time counts the loading of compiled code.
    solved_and_checked(random_game(seed, (10,) * 5, twins=True, plain=True))
    header(
        "Arms", "certeq, checked, s", "SciPy, s", "Ratio", "certeq, unchecked, s", "SciPy's building, s", "Largest gap"
    )
    compare("6 of 10 states", random_game(seed, (10,) * 6))
    compare("6 identical of 10", random_game(seed, (10,) * 6, twins=True))
    compare("6 of 10, round numbers", random_game(seed, (10,) * 6, plain=True))
    compare("6 identical, round numbers", random_game(seed, (10,) * 6, twins=True, plain=True))
    compare("4 of 10", random_game(seed, (10,) * 4))
    compare("18 of 2", random_game(seed, (2,) * 18))
    compare("2 of 200", random_game(seed, (200, 200)))
    spent, peak = alone(largest, seed)
    row(f"7 of 10, in {peak:,} MB", spent, *[None] * 5)
