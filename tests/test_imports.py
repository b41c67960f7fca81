"""What the import linter's contracts cannot see."""

from pathlib import Path

import grimp
import networkx as nx

import certeq

PACKAGE = Path(certeq.__file__).parent


def test_no_module_imports_itself_by_way_of_a_package():
    """The linter compares siblings, and so misses a module that imports the `__init__` which imports it."""
    graph = grimp.build_graph("certeq", cache_dir=None)
    imports = nx.DiGraph({module: graph.find_modules_directly_imported_by(module) for module in graph.modules})
    assert [circle for circle in nx.strongly_connected_components(imports) if len(circle) > 1] == []
    assert list(imports.predecessors("certeq")) == []


def test_only_the_modules_that_a_contract_covers_import_by_name():
    sources = [path for folder in PACKAGE.iterdir() if folder.is_dir() for path in folder.rglob("*.py")]
    loaders = {
        path.relative_to(PACKAGE).as_posix()
        for path in [*sources, *PACKAGE.glob("*.py")]
        if any(call in path.read_text(encoding="utf-8") for call in ("import_module(", "__import__("))
    }
    assert loaders == {"cli/main.py", "reports/display.py", "reports/pages/page.py"}
