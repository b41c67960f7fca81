"""What a report tells its reader to do, and what it lets an author paste."""

import json
import re
from base64 import b64decode
from dataclasses import replace
from fractions import Fraction
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pytest
from known import FAMILIES
from matplotlib.figure import Figure

import certeq
from certeq.reports.blocks import Bullets, Code, Fold, Proposition, Table, figures_in, unfolded
from certeq.reports.formats.latex_text import Typesetter
from certeq.reports.plots.heat import largest_by_cell, sides_for
from certeq.reports.verdict import verdict
from certeq.symbolic.strategies import STRATEGIES

ARMS = {
    "unknowns": {"a": [0.3, 0.5, 0.7], "b": [0.2, 0.4, 0.6, 0.8, 0.9]},
    "parameters": [{"bernoulli": [["a"], ["b"]]}],
}
CERTIFIED = [strategy for strategy in STRATEGIES.values() if strategy.certified]
GAUSSIAN = {"sd": 1, "parameters": [{"gaussian": [[1, 1], [3, 2]]}, {"gaussian": [[1, 1], [3, 0]]}]}


@cache
def arms():
    return certeq.report(ARMS, horizon=1000, runs=16)


def of_kind(report, kind):
    return [block for block in unfolded(report.blocks) if isinstance(block, kind)]


def drawn(figure):
    axes = Figure(layout="constrained").add_subplot()
    figure.draw(axes)
    return axes


def styles(axes):
    """The labels of the lines of each style."""
    lines = [line for each in axes.figure.axes for line in each.lines]
    return {style: [line.get_label() for line in lines if line.get_linestyle() == style] for style in ("-", "--", ":")}


def run(code, play):
    names = {"stages": 5, "play": play}
    exec(code.text, names)  # noqa: S102
    return names


def test_the_code_plays_the_strategy_of_the_certificate():
    report = certeq.report("scanner-range", set={"p": Fraction(2, 3)}, exponent=2, simulate=False)
    learner = run(of_kind(report, Code)[0], lambda row: (0, 0))["learner"]
    assert (learner.stage, json.loads(learner.to_json())["exponent"]) == (6, "2")
    assert certeq.verify(report.certificate, game=learner.family).valid
    assert "divided by t^(2)" in of_kind(report, Bullets)[0].items[1]


def test_probing_has_its_column_its_claim_and_its_code():
    report = certeq.report("jammer", slack="1/4", simulate=False)
    [table] = [table for table in of_kind(report, Table) if table.name == "loss"]
    coefficient = Fraction(report.certificate["parameters"][1]["probing"]["log_coefficient"])
    cell = table.rows[1][table.header.index("probing")]
    assert coefficient <= Fraction(re.fullmatch("≲ (.*)·log n", cell)[1]) < coefficient * 1.02
    assert "with the slack 1/4" in of_kind(report, Proposition)[0].source
    state = json.loads(run(of_kind(report, Code)[-1], lambda row: (0, 1))["learner"].to_json())
    assert (state["strategy"], state["slack"]) == ("probing", "1/4")


def test_the_code_for_a_game_with_no_file_loads_the_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = certeq.report(ARMS, simulate=False)
    report.save("report.html")
    assert run(of_kind(report, Code)[0], lambda row: 1)["learner"].stage == 6


@pytest.mark.parametrize(("game", "horizon"), [("jammer", 2), ("field-trial", None)])
def test_where_not_learning_is_advised_its_mix_comes_first(game, horizon):
    report = certeq.report(game, horizon=horizon, simulate=False)
    fixed = report.certificate.get("measured", report.certificate)["fixed_mix"]
    mixing, learning = of_kind(report, Code)[:2]
    assert run(mixing, None)["chances"] == pytest.approx([float(Fraction(weight)) for weight in fixed["x"]])
    assert "Learner(" in learning.text


@pytest.mark.parametrize("name", FAMILIES)
def test_each_constant_of_the_proposition_follows_from_the_certificate(name):
    report = certeq.report(FAMILIES[name]["game"], horizon=100, simulate=False)
    [proposition] = of_kind(report, Proposition)
    parameters = {claims["name"]: claims for claims in report.certificate["parameters"]}
    upper = {"bound": r"Lₙ ≤ (\S+) for every n", "bound_at_horizon": r"Lₙ ≤ (\S+) at n"}
    upper["log_coefficient"] = r"limsup Lₙ/log n ≤ (\S+)[,.](?: |$)"
    lower = {"linear_rate": r"“([^”]*)”, then liminf Lₙ/n ≥ (\S+)\.", "log_floor": r"“([^”]*)”, then .*log n ≥ (\S+)\."}
    checked = 0
    for strategy in CERTIFIED:
        claim = next((claim for claim in proposition.claims if f" {strategy.label}" in claim.split(",")[0]), "")
        losses = {true: claims.get(strategy.certificate_field) for true, claims in parameters.items()}
        for key, pattern in upper.items():
            for stated in re.findall(pattern, claim):
                assert all(Fraction(loss[key]) <= Fraction(stated) for loss in losses.values())
                checked += 1
        for key, pattern in lower.items():
            for true, stated in re.findall(pattern, claim):
                assert 0 < Fraction(stated) <= Fraction(losses[true][key])
                checked += 1
    assert checked >= 3
    assert ("Theorem 4.1" in proposition.source) == report.certificate["conditions"]["C1"]
    assert ("Theorem 5.2" in proposition.source) == report.certificate["conditions"]["C2"]


def test_the_proposition_says_when_a_bound_is_only_the_trivial_one():
    [proposition] = of_kind(certeq.report("near-tie", horizon=100, simulate=False), Proposition)
    assert "only the trivial bound" in proposition.claims[0]


def test_a_report_on_counts_promises_only_what_the_measured_section_does():
    report = certeq.report("field-trial", horizon=100)
    assert not re.search(r"bounded|loses nothing|log n|Theorem", report.text("md"))
    [proposition] = of_kind(report, Proposition)
    assert "with probability at least 99%" in proposition.assumptions
    measured = report.certificate["measured"]["value_biased"]
    rate, constant = re.search(r"Lₙ ≤ (\S+)·n \+ (\S+)", proposition.claims[1]).groups()
    assert Fraction(rate) >= Fraction(measured["rate"])
    assert Fraction(constant) >= Fraction(measured["constant"])
    figures = {figure.name: figure for figure in figures_in(report.blocks)}
    assert list(figures) == ["worlds-1", "worlds-2", "intervals"]
    assert len(styles(drawn(figures["worlds-1"]))["--"]) == 12
    assert not styles(drawn(figures["intervals"]))["--"]


def test_results_for_named_laws_are_not_credited_to_the_paper():
    report = certeq.report(GAUSSIAN, simulate=False)
    assert "Theorem" not in report.text("md")
    assert "certeq's own, and not the paper's" in of_kind(report, Proposition)[0].source


def test_a_game_of_one_column_has_no_opponent():
    played = certeq.simulate(ARMS, true="a=0.3,b=0.2", horizon=10, runs=2, seed=1)
    for text in (arms().text("md"), str(certeq.check(ARMS)), certeq.report(played).text("md")):
        assert not re.search("opponent|best-reply", text)


def test_many_games_fold_their_detail_and_draw_those_of_the_verdict():
    blocks = arms().blocks
    in_view = [block for block in blocks if not isinstance(block, Fold)]
    assert [len(block.rows) for block in in_view if isinstance(block, Table)] == [len(CERTIFIED)]
    captions = " ".join(figure.caption for figure in figures_in(in_view))
    named = re.findall(r'(?:log n when|MLE.*: when) ("[^"]*")', " ".join(getattr(b, "text", "") for b in in_view))
    assert len(named) == 2
    assert all(name in captions for name in named)
    assert "at n = 1 " not in arms().text("md")


def test_solid_lines_are_proven_and_dashed_ones_simulated():
    for figure in figures_in(arms().blocks):
        if figure.name.startswith("loss"):
            lines = styles(drawn(figure))
            assert all(label.startswith("proven") for label in lines["-"])
            assert (bool(lines["-"]), lines["--"], lines[":"]) == (True, ["simulated mean"], [])
    played = certeq.simulate("jammer", true="t1", horizon=100, runs=5, seed=1)
    lines = played.plot(Figure().add_subplot()).lines
    by_style = {line.get_linestyle(): list(line.get_ydata()) for line in reversed(lines)}
    assert by_style == {"-": [float(p.bound) for p in played.curve], "--": [p.loss for p in played.curve]}


def test_a_cell_of_a_heat_map_is_the_largest_over_the_unknowns_left_out():
    unknowns = {name: [0.2, 0.8] for name in "abcd"} | {"e": [0.1, 0.5, 0.9]}
    game = {"unknowns": unknowns, "parameters": [{"bernoulli": [[name] for name in unknowns]}]}
    summary = certeq.advise(certeq.check(game, bounds=False)).by_unknown
    amounts = [Fraction(int(number)) for number in np.random.default_rng(0).integers(100, size=48)]
    sides = sides_for(summary, amounts)
    [left_out] = set(range(5)) - {*sides.across, *sides.up}
    cube = np.array(amounts).reshape(2, 2, 2, 2, 3).transpose(*sides.up, *sides.across, left_out)
    cells = largest_by_cell(summary, sides, amounts)
    assert cells.tolist() == cube.max(axis=-1).reshape(cells.shape).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at most 1.5·log n.", r"at most $1.5\,\log n$."),
        ("≥ 1.07e-17·n", r"$\ge 1.07\times 10^{-17}\,n$"),
        ("Lₙ ≤ 2 at n = 1,000, and Kₜ = t^(3/2)", r"$L_n \le 2$ at $n = 1{,}000$, and $K_t = t^{3/2}$"),
        ("d ≤ −δ + M·I", r"$d \le -\delta + M\cdot I$"),
        ("Part I: Theorem 5.1, 3/4", "Part I: Theorem 5.1, 3/4"),
        ('when "log n" or d is true', "when “log n” or d is true"),
        (r"1e3 \x $", r"1e3 \textbackslash{}x \$"),
    ],
)
def test_formulas_are_set_as_mathematics_and_names_as_text(text, expected):
    assert Typesetter(["d", "1e3", *["log n"] * ("when" in text)])(text) == expected


def test_each_table_of_a_fragment_has_a_caption_and_a_label_of_its_own(tmp_path):
    arms().save(tmp_path / "arms.tex", fragment=True)
    text = (tmp_path / "arms.tex").read_text()
    labels = re.findall(r"\\caption\{.+\}\\label\{(tab:arms-[a-z0-9-]+)\}", text)
    assert len(set(labels)) == text.count(r"\begin{tabular}") > 5
    assert "log n" not in text.replace(r"\log n", "")
    assert text.index(r"\begin{proposition}") < text.index(r"\begin{table*}")


class Uniform:
    def __init__(self, family, rng):
        self.mixed_action = [1 / len(family.rows)] * len(family.rows)

    def observe(self, row, column, reward):
        pass


def test_a_comparison_has_the_users_learner_under_its_own_name(tmp_path):
    played = certeq.simulate("jammer", true="t0", strategy=["mle", Uniform], horizon=30, runs=3, seed=1)
    report = certeq.report(played, legend={"Uniform": "Ours, 50%"}, scale="panels", title="")
    table = of_kind(report, Table)[0]
    assert [row[0] for row in table.rows] == ["MLE", "Ours, 50%"]
    assert table.rows[1][1::4] == (f"{played.strategies[1].loss:g}", "none")
    [figure] = figures_in(report.blocks)
    assert [axes.get_title() for axes in drawn(figure).figure.axes[1:]] == ["MLE", "Ours, 50%"]
    report.save(tmp_path / "ours.tex", fragment=True)
    text = (tmp_path / "ours.tex").read_text()
    assert re.findall(r"\\label\{(.*?)\}", text) == ["tab:ours-comparison", "fig:ours-loss"]
    assert (tmp_path / "ours-figures" / "loss.pdf").exists()
    scales = [played.plot(Figure().add_subplot(), scale=scale).get_yscale() for scale in ("linear", "log")]
    assert scales == ["linear", "symlog"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--plot", "p.png", "--scale", "logs"], 'Did you mean "log"'),
        (["--plot", "p.png", "--legend", "ucb=U"], "unknown strategy in the legend"),
        (["--scale", "log"], "Add --plot or --report"),
        (["--fragment"], "a form of --report"),
        (["--report", "r.doc"], "unknown report format"),
        (["--report", "r.md", "-o", "r.md"], "both the report and the data"),
    ],
)
def test_a_bad_option_for_a_comparison_is_refused_before_play(options, complaint, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, err = cli("simulate", "jammer", "--true", "t0", *options)
    assert (code, out, list(tmp_path.iterdir())) == (2, "", [])
    assert complaint in " ".join(err.split())


@pytest.mark.filterwarnings("error")
def test_a_name_in_another_script_stays_text_in_a_pages_pictures():
    family = certeq.Family.bernoulli([[[0.5], [0.2]], [[0.5], [0.8]]], names=["弱<", "强"])
    pictures = re.findall(r'base64,([^"]+)"', certeq.report(family, simulate=False).text())
    assert "弱<" in "".join(ElementTree.fromstring(b64decode(pictures[0])).itertext())


def test_the_advice_for_a_horizon_admits_a_lesser_bound_for_probing():
    certificate = certeq.check("jammer", horizon=2)
    assert "No proven bound is less" in verdict(certificate)[0].text
    lowered = [
        replace(c, probing=replace(c.probing, bound_at_horizon=Fraction(1, 1000))) for c in certificate.parameters
    ]
    assert "lesser bound, 0.001" in verdict(replace(certificate, parameters=tuple(lowered)))[0].text


def test_many_changed_numbers_are_summed_up():
    game = {"parameters": [{"bernoulli": [[k / 97 for k in range(1, 60)]]}]}
    said = " ".join(str(certeq.check(game, bounds=False)).split())
    assert "Read 59 numbers" in said
    assert said.count("/97,") <= 4
