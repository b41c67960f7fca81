"""The published JSON Schema describes what `check` writes, and is no stricter than the verifier."""

import json
from pathlib import Path

import pytest
from forging import changed
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import certeq
from certeq.files.kinds import kind_of
from certeq.files.loading import examples
from certeq.strategies import families

TESTS = Path(__file__).parents[1]
SCHEMA = json.loads((TESTS.parent / "docs/reference/certificate.schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)
STORED = [json.loads(path.read_text()) for path in sorted(TESTS.glob("stored/*.json")) if path.stem != "bandit"]


def places(node, path=()):
    yield path, node
    for key, entry in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield from places(entry, (*path, key))


def test_the_schema_is_valid_and_accepts_the_stored_certificates():
    Draft202012Validator.check_schema(SCHEMA)
    assert len(STORED) > 10
    for document in STORED:
        VALIDATOR.validate(document)


@pytest.mark.parametrize("name", [name for name in examples() if not kind_of(name)[0].startswith("bandit")])
def test_the_schema_accepts_each_example(name):
    family = certeq.load(name)
    if not isinstance(family, certeq.Family):
        family = certeq.load(name, set={symbol: str((low + high) / 2) for symbol, low, high in family.symbols})
    if family.grid:
        document = json.loads(certeq.export(family, "json"))
        fewer = {each.name: [str(each.levels[0]), str(each.levels[-1])] for each in family.grid.unknowns}
        family = document | {"unknowns": fewer}
    VALIDATOR.validate(json.loads(certeq.check(family, horizon=10**6).to_json()))


OPTIONS = [{}, {"bounds": False}, {"horizon": 10**18, "exponent": "5/4"}, {"truncation": 50, "repair": True}]


@settings(max_examples=40)
@given(families() | families(objective="minimize"), st.sampled_from([*OPTIONS, {"tune": True}]))
def test_the_schema_accepts_random_families_with_each_option(family, options):
    VALIDATOR.validate(json.loads(certeq.check(family, **options).to_json()))


def test_the_schema_and_the_verifier_reject_an_unknown_key_in_every_kind_of_object():
    kinds = {
        frozenset(node): (document, path)
        for document in STORED
        for path, node in places(document)
        if isinstance(node, dict) and "distributions" not in path
    }
    assert len(kinds) > 25
    for document, path in kinds.values():
        forged = changed(document, (*path, "regret"), "0")
        assert not VALIDATOR.is_valid(forged), path
        assert not certeq.verify(forged).valid, path


@settings(max_examples=200)
@given(st.data(), st.sampled_from([None, True, -1, 0, 0.5, "", "0", "1e3", "1/0", "quadratic", [], [0], {}]))
def test_what_the_schema_rejects_the_verifier_rejects(data, junk):
    document = STORED[data.draw(st.integers(0, len(STORED) - 1))]
    forged = changed(document, data.draw(st.sampled_from([path for path, _ in places(document) if path])), junk)
    assert not certeq.verify(forged).valid or VALIDATOR.is_valid(forged)
