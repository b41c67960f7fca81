"""Every example in the README and the manual runs, and prints what the page says."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

import certeq
from certeq.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^)#:]*)(?:#([^)]*))?\)")
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def name_of(page):
    return str(page.relative_to(ROOT))


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def squeezed(text):
    """Text without what depends on the terminal's width."""
    return " ".join(re.sub("─+", "─", text).split())


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_examples_print_what_the_page_says(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, title, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(body, encoding="utf-8")
            monkeypatch.syspath_prepend(tmp_path)
        elif language == "pycon":
            example, report = doctest.DocTestParser().get_doctest(body, names, page.name, str(page), 0), []
            doctest.DocTestRunner(optionflags=FLAGS, verbose=False).run(example, out=report.append, clear_globs=False)
            assert not report, "".join(report)
            names = example.globs
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", body, re.MULTILINE):
                program, *arguments = shlex.split(command)
                assert program == "certeq"
                code, out, err = cli(*arguments)
                printed = out + err + (f"[exit {code}]" if code else "")
                assert bool(code) == ("[exit " in shown), f"{command}\n{printed}"
                assert doctest.OutputChecker().check_output(squeezed(shown), squeezed(printed), FLAGS), (
                    f"{command}\n{printed}"
                )


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_to_a_file_and_its_heading(page):
    for target, anchor in LINK.findall(prose(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(path).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    listed = {ROOT / target for target, _ in LINK.findall(prose(PAGES[0]))}
    assert set(PAGES[1:]) <= listed


def test_the_reference_names_every_command_and_function():
    commands, python = (prose(ROOT / "docs" / "reference" / name) for name in ("commands.md", "python.md"))
    assert [name for name in COMMANDS if f"`{name}`" not in commands] == []
    assert [name for name in certeq.__all__ if f"`{name}`" not in python] == []


def test_every_cited_label_heads_a_section_of_the_theory():
    theory = "".join(prose(page) for page in (ROOT / "docs" / "theory").glob("*.md"))
    labels = set(re.findall(r"^#+ ([ABD]\d)\. ", theory, re.MULTILINE))
    layers = ("certeq", "symbolic", "checks", "sim", "reports")
    sources = [path for layer in layers for path in (ROOT / layer).rglob("*.py")]
    for path in PAGES + sources:
        assert set(re.findall(r"\b[ABD]\d\b", path.read_text(encoding="utf-8"))) <= labels, name_of(path)
