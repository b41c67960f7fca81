"""Digests of the code that makes a sweep's lines: certeq's own, and a user's learner."""

import ast
import hashlib
import importlib.metadata
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec, source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

_PACKAGES = ("certeq", "certeq.symbolic", "certeq.checks", "certeq.sim", "certeq.reports")
_LIBRARIES = ("highspy", "numba", "numpy", "python-flint", "scipy")
_ENVIRONMENT = {"environ", "getenv"}


def digest_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


@cache
def certeq_digest() -> str:
    """A digest of certeq's source, which can change while its version does not."""
    return _contents_digest(file for package in _PACKAGES for file in _source_files(package))


@cache
def software_digest() -> str:
    """A digest of certeq, Python, and the libraries whose floats or random numbers reach a line."""
    versions = [importlib.metadata.version(library) for library in _LIBRARIES]
    return digest_of(certeq_digest(), sys.version_info[:2], versions)


def installed_packages() -> list[str]:
    """The name and version of every installed package. A user's learner may rest on any."""
    return sorted(record.name for folder in _library_folders() for record in folder.glob("*.*-info"))


def module_of(strategy: object) -> str | None:
    """The top-level module of a strategy that is named as module:factory."""
    if not isinstance(strategy, str) or ":" not in strategy:
        return None
    return strategy.partition(":")[0].partition(".")[0]


class LearnerSource:
    """The source of a learner's module or package, and of all that it imports, short of installed libraries."""

    def __init__(self, module: str) -> None:
        self.modules: set[str] = set()
        self.files: set[Path] = set()
        self.reads_environment = False
        self._add(module)
        self.digest = _contents_digest(self.files)

    def _add(self, module: str) -> None:
        self.modules.add(module)
        for file in _source_files(module):
            self.files.add(file)
            nodes = _syntax_nodes(file)
            if any(getattr(node, "attr", getattr(node, "name", None)) in _ENVIRONMENT for node in nodes):
                self.reads_environment = True
            for imported in _imported_modules(nodes):
                if imported not in self.modules and _is_users(imported):
                    self._add(imported)


class LearnerMonitor:
    """Whether a learner's play in this process follows from its source alone. Make it before the learner is imported.

    It does not if the learner reads another file or the environment, or if its source is not what Python loaded.
    """

    def __init__(self, module: str) -> None:
        self._source = LearnerSource(module)
        self._file_names = {str(file) for file in self._source.files}
        loaded_earlier = not self._source.modules.isdisjoint(sys.modules)
        self._certain = bool(self._source.files) and not loaded_earlier and not self._source.reads_environment
        packages = [folder for package in _PACKAGES for folder in _folders(package)]
        self._known_folders = [*_library_folders(), *packages]
        if self._certain:
            sys.addaudithook(self._observe)

    def digest(self) -> str | None:
        """The digest of the source that has played so far, or None if that does not settle the play."""
        if self._certain and _contents_digest(self._source.files) != self._source.digest:
            self._certain = False
        return self._source.digest if self._certain else None

    def _observe(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not self._certain:
            return
        file, _, flags = arguments
        if isinstance(file, int) or flags & os.O_WRONLY or not self._called_by_learner():
            return
        name = os.path.abspath(os.fsdecode(file))
        with suppress(ValueError):
            name = source_from_cache(name)
        known = name in self._file_names or any(Path(name).is_relative_to(folder) for folder in self._known_folders)
        # Libraries look at the machine as they load.
        if not known and not name.startswith(("/proc/", "/sys/")) and os.path.isfile(name):
            self._certain = False

    def _called_by_learner(self) -> bool:
        frame: FrameType | None = sys._getframe()
        while frame is not None and os.path.abspath(frame.f_code.co_filename) not in self._file_names:
            frame = frame.f_back
        return frame is not None


@cache
def monitor_of(module: str) -> LearnerMonitor:
    """One for each process, as Python imports a module once."""
    return LearnerMonitor(module)


def _contents_digest(files: Iterable[Path]) -> str:
    """The same wherever the files are, so that a worker on another machine can match it."""
    contents = set()
    for file in files:
        with suppress(OSError):
            contents.add((file.name, hashlib.sha256(file.read_bytes()).hexdigest()))
    return digest_of(sorted(contents))


def _locations(module: str) -> list[Path]:
    """A module's file, or a package's folders, found without importing it."""
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    places = spec.submodule_search_locations or ([spec.origin] if spec.has_location and spec.origin else [])
    return [Path(os.path.abspath(place)) for place in places]


def _folders(module: str) -> list[Path]:
    return [place for place in _locations(module) if place.is_dir()]


def _source_files(module: str) -> Iterator[Path]:
    for place in _locations(module):
        if place.is_file():
            yield place
        else:
            yield from (file for file in place.rglob("*") if file.suffix in (".py", ".so", ".pyd"))


def _library_folders() -> list[Path]:
    folders = {sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()}
    return [Path(folder) for folder in folders]


def _is_users(module: str) -> bool:
    """Whether a module is neither certeq nor an installed library."""
    if module == "certeq":
        return False
    libraries = _library_folders()
    return any(not any(map(place.is_relative_to, libraries)) for place in _locations(module))


def _syntax_nodes(file: Path) -> list[ast.AST]:
    """None for a compiled or broken file."""
    try:
        return list(ast.walk(ast.parse(file.read_bytes())))
    except (OSError, SyntaxError, ValueError):
        return []


def _imported_modules(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
