"""The manual's navigation, from the files under docs/. The pages themselves hold no Sphinx markup."""

import shutil
from pathlib import Path

from pygments.lexers import TextLexer

CAPTIONS = {"how-to": "How to", "reference": "Reference", "api": "Python API", "theory": "Theory"}
"""The folders that come first, in order. Any other follows under its own name."""
TUTORIAL = "docs/tutorial"


def toctree(caption, pages):
    return "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", "", *pages, "```", ""])


def add_navigation(app, name, source):
    """List every page in the sidebar: by folder, and within one in the order in which the README links to them."""
    if name != app.config.root_doc:
        return
    readme = source[0]

    def place(page):
        link = readme.rfind(f"({page}.md)")
        return link < 0, link, page

    sections = {folder: [] for folder in CAPTIONS}
    loose = []
    for page in sorted(app.env.found_docs - {name, TUTORIAL}, key=place):
        parts = page.split("/")
        if len(parts) > 2:
            sections.setdefault(parts[1], []).append(page)
        else:
            loose.append(page)
    source[0] += toctree("Start", [TUTORIAL])
    for folder, pages in sections.items():
        source[0] += toctree(CAPTIONS.get(folder, folder.capitalize()), pages)
    source[0] += toctree("The project", loose)


def add_index(app, error):
    """A web server looks for index.html."""
    if error is None and app.builder.format == "html":
        shutil.copyfile(Path(app.outdir, f"{app.config.root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", add_navigation)
    app.connect("build-finished", add_index)
    return {"parallel_read_safe": True}
