"""`certeq worst-case`."""

from collections.abc import Sequence
from pathlib import Path

import click

from certeq.cli.common import EXPONENT, FILE_HELP, FILES, JSON, OUTPUT, TRUE_NAME, emit, open_family, reading_options
from certeq.files.options import Reading


@click.command(epilog=FILE_HELP)
@FILES
@TRUE_NAME
@click.option("--horizon", metavar="N", required=True, help="The number of stages, as in 100 or 1e6.")
@click.option("--strategy", metavar="S", default="value-biased", help="mle, value-biased or cost-biased.")
@click.option("--tolerance", metavar="E", help="The widest interval to accept. Default: 1e-6.")
@click.option("--exact", is_flag=True, help="Give the exact fraction. For short horizons.")
@click.option("--memory", metavar="SIZE", default="2GB", help="The most memory to use.")
@click.option("--effort", metavar="W", default="60", help="The most work to do, counted so that 1 is about a second.")
@EXPONENT
@reading_options
@JSON
@OUTPUT
def command(
    files: Sequence[str],
    true: str,
    horizon: str,
    strategy: str,
    tolerance: str | None,
    exact: bool,
    memory: str,
    effort: str,
    exponent: str | None,
    reading: Reading,
    as_json: bool,
    output: Path | None,
) -> None:
    """Compute what a strategy loses against the worst opponent.

    `certeq check` bounds this loss from above, and a simulation estimates it for one opponent. This command finds
    the loss itself, by solving the opponent's decision problem. The interval is proven, rounding errors included.

    It needs finitely many outcomes, and the work grows fast with the number of parameters and of distinct
    probabilities. If the tolerance is out of reach, the best proven interval is printed all the same, and the exit
    code is 3.

    \b
    certeq worst-case informative --true t1 --strategy mle --horizon 100
    certeq worst-case inspection --true weak-scanner --horizon 12 --exact
    certeq worst-case game.yaml --true calm --horizon 1e6 --tolerance 1e-3
    """
    from certeq.api.worst_case import worst_case
    from certeq.checks.worst_case import WorstCaseLimitError

    family = open_family(files, reading, output)
    try:
        result = worst_case(
            family,
            true=true,
            horizon=horizon,
            strategy=strategy,
            tolerance=tolerance,
            exact=exact,
            exponent=exponent,
            memory=memory,
            effort=effort,
        )
    except WorstCaseLimitError as error:
        emit(error.result, as_json, output)
        raise
    emit(result, as_json, output)
