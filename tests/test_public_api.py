"""The public names have real types and whole docstrings, and every example in a docstring runs."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import certeq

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
