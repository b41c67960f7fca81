"""One game's line. This is what a worker runs."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

from certeq.api.check import check
from certeq.api.sweeping.provenance import certeq_digest, module_of, monitor_of
from certeq.api.sweeping.tasks import Task
from certeq.checks.bounds.claims import FixedMix
from certeq.checks.certificate.document import Certificate, largest
from certeq.checks.certificate.max_loss import LeastLoss, judge, least_loss
from certeq.checks.measured.claims import MeasuredLoss, MeasuredMix
from certeq.files.loading import load, load_family
from certeq.model.errors import CerteqError, InputError, LimitError, RequirementError, located, unknown
from certeq.model.family import Family
from certeq.model.normal_form import game_digest
from certeq.model.parametric import ParametricFamily
from certeq.model.rationals import read_literal, round_up, to_fmpq
from certeq.model.results import HIDDEN, OPTIONAL
from certeq.reports.trivial import is_trivial, loosest_at_horizon
from certeq.reports.wording import counted

_WORST_LAST = ("bounded", "at-most-logarithmic", "open", "logarithmic", "linear")


@dataclass(frozen=True)
class Worst:
    """A strategy under its worst parameter. Each number is the largest, and None unless every parameter has one.

    rate: for the MLE a lower limit of L_n/n, and for the value-biased strategy an upper limit of L_n/log n.
    trivial: whether `bound_at_horizon` says no more than that each stage loses at most the largest loss.
    """

    growth: str
    bound: Fraction | None
    bound_at_horizon: Fraction | None
    rate: Fraction | None
    trivial: bool | None


@dataclass(frozen=True)
class WorstMeasured:
    """A strategy's bound rate·n + constant from counts.

    trivial: whether the bound at the horizon, or with none the rate, is no better than the largest loss at each stage.
    """

    rate: Fraction
    constant: Fraction
    bound_at_horizon: Fraction | None
    trivial: bool


@dataclass(frozen=True)
class Unlearned:
    """The fixed mix, and the most that it loses under any parameter: a stage, and at the horizon."""

    x: tuple[Fraction, ...]
    rate: Fraction
    bound_at_horizon: Fraction | None


@dataclass(frozen=True)
class Simulated:
    """The largest mean loss over the true parameters that were simulated."""

    true: str
    loss: float
    standard_error: float


@dataclass(frozen=True)
class FromCounts:
    """The certificate's `measured` section, without the counts and the witnesses."""

    confidence: Fraction
    C1: bool | None
    C2: bool | None
    mle: WorstMeasured | None
    value_biased: WorstMeasured | None


@dataclass(frozen=True)
class Line:
    """One game's results.

    error: why the game has no answer. bad_input: whether that lies in the game or the options.
    measured: for counts. C1 and C2 are then of the true games, and None unless the data settle them.
    largest_loss: the most that a stage at any x* loses, which is the trivial rate. For counts, it and the fields up
        to `within_max_loss` are of the true games too.
    within_max_loss: with `max_loss`, whether `least_loss` is proven to be within it.
    key: a digest of all that made the line. It is empty if the line must not be reused.
    """

    game: str
    set: Mapping[str, str]
    error: str | None = None
    C1: bool | None = None
    C1_choices: str | None = None
    C2: bool | None = None
    C3: bool | None = None
    measured: FromCounts | None = field(default=None, metadata=OPTIONAL)
    mle: Worst | None = None
    value_biased: Worst | None = None
    largest_loss: Fraction | None = None
    fixed_mix: Unlearned | None = None
    least_loss: LeastLoss | None = None
    within_max_loss: bool | None = field(default=None, metadata=OPTIONAL)
    floor: Fraction | None = None
    M: Fraction | None = None
    values: Mapping[str, Fraction] | None = None
    simulated: Simulated | None = field(default=None, metadata=OPTIONAL)
    game_digest: str | None = None
    bad_input: bool = field(default=False, metadata=HIDDEN, repr=False)
    key: str = ""


@dataclass(frozen=True)
class Code:
    """Digests of the source that the sweep's keys stand for: certeq's, and that of a user's learner."""

    certeq: str
    learner: str | None


def line_of(
    task: Task, checking: Mapping[str, Any], simulating: Mapping[str, Any] | None, reading: str, code: Code
) -> Line:
    """Whatever goes wrong with this game stays in its line. `reading` is the keywords of `load`, as JSON."""
    try:
        strategy = simulating["strategy"] if simulating else None
        module = module_of(strategy)
        monitor = monitor_of(module) if module else None
        family = load_family(_game_of(task, reading), set=task.settings)
        line = _answer(task, family, checking, simulating)
    except Exception as error:
        reason = str(error) if isinstance(error, CerteqError) else f"internal fault ({error!r})."
        return Line(task.label, task.settings, reason, bad_input=isinstance(error, InputError))
    # A learner given as an object has no source that a later run could compare.
    if callable(strategy) or code != Code(certeq_digest(), monitor.digest() if monitor else None):
        return line
    return replace(line, key=task.key)


def no_answer(first: Line, note: str = "") -> CerteqError:
    """The error for a sweep in which every game failed."""
    kind = InputError if first.bad_input else LimitError
    return kind(f"no game got an answer. {note}The first: {first.error}")


def enforce_max_loss(within: int, total: int) -> None:
    """Raise unless every game of a sweep is proven within the limit. One with no answer is not."""
    if within < total:
        raise RequirementError(
            f"--max-loss is not proven for {total - within:,} of {counted(total, 'game')}. "
            "See `least_loss`, or `error`, in the lines whose `within_max_loss` is not true."
        )


def check_symbols(task: Task, reading: str) -> None:
    """Refuse a game whose symbols are not those that the sweep sets."""
    game = _game_of(task, reading)
    symbols = game.symbol_names if isinstance(game, ParametricFamily) else ()
    with located(task.label):
        for symbol in task.settings:
            if not symbols:
                raise InputError("the game has no symbols. Drop --grid and --set.")
            if symbol not in symbols:
                raise unknown("symbol", symbol, symbols)
        for symbol in symbols:
            if symbol not in task.settings:
                raise InputError(f"no value is given for {symbol}. Give some with --grid, or one with --set.")


def _game_of(task: Task, reading: str) -> Family | ParametricFamily:
    if task.problem:
        raise InputError(task.problem)
    return _loaded(task.label, task.file_name, task.content, reading)


@lru_cache(maxsize=1)
def _loaded(label: str, name: str, content: bytes, reading: str) -> Family | ParametricFamily:
    """A grid reads its file once."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content)
        try:
            return load(path, **json.loads(reading))
        except InputError as error:
            raise InputError(str(error).replace(str(path), label)) from None


def _answer(task: Task, family: Family, checking: Mapping[str, Any], simulating: Mapping[str, Any] | None) -> Line:
    options = dict(checking)
    limit = options.pop("max_loss")
    certificate = check(family, **options)
    horizon = certificate.horizon
    whole = certificate.conditions
    parameters = certificate.parameters
    measured = certificate.measured
    largest_loss = largest(claims.largest_loss for claims in (measured.parameters if measured else parameters))
    common = Line(
        task.label,
        task.settings,
        largest_loss=largest_loss,
        fixed_mix=_unlearned(measured.fixed_mix if measured else certificate.fixed_mix, horizon),
        values={claims.name: claims.value for claims in parameters},
        simulated=_simulated(family, **simulating) if simulating else None,
        game_digest=game_digest(family),
    )
    if horizon:
        document = certificate.to_dict()
        passes = None if limit is None else judge(document, read_literal(limit), horizon).passes
        common = replace(common, least_loss=least_loss(document, horizon), within_max_loss=passes)
    if measured:
        losses = (_worst_measured(loss, largest_loss, horizon) for loss in (measured.mle, measured.value_biased))
        summary = FromCounts(measured.confidence, measured.C1, measured.C2, *losses)
        return replace(common, C1=measured.C1, C2=measured.C2, measured=summary)
    return replace(
        common,
        C1=whole.C1,
        C1_choices=whole.C1_choices,
        C2=whole.C2,
        C3=whole.C3,
        mle=_worst(certificate, "mle", max(filter(None, (c.mle.linear_rate for c in parameters)), default=None)),
        value_biased=_worst(certificate, "value-biased", largest(c.value_biased.log_coefficient for c in parameters)),
        floor=largest(claims.any_learner.log_coefficient for claims in parameters),
        M=certificate.lemma_5_2.M,
    )


def _worst(certificate: Certificate, strategy: str, rate: Fraction | None) -> Worst:
    losses = [claims.loss_of(strategy) for claims in certificate.parameters]
    growth = max((loss.growth for loss in losses), key=_WORST_LAST.index)
    at_horizon = largest(loss.bound_at_horizon for loss in losses)
    trivial = None
    if at_horizon is not None and certificate.horizon:
        trivial = is_trivial(at_horizon, loosest_at_horizon(certificate, strategy), certificate.horizon)
    return Worst(growth, largest(loss.bound for loss in losses), at_horizon, rate, trivial)


def _worst_measured(
    loss: MeasuredLoss | None, largest_loss: Fraction | None, horizon: int | None
) -> WorstMeasured | None:
    if loss is None:
        return None
    a_stage = loss.bound_at_horizon / horizon if horizon and loss.bound_at_horizon is not None else loss.rate
    trivial = largest_loss is not None and 0 < largest_loss <= a_stage
    return WorstMeasured(loss.rate, loss.constant, loss.bound_at_horizon, trivial)


def _unlearned(mix: FixedMix | MeasuredMix | None, horizon: int | None) -> Unlearned | None:
    if mix is None:
        return None
    return Unlearned(mix.x, mix.rate, round_up(to_fmpq(mix.rate * horizon)) if horizon else None)


def _simulated(family: Family, true: str | None, **options: Any) -> Simulated:
    from certeq.api.simulate import simulate

    played = (
        simulate(family, true=name, bounds=False, jobs=1, **options) for name in ([true] if true else family.names)
    )
    worst = max(played, key=lambda simulation: simulation.loss)
    return Simulated(worst.true, worst.loss, worst.standard_error)
