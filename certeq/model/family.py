"""A family of matrix games with random rewards: items (a) to (d) of the paper's introduction."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cached_property
from itertools import compress
from typing import Any, Literal, Self, TypedDict, Unpack, cast

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

from certeq.model.arrays import read_array
from certeq.model.collector import without_collection
from certeq.model.distributions import Distribution, distribution_of
from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.labels import read_action
from certeq.model.laws import FiniteLaw, GaussianLaw, Law, NamedLaw, PoissonLaw
from certeq.model.laws import Outcome as Outcome
from certeq.model.laws.distinct import Terms, distinct_laws
from certeq.model.matrices import Matrices, Matrix, aligned, entries_of, is_frame
from certeq.model.measurements import Measurements
from certeq.model.named_arrays import read_named, three_way
from certeq.model.numbers import Adjustment, NumberReader
from certeq.model.rounding import refuse_rounded
from certeq.model.unknowns import Grid, find_game

Mix = tuple[fmpq, ...]
"""A mixed action."""


class Names(TypedDict, total=False):
    """The names of a family's parameters, rows and columns, and whether its numbers are rewards or costs."""

    names: Sequence[str] | None
    rows: Sequence[str] | None
    columns: Sequence[str] | None
    objective: Literal["maximize", "minimize"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Layout:
    """What a family has besides its laws, be they numbers or formulas. The order of the parameters breaks ties.

    law_ids: for each parameter, row and column, an index into the family's `laws`.
    pins: for each parameter, the x* that the user chose, or None.
    adjustments: the numbers that the number rule changed.
    grid: the unknowns and the formulas, if the family was written with them.
    """

    law_ids: NDArray[np.int32]
    names: tuple[str, ...]
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    pins: tuple[Mix | None, ...]
    name: str | None = None
    objective: Literal["maximize", "minimize"] = "maximize"
    adjustments: tuple[Adjustment, ...] = ()
    grid: Grid | None = None

    def __post_init__(self) -> None:
        self.law_ids.setflags(write=False)
        if self.objective not in ("maximize", "minimize"):
            raise unknown("objective", self.objective, ["maximize", "minimize"])
        labelled = zip(("parameter", "row", "column"), (self.names, self.rows, self.columns), self.shape, strict=True)
        for kind, labels, size in labelled:
            if len(labels) != size:
                raise InputError(f"there are {size} {kind}s but {len(labels)} {kind} names. Give one name for each.")
            if len(set(labels)) < size:
                name, count = Counter(labels).most_common(1)[0]
                raise InputError(f"{count} {kind}s are named {quoted(name)}. Give each its own name.")

    @property
    def details(self) -> dict[str, Any]:
        """The keywords that give another family these names, pins and objective."""
        of_the_laws = ("law_ids", "grid")
        return {field.name: getattr(self, field.name) for field in fields(Layout) if field.name not in of_the_laws}

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of parameters, rows and columns."""
        count, height, width = self.law_ids.shape
        return count, height, width

    def signed(self, amount: fmpq) -> fmpq:
        """The user's reward or cost as a payoff to maximise, or back. Costs are negated here and nowhere else."""
        return -amount if self.objective == "minimize" else amount

    def find(self, name: object) -> int | None:
        """The position of the parameter with this name, if any. One such as "a=1/2,b=1" may be "b=1,a=0.5" too."""
        position = self._positions.get(str(name))
        return find_game(self.names, name) if position is None else position

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def index(self, name: object) -> int:
        """As `find`, but an `InputError` says why there is no such parameter."""
        position = self.find(name)
        if position is not None:
            return position
        if self.grid:
            self.grid.refuse_between(name)
        raise unknown("parameter", name, self.names)

    def refuse_to_set_unknowns(self, names: Iterable[object]) -> None:
        for each in self.grid.unknowns if self.grid else ():
            if each.name in map(str, names):
                raise InputError(
                    f"{quoted(each.name)} is an unknown, and only symbols can be set. Name the truth with --true, "
                    "or declare it in `symbols` if the learner knows it."
                )

    def row_label(self, row: int) -> str:
        """How a sentence names the row: `row 0` or `row "port"`."""
        return _label("row", self.rows[row], row)

    def column_label(self, column: int) -> str:
        return _label("column", self.columns[column], column)

    def cell_label(self, parameter: int, row: int, column: int) -> str:
        return f"parameter {quoted(self.names[parameter])}, {self.row_label(row)}, {self.column_label(column)}"

    def refuse_mixed_kinds(self, kinds: Sequence[str]) -> None:
        """Refuse a cell whose laws are of two kinds. kinds: that of each law."""
        if len(set(kinds)) == 1:
            return
        by_cell = np.array(kinds)[self.law_ids]
        for parameter, row, column in np.argwhere(by_cell != by_cell[0])[:1].tolist():
            raise InputError(
                f"{self.cell_label(parameter, row, column)} has a {by_cell[parameter, row, column]} law, but under "
                f"{quoted(self.names[0])} that cell has a {by_cell[0, row, column]} one. "
                "Give a cell one kind of law under every parameter."
            )

    def pinned(self, pins: Iterable[Mix | None]) -> Self:
        """The same games with these choices of x*."""
        return replace(self, pins=tuple(pins))

    def __repr__(self) -> str:
        count, height, width = self.shape
        title = f"{self.name}: " if self.name else ""
        plural = "s" if count > 1 else ""
        return f"<{type(self).__name__} {title}{count} parameter{plural}, {height}×{width}>"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Family(Layout):
    """The games G(θ), of which one is true. Get one from `load`, `bernoulli` or `deterministic`.

    names, rows, columns: the names of the parameters, of the rows and of the columns.
    outcomes: the distinct outcomes of the finite laws, sorted.
    laws: the distinct laws, so two cells have the same law exactly when they have the same id.
    exponent, slack: the c of K_t = t^c and the probing strategy's slack, if the family came from a certificate.
    measurements: the counts that the laws were estimated from, if any.
    """

    outcomes: tuple[Outcome, ...]
    laws: tuple[Law, ...]
    exponent: fmpq | None = None
    slack: fmpq | None = None
    measurements: Measurements | None = None

    @classmethod
    def indexed(
        cls,
        outcomes: Sequence[Outcome],
        laws: Sequence[Law],
        law_ids: NDArray[np.integer[Any]],
        *,
        names: Sequence[str] | None = None,
        rows: Sequence[str] | None = None,
        columns: Sequence[str] | None = None,
        pins: Sequence[Mix | None] | None = None,
        **details: Any,
    ) -> "Family":
        """From outcomes and laws that are already distinct, with default names where none are given."""
        count, height, width = law_ids.shape
        return cls(
            outcomes=tuple(outcomes),
            laws=tuple(laws),
            law_ids=law_ids.astype(np.int32),
            names=tuple(f"t{k}" for k in range(count)) if names is None else tuple(map(str, names)),
            rows=numbered(height) if rows is None else tuple(map(str, rows)),
            columns=numbered(width) if columns is None else tuple(map(str, columns)),
            pins=(None,) * count if pins is None else tuple(pins),
            **details,
        )

    @classmethod
    def from_laws(cls, laws: Iterable[Law | Terms], law_ids: NDArray[np.integer[Any]], **details: Any) -> "Family":
        """From laws that may repeat one another. A finite one may be given as its outcomes with their chances."""
        outcomes, distinct, ids = distinct_laws(laws)
        family = cls.indexed(outcomes, distinct, np.array(ids)[law_ids], **details)
        family.refuse_mixed_kinds([law.kind for law in distinct])
        return family

    @classmethod
    @without_collection()
    def bernoulli(cls, means: Matrices, **labels: Unpack[Names]) -> "Family":
        """Make the family with these chances of reward 1, and otherwise reward 0.

        Args:
            means: an array of shape (parameters, rows, columns), or a list of matrices. Frames are matched by label.
            **labels: `names` for the parameters, `rows`, `columns`, and the `objective`, "maximize" or "minimize".

        Returns:
            A `Family`.

        Raises:
            InputError: if an entry is no probability, or the shapes or labels do not fit.

        Example:
            >>> certeq.Family.bernoulli([[[0.6, 0.1]], [[0.6, "1/3"]]], names=["weak", "strong"])
            <Family 2 parameters, 1×2>
        """
        reader = NumberReader()
        means, labels = _by_label(means, labels)
        chances, ids = read_array(means, reader.probability, 0, 1)
        one = fmpq(1)
        # The chances rise, so only the first and the last can be certain.
        certain = len(chances) == 1 and chances[0] in (0, 1)
        outcomes = (Outcome(chances[0]),) if certain else (Outcome(fmpq(0)), Outcome(one))
        laws = [FiniteLaw(outcomes, (0, 1), (one - chance, chance)) for chance in chances]
        if chances[0] == 0:
            laws[0] = FiniteLaw(outcomes, (0,), (one,))
        if chances[-1] == 1:
            laws[-1] = FiniteLaw(outcomes, (len(outcomes) - 1,), (one,))
        family = cls.indexed(outcomes, laws, ids, adjustments=reader.adjustments, **labels)
        family._refuse_rounded(means)
        return family._with_means(chances)

    @classmethod
    @without_collection()
    def deterministic(cls, rewards: Matrices, **labels: Unpack[Names]) -> "Family":
        """Make the family with these certain rewards.

        Args:
            rewards: an array of shape (parameters, rows, columns), or a list of matrices. Frames are matched by label.
            **labels: `names` for the parameters, `rows`, `columns`, and the `objective`, "maximize" or "minimize".

        Returns:
            A `Family`.

        Raises:
            InputError: if an entry is no number, or the shapes or labels do not fit.

        Example:
            >>> certeq.Family.deterministic([[[4, 1], [1, 2]]], rows=["port", "border"]).rows
            ('port', 'border')
        """
        reader = NumberReader()
        rewards, labels = _by_label(rewards, labels)
        amounts, ids = read_array(rewards, reader.number)
        outcomes = tuple(map(Outcome, amounts))
        certain = (fmpq(1),)
        laws = [FiniteLaw(outcomes, (place,), certain) for place in range(len(outcomes))]
        family = cls.indexed(outcomes, laws, ids, adjustments=reader.adjustments, **labels)
        family._refuse_rounded(rewards)
        return family._with_means(amounts)

    @classmethod
    def gaussian(
        cls, means: Matrices, sd: float | Fraction | str | Matrix | Matrices = 1, **labels: Unpack[Names]
    ) -> "Family":
        """Make the family of Gaussian rewards with these means.

        Args:
            means: an array of shape (parameters, rows, columns), or a list of matrices. Frames are matched by label.
            sd: the standard deviation, as a number, a matrix, or a matrix for each parameter.
            **labels: `names` for the parameters, `rows`, `columns`, and the `objective`, "maximize" or "minimize".

        Returns:
            A `Family`.

        Raises:
            InputError: if an entry is out of range, or the shapes or labels do not fit.

        Example:
            >>> certeq.Family.gaussian([[[0], [-1]], [[0], [1]]], sd=0.5).law(1, 1, 0)
            <gaussian law: mean 1, sd 1/2>
        """
        return cls.named(GaussianLaw, means, sd, **labels)

    @classmethod
    def poisson(cls, means: Matrices, **labels: Unpack[Names]) -> "Family":
        """Make the family of Poisson counts with these means.

        Args:
            means: an array of shape (parameters, rows, columns), or a list of matrices. Frames are matched by label.
            **labels: `names` for the parameters, `rows`, `columns`, and the `objective`, "maximize" or "minimize".

        Returns:
            A `Family`.

        Raises:
            InputError: if an entry is out of range, or the shapes or labels do not fit.

        Example:
            >>> certeq.Family.poisson([[[4, 1], [1, 6]]], objective="minimize").law(0, 1, 1)
            <poisson law: rate 6>
        """
        return cls.named(PoissonLaw, means, **labels)

    @classmethod
    @without_collection()
    def named(cls, kind: type[NamedLaw], means: Matrices, *others: Any, **labels: Unpack[Names]) -> "Family":
        """The family of one kind of named law. others: its numbers after the mean, each as `gaussian` takes `sd`."""
        reader = NumberReader()
        means, labels = _by_label(means, labels)
        arrays = [means]
        for field, given in zip(kind.fields[1:], others, strict=True):
            with located(field.key):
                array, labels = _by_label([given] if is_frame(given) else given, labels)
                arrays.append(three_way(array))
        laws, ids = read_named(kind, arrays, reader)
        family = cls.indexed((), laws, ids, adjustments=reader.adjustments, **labels)
        family._refuse_rounded(*arrays)
        return family

    def _refuse_rounded(self, *arrays: Any) -> None:
        def written(parameter: int, row: int, column: int) -> object:
            matrices = [np.asarray(given[parameter % len(given)], dtype=object) for given in arrays]
            return " ".join(str(np.broadcast_to(matrix, self.shape[1:])[row, column]) for matrix in matrices)

        refuse_rounded(self.laws, self.law_ids, written, self.cell_label)

    def _with_means(self, means: list[fmpq]) -> Self:
        """This family, with `means` filled in from the mean reward or cost of each law."""
        self.__dict__["means"] = tuple(means if self.objective == "maximize" else map(self.signed, means))
        return self

    @cached_property
    def means(self) -> tuple[fmpq, ...]:
        """The mean payoff of each law."""
        return tuple([self.signed(law.mean) for law in self.laws])

    def payoffs(self, parameter: int) -> fmpq_mat:
        """A_θ, the matrix of mean payoffs."""
        means = self.means
        return fmpq_mat(*self.shape[1:], [means[law] for law in self.law_ids[parameter].ravel().tolist()])

    def only(self, parameter: int) -> "Family":
        """The family of this one parameter."""
        used, ids = np.unique(self.law_ids[parameter], return_inverse=True)
        laws = (self.laws[law] for law in used)
        own = {"names": [self.names[parameter]], "pins": [self.pins[parameter]]}
        return Family.from_laws(laws, ids.reshape(1, *self.shape[1:]), **self.details | own)

    def mean(self, parameter: int | str, row: int | str, column: int | str) -> Fraction:
        """Give the mean reward of one cell, or its mean cost if the objective is to minimize.

        Args:
            parameter: by name, or by position from 0.
            row: likewise.
            column: likewise.

        Returns:
            The exact mean.

        Raises:
            InputError: if there is no such parameter, row or column.

        Example:
            >>> certeq.load("inspection").mean("weak-scanner", "road", 1)
            Fraction(1, 5)
        """
        return self.law(parameter, row, column).mean

    def law(self, parameter: int | str, row: int | str, column: int | str) -> Distribution:
        """Give the law of one cell's reward or cost.

        Args:
            parameter: by name, or by position from 0.
            row: likewise.
            column: likewise.

        Returns:
            A `Distribution`. One with finitely many outcomes is also a mapping from each to its probability.

        Raises:
            InputError: if there is no such parameter, row or column.

        Example:
            >>> law = certeq.load("inspection").law("weak-scanner", "road", "road")
            >>> law, law.likelihood(1)
            (<finite law {0: 4/5, 1: 1/5}>, Fraction(1, 5))
        """
        position = self.index(parameter) if isinstance(parameter, str) else parameter
        law_id = self.law_ids.item(
            read_action("parameter", position, self.names),
            read_action("row", row, self.rows),
            read_action("column", column, self.columns),
        )
        if law_id not in self._distributions:
            self._distributions[law_id] = distribution_of(self.laws[law_id])
        return self._distributions[law_id]

    @cached_property
    def _distributions(self) -> dict[int, Distribution]:
        return {}

    def cell_law(self, parameter: int, row: int, column: int) -> Law:
        """The law in certeq's own types, by positions."""
        return self.laws[int(self.law_ids[parameter, row, column])]

    @cached_property
    def named_kinds(self) -> tuple[type[NamedLaw], ...]:
        """The kinds of named law that the family has. There are none if every law has finitely many outcomes."""
        return tuple(kind for kind in dict.fromkeys(map(type, self.laws)) if issubclass(kind, NamedLaw))

    def cells_of_kind(self, kind: type[Law]) -> NDArray[np.bool_]:
        """By row and column, whether the cell's laws are of this kind."""
        return np.array([[isinstance(self.laws[law], kind) for law in row] for row in self.law_ids[0].tolist()])

    @cached_property
    def finite_part(self) -> "Family":
        """The family in which each cell with named laws has one certain outcome instead, and so tells nothing."""
        if not self.named_kinds:
            return self
        outcomes = self.outcomes or (Outcome(fmpq(0)),)
        finite = np.array([type(law) is FiniteLaw for law in self.laws])
        laws = [*compress(self.laws, finite), FiniteLaw(outcomes, (0,), (fmpq(1),))]
        ids = np.where(finite, finite.cumsum() - 1, len(laws) - 1)[self.law_ids]
        return Family.indexed(outcomes, laws, ids, **self.details)

    def require_finite(self, task: str = "this", instead: str = "") -> tuple[FiniteLaw, ...]:
        """The laws, if each has finitely many outcomes. If not, an InputError names the task and what to do instead."""
        for law_id, law in enumerate(self.laws):
            if type(law) is not FiniteLaw:
                cell = self.cell_label(*np.argwhere(self.law_ids == law_id)[0])
                advice = instead or "Give that cell a list of outcomes with their probabilities."
                raise InputError(f"{cell} has a {law.kind} law, but {task} needs finitely many outcomes. {advice}")
        return cast(tuple[FiniteLaw, ...], self.laws)

    @cached_property
    def finite_laws(self) -> tuple[FiniteLaw, ...]:
        """The laws, for code that lists their outcomes."""
        return self.require_finite()

    def finite_law(self, parameter: int, row: int, column: int) -> FiniteLaw:
        return self.finite_laws[int(self.law_ids[parameter, row, column])]


def _by_label(matrices: Matrices, labels: Names) -> tuple[Matrices, Names]:
    """The matrices with any frames in one order and as arrays, and the labels with those of the frames."""
    if not isinstance(matrices, list | tuple) or not any(map(is_frame, matrices)):
        return matrices, labels
    ordered, rows, columns = aligned(matrices, labels.get("rows"), labels.get("columns"))
    return list(map(entries_of, ordered)), labels | {"rows": rows, "columns": columns}


def numbered(count: int) -> tuple[str, ...]:
    """The default names of rows or columns."""
    return tuple(map(str, range(count)))


def _label(kind: str, name: str, position: int) -> str:
    return f"{kind} {position if name == str(position) else quoted(name)}"
