import importlib
import os
import subprocess
import sys
from pathlib import Path

import certeq
from certeq.symbolic.compiled import module_digest

SOURCES = {
    "constants": "STEP = 1",
    "shapes": "from typing import NamedTuple\nclass Pair(NamedTuple):\n    first: int\n    second: int",
    "callee": "from certeq.symbolic.compiled import kernel\nfrom toy.constants import STEP\n"
    "@kernel\ndef shifted(x):\n    return x + STEP",
    "caller": "from certeq.symbolic.compiled import kernel\nfrom toy.callee import shifted\n"
    "from toy.shapes import Pair\n@kernel\ndef top(pair):\n    return shifted(pair.first)\n"
    "print(top(Pair(10, 20)), sum(top.stats.cache_hits.values()))",
}


def test_a_cached_kernel_follows_an_edit_to_another_file(tmp_path):
    (package := tmp_path / "toy").mkdir()
    for name, source in SOURCES.items():
        (package / f"{name}.py").write_text(source)

    def result_and_hits(name="constants", old="", new=""):
        path = package / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))
        command = [sys.executable, "-B", "-c", "import toy.caller"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert result_and_hits() == ["11", "0"]
    assert result_and_hits() == ["11", "1"]
    assert result_and_hits("constants", "1", "2") == ["12", "0"]
    assert result_and_hits("callee", "x + STEP", "x - STEP") == ["8", "0"]
    assert result_and_hits("shapes", "first: int\n    second", "second: int\n    first") == ["18", "0"]


def test_no_module_defines_a_constant_after_its_first_kernel():
    root = Path(certeq.__file__).parent
    modules = [
        ".".join(["certeq", *path.relative_to(root).with_suffix("").parts])
        for layer in ("symbolic", "checks", "sim")
        for path in (root / layer).rglob("*.py")
        if any(mark in path.read_text() for mark in ("\n@kernel", "\n@inner", "\n@entry", "\n@outlined"))
    ]
    assert len(modules) > 5
    for name in modules:
        importlib.import_module(name)
        assert module_digest(name) == module_digest.__wrapped__(name), name
