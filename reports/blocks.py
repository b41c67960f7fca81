"""The document model that feeds every format. All its text is plain: no renderer reads markup in it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Tone = Literal["plain", "good", "bad", "caution", "aside"]


@dataclass(frozen=True)
class Heading:
    """tag: what kind of figures the section holds, such as "proven" or "simulated"."""

    text: str
    tag: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """name: for its label in LaTeX. title: what it holds, in a few words. A terminal shows neither."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    name: str = ""
    title: str = ""

    def titled(self, name: str, title: str) -> "Table":
        return replace(self, name=name, title=title)


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Figure:
    """name: for its file. draw: puts it on a matplotlib axes. size: in inches."""

    name: str
    draw: Callable[["Axes"], object]
    caption: str
    size: tuple[float, float] = (7, 3.6)


@dataclass(frozen=True)
class Panels:
    """Small figures under one caption, side by side where there is room. Each has its own file."""

    name: str
    figures: Sequence[Figure]
    caption: str


@dataclass(frozen=True)
class Proposition:
    """A statement that stands alone, for a paper. source: whose results it rests on."""

    assumptions: str
    claims: Sequence[str]
    source: str


@dataclass(frozen=True)
class Fold:
    """Detail, which a web page shows only when it is opened. tag: as for a heading."""

    title: str
    blocks: Sequence["Block"]
    tag: str = ""


Block = Heading | Paragraph | Bullets | Table | Code | Figure | Panels | Proposition | Fold


@dataclass(frozen=True)
class Document:
    """What a format writes.

    names: the user's own words, which are never taken for mathematics.
    links: the file of each figure, by its name. label: what sets this document's labels apart from another's.
    """

    title: str
    blocks: Sequence[Block]
    certificate: Mapping[str, Any] | None = None
    names: Sequence[str] = ()
    links: Mapping[str, str] = field(default_factory=dict)
    label: str = "certeq"


def unfolded(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks, with the content of each fold in its place."""
    for block in blocks:
        if isinstance(block, Fold):
            yield from unfolded(block.blocks)
        else:
            yield block


def figures_in(blocks: Iterable[Block]) -> Iterator[Figure]:
    for block in unfolded(blocks):
        if isinstance(block, Figure):
            yield block
        elif isinstance(block, Panels):
            yield from block.figures
