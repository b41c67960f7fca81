"""The entry point: finds the command, and turns every way of ending into the right exit code."""

import gc
import io
import os
import sys
import warnings
from importlib import import_module

import click

from certeq.model.errors import CerteqError, CerteqWarning
from certeq.model.version import VERSION

COMMANDS = (
    "check",
    "verify",
    "solve",
    "divergences",
    "simulate",
    "confirm",
    "replay",
    "worst-case",
    "regions",
    "sensitivity",
    "report",
    "export",
    "sweep",
    "bandit-game",
    "examples",
)

HELP = """Decide, exactly, how much is lost by "estimate the game, then play as if certain".

You repeat a zero-sum matrix game with random rewards, and do not know which of several games is the true one.
certeq proves whether your loss stays bounded, grows like log n, or grows linearly, or says that it is open.

Start with `certeq check inspection`. `certeq examples inspection` prints that game, as a model for your own file.

Exit codes: 0 done, 1 refuted, 2 unusable input, 3 no answer.
"""


class _Program(click.Group):
    """The `certeq` command, which holds the others."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use, not of the alphabet."""
        return list(self.commands)


def application(arguments: list[str]) -> click.Group:
    """The program, with only the command that the arguments name, so that the others cost no import."""
    names = arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS
    commands = {name: import_module(f"certeq.cli.{name.replace('-', '_')}").command for name in names}
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 120, "show_default": True}
    program = _Program(commands=commands, help=HELP, context_settings=settings)
    return click.version_option(VERSION, message="certeq %(version)s")(program)


def run(arguments: list[str]) -> int:
    """Run one command line, and return its exit code."""
    try:
        # Click's own `main` ends with 1 on Ctrl-C or a closed pipe, and here 1 means "refuted".
        program = application(arguments)
        with warnings.catch_warnings(action="default", category=CerteqWarning):
            warnings.showwarning = _show_warning
            with program.make_context("certeq", list(arguments)) as context:
                program.invoke(context)
    except click.exceptions.Exit as ending:
        return ending.exit_code
    except BrokenPipeError:
        from certeq.cli.common import say

        say("")
        return 0 if {"-h", "--help", "--version"} & set(arguments) else 3
    except click.ClickException as error:
        error.show()
        return 2
    except KeyboardInterrupt:
        return 130
    except CerteqError as error:
        return _fail(str(error), error.exit_code)
    except MemoryError:
        return _fail("out of memory. Try a smaller game or horizon.", 3)
    except Exception as error:
        # Python's own exit code would be 1, which here means "refuted".
        if os.environ.get("CERTEQ_DEBUG"):
            raise
        return _fail(f"internal fault ({type(error).__name__}: {error}). CERTEQ_DEBUG=1 shows where.", 3)
    return 0


def _show_warning(message: Warning | str, *_place: object, **_options: object) -> None:
    from certeq.cli.common import complain

    complain(message)


def _fail(message: str, code: int) -> int:
    from certeq.cli.common import complain

    complain(message)
    return code


def prepare_stream(stream: object) -> None:
    """Make redirected output the same bytes as `-o` writes: UTF-8, with its line ends left alone."""
    if not isinstance(stream, io.TextIOWrapper):
        return
    if not stream.isatty():
        stream.reconfigure(encoding="utf-8", newline="\n")
    stream.reconfigure(errors="backslashreplace")


def main() -> None:
    prepare_stream(sys.stdout)
    prepare_stream(sys.stderr)
    # Imports and exact numbers make many objects and few cycles, so the collector may wait longer, and skip the exit.
    # Much longer, and the large arrays that those cycles hold would pile up on thousands of games.
    gc.set_threshold(10_000)
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
