"""`certeq.report`."""

from collections.abc import Mapping
from typing import Any, Unpack

from certeq.api.check import check
from certeq.api.verify import verify
from certeq.checks.certificate.document import Certificate
from certeq.checks.certificate.stored import stored_certificate
from certeq.files.kinds import kind_of
from certeq.files.loading import load
from certeq.files.options import Reading, takes_reading
from certeq.model.errors import InputError, RequirementError, SolverError
from certeq.model.family import Family
from certeq.model.progress import Progress
from certeq.reports.pages.page import Report
from certeq.sim.runs.runner import Runner

SIMULATED_STAGES = 10**6
_OWN_EFFORT = 10**9
"""The verifier's limit on work is meant for certificates from strangers."""


@takes_reading
def report(
    source: Any,
    *,
    horizon: object = None,
    simulate: bool = True,
    runs: object = None,
    seed: object = 1,
    exponent: object = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Report:
    """A report on a game, a certificate, a family with symbols, or a bandit game. Its `save` writes it.

    A certificate is verified first; `RequirementError` says why if it is not valid.

    horizon: how far to simulate, 10^6 by default. For a game, its certificate also gets the bounds at that stage.
    simulate: False leaves out simulated play and the worst case, which take most of the time.
    runs: for each simulation. The default is 1,000, or 200 for over 20 parameters.
    """
    kind, given = kind_of(source, reading.get("encoding"))
    if kind.endswith("certificate"):
        if reading.get("set") or exponent is not None:
            raise InputError("a certificate is reported as it stands. Drop --set and --exponent, or give its game.")
        if errors := verify(given).errors:
            raise RequirementError(f"the certificate is not valid, so there is no report: {errors[0]}")
    if kind.startswith("bandit"):
        return _on_bandit(given, horizon, runs, seed)
    if kind == "certificate":
        document, certificate = given, source if isinstance(source, Certificate) else stored_certificate(given)
    elif isinstance(family := load(source, **reading), Family):
        certificate = check(family, horizon=horizon, exponent=exponent)
        if errors := verify(document := certificate.to_dict(), effort=_OWN_EFFORT).errors:
            raise SolverError(f"the verifier rejects the new certificate, which is a fault in certeq: {errors[0]}")
    else:
        from certeq.api.regions import regions
        from certeq.reports.pages.others import regions_report

        return regions_report(regions(family, formulas=True))

    from certeq.reports.pages.evidence import Sampling
    from certeq.reports.pages.family import family_report

    count = (1000 if len(certificate.parameters) <= 20 else 200) if runs is None else runs
    runner = Runner.read((certificate.horizon or SIMULATED_STAGES) if horizon is None else horizon, count, seed, None)
    return family_report(certificate, document, Sampling(runner, progress) if simulate else None)


def _on_bandit(source: Any, horizon: object, runs: object, seed: object) -> Report:
    from certeq.api.bandit import load_bandit, simulate_bandit, solve_bandit
    from certeq.reports.pages.others import bandit_report

    game, stored = load_bandit(source), source if isinstance(source, Mapping) and "format" in source else {}
    start = {key: stored[key] for key in ("first", "state") if key in stored}
    exact = bool(stored) or (horizon is None and game.size * game.horizon <= 5000 and game.horizon <= 100)
    solution = solve_bandit(game, horizon=horizon, exact=exact, **start)
    return bandit_report(simulate_bandit(solution, runs=20_000 if runs is None else runs, seed=seed))
