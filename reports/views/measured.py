"""The verdict on a game of counts: what holds for any truth that the data leave possible."""

from collections.abc import Iterator
from fractions import Fraction

from certeq.checks.certificate.document import Certificate
from certeq.checks.measured.claims import RATE_STAGE, Measured, MeasuredLoss, MeasuredParameter
from certeq.checks.measured.trials import MOST_DOUBTS, Doubt
from certeq.model.boxes import can_be_priced
from certeq.model.family import Family
from certeq.reports.blocks import Block, Heading, Paragraph, Table
from certeq.reports.wording import at_least, at_most, counted, has_opponent, mix, percent, some
from certeq.symbolic.strategies import MLE, VALUE_BIASED, Strategy

_MOST_LINES = 12
_MOST_COLUMNS = 6


def verdict(certificate: Certificate, measured: Measured) -> list[Paragraph]:
    """What the learner may lose, what no learning would, and the conditions."""
    return [*_losses(certificate, measured), *_fixed_mix(certificate, measured), _conditions(measured)]


def advised(certificate: Certificate, measured: Measured) -> list[Strategy | None]:
    """What has the least proven loss, and the better learner if that is another. None stands for the fixed mix."""
    loss = _least_loss(measured, certificate.horizon)
    learner = MLE if loss and loss is measured.mle else VALUE_BIASED
    return [None, learner] if any(_fixed_mix(certificate, measured)) else [learner]


def _losses(certificate: Certificate, measured: Measured) -> Iterator[Paragraph]:
    horizon = certificate.horizon
    loss = _least_loss(measured, horizon)
    if loss is None:
        yield Paragraph("The laws are only estimates, so a learner may lose something at every stage.", "caution")
        return
    learner = "the plain MLE" if loss is measured.mle else "the value-biased strategy"
    text = f"With {percent(measured.confidence)} confidence, {learner} loses at most {line(loss)} in n stages"
    if horizon and loss.bound_at_horizon is not None:
        text += f", and at most {at_most(loss.bound_at_horizon)} in {counted(horizon, 'stage')}"
    text += ", whichever parameter is true."
    trivial = max(claims.largest_loss or Fraction(0) for claims in measured.parameters)
    if not can_be_priced(certificate.game):
        text += " That is only the trivial bound: the family is too large for a better one."
    elif loss.rate >= trivial * Fraction(99, 100):
        text += " That is only the trivial bound: these data do not show that learning helps."
    elif horizon and (loss.bound_at_horizon or 0) >= trivial * horizon * Fraction(99, 100):
        text += " At that horizon it is only the trivial bound."
    else:
        text += " The term in n covers errors in the measured rates, which the learner never refines."
    yield Paragraph(text, "caution")


def _least_loss(measured: Measured, horizon: int | None) -> MeasuredLoss | None:
    # In a tie the value-biased strategy comes first, as it is the safer where nothing is proven.
    losses = [loss for loss in (measured.value_biased, measured.mle) if loss]
    return min(losses, key=lambda loss: _total(loss, horizon), default=None)


def _total(loss: MeasuredLoss, horizon: int | None) -> Fraction:
    if loss.bound_at_horizon is not None:
        return loss.bound_at_horizon
    return loss.rate * (horizon or RATE_STAGE) + loss.constant


def _fixed_mix(certificate: Certificate, measured: Measured) -> Iterator[Paragraph]:
    fixed = measured.fixed_mix
    loss = _least_loss(measured, certificate.horizon)
    if fixed and loss and fixed.rate * (certificate.horizon or RATE_STAGE) < _total(loss, certificate.horizon):
        weights = mix(fixed.x, certificate.game.rows, 4).removeprefix("(").removesuffix(")")
        yield Paragraph(f"Not learning has a smaller proven loss: {at_most(fixed.rate)}·n, by the mix ({weights}).")


def _conditions(measured: Measured) -> Paragraph:
    if len(measured.parameters) == 1:
        return Paragraph("There is one parameter, so the learner always plays the optimal mix of its measured rates.")
    surely = f"for the true games, with {percent(measured.confidence)} confidence"
    if measured.C1:
        return Paragraph(f"C1 and C2 hold {surely}: no column both hurts a wrong estimate and hides the error.", "good")
    trap = "the true games may have a trap, in which the plain MLE goes on losing."
    if measured.C2:
        return Paragraph(f"C1 cannot be settled by these data: {trap} C2 holds {surely}.", "caution")
    return Paragraph(f"C1 and C2 cannot be settled by these data: {trap}", "caution")


def line(loss: MeasuredLoss) -> str:
    """ε·n + C."""
    return f"{at_most(loss.rate)}·n" + (f" + {at_most(loss.constant)}" if loss.constant > 0 else "")


def loss_table(certificate: Certificate, measured: Measured) -> Iterator[Table]:
    """Each parameter's bounds, with the worst first if they are many."""
    lines = [claims for claims in measured.parameters if claims.mle and claims.value_biased]
    if not lines:
        return
    caption = "The most that n stages lose, for any true rates within that parameter's intervals."
    if len(lines) > _MOST_LINES:
        caption += f" These are the worst {_MOST_LINES} of {len(lines):,}; the certificate has all."
        by_mle = _least_loss(measured, certificate.horizon) is measured.mle
        lines = _worst(lines, by_mle)
    header = ["if true", "the model's x*", "MLE", "value-biased", "trivial"]
    family = certificate.game
    rows = []
    for claims in lines:
        x_star = certificate.parameters[family.index(claims.name)].x_star
        losses = [line(loss) for loss in (claims.mle, claims.value_biased) if loss]
        trivial = "" if claims.largest_loss is None else f"{at_most(claims.largest_loss)}·n"
        rows.append([claims.name, mix(x_star, family.rows, 3), *losses, trivial])
    yield Table(header, rows, caption)
    if certificate.horizon:
        rows = [[claims.name, _at_horizon(claims.mle), _at_horizon(claims.value_biased)] for claims in lines]
        yield Table(["if true", "MLE", "value-biased"], rows, f"The same at n = {certificate.horizon:,}.")


def _worst(lines: list[MeasuredParameter], by_mle: bool) -> list[MeasuredParameter]:
    """Those that give the headline its numbers, then those of the largest rates."""
    losses = {claims.name: loss for claims in lines for loss in [claims.mle if by_mle else claims.value_biased] if loss}
    by_rate = sorted(losses, key=lambda name: losses[name].rate, reverse=True)
    by_constant = max(losses, key=lambda name: losses[name].constant)
    by_horizon = max(losses, key=lambda name: losses[name].bound_at_horizon or 0)
    names = list(dict.fromkeys([by_rate[0], by_constant, by_horizon, *by_rate]))[:_MOST_LINES]
    return sorted((claims for claims in lines if claims.name in names), key=lambda claims: names.index(claims.name))


def _at_horizon(loss: MeasuredLoss | None) -> str:
    return "" if loss is None or loss.bound_at_horizon is None else f"≤ {at_most(loss.bound_at_horizon)}"


def what_to_measure(family: Family, doubts: tuple[Doubt, ...]) -> Iterator[Block]:
    if not doubts:
        return
    yield Heading("What to measure")
    # A doubt often has a twin, with the two parameters in each other's roles. The hardest comes first.
    distinct: dict[object, Doubt] = {}
    for doubt in doubts:
        distinct.setdefault((frozenset((doubt.true, doubt.estimate)), doubt.column, doubt.cells), doubt)
    rows = [
        (
            f"{doubt.true} and {doubt.estimate}",
            family.columns[doubt.column],
            _cells(family, doubt),
            f"{doubt.trials:,}" if doubt.trials else "no number",
        )
        for doubt in list(distinct.values())[:_MOST_LINES]
    ]
    caption = (
        "Trials: about how many each of those cells needs in all, under both parameters, if the rates seen so far are "
        "the true ones. If the cells are really equal, no number will do. Check the new data once: checking again and "
        "again until a condition holds voids the confidence."
    )
    if len(distinct) > len(rows) or len(doubts) == MOST_DOUBTS:
        caption += f" There may be other doubts than these; --advice writes up to {MOST_DOUBTS}."
    yield Table(("may look alike", "in column", "measure", "trials"), rows, caption)


def _cells(family: Family, doubt: Doubt) -> str:
    if any(column != doubt.column for _, column in doubt.cells):
        return "every cell"
    return some((family.row_label(row) for row, _ in doubt.cells), 3)


def interval_table(family: Family, measured: Measured, most: int) -> Table:
    """The counts with their intervals, for as many rows as fit."""
    rows = []
    for name, matrix in zip(family.names, measured.counts, strict=True):
        for position, cells in enumerate(matrix):
            texts = [
                "given"
                if cell is None
                else f"{cell.successes:,}/{cell.trials:,}: {at_least(cell.interval[0])} to {at_most(cell.interval[1])}"
                for cell in cells[:_MOST_COLUMNS]
            ]
            rows.append(("" if position else name, family.rows[position], *texts))
    caption = (
        "Successes, trials, and an exact binomial interval for the chance of success. "
        f"All the intervals hold together with {percent(measured.confidence)} confidence."
    )
    if len(rows) > most or len(family.columns) > _MOST_COLUMNS:
        caption += " This is a part of the data. The certificate holds all of it."
    return Table(("parameter", "row", *family.columns[:_MOST_COLUMNS]), rows[:most], caption)


def assumptions(family: Family) -> str:
    aim = "minimise cost" if family.objective == "minimize" else "maximise reward"
    if not has_opponent(family):
        return (
            f"Assumes that the rows {aim}, that the trials were independent and their number fixed in advance, and "
            "that play meets one of the measured parameters with the same chances. The loss is expected, measured "
            "from the true game's best row, and summed over n stages."
        )
    return (
        f"Assumes that the rows {aim}, that the trials were independent and their number fixed in advance, that play "
        "meets one of the measured parameters with the same chances, and that the opponent's column is seen. The loss "
        "is measured from the true game's value, summed over n stages, and expected against the worst opponent."
    )
