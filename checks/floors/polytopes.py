"""Sets of mixed columns, each known by its exact vertices, and cut by the method of double description."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from flint import fmpq

from certeq.model.family import Mix


@dataclass(frozen=True)
class Polytope:
    """touched: for each vertex, a bit for each of the `faces` inequalities that it meets with equality."""

    vertices: tuple[Mix, ...]
    touched: tuple[int, ...]
    faces: int

    @classmethod
    def of_columns(cls, columns: Iterable[int], width: int) -> "Polytope":
        """All the mixes of these columns."""
        listed = list(columns)
        vertices = tuple(tuple(fmpq(int(other == column)) for other in range(width)) for column in listed)
        return cls(vertices, tuple((1 << width) - 1 - (1 << column) for column in listed), width)

    @classmethod
    def of_point(cls, y: Mix) -> "Polytope":
        return cls((y,), (0,), 0)

    def cut(self, normal: Sequence[fmpq]) -> "Polytope":
        """The part with normal·y ≥ 0."""
        heights = [sum((a * b for a, b in zip(normal, y, strict=True) if b), fmpq(0)) for y in self.vertices]
        above = [k for k, height in enumerate(heights) if height > 0]
        below = [k for k, height in enumerate(heights) if height < 0]
        bit = 1 << self.faces
        kept = [k for k, height in enumerate(heights) if height >= 0]
        vertices = [self.vertices[k] for k in kept]
        touched = [self.touched[k] | (0 if heights[k] else bit) for k in kept]
        for high, low in product(above, below):
            shared = self.touched[high] & self.touched[low]
            # Two vertices span an edge if no third lies on all the faces that they share.
            if sum(shared & other == shared for other in self.touched) == 2:
                step = heights[high] / (heights[high] - heights[low])
                ends = zip(self.vertices[high], self.vertices[low], strict=True)
                vertices.append(tuple(here + step * (there - here) for here, there in ends))
                touched.append(shared | bit)
        return Polytope(tuple(vertices), tuple(touched), self.faces + 1)
