"""`certeq.report`."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Unpack, cast

from certeq.api.check import check
from certeq.api.verify import verify
from certeq.checks.certificate.document import Certificate
from certeq.checks.certificate.stored import stored_certificate
from certeq.files.kinds import kind_of
from certeq.files.loading import load
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import BanditSource, GameSource
from certeq.model.errors import InputError, RequirementError, SolverError
from certeq.model.numbers import Number
from certeq.model.parametric import ParametricFamily
from certeq.model.progress import Progress
from certeq.reports.pages.page import Report
from certeq.reports.plots.loss import Layout
from certeq.sim.runs.runner import Runner
from certeq.sim.runs.simulation import Simulation

SIMULATED_STAGES = 10**6
_OWN_EFFORT = 10**9
"""The verifier's limit on work is meant for certificates from strangers."""


@takes_reading
def report(
    source: GameSource | BanditSource | Simulation,
    *,
    horizon: Number | None = None,
    simulate: bool = True,
    runs: Number | None = None,
    seed: Number = 1,
    exponent: Number | None = None,
    slack: Number | None = None,
    legend: Mapping[str, str] | None = None,
    scale: str | None = None,
    title: str | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Report:
    """Make a report on a game, a certificate, a family with symbols, a bandit game, or a simulation.

    Args:
        source: anything that `load` or `load_bandit` takes. A certificate is verified first.
            The result of `simulate` gives a comparison of its strategies, as they were played.
        horizon: how far to simulate, 10^6 by default. For a game, its certificate also gets the bounds at that stage.
        simulate: False leaves out simulated play and the worst case, which take most of the time.
        runs: for each simulation. The default is 1,000, or 200 for over 20 parameters.
        seed: fixes the simulations.
        exponent: the c of K_t = t^c, 3/2 by default. A certificate has its own.
        slack: as for `check`. A certificate has its own.
        legend: for a simulation, as in `Simulation.plot`.
        scale: likewise.
        title: likewise.
        progress: is called with the work done and the total.
        **reading: the keywords of `load`.

    Returns:
        A `Report`, whose `save` writes HTML, Markdown or LaTeX.

    Raises:
        InputError: if the game or an option is unusable.
        RequirementError: if the certificate is not valid.

    Example:
        >>> certeq.report("safe-row", simulate=False).text("md").splitlines()[0]
        '# Safe row: 2 parameters, 2 rows × 2 columns'
    """
    if isinstance(source, Simulation):
        from certeq.reports.pages.comparison import comparison_report

        if reading or (horizon, runs, seed, exponent, slack) != (None, None, 1, None, None):
            raise InputError("a simulation is reported as it was played. Give the options of play to `simulate`.")
        return comparison_report(
            source, Layout.read([each.strategy for each in source.strategies], legend, scale, title)
        )
    if (legend, scale, title) != (None, None, None):
        raise InputError("legend, scale and title are for a comparison. Give `report` the result of `simulate`.")
    kind, given = kind_of(source, reading.get("encoding"))
    if kind.endswith("certificate"):
        if reading.get("set") or exponent is not None or slack is not None:
            raise InputError(
                "a certificate is reported as it stands. Drop --set, --exponent and --slack, or give its game."
            )
        errors = verify(given).errors
        if errors:
            raise RequirementError(f"the certificate is not valid, so there is no report: {errors[0]}")
    if kind.startswith("bandit"):
        return _on_bandit(given, horizon, runs, seed)
    if kind == "certificate":
        document = given
        certificate = source if isinstance(source, Certificate) else stored_certificate(given)
    else:
        family = load(cast(GameSource, source), **reading)
        if isinstance(family, ParametricFamily):
            return _on_symbols(family)
        certificate = check(family, horizon=horizon, exponent=exponent, slack=slack)
        document = certificate.to_dict()
        errors = verify(document, effort=_OWN_EFFORT).errors
        if errors:
            raise SolverError(f"the verifier rejects the new certificate, which is a fault in certeq: {errors[0]}")

    from certeq.reports.pages.evidence import Sampling
    from certeq.reports.pages.family import family_report

    if runs is None:
        runs = 1000 if len(certificate.parameters) <= 20 else 200
    if horizon is None:
        horizon = certificate.horizon or SIMULATED_STAGES
    runner = Runner.read(horizon, runs, seed, None)
    sampling = Sampling(runner, progress) if simulate else None
    return family_report(certificate, document, sampling, _game_code(source, reading))


def _game_code(source: object, reading: Reading) -> str:
    """A line of Python that loads the game again. It names no folder, as a report is for others to read."""
    sources = source if isinstance(source, list | tuple) else [source]
    files = [Path(each).name for each in sources if isinstance(each, str | os.PathLike)]
    if len(files) < len(sources):
        return 'game = certeq.load("report.html")  # this report, as HTML, or its certificate'
    options = [f"{key}={_literal(value)}" for key, value in reading.items() if value is not None]
    return f"game = certeq.load({', '.join([_literal(files if len(files) > 1 else files[0]), *options])})"


def _literal(option: object) -> str:
    """Text, a number, or a list or mapping of them, as Python. Any other number is given by its text."""
    if isinstance(option, Mapping):
        option = {str(key): value for key, value in option.items()}
    return json.dumps(option, ensure_ascii=False, default=str)


def _on_symbols(family: ParametricFamily) -> Report:
    from certeq.api.regions import regions
    from certeq.reports.pages.others import regions_report

    return regions_report(regions(family, formulas=True))


def _on_bandit(source: BanditSource, horizon: Number | None, runs: Number | None, seed: Number) -> Report:
    from certeq.api.bandit import load_bandit, simulate_bandit, solve_bandit
    from certeq.reports.pages.others import bandit_report

    game = load_bandit(source)
    stored = source if isinstance(source, Mapping) and "format" in source else {}
    start = {key: stored[key] for key in ("first", "state") if key in stored}
    exact = bool(stored) or (horizon is None and game.size * game.horizon <= 5000 and game.horizon <= 100)
    solution = solve_bandit(game, horizon=horizon, exact=exact, **start)
    return bandit_report(simulate_bandit(solution, runs=20_000 if runs is None else runs, seed=seed))
