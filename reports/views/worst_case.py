"""What `certeq worst-case` prints."""

from fractions import Fraction

from certeq.checks.worst_case import WorstCase
from certeq.model.errors import quoted
from certeq.model.rationals import exact_text, magnitude, to_fmpq
from certeq.reports.blocks import Block, Paragraph, Table
from certeq.reports.wording import at_least, at_most, counted, short
from certeq.symbolic.strategies import read_estimator

_LONGEST_FRACTION = 100
_MOST_LINES = 24


def blocks(result: WorstCase) -> list[Block]:
    strategy = read_estimator(result.strategy, "the worst case")
    learner = f"the {strategy.label}" + f" strategy (exponent {result.exponent})" * strategy.biased
    lead = (
        f"When {quoted(result.true)} is true, {learner} loses {_amount(result)} "
        f"in {counted(result.horizon, 'stage')} against the worst opponent."
    )
    shown: list[Block] = [Paragraph(lead, "caution" if result.limit else "plain")]
    if result.limit:
        shown.append(Paragraph("That is the best interval proven. It is wider than was asked for.", "caution"))
    points = result.curve
    if len(points) > _MOST_LINES:
        points = (*(point for point in points[:-1] if str(point.stage)[0] == "1"), points[-1])
    caption = "Each horizon has its own worst opponent."
    if len(points) > 1 and all(point.lower == point.upper for point in points):
        shown.append(Table(("stages", "loss"), [(f"{p.stage:,}", short(p.upper)) for p in points], caption))
    elif len(points) > 1:
        rows = [(f"{p.stage:,}", *_ends(p.lower, p.upper, result.tolerance)) for p in points]
        shown.append(Table(("stages", "at least", "at most"), rows, f"{caption} Rounding errors are included."))
    return shown


def _amount(result: WorstCase) -> str:
    if result.lower != result.upper:
        return "between {} and {}".format(*_ends(result.lower, result.upper, result.tolerance))
    whole = exact_text(result.upper)
    brief = short(result.upper)
    if len(whole) > _LONGEST_FRACTION:
        return f"{brief} (--json has the exact fraction)"
    return f"exactly {whole}" + ("" if brief == whole else f" ({brief})")


def _ends(lower: Fraction, upper: Fraction, tolerance: Fraction) -> tuple[str, str]:
    """Both ends down to one place: the digit after the tolerance's, or after the width's if that is larger."""
    if upper < tolerance / 1000:
        # Below this, the digits are only those of the allowance for rounding.
        return "0", at_most(tolerance / 1000, 1) if upper else "0"
    fineness = max(upper - lower, min(tolerance, upper / 100)) or upper / 10**6
    place = magnitude(to_fmpq(fineness or 1)) - 1
    low, high = (max(2, magnitude(to_fmpq(end or 1)) + 1 - place) for end in (lower, upper))
    return at_least(lower, low), at_most(upper, high)
