"""What a user is told about counts, and what the verifier refuses."""

import json
from copy import deepcopy
from fractions import Fraction
from functools import cache, reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

import certeq

HERE = Path(__file__).parent
TRIAL = [
    [[124, 115], [103, 182], [177, 96]],
    [[113, 126], [22, 178], [184, 17]],
]
SHARED_ROW = [[[60, 60], [50, 90], [90, 50]], [[60, 60], [10, 90], [90, 10]]]


def counted(successes, trials):
    counts = np.stack(np.broadcast_arrays(successes, trials), axis=-1)
    return {"parameters": [{"counts": matrix} for matrix in counts.tolist()]}


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("name", ["counts-close.yaml", "counts-few.csv", "counts-three.yaml"])
@pytest.mark.parametrize("pool", ["0.01", "1"])
def test_too_few_trials_pass_no_gate_and_promise_nothing(cli, tmp_path, name, pool):
    path = tmp_path / "certificate.json"
    code, out, err = cli("check", HERE / name, "--require", "C1", "--pool", pool, "-o", path)
    assert (code, "cannot be settled by these data" in words(err)) == (1, True)
    assert "What to measure" in out
    assert cli("verify", path).code == 0
    assert [cli("verify", path, "--require", gate).code for gate in ("C1", "C2", "bounded")] == [1, 1, 1]
    assert cli("check", path, "--require", "C1").code == 1
    cli("report", path, "-o", tmp_path / "report.md")
    shown = [out, cli("verify", path).out, (tmp_path / "report.md").read_text(), cli("sweep", HERE / name).out]
    for phrase in ("bounded", "loses nothing", "is enough", "C1 holds"):
        assert not any(phrase in words(text) for text in shown), phrase


@pytest.mark.parametrize("name", ["counts-close.yaml", "counts-few.csv"])
@pytest.mark.parametrize("strategy", ["mle", "value-biased"])
def test_the_bound_is_above_the_loss_under_the_games_that_made_the_counts(name, strategy):
    world = certeq.load(HERE / f"{Path(name).stem}-truth.yaml")
    measured = certeq.check(HERE / name, horizon=2000).measured
    for claims in measured.parameters:
        options = {"true": claims.name, "strategy": strategy, "horizon": 2000, "runs": 20, "seed": 1}
        played = certeq.simulate(HERE / name, world=world, **options)
        assert played.loss <= getattr(claims, strategy.replace("-", "_")).bound_at_horizon


@pytest.mark.parametrize("rates", [np.divide(TRIAL, 200), np.divide(SHARED_ROW, 100)])
def test_with_many_trials_the_bound_is_small_and_still_above_play(rates):
    game = counted(np.random.default_rng(4).binomial(20_000, rates), 20_000)
    measured = certeq.check(game, horizon=10**5).measured
    assert measured.value_biased.rate < 0.03
    for claims in measured.parameters:
        for opponent in ("best-reply", "hide"):
            options = {"true": claims.name, "opponent": opponent, "horizon": 10**5, "runs": 10, "seed": 1}
            played = certeq.simulate(game, world=certeq.Family.bernoulli(rates), **options)
            assert played.loss <= claims.value_biased.bound_at_horizon


def test_a_hundred_times_the_field_trial_gives_a_small_rate_and_passes_c1_but_never_bounded(cli):
    game = counted(np.multiply(TRIAL, 100), 20_000)
    certificate = certeq.check(game, require=["C1", "C2"])
    assert max(certificate.measured.mle.rate, certificate.measured.value_biased.rate) < 0.03
    assert "With 99% confidence" in repr(certificate)
    with pytest.raises(certeq.RequirementError, match="counts can never prove"):
        certeq.check(game, require="bounded")


@pytest.mark.parametrize("trials", [5, 30, 1000])
def test_a_true_trap_almost_never_passes(trials):
    rng = np.random.default_rng(trials)
    samples = (counted(rng.binomial(trials, [[[0.5], [0.05]], [[0.5], [0.95]]]), trials) for _ in range(200))
    assert sum(bool(certeq.check(game, bounds=False).measured.C1) for game in samples) <= 2


@pytest.mark.parametrize("levels", [(0.35, 0.65), (0.2, 0.5, 0.8)])
def test_cells_that_differ_by_three_tenths_pass(levels):
    rng = np.random.default_rng(2)
    worlds = (rng.permuted(np.tile(np.reshape(levels, (-1, 1, 1)), (1, 4, 3)), axis=0) for _ in range(40))
    checks = (certeq.check(counted(rng.binomial(200, means), 200), bounds=False) for means in worlds)
    assert sum(bool(certificate.measured.C1) for certificate in checks) >= 36


def test_the_suggested_trials_settle_a_real_difference_most_of_the_time():
    rates = np.array([[[0.5], [0.1]], [[0.56], [0.9]]])
    (doubt,) = certeq.advise(certeq.check(counted((rates * 200).round().astype(int), 200))).doubts
    assert (doubt.true, doubt.estimate, doubt.cells) == ("t1", "t0", ((0, 0),))
    trials = np.array([[doubt.trials], [200]])
    rng = np.random.default_rng(3)
    checks = (certeq.check(counted(rng.binomial(trials, rates), trials), bounds=False) for _ in range(100))
    assert 70 <= sum(bool(certificate.measured.C1) for certificate in checks) < 100
    (doubt,) = certeq.advise(certeq.check(counted([[[100], [20]], [[100], [180]]], 200))).doubts
    assert doubt.trials is None


def test_a_gate_asks_for_its_own_confidence(cli, tmp_path):
    game = counted(np.multiply(TRIAL, 100), 20_000)
    weak = certeq.check(game, confidence="60%", require="C1")
    assert weak.measured.confidence == Fraction(3, 5)
    assert certeq.verify(weak).valid
    assert "--confidence" in certeq.verify(weak, require="C1").errors[0]
    assert certeq.verify(weak, require="C1", game=game, confidence=0.6).valid
    assert certeq.check(weak).measured == weak.measured
    for given in ("99", "1", "0.01", "high"):
        assert cli("check", "field-trial", "--confidence", given).code == 2


def test_a_certificate_without_the_counts_passes_no_gate_for_them():
    game = counted([[[101], [90]], [[98], [110]]], 200)
    document = certeq.check(game).to_dict()
    assert "other counts" in certeq.verify(document, game=counted([[[100], [90]], [[99], [110]]], 200)).errors[0]
    del document["measured"]
    assert document["conditions"]["C1"]
    result = certeq.verify(document, game=game)
    assert result.valid and "holds no counts" in result.notes[0]
    assert "C1 holds" not in repr(result)
    assert not certeq.verify(document, game=game, require="C1").valid


@pytest.mark.parametrize(
    "command",
    [
        ("simulate", "--true", "bad", "--horizon", 10, "--runs", 2),
        ("worst-case", "--true", "bad", "--horizon", 3),
        ("confirm", "--horizon", 100, "--runs", 5),
        ("sensitivity",),
        ("solve",),
        ("divergences", "--true", "bad"),
    ],
    ids=lambda command: command[0],
)
def test_other_commands_say_that_they_speak_of_the_model(cli, command):
    arguments = command[0], HERE / "counts-close.yaml", *command[1:]
    out = words(cli(*arguments).out)
    assert out.startswith("This game comes from counts")
    assert "bounded" not in out
    assert json.loads(cli(*arguments, "--json").out)["model_only"] is True


@cache
def certified(name):
    if name == "shared":
        return certeq.check(counted(np.multiply(SHARED_ROW, 1000), 10**5), horizon=1000).to_dict()
    # Row 0 is shared, and only the values show that it is never played.
    return certeq.check(counted([[[100], [7000]], [[100], [9000]]], 10**4)).to_dict()


def scaled(factor):
    return lambda number: str(Fraction(number) * Fraction(factor))


WEAK = ("parameters", 0, "value_biased")
FORGERIES = [
    ("shared", ("confidence",), lambda _: "999/1000", "too narrow"),
    ("shared", ("confidence",), lambda _: "1/100", "from 1/2"),
    ("shared", ("C1",), lambda _: True, "do not rule out"),
    ("shared", ("C2",), lambda _: True, "do not rule out"),
    ("shared", ("C1",), lambda _: False, "never that it fails"),
    ("shared", ("counts", 0, 0, 0, "interval", 0), scaled("1.001"), "too narrow"),
    ("shared", ("counts", 0, 0, 0, "interval", 1), scaled("0.999"), "too narrow"),
    ("shared", ("counts", 0, 0, 0, "successes"), lambda count: count + 100, "too narrow"),
    ("shared", ("counts", 0, 0, 0, "success"), lambda _: "7", "outcome"),
    ("shared", ("counts", 0, 0, 0, "trials"), lambda _: 0, "trials"),
    ("shared", ("counts", 0), lambda matrix: matrix[1:], "shape"),
    ("shared", ("value_biased", "rate"), scaled("0.99"), "every parameter"),
    ("shared", ("mle", "bound_at_horizon"), scaled("0.99"), "every parameter"),
    ("shared", ("fixed_mix", "rate"), scaled("0.999"), "rate is not proved"),
    ("shared", ("parameters", 0, "largest_loss"), scaled("0.999"), "not proved"),
    ("shared", ("parameters", 0, "y"), lambda _: ["1", "0"], "not proved"),
    ("shared", (*WEAK, "rate"), scaled("0.999"), "rate is not proved"),
    ("shared", (*WEAK, "constant"), scaled("0.999"), "constant is not proved"),
    ("shared", (*WEAK, "bound_at_horizon"), scaled("0.999"), "not proved"),
    ("shared", (*WEAK, "witness"), lambda _: None, "rate is not proved"),
    ("shared", (*WEAK, "witness", "rare"), lambda _: None, "rate is not proved"),
    ("shared", (*WEAK, "witness", "rare", "s"), lambda _: "1", "may be negative"),
    ("shared", (*WEAK, "witness", "rare", "up_to"), lambda _: 0, "lower value"),
    ("shared", ("parameters", 1, "value_biased", "witness", "prices"), lambda _: [], "rate is not proved"),
    ("shared", ("parameters", 1, "value_biased", "witness", "prices", 0, "M"), lambda _: "-1", "negative"),
    ("idle", ("exclusions",), lambda _: [], "do not rule out"),
    ("idle", ("exclusions", 0, "weights"), lambda _: ["0", "1"], "do not rule out"),
]


@pytest.mark.parametrize(("name", "path", "change", "reason"), FORGERIES)
def test_a_forged_claim_is_rejected(name, path, change, reason):
    document = deepcopy(certified(name))
    assert certeq.verify(document).valid
    owner = reduce(getitem, path[:-1], document["measured"])
    owner[path[-1]] = change(owner[path[-1]])
    result = certeq.verify(document)
    assert not result.valid
    assert reason in result.errors[0]


@pytest.mark.parametrize(("trials", "marked"), [(2, 4), (10**4, 0)])
def test_the_verifier_marks_the_bounds_that_are_only_trivial(trials, marked):
    cells = [[[0, trials]], [[trials, trials]]]
    game = {"parameters": [{"counts": cells}, {"counts": cells[::-1]}]}
    claims = certeq.verify(certeq.check(game, horizon=1000)).claims
    assert sum("trivial" in claim.statement for claim in claims) == marked


def test_the_mle_cannot_borrow_the_value_biased_bound():
    document = deepcopy(certified("shared"))
    claims = document["measured"]["parameters"][0]
    claims["mle"] = claims["value_biased"]
    assert "only a biased estimate" in certeq.verify(document).errors[0]


def test_a_learner_stored_by_the_first_release_still_has_its_model():
    learner = certeq.Learner.from_json("field-trial", (HERE / "learner-0.1.0.json").read_text())
    assert (learner.stage, learner.estimate) == (9, "strong")


@pytest.mark.parametrize("horizon", [1000, 10**6])
def test_tuning_never_raises_the_bound_for_the_true_games(horizon):
    plain, tuned = (certeq.check("field-trial", horizon=horizon, tune=tune) for tune in (False, True))
    assert tuned.measured.value_biased.bound_at_horizon <= plain.measured.value_biased.bound_at_horizon
    assert certeq.verify(tuned, game="field-trial").valid
