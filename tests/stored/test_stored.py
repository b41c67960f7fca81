"""Certificates that earlier releases wrote must open in every later one. Add files here, and never rewrite one."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

import certeq

FOLDER = Path(__file__).parent
# The start of each game's digest, and the number of claims that its certificate proves.
STORED = {
    "floor-and-refuted-choices": ("9cd792b1b973", 44),
    "compensation": ("97cf4b31cf4a", 42),
    "trap-with-moves": ("34f353ce996b", 38),
    "some-choices": ("1a9d0052c9b5", 27),
    "guarantees": ("c0494b663662", 36),
    "teams": ("aa95154fc39c", 67),
    "zones": ("965e6f467e06", 51),
    "finite-states": ("fd7613c47bd6", 51),
    "costs": ("67af632098a6", 44),
    "counts": ("2629fcc97f1e", 37),
    "signals-and-pins": ("adafbea133a6", 42),
    "measured-bounds": ("7574ca75f227", 7),
    "measured-conditions": ("1ceb4267f467", 7),
    "plan-with-way-in": ("e9c754b3c0e0", 62),
    "markers": ("218d9705a7d6", 56),
    "cover": ("5a8f7d3633d9", 72),
    "unknowns-and-budgets": ("6d0135303d7a", 92),
    "gain": ("15fcd052d2e9", 80),
    "visits": ("24ac55dcdd7c", 67),
    "twins": ("18d51e6b4ce9", 111),
    "trap-with-parts": ("a6aa5e09501b", 199),
    "gaussian-guards": ("9d97e31fdf02", 73),
    "gaussian-way-in": ("ad725614a145", 58),
    "poisson": ("918e1275c2c8", 48),
    "probing": ("f6ba6c0cec9a", 53),
    "bandit": ("e0e64e681d25", 4),
}
FAMILIES = sorted(STORED.keys() - {"bandit"})


def stored(name):
    path = FOLDER / f"{name}.json"
    return path, json.loads(path.read_text())


def keys_in(data):
    if isinstance(data, dict):
        yield from (key for key, entry in data.items() if entry not in (None, []))
    for entry in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from keys_in(entry)


def test_the_files_cover_every_field_of_the_format():
    assert {path.stem for path in FOLDER.glob("*.json")} == STORED.keys()
    schema = json.loads((FOLDER.parents[1] / "docs/reference/certificate.schema.json").read_text())

    def fields(node):
        if isinstance(node, dict):
            yield from node.get("properties", ())
        for entry in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
            yield from fields(entry)

    assert set(fields(schema)) <= set(keys_in([stored(name)[1] for name in FAMILIES]))


@pytest.mark.parametrize("name", STORED)
def test_a_stored_certificate_verifies(name):
    path, _ = stored(name)
    result = certeq.verify(path, game=path)
    assert result.errors == ()
    assert (result.game_digest[7:19], len(result.claims)) == STORED[name]


@pytest.mark.parametrize("name", FAMILIES)
def test_a_stored_certificate_serves_as_its_game(name):
    path, document = stored(name)
    again = certeq.check(path).to_dict()
    assert again["exponent"] == document["exponent"]
    for old, new in zip(document["parameters"], again["parameters"], strict=True):
        for key in ("name", "value", "x_star", "relevant_rows", "relevant_columns", "C1", "C1_choices", "C2", "C3"):
            assert new[key] == old[key]


@pytest.mark.parametrize("name", FAMILIES)
def test_a_stored_certificate_can_be_reported(name, tmp_path):
    certeq.report(stored(name)[0], simulate=False).save(tmp_path / "report.md")
    assert stored(name)[1]["parameters"][0]["name"] in (tmp_path / "report.md").read_text()


def test_a_stored_bandit_certificate_serves_as_its_game():
    path, document = stored("bandit")
    values = certeq.solve_bandit(path, first=document["first"], exact=True).values(tuple(document["state"]))
    assert values == tuple(Fraction(document["values"][player]) for player in "AB")
