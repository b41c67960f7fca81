import json
import subprocess
import sys
from fractions import Fraction

import pytest

import certeq
from certeq.cli.main import COMMANDS


def words(text):
    return " ".join(text.split())


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("example", "lead"),
    [
        ("informative", "The plain MLE is enough: it loses at most"),
        ("bias-repairs", "Use the value-biased strategy: it loses at most"),
        ("safe-row", "Use the value-biased strategy: its loss grows like log n. In the limit it is at most 1.09·log n"),
    ],
)
def test_the_output_leads_with_the_cheapest_remedy_and_states_its_assumptions(cli, example, lead):
    code, out, _ = cli("check", example)
    assert code == 0
    assert out.splitlines()[1].startswith(lead)
    assert "rows maximise reward, that the truth is one of the listed parameters" in words(out)


def test_a_failure_is_told_in_the_users_words(cli):
    out = words(cli("check", "inspection", "--horizon", "1e4").out)
    assert 'estimate is "weak-scanner", the opponent can play column "port": that loses 5/24 a stage' in out
    assert "trivial n·max d" in out


@pytest.mark.parametrize(
    ("example", "requirement", "code"),
    [
        ("informative", "C1", 0),
        ("bias-repairs", "C1", 1),
        ("bias-repairs", "c2", 0),
        ("bias-repairs", "bounded", 0),
        ("safe-row", "bounded", 1),
        ("safe-row", "C9", 2),
    ],
)
def test_require_is_a_gate_in_check_and_in_verify(cli, tmp_path, example, requirement, code):
    assert cli("check", example, "--require", requirement).code == code
    cli("check", example, "-o", tmp_path / "c.json")
    assert cli("verify", tmp_path / "c.json").code == 0
    assert cli("verify", tmp_path / "c.json", "--require", requirement).code == code


def test_an_unmet_requirement_still_prints_one_json_document(cli):
    code, out, err = cli("check", "safe-row", "--json", "--require", "C1", "--repair")
    assert (code, err) == (1, "certeq: C1 is required, and it fails.\n")
    assert out == certeq.check("safe-row").to_json()
    with pytest.raises(certeq.RequirementError):
        certeq.check("safe-row", require="C1")


def test_verify_can_insist_on_the_laws_the_order_and_the_pins():
    def game(pin=None, order=1, chance="1/4"):
        flat = {"name": "a", "bernoulli": [["1/2"], ["1/2"]]} | ({"x_star": pin} if pin else {})
        return {"parameters": [flat, {"name": "b", "bernoulli": [["1/2"], [chance]]}][::order]}

    certificate = certeq.check(game(["1/3", "2/3"]))
    assert certeq.verify(certificate, game=game()).valid
    assert certeq.verify(certificate, game=game(["1/3", "2/3"])).valid
    for other, reason in ((game(["1/2", "1/2"]), "pinned"), (game(order=-1), "order"), (game(chance="1/5"), "laws")):
        assert reason in certeq.verify(certificate, game=other).errors[0]


def test_a_certificate_serves_as_its_game_with_its_exponent(cli, tmp_path):
    cli("check", "choice-matters", "--exponent", 2, "-o", tmp_path / "c.json")
    stored, again = (
        json.loads((tmp_path / "c.json").read_text()),
        json.loads(cli("check", tmp_path / "c.json", "--json").out),
    )
    assert (again["exponent"], again["parameters"]) == ("2", stored["parameters"])


def test_the_certificate_is_the_same_byte_for_byte_in_another_process():
    assert run_python("-m", "certeq", "check", "jammer", "--json") == certeq.check("jammer").to_json()


def test_a_small_check_loads_no_heavy_library():
    program = "import sys; from certeq.cli.main import run; run(['check', 'informative']); print(*sys.modules)"
    heavy = {"cvxpy", "sympy", "numba", "matplotlib", "networkx", "scipy", "highspy", "jinja2"}
    assert heavy.isdisjoint(run_python("-c", program).split())


def test_tune_and_repair_from_the_command_line(cli, tmp_path):
    tuned, plain = (
        json.loads(cli("check", "bias-repairs", "--json", *more).out) for more in (["--tune"], ["--horizon", "1e6"])
    )
    largest = [max(Fraction(p["value_biased"]["bound_at_horizon"]) for p in c["parameters"]) for c in (tuned, plain)]
    assert largest[0] <= largest[1]
    assert certeq.verify(tuned).valid
    assert (
        cli("check", "safe-row", "--repaired", tmp_path / "mended.yaml", "--advice", tmp_path / "advice.json").code == 0
    )
    assert cli("check", tmp_path / "mended.yaml", "--require", "C1").code == 0
    assert json.loads((tmp_path / "advice.json").read_text())["repair"]["C1"]["cells"]


def test_a_fragile_verdict_names_its_cells_and_how_long_the_bound_is_trivial(cli):
    certificate = certeq.check("near-tie")
    call = next(call for call in certeq.advise(certificate).fragile if call.condition == "C1")
    claims = certificate.parameters[1]
    assert (call.true, call.other, call.rows) == ("t1", "t0", (0,))
    assert call.trivial_until * claims.largest_loss <= claims.mle.bound < (call.trivial_until + 1) * claims.largest_loss
    assert "at row 0 of column 0. For 1e40 stages" in words(cli("check", "near-tie").out)
    assert certeq.advise(certeq.check("informative")).fragile == ()


def test_a_game_and_its_mirror_in_costs_get_the_same_verdicts_and_bounds(cli):
    means = [[[0.6, 0.1], [0.1, 0.2]], [[0.6, 0.1], [0.1, 0.8]], [[0.5, 0.5], [0.2, 0.8]]]
    parameters = [{"name": f"t{k}", "bernoulli": matrix} for k, matrix in enumerate(means)]
    rewards = certeq.check({"parameters": parameters}, horizon=100)
    costs = certeq.check({"parameters": parameters, "objective": "minimize", "outcomes": [0, -1]}, horizon=100)
    assert certeq.verify(costs).valid
    assert "minimise cost" in repr(costs)
    for mine, mirrored in zip(rewards.parameters, costs.parameters, strict=True):
        assert (mine.value, mine.x_star, mine.C1, mine.C2) == (
            -mirrored.value,
            mirrored.x_star,
            mirrored.C1,
            mirrored.C2,
        )
        for strategy in ("mle", "value-biased", "cost-biased"):
            ours, theirs = mine.loss_of(strategy), mirrored.loss_of(strategy)
            assert (ours.growth, ours.bound, ours.bound_at_horizon) == (
                theirs.growth,
                theirs.bound,
                theirs.bound_at_horizon,
            )


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "inspektion"],
        ["check", "inspection", "--horizon", "0"],
        ["check", "inspection", "--exponent", "1"],
        ["check", "inspection", "--truncation", "-1"],
        ["check", "inspection", "--no-bounds", "--tune"],
        ["check", "inspection", "-o", "no/such/folder.json"],
        ["divergences", "inspection", "--true", "weak"],
        ["report", "inspection", "-o", "report.docx"],
        ["verify", "nowhere.json"],
    ],
)
def test_unusable_input_exits_2_with_one_line(cli, arguments):
    code, out, err = cli(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)


def test_an_internal_fault_is_not_taken_for_a_refutation(cli, monkeypatch):
    monkeypatch.delenv("CERTEQ_DEBUG", raising=False)
    monkeypatch.setattr("certeq.api.check.certify", lambda *_, **__: 1 / 0)
    assert cli("check", "inspection").code == 3


def test_a_name_cannot_drive_the_terminal():
    family = certeq.Family.bernoulli([[[0.5]], [[0.6]]], names=["\x1b[2J", "[bold]x[/bold]"])
    shown = repr(certeq.check(family))
    assert "\x1b" not in shown
    assert "[bold]x[/bold]" in shown


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_has_an_example(cli, command):
    code, out, _ = cli(command, "--help")
    assert code == 0
    assert out.count(f"certeq {command}") >= 2
