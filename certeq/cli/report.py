"""`certeq report`."""

from collections.abc import Sequence
from pathlib import Path

import click

from certeq.cli.common import EXPONENT, FILE_HELP, FILES, SLACK, progress_bar, reading_options, say
from certeq.files.options import Reading
from certeq.files.output import check_output


@click.command(epilog=FILE_HELP)
@FILES
@click.option("--output", "-o", type=Path, metavar="PATH", help="A .html, .md or .tex file. Default: print Markdown.")
@click.option("--fragment", is_flag=True, help="Only the proposition and the tables, for your own paper.")
@click.option("--horizon", metavar="N", help="Bound the loss at stage N, and simulate that far. Default: 1e6.")
@click.option(
    "--simulate/--no-simulate", default=True, help="--no-simulate leaves out the plots of the loss, for speed."
)
@click.option("--runs", metavar="R", help="Simulated runs. Default: up to 1,000.")
@click.option("--seed", metavar="K", default="1", help="The seed of the simulations.")
@EXPONENT
@SLACK
@reading_options
def command(
    files: Sequence[str],
    output: Path | None,
    fragment: bool,
    horizon: str | None,
    simulate: bool,
    runs: str | None,
    seed: str,
    exponent: str | None,
    slack: str | None,
    reading: Reading,
) -> None:
    """Write a report: what to play, what it costs, why, and how to check it.

    It takes a game, or a stored certificate, which it verifies first. A game with free symbols gets a report on its
    regions, and a bandit game one on its values and policies. The HTML page is self-contained and embeds the
    certificate, so `certeq verify` checks it. Markdown and LaTeX get their figures in a folder beside them.

    \b
    certeq report inspection -o report.html
    certeq report certificate.json -o tables.tex --fragment
    """
    from certeq.api.report import report
    from certeq.reports.pages.page import read_format

    if output:
        read_format(output.suffix)
        check_output(output, files)
    with progress_bar("Simulating") as progress:
        page = report(
            files[0] if len(files) == 1 else files,
            horizon=horizon,
            simulate=simulate and not fragment,
            runs=runs,
            seed=seed,
            exponent=exponent,
            slack=slack,
            progress=progress,
            **reading,
        )
    if output:
        page.save(output, fragment=fragment)
    say(f"Wrote {output}\n" if output else page.text("md", fragment=fragment))
