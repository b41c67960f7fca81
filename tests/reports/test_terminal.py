"""How blocks look in a terminal."""

from io import StringIO

from rich.console import Console

from certeq.reports.blocks import Table
from certeq.reports.terminal import show


def test_a_narrow_table_breaks_a_games_name_between_its_levels():
    out = StringIO()
    show([Table(("if true",), [("dock=0.4,scanner=0.25",), ("1,000,000",)])], Console(file=out, width=18))
    assert out.getvalue().split()[3:] == ["dock=0.4,", "scanner=0.25", "1,000,000"]
