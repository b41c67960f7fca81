"""How often a failure of C2 is decided, how close the two ends of each coefficient are, and whether play agrees."""

import copy
import json
from collections import Counter
from fractions import Fraction
from itertools import islice, product
from pathlib import Path

import numpy as np
from scipy.optimize import linprog
from scipy.special import rel_entr

import certeq
from benchmarks.measuring import header, row, timed
from benchmarks.traps import LAWS, SHARING, large_families, small_families
from certeq.checks.conditions.solved import solve_family
from certeq.checks.floors.any_learner import best_coefficient
from certeq.checks.floors.claims import logarithmic_claims
from certeq.model.rationals import to_fmpq
from certeq.symbolic.strategies import COST_BIASED, VALUE_BIASED

GRIDS = Path(__file__).parents[1] / "tests" / "cases" / "grids.json"
STRATEGIES = ("value-biased", "cost-biased")
COLUMNS = ("C2 failures", "Bounded", "Logarithmic", "Undecided", "Floor ÷ coefficient, median", "Ends of b within 1%")


def ends_meet(claims):
    """Within 1% of each other; or, where the floor is 0, of the value-biased coefficient."""
    lower = claims.any_learner.log_coefficient
    return claims.any_learner.log_coefficient_upper - lower <= (lower or claims.value_biased.log_coefficient) / 100


def failing(family):
    return [claims for claims in certeq.check(family).parameters if not claims.C2]


def summary(failures):
    """A failure is undecided if it is for either biased strategy."""
    growths = Counter(claims.value_biased.growth for claims in failures)
    undecided = sum(any(c.loss_of(name).growth == "at-most-logarithmic" for name in STRATEGIES) for c in failures)
    losses = [claims.value_biased for claims in failures if claims.value_biased.log_floor]
    ratio = float(np.median([loss.log_floor / loss.log_coefficient for loss in losses])) if losses else None
    shares = (f"{count / len(failures):.1%}" for count in (undecided, sum(map(ends_meet, failures))))
    undecided_share, met_share = shares
    return len(failures), growths["bounded"], growths["logarithmic"], undecided_share, ratio, met_share


def small(seed, size=200):
    header("Sharing", "Laws", *COLUMNS)
    everything = []
    for how, kind in product(SHARING, LAWS):
        failures = []
        families = small_families(SHARING[how], LAWS[kind], seed)
        while len(failures) < size:
            failures += failing(next(families))
        row(how, kind, *summary(failures))
        everything += failures
    row("all", "", *summary(everything))


def grids():
    return {name: certeq.load(grid["game"]) for name, grid in json.loads(GRIDS.read_text()).items() if name != "about"}


def on_grids():
    header("Grid", *COLUMNS)
    everything = []
    for name, family in grids().items():
        failures = failing(family)
        row(name, *summary(failures))
        everything += failures
    row("all", *summary(everything))


def graves_lai(means, true):
    """The least Σ α·Δ with Σ α·KL ≥ 1 for each better parameter that the best arms do not reveal, by SciPy."""
    own = means[true]
    gaps = own.max() - own
    rivals = means[(means.max(axis=1) > own.max()) & (means == own)[:, gaps == 0].all(axis=1)]
    divergences = rel_entr(own, rivals) + rel_entr(1 - own, 1 - rivals)
    return linprog(gaps, -divergences, -np.ones(len(rivals))).fun if len(rivals) else 0.0


def one_column(seed):
    header("Games of 6 arms", "True parameters tried", "With a floor", "Largest relative distance from Graves and Lai")
    rng = np.random.default_rng(seed)
    for count in (10, 100, 1000, 10_000):
        means = rng.integers(1, 20, (count, 6)) / 20
        means[:, 0] = 0.8
        solved = solve_family(certeq.Family.bernoulli(means[..., None]))
        distances = []
        for true in range(min(count, 100)):
            exact = graves_lai(means, true)
            floor, upper, _ = best_coefficient(solved, true)
            if exact:
                distances.append(max(abs(float(end) / exact - 1) for end in (floor.log_coefficient, upper)))
            elif floor or upper:
                distances.append(np.inf)
        row(count, min(count, 100), len(distances), max(distances, default=0.0))


def floored(seed):
    """Small families with a true parameter under which the value-biased loss is logarithmic."""
    sources = [small_families(how, LAWS[kind], seed) for how in SHARING.values() for kind in list(LAWS)[:4]]
    for families in zip(*sources, strict=True):
        for family in families:
            certificate = certeq.check(family)
            for true, claims in enumerate(certificate.parameters):
                if claims.value_biased.log_floor:
                    yield family, certificate, true


def slopes(seed, cases=40, runs=200):
    """A slope contradicts a floor if it is below it by 4 standard errors and one stage's loss over the stretch."""
    header("Strategy", "Floors", "Slope ÷ floor, least", "Median", "Contradicted", "Slope above the coefficient")
    chosen = list(islice(floored(seed), cases))
    stretch = np.log(1e6)
    for name in STRATEGIES:
        ratios = []
        contradicted = above = 0
        for family, certificate, true in chosen:
            claims = certificate.parameters[true]
            loss = claims.loss_of(name)
            if not loss.log_floor:
                continue
            options = {"opponent": "floor", "horizon": 10**12, "runs": runs, "seed": seed, "bounds": False, "jobs": 1}
            slope = certeq.simulate(family, true=claims.name, strategy=name, **options).slope
            doubt = 4 * slope.standard_error + float(claims.largest_loss) / stretch
            ratios.append(slope.mean / float(loss.log_floor))
            contradicted += slope.mean + doubt < loss.log_floor
            above += slope.mean - doubt > loss.log_coefficient
        row(name, len(ratios), min(ratios), float(np.median(ratios)), contradicted, above)


def settling(seed, cases=30, exponent=6):
    """Where only waiting bounds the loss, its slope should vanish. A large exponent makes it settle sooner."""
    header("Bounded by waiting", "Slope ÷ c·β, median", "Largest")
    options = {"horizon": 10**12, "runs": 200, "seed": seed, "bounds": False, "jobs": 1, "exponent": exponent}
    families = small_families(SHARING["unknown cells"], LAWS["quarters, 0 to 1"], seed)
    ratios = []
    while len(ratios) < cases:
        family = next(families)
        for claims in failing(family):
            loss = claims.value_biased
            if loss.growth == "bounded" and loss.bound is None:
                opponents = ("best-reply", "hide")
                played = (certeq.simulate(family, true=claims.name, opponent=name, **options) for name in opponents)
                ratios.append(max(result.slope.mean for result in played) / float(exponent * loss.beta))
    row(len(ratios), float(np.median(ratios)), max(ratios))


def forgeries(seed, cases=100):
    """Each claim is moved 1% past what its witness proves, with the witness's own figures moved to match."""
    header("Forgery", "Tried", "Accepted")

    def scaled(text, factor):
        return str(Fraction(text) * Fraction(factor))

    def raise_floor(entry):
        loss = entry["value_biased"]
        loss["log_floor"] = loss["witness"]["plan"]["log_floor"] = scaled(loss["log_floor"], "1.01")
        return True

    def raise_weights(entry):
        plan = entry["value_biased"]["witness"]["plan"]
        plan["rivals"] = [[rival, scaled(weight, "1.01")] for rival, weight in plan["rivals"]]
        return raise_floor(entry)

    def lower_cover(entry):
        best = entry["any_learner"]
        best["log_coefficient_upper"] = scaled(best["log_coefficient"], "0.99")
        return Fraction(best["log_coefficient"]) > 0

    def drop_piece(entry):
        cover = entry["any_learner"].get("cover")
        return cover and cover["nodes"].pop() is not None

    chosen = [(certificate.to_dict(), true) for _, certificate, true in islice(floored(seed), cases)]
    for forge in (raise_floor, raise_weights, lower_cover, drop_piece):
        verdicts = []
        for document, true in chosen:
            forged = copy.deepcopy(document)
            if forge(forged["parameters"][true]):
                verdicts.append(certeq.verify(forged).valid)
        row(forge.__name__.replace("_", " "), len(verdicts), sum(verdicts))


def costs(seed):
    header("Family", "C2 failures", "Seconds for `check`", "Of those, for the floors")
    families = grids() | {f"{name}, 1,000 of 10×10": family for name, family in large_families(seed, 1000)}
    for name, family in families.items():
        whole, certificate = timed(certeq.check, family, repeats=1)
        solved = solve_family(family)
        unbounded = [true for true, claims in enumerate(certificate.parameters) if claims.value_biased.bound is None]
        part, _ = timed(_floors, solved, unbounded, certificate.exponent, repeats=1)
        row(name, sum(not claims.C2 for claims in certificate.parameters), whole, part)


def _floors(solved, parameters, exponent):
    for true in parameters:
        logarithmic_claims(solved, {true: [VALUE_BIASED, COST_BIASED]}, to_fmpq(exponent))


def main(seed):
    small(seed)
    on_grids()
    one_column(seed)
    slopes(seed)
    settling(seed)
    forgeries(seed)
    costs(seed)
