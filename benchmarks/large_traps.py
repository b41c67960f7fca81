"""The MLE in large families: how often it stays open, how its certified rate compares with play, and the time."""

import json
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

import certeq
from benchmarks.measuring import alone, header, ratio, row, seconds, timed
from benchmarks.releases import beside, both, in_python
from certeq.checks.conditions.solved import solve_family
from certeq.checks.traps import find_reach, find_trap
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.reach import check_reach
from certeq.checks.verifier.trap import check_trap
from certeq.model.options import DEFAULT_EXPONENT
from certeq.model.rationals import to_fmpq
from certeq.model.results import plain
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import read_opponent
from certeq.sim.runs.runner import Runner
from certeq.sim.runs.simulation import compare
from certeq.symbolic.strategies import MLE

GRIDS = Path(__file__).parents[1] / "tests" / "cases" / "grids.json"
HORIZON = 10**5


def expanded(unknowns, matrix):
    """The chances of each game of a grid."""
    choices = (dict(zip(unknowns, levels, strict=True)) for levels in product(*unknowns.values()))
    return [[[choice.get(cell, cell) for cell in line] for line in matrix] for choice in choices]


def families(seed):
    games = {name: case["game"] for name, case in json.loads(GRIDS.read_text()).items() if name != "about"}
    chances = {name: expanded(game["unknowns"], game["parameters"][0]["bernoulli"]) for name, game in games.items()}
    rng = np.random.default_rng(seed)
    chances["2×2 in tenths, 0.1 to 0.9"] = (rng.integers(1, 10, (1000, 2, 2)) / 10).tolist()
    chances["2×2 in tenths, 0 to 1"] = (rng.integers(0, 11, (1000, 2, 2)) / 10).tolist()
    return chances


def decide(solved):
    """A trap, a reach or None, for each true parameter under which C1 fails."""
    failing = (true for true in range(len(solved.values)) if solved.violating(true).any())
    return {true: find_trap(solved, true) or find_reach(solved, true) for true in failing}


def rates_of(witnesses):
    return {true: float(witness.rate) for true, witness in witnesses.items() if hasattr(witness, "rate")}


def simulated_rate(solved, true, runs, seed):
    """The loss per stage against the worst of three opponents."""
    environment = Environment(solved, solved.family.names[true])
    runner = Runner.read(HORIZON, runs, seed, 1, None)
    opponents = (read_opponent(name, environment) for name in ("trap", "hide", "best-reply"))
    simulations = (compare(environment, [MLE], opponent, DEFAULT_EXPONENT, runner, False) for opponent in opponents)
    return max(simulation.loss for simulation in simulations) / HORIZON


def largest_simulated(solved, rates, largest_losses, seed):
    """Screen the 30 likeliest candidates with 30 runs, and measure the best three afresh with 400."""
    orders = [rates.get, largest_losses.get, solved.values.__getitem__]
    candidates = {true for order in orders for true in sorted(rates, key=order)[-10:]}
    best = sorted(candidates, key=lambda true: simulated_rate(solved, true, 30, seed))[-3:]
    return max(simulated_rate(solved, true, 400, seed + 1) for true in best)


def verdicts_and_rates(chances, seed):
    header("Family", "Games", "Linear", "Open", "Median rate", "Largest rate", "Simulated", "Ratio", "At most")
    for name, means in chances.items():
        solved = solve_family(certeq.Family.bernoulli(means))
        witnesses = decide(solved)
        rates = rates_of(witnesses)
        # In the long run only violations lose, so the largest of their losses is above any opponent's rate.
        ceilings = {true: max(solved.loss(true, *pair) for pair in solved.violations(true)) for true in rates}
        simulated = largest_simulated(solved, rates, ceilings, seed)
        largest = max(rates.values())
        counts = len(means), len(rates), list(witnesses.values()).count(None)
        median = float(np.median(list(rates.values())))
        row(name, *counts, median, largest, simulated, ratio(simulated, largest), float(max(ceilings.values())))


def times(chances):
    header("Family", "Deciding the MLE, s", "`check`, s", "0.1.0, s", "Ratio", "Open in 0.1.0")
    for name, means in chances.items():
        deciding = seconds(decide, solve_family(certeq.Family.bernoulli(means)), repeats=1)
        ours, theirs = both(in_python, means, runs=1, verify=False)
        row(name, deciding, *beside(ours.check, theirs.check), theirs.left_open)


def verify_witnesses(solved, witnesses):
    entries = [
        {"name": name, "value": saddle.value, "x_star": x, "y_star": saddle.y}
        | {"relevant_rows": saddle.rows, "relevant_columns": saddle.columns}
        for name, saddle, x in zip(solved.family.names, solved.saddles, solved.x_star, strict=True)
    ]
    game = CheckedGame(solved.family, plain(entries))
    for true, witness in witnesses.items():
        if hasattr(witness, "rate"):
            check_trap(game, true, plain(witness), to_fmpq(witness.rate))
        elif witness:
            check_reach(game, true, plain(witness))


def eight_channels():
    names = "abcdefgh"
    matrix = [[0.1 if jammed == name else name for jammed in names] for name in names]
    solved = solve_family(certeq.Family.bernoulli(expanded(dict.fromkeys(names, (0.5, 0.7, 0.9)), matrix)))
    deciding, witnesses = timed(decide, solved, repeats=1)
    verifying = seconds(verify_witnesses, solved, witnesses, repeats=1)
    kinds = Counter(type(witness).__name__ for witness in witnesses.values())
    return kinds["Trap"], kinds["NoneType"], max(rates_of(witnesses).values()), deciding, verifying


def main(seed):
    chances = families(seed)
    verdicts_and_rates(chances, seed)
    times(chances)
    header("6,561 games", "Linear", "Open", "Largest rate", "Deciding, s", "Verifying, s", "MB")
    figures, megabytes = alone(eight_channels)
    row("eight channels of three levels", *figures, megabytes)
