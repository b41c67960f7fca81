"""Answers by unknown, against the definitions and checks of the families that knowing an unknown would leave."""

import json
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import certeq

SAFE_ROW = {
    "rows": ["safe", "bold"],
    "columns": ["left", "right"],
    "unknowns": {"shelter": [0.5, 0.6], "luck": [0.1, 0.3, 0.9]},
    "parameters": [{"bernoulli": [["shelter", "shelter"], ["luck", "luck"]]}],
}
ENTRIES = ["0", "1/2", "1", "a", "a", "b", "b", "c", "1 - a", "b*c"]
LEVELS = st.lists(st.sampled_from(["0", "1/4", "1/2", "1"]), min_size=2, max_size=3, unique=True)


def text_of(result):
    return " ".join(repr(result).split())


@st.composite
def grids(draw):
    height = draw(st.integers(2, 3))
    width = draw(st.integers(1, 2))
    rest = draw(st.lists(st.sampled_from(ENTRIES), min_size=height * width - 2, max_size=height * width - 2))
    entries = draw(st.permutations(["a", "b", *rest]))
    unknowns = {name: draw(LEVELS) for name in "abc" if any(name in entry for entry in entries)}
    parameters = [{"bernoulli": np.reshape(entries, (height, width)).tolist()}]
    if draw(st.booleans()):
        parameters.append({"name": "plain", "bernoulli": [["a"] * width] + [["1/2"] * width] * (height - 1)})
    return {
        "unknowns": unknowns,
        "parameters": parameters,
        "objective": draw(st.sampled_from(["maximize", "minimize"])),
    }


def hidden_pairs(certificate):
    """Each (θ, θ', j, loss) in which j shows no difference under x*(θ), with what that loses if θ' is true."""
    family = certificate.game
    sign = -1 if family.objective == "minimize" else 1
    games = list(enumerate(certificate.parameters))
    for (played, believed), (other, truth), column in product(games, games, range(len(family.columns))):
        rows = believed.relevant_rows
        if all(family.cell_law(played, row, column) == family.cell_law(other, row, column) for row in rows):
            earned = sum(believed.x_star[row] * Fraction(str(family.cell_law(other, row, column).mean)) for row in rows)
            yield played, other, column, sign * (truth.value - earned), sign * (truth.value - believed.value) > 0


@settings(max_examples=25)
@given(grids())
def test_the_causes_are_those_of_the_definitions(game):
    certificate = certeq.check(game, bounds=False)
    summary = certeq.advise(certificate).by_unknown
    listed = json.loads(certificate.to_json())["game"]
    pairs = list(hidden_pairs(certificate))
    positions = np.array(summary.positions)
    for axis, answers in enumerate(summary.unknowns):
        alone = [pair for pair in pairs if np.flatnonzero(positions[pair[0]] != positions[pair[1]]).tolist() == [axis]]
        traps = [(true, loss) for _, true, _, loss, _ in alone if loss > 0]
        assert answers.C1_alone == len({true for true, _ in traps})
        assert (answers.C1_witness and answers.C1_witness.loss) == max((loss for _, loss in traps), default=None)
        hiding = {
            (played, other, column)
            for played, other, column, _, better in alone
            if better and column in certificate.parameters[played].relevant_columns
        }
        assert answers.C3_alone == len({played for played, _, _ in hiding})
        if hiding:
            witness = answers.C3_witness
            assert (*map(certificate.game.index, (witness.parameter, witness.rival)), witness.column) in hiding
        known = []
        for level, tally in enumerate(answers.levels):
            members = np.flatnonzero(positions[:, axis] == level)
            kept = [listed["parameters"][k] | {"x_star": certificate.parameters[k].x_star} for k in members]
            known += certeq.check(listed | {"parameters": kept}, bounds=False).parameters
            assert tally.C1_fails == sum(not certificate.parameters[k].C1 for k in members)
            if answers.name in game["unknowns"]:
                wanted = f"{answers.name}={tally.label}"
                assert all((wanted in entry["name"].split(",")) != (tally.label == "unused") for entry in kept)
        assert answers.C1_if_known == sum(not claims.C1 for claims in known)
        assert answers.C2_if_known == sum(not claims.C2 for claims in known)


@pytest.fixture(scope="module")
def certificate():
    return certeq.check(SAFE_ROW, horizon=1000)


def test_check_names_the_unknown_and_the_cells_that_make_the_trap(certificate):
    text = text_of(certificate)
    assert "C1 fails in 2 of the 6 games" in text
    assert "An error in luck alone is enough to break C1. Knowing luck would mend C1" in text
    assert '"shelter=0.5,luck=0.9" is true, and luck is taken for 0.1. It shows only in row "bold", which the' in text
    assert "No proven floor involves shelter." in text
    assert "between the levels" not in text


def test_the_figures_are_the_certificates_own(certificate):
    summary = certeq.advise(certificate).to_dict()["by_unknown"]
    shelter, luck = summary["unknowns"]
    bounds = [claims.value_biased.bound_at_horizon for claims in certificate.parameters]
    figure = "value_biased.bound_at_horizon"
    assert [Fraction(level["largest"][figure]) for level in luck["levels"]] == [max(bounds[k::3]) for k in range(3)]
    assert summary["worst"][figure] == [k for k, bound in enumerate(bounds) if bound == max(bounds)]
    assert [level["mle_linear"] for level in luck["levels"]] == [0, 0, 2]
    assert (luck["cells"], shelter["floor"]) == ([[1, 0], [1, 1]], "0")
    assert 0 < Fraction(luck["floor"]) <= Fraction(summary["overall"]["largest"]["any_learner.log_coefficient"]) * 1.01
    assert summary["overall"]["largest"]["mle.bound"] is None


def test_a_report_of_a_stored_certificate_has_the_same_answers(certificate):
    stored = json.loads(certificate.to_json())
    assert "An error in luck alone is enough" in certeq.report(stored, simulate=False).text("md")


def test_a_listed_family_answers_by_its_factors_even_in_part_and_in_any_order():
    means = [[[a, a], [b, 0.5], [0.1, c]] for a, b, c in product([0.6, 0.4], [0.9, 0.2, 0.3], [0.1, 0.5, 0.7])]
    for kept in (means, means[::-1], means[1:]):
        certificate = certeq.check(certeq.Family.bernoulli(kept), bounds=False)
        summary = certeq.advise(certificate).by_unknown
        assert [each.name for each in summary.unknowns] == ["row 0", "cell (1, 0)", "cell (2, 1)"]
        assert [level.label for level in summary.unknowns[1].levels] == ["0.2", "0.3", "0.9"]
        assert [summary.unknowns[1].levels[own[1]].label for own in summary.positions] == [str(m[1][0]) for m in kept]
        assert "found from the laws" in text_of(certificate)


def test_a_long_name_of_levels_is_printed_whole():
    names = [f"quality_of_channel_{k}" for k in range(4)]
    arms = [[entry] for entry in (0.5, *names)]
    game = {"unknowns": dict.fromkeys(names, (0.2, 0.8)), "parameters": [{"bernoulli": arms}]}
    certificate = certeq.check(game, bounds=False)
    assert certificate.conditions.C1_witness.true in "".join(repr(certificate).partition("By unknown")[0].split())


def test_a_family_with_no_factors_has_no_answers_by_unknown():
    means = np.random.default_rng(1).integers(0, 11, (30, 2, 3)) / 10
    for source in (certeq.Family.bernoulli(means), "inspection"):
        assert certeq.advise(certeq.check(source, bounds=False)).by_unknown is None


def test_errors_that_trap_only_together_are_told_so():
    entries = [[0.5], ["a*b"]]
    game = {"unknowns": {"a": [0.1, 0.9], "b": [0.1, 0.9]}, "parameters": [{"bernoulli": entries}]}
    assert "An error in any one of a, b is enough" in text_of(certeq.check(game, bounds=False))
    game["parameters"] = [{"name": "live", "bernoulli": entries}]
    game["unknowns"] = {"a": [0.1], "b": [0.1, 0.2]}
    game["parameters"].append({"name": "boon", "bernoulli": [[0.5], [0.9]]})
    assert "It takes errors in two unknowns or more" in text_of(certeq.check(game, bounds=False))


def test_knowing_an_unknown_that_some_games_lack_includes_knowing_that():
    parameters = [{"bernoulli": [[0.5], ["a"]]}, {"name": "boon", "bernoulli": [[0.5], [0.9]]}]
    certificate = certeq.check({"unknowns": {"a": [0.1, 0.8]}, "parameters": parameters}, bounds=False)
    assert "Knowing a, and whether the game uses it, would mend C1" in text_of(certificate)
