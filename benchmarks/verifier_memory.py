"""The memory to verify a certificate of 2.8 MB: honest ones, and those of that size that are built to cost the most."""

import json
import tempfile
import time
from fractions import Fraction
from pathlib import Path

import numpy as np

import certeq
from benchmarks.measuring import alone, header, row

NO_CONDITIONS = dict.fromkeys(["C1", "C1_choices", "C2", "C3"])
NO_LEMMAS = dict.fromkeys(["lemma_5_2", "lemma_6_1"])
NO_LOSSES = dict.fromkeys(["mle", "value_biased", "cost_biased", "any_learner"])
THIRDS = ("2/3", "1/3")
HUGE = "1" + "0" * 30


def random_games(seed):
    means = np.random.default_rng(seed).uniform(0.01, 0.99, (600, 10, 10)).round(3)
    return certeq.check(certeq.Family.bernoulli(means)).to_dict()


def a_grid(seed):
    levels = np.sort(np.random.default_rng(seed).permuted(np.tile(np.arange(1, 20), (5, 1)), axis=1)[:, :4]) / 20
    points = np.array(np.meshgrid(*levels, indexing="ij")).reshape(5, -1).T
    return certeq.check(certeq.Family.bernoulli(points[:, [[0, 1], [2, 3], [4, 4]]])).to_dict()


def coin(chance):
    return {"0": str(1 - chance), "1": str(chance)}


def entry(position, value, x, y):
    """A parameter's solution, with no claims."""
    solution = {"name": f"t{position}", "value": str(value), "x_star": list(map(str, x)), "y_star": list(map(str, y))}
    supports = {"relevant_rows": np.flatnonzero(x).tolist(), "relevant_columns": np.flatnonzero(y).tolist()}
    return solution | supports | NO_CONDITIONS | NO_LEMMAS | NO_LOSSES


def bare(games, solutions, first, **top):
    """A certificate in which only the first parameter has claims, so that the check ends soon."""
    entries = [entry(k, *solution) for k, solution in enumerate(solutions)]
    entries[0] |= first
    game = {"parameters": [{"name": f"t{k}", "distributions": cells} for k, cells in enumerate(games)]}
    settings = {"format": "certeq-certificate/1", "M0": "100", "exponent": "3/2", "horizon": 1000}
    return settings | {"game": game, "conditions": NO_CONDITIONS, "parameters": entries} | NO_LEMMAS | top


def coins(count, first, **top):
    chances = [Fraction(count + k, 3 * count) for k in range(count)]
    return bare([[[coin(p)]] for p in chances], [(p, [1], [1]) for p in chances], first, **top)


def mle(**witness):
    return {"mle": {"growth": None, "bound": HUGE, "linear_rate": None, "witness": {"s": [], **witness}}}


def many_games(_):
    return coins(7000, mle(s=[f"{k}/64" for k in range(1, 65)]))


def many_states(_):
    return coins(6500, mle(reach={"estimates": list(range(6500)), "teams": [], "states": 1000}))


def many_budgets(_):
    budgets = [[[[0, 1]], "twin", 0, str(cap), "1"] for cap in range(1, 2001)]
    return coins(6500, mle(prices={"bound": {"budgets": budgets}}), factors=[[[0, 0]]])


def a_large_zone(_):
    bounds = [[a, b, "<=", "1"] for k in range(1, 4000) for a, b in ((0, k), (k, 0))]
    zone = {"estimate": 0, "alive": list(range(6500)), "bounds": bounds}
    return coins(6500, mle(reach={"estimates": [0], "teams": [], "zones": [zone]}))


def a_long_way_in(_):
    """The cost-biased estimate weighs each game by a power of K_t as high as its rank."""
    plan = {"rivals": [], "replies": [], "way_in": [[0, 0, "1"]] * 3}
    witness = {"s": [], "first_stage": 2, "plan": plan}
    claims = {"growth": None, "bound": None, "log_coefficient": None, "witness": witness}
    return coins(7000, {"cost_biased": claims}, exponent="99999/1000")


def many_outcomes(_):
    size = 78_000
    laws = [dict.fromkeys(map(str, range(shift, size + shift)), f"1/{size}") for shift in (0, 1)]
    solutions = [(Fraction(size - 1, 2) + shift, [1], [1]) for shift in (0, 1)]
    return bare([[[law]] for law in laws], solutions, mle(s=["1/2"]))


def many_laws(_):
    width = 76_000
    games = [[[{str(2 * column + k): "1"} for column in range(width)]] for k in (0, 1)]
    return bare(games, [(k, [1], [1] + [0] * (width - 1)) for k in (0, 1)], mle(s=["1/2"]))


def many_cells(_):
    """Many budgets, each for a factor that has all the cells."""
    side = 225
    games = [[[coin(Fraction(k, 3))] * side] * side for k in (1, 2)]
    uniform = [Fraction(1, side)] * side
    budgets = [[[[0, 1]], "twin", 0, str(cap), "1"] for cap in range(1, 2001)]
    cells = [[i, j] for i in range(side) for j in range(side)]
    solutions = [(Fraction(k, 3), uniform, uniform) for k in (1, 2)]
    return bare(games, solutions, mle(prices={"bound": {"budgets": budgets}}), factors=[cells])


def many_budgets_for_one_cell(_):
    side = 355
    zeros = [[{"0": "1"}] * side] * side
    games = [zeros, [[{"0@x": "1"}, *zeros[0][1:]], *zeros[1:]]]
    uniform = [Fraction(1, side)] * side
    budgets = [[[[0, 1]], "twin", 0, str(cap), "1"] for cap in range(1, 2001)]
    return bare(games, [(0, uniform, uniform)] * 2, mle(prices={"bound": {"budgets": budgets}}), factors=[[[0, 0]]])


def many_columns(_):
    """A cover whose first piece has a vertex for each column."""
    width = 28_000
    games = [[[{"0": "1"}] * width, [{"-1": chance, "1": rest}] * width] for chance, rest in (THIRDS, THIRDS[::-1])]
    uniform = [Fraction(1, width)] * width
    claims = {"log_coefficient": None, "log_coefficient_upper": HUGE, "cover": {"rows": [], "nodes": [{}]}}
    return bare(games, [(0, [1, 0], uniform), (Fraction(1, 3), [0, 1], uniform)], {"any_learner": claims})


def long_losses(_):
    """Every game has its own x*, and under the first every loss has 190,000 digits."""
    count = 6500
    value = "1/" + "7" * 190_000
    games = [[[{value: "1"}], [{"0": "1"}]], *[[[{"0": "1"}]] * 2] * count]
    mixes = [[Fraction(1, k + 2), Fraction(k + 1, k + 2)] for k in range(count)]
    return bare(games, [(value, [1, 0], [1]), *((0, x, [1]) for x in mixes)], {"largest_loss": "1"})


CERTIFICATES = {
    "Honest: 600 games of 10×10": random_games,
    "Honest: a grid of 1,024 games": a_grid,
    "7,000 games and 64 values of s": many_games,
    "1,000 states of 6,500 games": many_states,
    "2,000 budgets for 6,500 games": many_budgets,
    "A zone of 6,500 games": a_large_zone,
    "A plan for 7,000 games, with a large exponent": a_long_way_in,
    "Laws of 78,000 outcomes": many_outcomes,
    "152,000 different laws": many_laws,
    "2,000 budgets for 50,000 cells each": many_cells,
    "2,000 budgets for one of 126,000 cells": many_budgets_for_one_cell,
    "A cover of 28,000 columns": many_columns,
    "6,500 losses of 190,000 digits": long_losses,
}


def answer(path):
    start = time.process_time()
    try:
        verdict = "valid" if certeq.verify(path).valid else "not valid"
    except certeq.LimitError:
        verdict = "too large"
    return verdict, time.process_time() - start


def main(seed):
    header("Certificate", "MB", "Answer", "Seconds", "Peak, MB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "certificate.json")
        for name, make in CERTIFICATES.items():
            size = path.write_text(json.dumps(make(seed), separators=(",", ":")))
            (verdict, seconds), peak = alone(answer, path)
            row(name, size / 10**6, verdict, seconds, peak)
