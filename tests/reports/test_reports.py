import html
import json
import os
import re
import shutil
import subprocess
from functools import cache

import numpy as np
import pytest
from known import FAMILIES
from markdown_it import MarkdownIt

import certeq
from certeq.checks.certificate.stored import stored_certificate
from certeq.reports.blocks import Heading, Paragraph, figures_in
from certeq.reports.pages.page import Report

NAMES = ["</script><script>document.title='x'</script><!--", r"100%_\input{x} $a^b$ & #1 | *b* [l](u) ~ é 中 `c`"]
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")


@cache
def awkward():
    means = [[[0.6, 0.1], [0.1, 0.2]], [[0.6, 0.1], [0.1, 0.8]]]
    family = certeq.Family.bernoulli(means, names=NAMES, rows=["[r]", "*r"], columns=["<b>c</b>", "--c"])
    return certeq.report(family, horizon=100, runs=20)


def compiled(path):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", path.name]
    ended = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace")
    assert ended.returncode == 0, ended.stdout[-2000:]
    return ended.stdout


def test_a_report_follows_the_readers_questions_and_tells_proven_from_simulated():
    blocks = awkward().blocks
    assert blocks[1].text.startswith("Use the value-biased strategy")
    assert [(block.text, block.tag) for block in blocks if isinstance(block, Heading)] == [
        ("What to play", "proven"),
        ("What it costs", "proven and simulated"),
        ("Why", "proven"),
        ("How to check it", ""),
        ("For a paper", "proven"),
        ("Details", ""),
    ]
    names = ["loss-1", "loss-2", "loss-3", "loss-4", "confusion", "information", "frontier"]
    assert [figure.name for figure in figures_in(blocks)] == names


def test_the_page_is_self_contained_and_its_certificate_verifies(cli, tmp_path):
    awkward().save(page := tmp_path / "report.html")
    text = page.read_text()
    assert set(re.findall(r'(?:src|href)="(.{5})', text)) == {"data:"}
    assert text.count("<script") == 1
    assert all(name in html.unescape(text) for name in NAMES)
    code, out, _ = cli("verify", page)
    assert (code, "C1 fails" in out, "text was not checked" in " ".join(out.split())) == (0, True, True)
    page.write_text(text.replace('"C1": false', '"C1": true'))
    assert cli("verify", page).code == 1


@pytest.mark.skipif(not BROWSER, reason="no browser")
def test_a_browser_shows_names_as_text(tmp_path):
    awkward().save(page := tmp_path / "report.html")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    command = [BROWSER, *flags.split(), "--disable-component-update", f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    dom = subprocess.run([*command, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=120).stdout
    assert "<title>2 parameters" in dom
    assert (dom.count("<img"), dom.count("<script"), dom.count("<b>")) == (7, 1, 0)
    assert html.escape(NAMES[0], quote=False) in dom


def test_markdown_keeps_names_as_text_and_links_its_figures(tmp_path):
    awkward().save(path := tmp_path / "my report.md")
    page = MarkdownIt("commonmark").enable("table").render(path.read_text())
    assert not re.search("<(script|b|a|code)>.*?[rc]</|<a ", page.replace("<pre><code>", ""))
    assert all(f"<td>{name}</td>" in html.unescape(page) for name in NAMES)
    links = re.findall(r'<img src="([^"]+)"', page)
    assert len(links) == 7
    assert all((tmp_path / link).exists() for link in links)


@needs_latex
def test_latex_compiles_with_its_figures_and_as_a_fragment(tmp_path):
    awkward().save(tmp_path / "my_report%.tex")
    (tmp_path / "my_report%.tex").rename(tmp_path / "report.tex")
    log = compiled(tmp_path / "report.tex")
    assert "confusion.pdf" in log.replace("\n", "")
    awkward().save(tmp_path / "tables.tex", fragment=True)
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{amssymb,array,booktabs,graphicx}"
    (tmp_path / "paper.tex").write_text(preamble + r"\begin{document}\input{tables}\end{document}")
    log = compiled(tmp_path / "paper.tex")
    assert not re.search(r"Overfull .hbox \(\d\d|too large|multiply defined", log)


@needs_latex
def test_latex_compiles_whatever_the_characters(tmp_path):
    codes = [*range(0x530), *range(0x2000, 0x2300), 0xFEFF, 0x1F600]
    lines = [Paragraph(" ".join(map(chr, codes[k : k + 100]))) for k in range(0, len(codes), 100)]
    Report("^^5cinput", lines).save(tmp_path / "all.tex")
    assert "Missing character" not in compiled(tmp_path / "all.tex")


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("bounds", [True, False])
def test_a_stored_certificate_is_read_whole_and_reported_as_it_stands(name, bounds):
    document = json.loads(certeq.check(FAMILIES[name]["game"], bounds=bounds).to_json())
    assert stored_certificate(document).to_dict() == document
    page = certeq.report(document, simulate=False)
    assert page.certificate == document
    assert "Theorem 5.2" in page.text("md")


def test_a_forged_certificate_gets_no_report(cli, tmp_path):
    document = certeq.check("safe-row").to_dict()
    document["parameters"][0]["C2"] = True
    (tmp_path / "forged.json").write_text(json.dumps(document))
    code, _, err = cli("report", tmp_path / "forged.json", "-o", tmp_path / "report.html")
    assert (code, "not valid" in err, (tmp_path / "report.html").exists()) == (1, True, False)


def test_many_parameters_are_summed_up_and_then_all_listed():
    family = certeq.Family.bernoulli(np.random.default_rng(0).integers(1, 4, (40, 2, 2)) / 4)
    text = certeq.report(family, simulate=False).text("html")
    assert "12 of the 40 parameters" in text
    assert all(f">t{k}</td>" in text for k in range(40))


@pytest.mark.parametrize(("example", "figures"), [("scanner-range", 1), ("shared-fishery", 4), ("mail-filter", 3)])
def test_other_kinds_of_game_get_a_report(example, figures, cli, tmp_path):
    assert cli("report", example, "--no-simulate", "--runs", 100, "-o", tmp_path / "r.html").code == 0
    assert (tmp_path / "r.html").read_text().count("<img") == figures
    assert cli("verify", tmp_path / "r.html").code == (2 if example == "scanner-range" else 0)


def test_results_show_in_a_notebook_with_names_as_text():
    family = certeq.Family.bernoulli([[[0.5]], [[0.6]]], names=NAMES)
    for result in (certeq.check(family), certeq.solve(family), certeq.divergences(family, true=NAMES[0])):
        shown = result._repr_html_()
        assert "<table>" in shown
        assert "<script" not in shown
