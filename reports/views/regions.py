"""What `certeq regions` prints: where the loss is bounded, the verdicts along the range, and the formulas."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from certeq.checks.regions.merging import finding_of
from certeq.checks.regions.results import Neighbourhood, ParameterFormulas, Piece, Region, Regions
from certeq.model.errors import quoted
from certeq.model.parametric import NamedFormula, ParametricFamily
from certeq.reports.blocks import Block, Bullets, Heading, Paragraph, Table
from certeq.reports.named_laws import own_proofs
from certeq.reports.verdict import NOTHING_TO_LEARN, title
from certeq.reports.views.regions_wording import Line, formula
from certeq.reports.wording import counted, some
from certeq.symbolic.parametric.notation import Expression

_MOST_LINES = 24
_MOST_CHARACTERS = 80
_C1 = {"all": "holds", "some": "for some x*", "none": "fails"}
_KNOWN_SYMBOLS = Paragraph(
    "Symbols are known to the learner, who doubts only which parameter is true. Each value has a bound of its own, "
    "and the bounds can grow without limit near a value at which a condition fails.",
    "aside",
)


def blocks(result: Regions) -> list[Block]:
    body = _around(result, result.around) if result.around else _along(result)
    heading = Heading(title(result.family))  # type: ignore[arg-type]  # a title needs only the layout
    kinds = dict.fromkeys(law.law.kind for law in result.family.laws if isinstance(law, NamedFormula))
    return [
        heading,
        *body,
        *([own_proofs(kinds)] if kinds else []),
        *([_KNOWN_SYMBOLS] if _can_learn(result.family) else []),
    ]


def _can_learn(family: ParametricFamily) -> bool:
    return len(family.names) > 1


def _along(result: Regions) -> Iterator[Block]:
    family = result.family
    pieces = result.pieces
    line = Line(family.symbol_names[0], pieces)
    yield from _answer(line, pieces) if _can_learn(family) else [NOTHING_TO_LEARN]
    yield from _faults(line, pieces)
    runs = [list(run) for _, run in groupby(pieces, key=_verdict_cells)]
    if (len(runs) > 1 and _can_learn(family)) or pieces[0].C1_choices in ("some", "none"):
        rows = [(line.span(run), *_verdict_cells(run[0])) for run in runs[:_MOST_LINES]]
        yield Table((line.symbol, "C1", "C2", "loss", "why"), rows, _more(len(runs), "range"))
    spans = [(parameter, run) for parameter in range(len(family.names)) for run in _spans(pieces, parameter)]
    if spans:
        rows = []
        for parameter, run in spans[:_MOST_LINES]:
            entry = min(run, key=lambda piece: piece.is_point).parameters[parameter]
            rows.append((entry.name, line.span(run), *_solution_cells(family, entry)))
        header = ("if true", line.symbol, *_solution_header(family))
        yield Table(header, rows, _more(len(spans), "line") or _cut(rows))
    if result.formulas:
        for piece in filter(lambda piece: piece.valid, pieces):
            yield from _closed_forms(piece, f"For {line.span([piece])}")
    ends = line.exact_ends()
    if ends:
        yield Bullets(ends)
    yield Paragraph(
        f"Proven at every point of {counted(len(pieces), 'piece')}. --json has them all, with C3, y* and the relevant "
        "actions; --formulas adds the losses, divergences and constants.",
        "aside",
    )


def _answer(line: Line, pieces: Sequence[Piece]) -> Iterator[Block]:
    bounded = line.where(lambda piece: piece.bounded)
    if bounded:
        yield Paragraph(f"The loss is bounded for {bounded}, with the value-biased strategy.", "good")
    with_c1 = line.where(lambda piece: piece.C1)
    if with_c1:
        choice = " with the x* below" if any(piece.C1 and piece.C1_choices == "some" for piece in pieces) else ""
        place = "there too" if all(piece.bounded == piece.C1 for piece in pieces) else f"for {with_c1}"
        yield Paragraph(f"The plain MLE's loss is bounded {place}: C1 holds{choice}.", "good")
    failing = line.where(lambda piece: piece.valid and not piece.bounded)
    if failing:
        yield Paragraph(
            f"C2 fails for {failing}: the value-biased loss there grows at most like log n, and the plain MLE has no "
            f"guarantee. `certeq check --set {line.symbol}=…` looks further at one value.",
            "caution",
        )


def _faults(line: Line, pieces: Sequence[Piece]) -> Iterator[Block]:
    invalid = line.where(lambda piece: not piece.valid)
    if invalid:
        reason = next(piece.reason for piece in pieces if not piece.valid)
        yield Paragraph(f"The entries are no game for {invalid} (first in {reason}).", "bad")
    refused = line.where(lambda piece: piece.refused_pins)
    if refused:
        names = [name for piece in pieces for name in piece.refused_pins or ()]
        yield Paragraph(_refused(names, f"for {refused}"), "caution")


def _refused(names: Sequence[str], where: str) -> str:
    owners = some(map(quoted, dict.fromkeys(names)))
    return f"A pinned x* ({owners}) is outside the relative interior {where}. The default takes its place."


def _verdict_cells(region: Region) -> tuple[str, ...]:
    if region.C1_choices is None:
        return "", "", "no game", ""
    c1 = "fails at the pin" if region.C1_choices == "some" and not region.C1 else _C1[region.C1_choices]
    c1 += _under(entry for entry in region.parameters if entry.C1_choices == "none")
    c2 = _holds(region.C2) + _under(entry for entry in region.parameters if not entry.C2)
    return c1, c2, "bounded" if region.bounded else "at most log n", _why(region)


def _under(failing: Iterable[ParameterFormulas]) -> str:
    names = some((entry.name for entry in failing), 2)
    return names and f" under {names}"


def _why(region: Region) -> str:
    """A failure of C3 that lasts throughout, if there is one."""
    family = region.family
    failures = [finding_of(sign_cell).games.c3_failures for sign_cell in region.segment.sign_cells]
    failure = next((own[0] for own in zip(*failures, strict=True) if own[0] and len(set(own)) == 1), None)
    if not failure:
        return ""
    lower, higher = (quoted(family.names[parameter]) for parameter in failure[:2])
    return f"in {family.column_label(failure.column)}, {lower} looks like the better {higher}"


def _spans(pieces: Sequence[Piece], parameter: int) -> list[list[Piece]]:
    """The runs of valid pieces on which one line describes the parameter."""
    spans: list[list[Piece]] = []
    for before, piece in zip([None, *pieces], pieces, strict=False):
        if before and before.valid and piece.valid and _continues(spans[-1], piece, parameter):
            spans[-1].append(piece)
        elif piece.valid:
            spans.append([piece])
    return spans


def _continues(span: list[Piece], piece: Piece, parameter: int) -> bool:
    interval = next((earlier for earlier in span if not earlier.is_point), None)
    if interval and not piece.is_point:
        ours = interval.parameters[parameter]
        theirs = piece.parameters[parameter]
        return (ours.value, ours.x_star) == (theirs.value, theirs.x_star)
    interval, point = (interval, piece) if interval else (piece, span[0])
    return interval.segment.extends_to(point.segment, parameter)


def _around(result: Regions, region: Neighbourhood) -> Iterator[Block]:
    family = result.family
    point = ", ".join(f"{name} = {formula(value)}" for name, value in region.at.items())
    if not region.valid:
        yield Paragraph(f"At {point} the entries are no game ({region.reason}). Choose another point with --at.", "bad")
        return
    if not _can_learn(family):
        yield NOTHING_TO_LEARN
    elif region.C1:
        choice = " with the x* below" if region.C1_choices == "some" else ""
        yield Paragraph(f"At {point} the loss is bounded, even with the plain MLE: C1 holds{choice}.", "good")
    elif region.bounded:
        why = "C2 holds" if region.C2 else "β = 0"
        yield Paragraph(f"At {point} the loss is bounded with the value-biased strategy: {why}, but C1 fails.", "good")
    else:
        yield Paragraph(
            f"At {point} the value-biased loss grows at most like log n. C2 fails: {_why(region)}.", "caution"
        )
    if region.refused_pins:
        yield Paragraph(_refused(region.refused_pins, "here"), "caution")
    conditions = [formula(condition, 200) for condition in region.conditions[:_MOST_LINES]]
    lead = "The same holds, with the formulas below," if _can_learn(family) else "The formulas below hold"
    if conditions:
        yield Heading(f"{lead} wherever in the ranges")
        yield Bullets([*conditions, *filter(None, [_more(len(region.conditions), "condition")])])
    else:
        yield Paragraph(f"{lead} throughout the ranges.")
    if any(condition.rel_op == "==" for condition in region.conditions):
        yield Paragraph("This point lies on a boundary. Move it with --at to see what holds on either side.")
    rows = [
        (entry.name, *_solution_cells(family, entry), _C1[entry.C1_choices], _holds(entry.C2), _holds(entry.C3))
        for entry in region.parameters[:_MOST_LINES]
    ]
    header = ("if true", *_solution_header(family), "C1", "C2", "C3")
    yield Table(header, rows, _more(len(region.parameters), "parameter") or _cut(rows))
    if result.formulas:
        yield from _closed_forms(region, "There")
    plot = " --plot map.png draws the whole plane." if len(family.symbols) == 2 else ""
    yield Paragraph(f"The conditions are sufficient; the verdicts may also hold beyond them.{plot}", "aside")


def _solution_header(family: ParametricFamily) -> tuple[str, str]:
    return "value (cost)" if family.objective == "minimize" else "value", "optimal play x*"


def _solution_cells(family: ParametricFamily, entry: ParameterFormulas) -> tuple[str, str]:
    weights = (f"{family.rows[row]}: {_brief(entry.x_star[row])}" for row in entry.relevant_rows)
    return _brief(entry.value), some(weights, 3)


def _closed_forms(region: Region, where: str) -> Iterator[Block]:
    family = region.family
    for forms in map(region.closed_forms, family.names):
        yield Heading(f"{where}, if {quoted(forms.true)} is true")
        rows = [
            (name, *cells)
            for name in family.names
            for cells in zip(family.columns, map(formula, forms.d[name]), map(formula, forms.I_hat[name]), strict=True)
        ]
        yield Table(("estimate", "column", "loss d", "divergence Î"), rows)
        limit = "" if forms.lemma_6_1_delta.is_infinite else f" up to {formula(forms.lemma_6_1_delta)}"
        theorem = "B3" if any(isinstance(law, NamedFormula) for law in family.laws) else "Theorem 5.1"
        needed = "any M" if forms.lemma_6_1_M == 0 else f"M = {formula(forms.lemma_6_1_M)}"
        yield Bullets(
            [
                f"Lemma 5.2: M = {formula(forms.lemma_5_2_M)}",
                f"Lemma 6.1: any delta{limit}, with {needed}",
                f"{theorem}: β = {formula(forms.beta)}",
            ]
        )


def _brief(expression: Expression) -> str:
    return formula(expression, _MOST_CHARACTERS)


def _holds(holds: bool | None) -> str:
    return "holds" if holds else "fails"


def _more(count: int, noun: str) -> str:
    return f"The first {_MOST_LINES} of {counted(count, noun)}; --json has all." if count > _MOST_LINES else ""


def _cut(rows: Sequence[Sequence[str]]) -> str:
    return "Long formulas are cut short; --json has all." if any(" …" in cell for row in rows for cell in row) else ""
