"""Hypothesis strategies for matrices and for families of games."""

from collections.abc import Iterable
from fractions import Fraction
from functools import partial
from itertools import product
from random import Random
from typing import TypeVar

from hypothesis import strategies as st

from certeq.checks.conditions.solved import solve_family
from certeq.model.errors import InputError, unknown
from certeq.model.family import Family
from certeq.model.laws import NAMED_LAWS
from certeq.model.numbers import read_count
from certeq.strategies import condition_edits
from certeq.strategies.drafts import Cell, Draft, Form, family_of, with_named_laws

T = TypeVar("T")
Conditions = str | Iterable[str]
Sizes = tuple[range, ...]

_TINY = Fraction(1, 10**20)
_ENTRIES = [
    st.integers(0, 1).map(Fraction),
    st.integers(-2, 2).map(Fraction),
    st.fractions(-10, 10, max_denominator=12),
    st.builds(lambda whole, steps: whole + steps * _TINY, st.integers(0, 1), st.integers(-1, 1)),
]
_MEANS = [
    [Fraction(text) for text in texts.split()]
    for texts in ("0 1 1/2", "1/2 1/4 3/4", "1/2 1/3 2/3 1/4 3/4 0 1", "1/2 1/5 2/5 3/5 4/5 1/10 9/10")
]
_REDRAWN_SHARES = (0, 0.25, 0.5, 0.5, 1)
"""The share of a game's cells that are drawn anew."""
_TARGETS = (None, "neither", "C2 alone", "C2 alone", "a choice that matters", None, "a choice that matters")
_OBJECTIVES = ("maximize", "minimize")
_KINDS = ("parameters", "rows", "columns")


def matrices(
    *, min_rows: int = 1, max_rows: int | None = None, min_columns: int = 1, max_columns: int | None = None
) -> st.SearchStrategy[list[list[Fraction]]]:
    """Draw matrices, often with ties, repeated or averaged rows and columns, and entries 1e-20 apart.

    Args:
        min_rows: the fewest rows.
        max_rows: the most rows. The default is 4, or the minimum if that is larger.
        min_columns: the fewest columns.
        max_columns: the most columns, with the same default.

    Returns:
        A Hypothesis strategy for lists of rows of Fractions.

    Raises:
        InputError: if a minimum is above its maximum, or below 1.

    Example:
        >>> from hypothesis import given, settings
        >>> @settings(max_examples=5)
        ... @given(matrices(max_rows=3))
        ... def test_the_value_is_at_least_the_pure_maximin(matrix):
        ...     assert certeq.solve(matrix).value >= max(map(min, matrix))
        >>> test_the_value_is_at_least_the_pure_maximin()
    """
    return _matrices(_sizes("rows", min_rows, max_rows, 4), _sizes("columns", min_columns, max_columns, 4))


def families(
    *,
    min_parameters: int = 1,
    max_parameters: int | None = None,
    min_rows: int = 1,
    max_rows: int | None = None,
    min_columns: int = 1,
    max_columns: int | None = None,
    max_outcomes: int = 3,
    law: str = "finite",
    objective: str = "maximize",
    satisfying: Conditions = (),
    violating: Conditions = (),
) -> st.SearchStrategy[Family]:
    """Draw families, often with equal values, wide optimal sets, hiding columns, zero probabilities and signals.

    Args:
        min_parameters: the fewest games.
        max_parameters: the most games. The default is 3, or the minimum if that is larger.
        min_rows: the fewest rows.
        max_rows: the most rows, with the same default.
        min_columns: the fewest columns.
        max_columns: the most columns, with the same default.
        max_outcomes: the most outcomes that one cell may have. With 1, the games are deterministic.
        law: "gaussian" or "poisson" draws those laws, with the ties and shared cells of the finite ones.
        objective: "minimize" draws games of costs.
        satisfying: "C1", "C2" or both, which then hold for the whole family with the default x*.
        violating: those that then fail. No draw is rejected, except with Poisson laws, which have only a mean.

    Returns:
        A Hypothesis strategy for a `Family`.

    Raises:
        InputError: if no family fits the request.

    Example:
        >>> from hypothesis import given, settings
        >>> @settings(max_examples=5)
        ... @given(families(satisfying="C1"))
        ... def test_c1_implies_c2(family):
        ...     assert certeq.check(family, bounds=False).conditions.C2
        >>> test_c1_implies_c2()
    """
    limits = ((min_parameters, max_parameters), (min_rows, max_rows), (min_columns, max_columns))
    sizes = tuple(_sizes(kind, least, most, 3) for kind, (least, most) in zip(_KINDS, limits, strict=True))
    holding = _conditions(satisfying)
    failing = _conditions(violating)
    if objective not in _OBJECTIVES:
        raise unknown("objective", objective, _OBJECTIVES)
    for condition in sorted(holding & failing):
        raise InputError(f"no family both satisfies and violates {condition}. Ask for one or the other.")
    if "C1" in holding and "C2" in failing:
        raise InputError("no family satisfies C1 and violates C2, because C1 implies C2 (Lemma 5.4). Drop one of them.")
    if failing:
        goal = "violate C1 and satisfy C2" if holding else f"violate {max(failing)}"
        needs = (2, 2, 2 if holding else 1)
        for kind, allowed, least in zip(_KINDS, sizes, needs, strict=True):
            if allowed[-1] < least:
                raise InputError(f"a family needs at least {least} {kind} to {goal}. Raise max_{kind}.")
        sizes = tuple(range(max(allowed[0], least), allowed.stop) for allowed, least in zip(sizes, needs, strict=True))
    outcomes = read_count(max_outcomes, "max_outcomes")
    # C1 is the stronger condition to satisfy, and C2 the stronger to violate.
    finite = _families(sizes, outcomes, objective, min(holding, default=None), max(failing, default=None))
    if law == "finite":
        return finite
    if law not in NAMED_LAWS:
        raise unknown("law", law, ["finite", *NAMED_LAWS])
    named = finite.map(partial(with_named_laws, kind=NAMED_LAWS[law]))
    return named.filter(partial(_meets, holding=holding, failing=failing)) if holding or failing else named


def _meets(family: Family, holding: set[str], failing: set[str]) -> bool:
    solved = solve_family(family)
    return all(bool(condition_edits.failures(solved, name)) == (name in failing) for name in holding | failing)


def _sizes(kind: str, least: int, most: int | None, usual: int) -> range:
    least = read_count(least, f"min_{kind}")
    most = max(least, usual) if most is None else read_count(most, f"max_{kind}")
    if most < least:
        raise InputError(f"max_{kind} is {most}, below min_{kind}, which is {least}. Raise one or lower the other.")
    return range(least, most + 1)


def _conditions(given: Conditions) -> set[str]:
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for name in names:
        if name not in ("C1", "C2"):
            raise unknown("condition", name, ("C1", "C2"))
    return set(names)


def _several(draw: st.DrawFn, elements: st.SearchStrategy[T], sizes: range) -> list[T]:
    """A list that leans to the largest size, because little can go wrong at size 1."""
    spare = 3 if len(sizes) > 1 else 0
    return draw(st.lists(elements, min_size=sizes[0], max_size=sizes[-1] + spare))[: sizes[-1]]


def _grid(
    draw: st.DrawFn, entries: st.SearchStrategy[T], rows: range, columns: range
) -> tuple[list[list[T]], list[int]]:
    """Rows of the greatest width, and the columns to keep. Shrinking can then drop any one row or column."""
    width = columns[-1]
    wanted = [draw(st.integers(0, 3)) > 0 for _ in range(width)]
    kept = sorted(range(width), key=lambda j: not wanted[j])[: max(sum(wanted), columns[0])]
    return _several(draw, st.lists(entries, min_size=width, max_size=width), rows), sorted(kept)


@st.composite
def _matrices(draw: st.DrawFn, rows: range, columns: range) -> list[list[Fraction]]:
    places = st.integers(0, max(rows[-1], columns[-1]))
    averagings = [draw(st.lists(st.tuples(places, places, places), max_size=1)) for _ in ("rows", "columns")]
    grid, kept = _grid(draw, draw(st.sampled_from(_ENTRIES)), rows, columns)
    matrix = [[row[j] for j in kept] for row in grid]
    for averaging in averagings:
        for lines in averaging:
            replaced, first, second = (line % len(matrix) for line in lines)
            matrix[replaced] = [(a + b) / 2 for a, b in zip(matrix[first], matrix[second], strict=True)]
        matrix = [list(line) for line in zip(*matrix, strict=True)]
    return matrix


@st.composite
def _families(
    draw: st.DrawFn, sizes: Sizes, outcomes: int, objective: str, holding: str | None, failing: str | None
) -> Family:
    # The edits take their choices from one seed, drawn first, so that shrinking the games disturbs no other draw.
    rng = Random(draw(st.integers(0, 2**16)))
    target = draw(st.sampled_from(_TARGETS))
    scale, shift = draw(st.sampled_from([(1, 0)] * 4 + [(12, -6)]))
    draft = _draft(draw, rng, sizes, outcomes)
    # Left to chance, C2 would mostly go with C1, and the choice of x* would seldom matter.
    if min(len(draft), len(draft[0]), len(draft[0][0])) > 1:
        if target == "a choice that matters":
            condition_edits.make_choice_matter(rng, draft)
        elif target == "C2 alone" and holding != "C1" and failing != "C2":
            holding = "C2"
            failing = "C1"
        elif target == "neither" and not holding:
            failing = "C2"
    if holding:
        condition_edits.perturb_means(rng, draft, holding)
    if failing:
        draft = condition_edits.violate(rng, draft, failing, outcomes, keep_c2=bool(holding))
    elif holding:
        condition_edits.reveal(rng, draft, holding, outcomes)
    # Costs of 1 - a lie where rewards of a do.
    return family_of(draft, scale, shift - (objective == "minimize"), objective)


def _draft(draw: st.DrawFn, rng: Random, sizes: Sizes, outcomes: int) -> Draft:
    """Games that share many cells, as the hypotheses about one system do: each is an earlier one with changes."""
    counts, rows, columns = sizes
    plain = st.sampled_from([Form(1), Form(1), Form(0, (1,))] if outcomes > 1 else [Form(0, (1,))])
    forms = [draw(plain), *draw(st.lists(plain | _forms(outcomes), max_size=2))]
    choices = [Cell(mean, form) for form, mean in product(forms, draw(st.sampled_from(_MEANS)))]
    cells = st.sampled_from(choices)
    first, kept = _grid(draw, cells, rows, columns)
    edit = st.tuples(st.integers(0, rows[-1] - 1), st.integers(0, columns[-1] - 1), cells)
    variants = st.tuples(st.integers(0, counts[-1]), st.sampled_from(_REDRAWN_SHARES), st.lists(edit, max_size=2))
    draft = [first]
    for model, share, edits in _several(draw, variants, range(counts[0] - 1, counts[-1])):
        old = draft[model % len(draft)]
        draft.append([[rng.choice(choices) if rng.random() < share else cell for cell in row] for row in old])
        for row, column, cell in edits:
            draft[-1][row % len(first)][column] = cell
    return [[[row[j] for j in kept] for row in game] for game in draft]


@st.composite
def _forms(draw: st.DrawFn, outcomes: int) -> Form:
    bernoulli = draw(st.integers(0, 3)) if outcomes > 2 else 0
    weights = draw(st.lists(st.integers(1, 3), min_size=1, max_size=outcomes - 2 if bernoulli else outcomes))
    return Form(bernoulli, (0,) * draw(st.booleans()) + tuple(weights))
