"""The arguments that commands share, and the one way in which they print and write."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from io import StringIO
from pathlib import Path
from typing import Any, TextIO

import click

from certeq.files.options import FLAGS, Reading
from certeq.files.output import check_output, write_atomically
from certeq.files.suffixes import MATRIX_SUFFIXES
from certeq.model.errors import InputError, quoted
from certeq.model.family import Family
from certeq.model.results import Result

FILE_HELP = (
    "FILE is a game file (.yaml, .json, .toml, .csv, .md, .xlsx, .npy, .nfg), a certificate, or the name of an "
    "example. Several matrix files form one family."
)
FILES = click.argument("files", nargs=-1, required=True, metavar="FILE...")
JSON = click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
OUTPUT = click.option("--output", "-o", type=Path, metavar="PATH", help="Write the JSON to this file.")
EXPONENT = click.option(
    "--exponent", metavar="C", help="The bias grows as K_t = t^C, with C > 1. Default: 3/2, or a certificate's own."
)
SLACK = click.option(
    "--slack", metavar="X", help="In the long run, probing pays up to 1 + X times the least price. Default: 1/2."
)
TRUNCATION = click.option(
    "--truncation", metavar="M0", help="Cap each log-likelihood ratio at M0. Default: above every finite ratio."
)
REQUIRE = click.option(
    "--require",
    multiple=True,
    metavar="C1|C2|bounded",
    help="Exit 1 unless this is proven. `bounded` is of the value-biased loss.",
)
MAX_LOSS = click.option(
    "--max-loss",
    metavar="X",
    help="Exit 1 unless one strategy or the fixed mix is proven to lose at most X by --horizon, under every parameter.",
)
TRUE_NAME = click.option("--true", metavar="NAME", required=True, help="The parameter that is in fact true.")

_READ = "certeq.read"
_BETWEEN_PAIRS = re.compile(r",(?=[^,=]+=)")


def settings_of(assignments: Sequence[str], option: str = "--set", example: str = "p=1/3") -> dict[str, str]:
    settings: dict[str, str] = {}
    for assignment in assignments:
        symbol, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals or symbol in settings:
            raise InputError(f"{option} {quoted(assignment)}: give each name once, as in {option} {example}.")
        settings[symbol] = value
    return settings


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every option of `Reading`. It gets those that were given as one argument, `reading`."""

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        reading = {}
        for name, flag in FLAGS.items():
            given = arguments.pop(name)
            if flag.example and given:
                pairs = [pair for text in given for pair in _BETWEEN_PAIRS.split(text)]
                reading[name] = settings_of(pairs, f"--{name}", flag.example)
            elif not flag.example and given is not None:
                reading[name] = given
        command(reading=reading, **arguments)

    for name, flag in reversed(FLAGS.items()):
        click.option(f"--{name}", multiple=bool(flag.example), metavar=flag.metavar, help=flag.help)(gathered)
    return gathered


def open_family(files: Sequence[str], reading: Reading, *outputs: Path | None) -> Family:
    """The family that a command line names, once its outputs are known to be safe to write."""
    from certeq.files.loading import load_family

    paths = [os.path.realpath(output) for output in outputs if output]
    for output in filter(None, outputs):
        check_output(output, files)
        if paths.count(os.path.realpath(output)) > 1:
            raise InputError(f"{output} is named for two outputs. Give each its own file.")
    return noted(load_family(files, **reading), files)


def noted(family: Family, files: Sequence[str]) -> Family:
    """The family. If it came from a table, whose layout had to be judged, `emit` will say what it was read as."""
    if any(file.lower().endswith(MATRIX_SUFFIXES) for file in files):
        click.get_current_context().meta[_READ] = family
    return family


def emit(result: Result, as_json: bool, output: Path | None, more: Iterable[Result] = ()) -> None:
    """Write the result's JSON if asked, and print it for a person or a program. `more` is for a person only."""
    document = result.to_json() if as_json or output else ""
    if output:
        write_atomically(output, document)
    say(document if as_json else _page([result, *more]))


def _page(results: list[Result]) -> str:
    from rich.console import Console

    from certeq.reports.blocks import Paragraph
    from certeq.reports.display import blocks_of
    from certeq.reports.terminal import show
    from certeq.reports.views.reading import as_read

    screen = Console()
    page = StringIO()
    console = Console(file=page, width=min(screen.width, 120), force_terminal=screen.is_terminal)
    blocks = [block for result in results for block in blocks_of(result)]
    family = click.get_current_context().meta.get(_READ)
    if family and results[0].view != "solution":  # which always says so itself
        blocks.append(Paragraph(as_read(family.rows, family.columns, family.objective), "aside"))
    show(blocks, console)
    return "".join(line.rstrip() + "\n" for line in page.getvalue().splitlines())


def say(text: str) -> bool:
    """Print, and tell whether anyone still reads. A reader that has gone, as `head` does, changes no exit code."""
    failure = _write(sys.stdout, text)
    if failure and not isinstance(failure, BrokenPipeError):
        raise InputError(f"cannot write the output ({failure.strerror}). Send it elsewhere.")
    return not failure


def complain(message: object) -> None:
    """Put a line on standard error, if anyone reads it."""
    from certeq.reports.terminal import printable

    _write(sys.stderr, f"certeq: {printable(str(message))}\n")


def _write(stream: TextIO, text: str) -> OSError | None:
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # Python would try once more at exit, and change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return error
    return None


@contextmanager
def progress_bar(title: str, *, shown: bool = True) -> Iterator[Callable[[float, float], None]]:
    """A function of the work done and the total, which draws a bar on standard error if that is a terminal."""
    from rich.console import Console

    console = Console(stderr=True)
    if not (shown and console.is_terminal):
        yield lambda done, total: None
        return
    from rich.progress import Progress

    with Progress(console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
