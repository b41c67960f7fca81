"""`certeq regions`."""

from collections.abc import Sequence
from pathlib import Path

import click

from certeq.cli.common import FILE_HELP, FILES, JSON, OUTPUT, emit, reading_options, settings_of
from certeq.files.loading import load
from certeq.files.options import Reading
from certeq.files.output import check_output
from certeq.model.errors import InputError


@click.command(epilog=FILE_HELP)
@FILES
@click.option(
    "--at",
    multiple=True,
    metavar="p=1/3,q=1/2",
    help="Describe the set about this point. Default for several symbols: the centre.",
)
@click.option("--formulas", is_flag=True, help="Add the losses, divergences and constants; in the JSON, with LaTeX.")
@click.option(
    "--plot", type=Path, metavar="FILE", help="Draw the strip, or for two symbols the map (.pdf, .svg or .png)."
)
@reading_options
@JSON
@OUTPUT
def command(
    files: Sequence[str],
    at: Sequence[str],
    formulas: bool,
    plot: Path | None,
    reading: Reading,
    as_json: bool,
    output: Path | None,
) -> None:
    """Prove for which values of a symbol the loss stays bounded.

    Declare a range, as in `symbols: {p: [0, 1]}`, and use the symbol in the entries, as in `1 - p/2`. The range is
    split exactly into single points and open intervals, each with its verdicts and its formulas for the value and
    the optimal play. With several symbols you get the formulas about one point, and the conditions under which
    they hold. Symbols are known to the learner.

    \b
    certeq regions scanner-range --plot strip.png
    certeq regions two-scanners --at p=1/4,q=2/3 --plot map.png
    certeq regions two-scanners --set q=1/2 --formulas
    """
    from certeq.api.regions import regions

    for path in filter(None, (output, plot)):
        check_output(path, files)
    if plot:
        from certeq.reports.plots import figure_format, save_figure
        from certeq.reports.plots.regions import draw_regions

        figure_format(plot)
        if output and plot.resolve() == output.resolve():
            raise InputError(f"{plot} is named for both the plot and the data. Give each its own file.")
    result = regions(load(files, **reading), at=_point(at), formulas=formulas)
    if plot:
        save_figure(plot, lambda axes: draw_regions(axes, result))
    emit(result, as_json, output)


def _point(options: Sequence[str]) -> dict[str, str]:
    try:
        return settings_of([assignment for option in options for assignment in option.split(",")])
    except InputError:
        raise InputError("--at: give each symbol one value, as in --at p=1/3,q=0.5.") from None
