"""The public names have real types and whole docstrings, and every example in a docstring runs."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

import certeq
import certeq.strategies
import certeq.testing

PACKAGE = Path(certeq.__file__).parent
SOURCES = [path for folder in ("", "*/", "*/*/", "*/*/*/") for path in sorted(PACKAGE.glob(f"{folder}*.py"))]
WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in SOURCES
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_print_what_the_docstrings_say(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE, verbose=False)
    report = []
    for example in doctest.DocTestFinder().find(import_module(name), extraglobs={"certeq": certeq}):
        runner.run(example, out=report.append)
    assert runner.tries
    assert not report, "".join(report)


def public_callables():
    modules = (certeq, certeq.strategies, certeq.testing)
    members = [getattr(module, name) for module in modules for name in module.__all__]
    return [member for member in members if inspect.isfunction(member)]


@pytest.mark.parametrize("function", public_callables(), ids=lambda function: function.__name__)
def test_each_public_function_has_real_types_and_a_whole_docstring(function):
    text = inspect.getdoc(function)
    declared = inspect.signature(inspect.unwrap(function))
    hints = [declared.return_annotation]
    for name, parameter in declared.parameters.items():
        assert re.search(rf"^    \**{name}: ", text, re.MULTILINE), f"describe {name} under Args"
        hints.append(parameter.annotation)
    assert not [hint for hint in hints if hint in (Any, object, inspect.Parameter.empty)]
    assert "\nExample:\n" in text
    assert ("\nReturns:\n" in text) == (declared.return_annotation is not None)


def test_the_program_that_mypy_checks_uses_every_public_name():
    program = (Path(__file__).parent / "typed_program.py").read_text(encoding="utf-8")
    assert set(certeq.__all__) <= set(re.findall(r"certeq\.(\w+)", program))
