"""The reading options reach every function and command, and nothing else passes for one."""

import importlib
import inspect

import pytest

import certeq
from certeq.files.options import FLAGS

READERS = "check confirm divergences export regions replay report sensitivity simulate solve sweep verify worst_case"


@pytest.mark.parametrize("name", READERS.split())
def test_every_function_and_command_that_reads_a_game_takes_every_option(name):
    command = importlib.import_module(f"certeq.cli.{name}").command
    assert FLAGS.keys() <= {option.name for option in command.params}
    assert FLAGS.keys() <= inspect.signature(getattr(certeq, name)).parameters.keys()


@pytest.mark.parametrize("name", ["load", *READERS.split()])
def test_a_misspelt_keyword_is_refused(name):
    with pytest.raises(TypeError, match=f"{name}.*'pol'. Did you mean 'pool'"):
        getattr(certeq, name)("inspection", pol=1)
