"""The floor: named points, and the ways or the distances between them."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from flowmodel import limits
from flowmodel.errors import ModelError, brief, listed
from flowmodel.files import FilePath
from flowmodel.inputs import values
from flowmodel.inputs.courses import Arc, Courses, Direct, OverWays
from flowmodel.inputs.staff import Shifts

if TYPE_CHECKING:
    import pandas as pd

Point = tuple[float, float]
#: Left, right, bottom and top.
Extent = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False, repr=False)
class Way(values.Described):
    """An aisle, corridor or lane between two nodes of a ``Floor``.

    Args:
        a: The node at one end.
        b: The node at the other.
        length: By default, the straight distance between the two.
        one_way: Whether it can be used only from ``a`` to ``b``.
        speed: A speed limit.
        capacity: How many may be on it at once, in both directions together. The others wait at
            its ends, first come first served.
        name: What figures, ``replace`` and ``sweep`` call it; by default "a-b".
    """

    a: str
    b: str
    _: KW_ONLY
    length: float | None = None
    one_way: bool = False
    speed: float | None = None
    capacity: int | None = None
    name: str = ""

    def __post_init__(self) -> None:
        for end in (self.a, self.b):
            values.text("Way: each end, which is a node's name,", end)
        if isinstance(self.name, str) and not self.name:
            object.__setattr__(self, "name", f"{self.a}-{self.b}")
        values.text("Way: name", self.name)
        super().__post_init__()
        if self.a == self.b:
            raise ModelError(f'{self.label} has "{self.a}" at both ends. Join two nodes.')
        for argument in ("length", "speed"):
            if getattr(self, argument) is not None:
                values.positive(f"{self.label}: {argument}", getattr(self, argument))
        values.one_of(f"{self.label}: one_way", self.one_way, True, False)
        values.places(f"{self.label}: capacity", self.capacity, limits.SERVERS)

    @property
    def label(self) -> str:
        return f'Way "{self.name}"'

    @property
    def shifts(self) -> Shifts:
        return Shifts({0: int(self.capacity or 0)})

    @property
    def most_servers(self) -> int | None:
        return self.capacity

    @property
    def cost_rate(self) -> None:
        return None


@dataclass(frozen=True, eq=False, repr=False)
class Floor(values.Described):
    """Where components stand, and how far it is between them. Give it to ``Model(floor=)``.

    Args:
        nodes: Points by name, such as ``{"dock": (0, 0), "lathe": (30, 20)}``, with y upwards.
        ways: A ``Way`` for each link between two. With none, travel is in straight lines.
        distances: A from-to table in place of ways, such as ``{("dock", "lathe"): 40}``, or a
            pandas table whose rows are from and whose columns are to. It is used as given, and a
            missing reverse is the same distance. ``nodes`` then only says where to draw them.
        picture: An image file of the plan, to draw behind the floor.
        extent: Where the picture's edges lie: (left, right, bottom, top). By default it is
            centred on the nodes, and just covers them.
    """

    nodes: Mapping[str, Point] | None = None
    ways: Sequence[Way] = ()
    _: KW_ONLY
    distances: Mapping[tuple[str, str], float] | pd.DataFrame | None = None
    picture: FilePath | None = None
    extent: Extent | None = None

    def __post_init__(self) -> None:
        if hasattr(self.distances, "columns"):
            object.__setattr__(self, "distances", _cells(self.distances))
        if self.ways is None:
            object.__setattr__(self, "ways", ())
        super().__post_init__()
        if self.nodes is not None or self.distances is None:
            example = '{"dock": (0, 0), "lathe": (30, 20)}'
            for name, point in values.mapping("Floor: nodes", self.nodes, example).items():
                values.text("Floor: each node's name", name)
                values.point(f'Floor: node "{name}"', point)
        if self.distances is not None:
            self._check_distances()
        self._check_ways()
        self._check_picture()

    def _check_distances(self) -> None:
        if self.ways:
            raise ModelError("Floor has both ways and distances. Give one or the other.")
        table = values.mapping("Floor: distances", self.distances, '{("dock", "lathe"): 40}')
        for pair, distance in table.items():
            if not (isinstance(pair, tuple) and len(pair) == 2):
                raise values.refusal("Floor: each key of distances", "a pair (from, to)", pair)
            for name in pair:
                values.text("Floor: each node's name in distances", name)
                if self.nodes is not None:
                    self.check_node("Floor: distances", name)
            values.not_negative(f'Floor: the distance from "{pair[0]}" to "{pair[1]}"', distance)

    def _check_ways(self) -> None:
        names = set()
        for way in values.sequence("Floor: ways", self.ways, may_be_empty=True):
            if not isinstance(way, Way):
                raise values.refusal("Floor: each way", 'a Way, such as Way("dock", "lathe")', way)
            self.check_node(way.label, way.a)
            self.check_node(way.label, way.b)
            if way.name in names:
                raise ModelError(f"{way.label}: the name is repeated. Give one of them a name=.")
            names.add(way.name)
            if not 0 < self.length(way) < math.inf:
                raise ModelError(
                    f"{way.label}: its ends are {self.length(way):g} apart. Move one, or give "
                    "it a length=."
                )

    def _check_picture(self) -> None:
        if self.extent is not None:
            edges = values.sequence("Floor: extent", self.extent)
            edges = tuple(values.finite("Floor: each edge of extent", edge) for edge in edges)
            if len(edges) != 4 or edges[0] == edges[1] or edges[2] == edges[3]:
                raise values.refusal("Floor: extent", "(left, right, bottom, top)", self.extent)
            if self.picture is None:
                raise ModelError("Floor: extent says where a picture lies. Give picture= too.")
        if self.picture is None:
            return
        if not isinstance(self.picture, str | os.PathLike):
            raise values.refusal("Floor: picture", "the name of an image file", self.picture)
        if self.nodes is None:
            raise ModelError("Floor: to draw over a picture, say with nodes= where each node is.")
        object.__setattr__(self, "picture", os.path.abspath(os.path.expanduser(self.picture)))
        self.backdrop()

    def check_node(self, where: str, name: object) -> None:
        if not isinstance(name, str) or name not in self.numbers:
            raise ModelError(
                f"{where}: the floor has no node {listed([name])}. Use one of "
                f"{listed(self.numbers)}, or add it to the Floor."
            )

    def no_route(self, who: str, start: str, end: str) -> ModelError:
        fix = "Add a Way, or make a one-way Way go both ways"
        if not self.ways:
            fix = f"Add ({listed([start, end])}) to the floor's distances"
        return ModelError(
            f'{who} may have to go from "{start}" to "{end}", but no route does. {fix}.'
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The nodes, in the order first written."""
        return tuple(self.nodes or dict.fromkeys(name for pair in self._table for name in pair))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    @property
    def _table(self) -> Mapping[tuple[str, str], float]:
        return self.distances if isinstance(self.distances, Mapping) else {}

    def length(self, way: Way) -> float:
        """A way's length, as given or as the crow flies."""
        return float(way.length or math.dist(self.points[way.a], self.points[way.b]))

    @cached_property
    def courses(self) -> Courses:
        """Kept here, so that every run on this floor shares the routes that have been found."""
        numbers = self.numbers
        if self.ways:
            return OverWays(len(numbers), self.arcs)
        given = {(numbers[a], numbers[b]): float(d) for (a, b), d in self._table.items()}
        table = {(b, a): distance for (a, b), distance in given.items()} | given
        return Direct(len(numbers), table, () if table else list(self.points.values()))

    @cached_property
    def arcs(self) -> list[Arc]:
        """Each way, in each direction that it allows."""
        numbers, arcs = self.numbers, []
        for number, way in enumerate(self.ways):
            ends = numbers[way.a], numbers[way.b]
            rest = number, self.length(way), float(way.speed or math.inf), bool(way.capacity)
            arcs += [Arc(a, b, *rest) for a, b in ([ends] if way.one_way else [ends, ends[::-1]])]
        return arcs

    def with_way(self, old: Way, new: Way) -> Floor:
        return replace(self, ways=[new if way is old else way for way in self.ways])

    @property
    def to_scale(self) -> bool:
        """Whether ``points`` were given, and not just fitted to a table."""
        return self.nodes is not None

    @cached_property
    def points(self) -> Mapping[str, Point]:
        """Where to draw each node."""
        if self.nodes is not None:
            return {name: (float(x), float(y)) for name, (x, y) in self.nodes.items()}
        columns = [self.courses.distances_to(node) for node in range(len(self.names))]
        return {n: (x, y) for n, (x, y) in zip(self.names, _fitted(columns), strict=True)}

    def backdrop(self) -> tuple[NDArray[np.uint8], Extent] | None:
        """The picture's rows of RGBA pixels, from the top, and where its edges lie."""
        if self.picture is None:
            return None
        from PIL import Image, ImageOps

        try:
            with Image.open(self.picture) as image:
                upright = ImageOps.exif_transpose(image) or image
                if upright.mode.startswith("I"):  # Pillow would clip 16-bit greys to white.
                    greys = np.clip(np.asarray(upright), 0, 65535) >> 8
                    upright = Image.fromarray(greys.astype(np.uint8))
                pixels = np.asarray(upright.convert("RGBA"))
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise ModelError(
                f"Floor: the picture {brief(os.fspath(self.picture))} cannot be read ({error}). "
                "Give the name of a PNG or JPEG file."
            ) from None
        if self.extent is not None:
            return pixels, self.extent
        points, shape = np.array(list(self.points.values())), np.array(pixels.shape[1::-1])
        centre = (points.min(0) + points.max(0)) / 2
        half = shape * ((np.ptp(points, axis=0) / shape).max() or 1) / 2
        (left, bottom), (right, top) = (centre - half).tolist(), (centre + half).tolist()
        return pixels, (left, right, bottom, top)


def _cells(table: Any) -> dict[tuple[Any, Any], Any]:
    """A pandas table's cells, less the blank ones and the diagonal, which people fill with "-"."""
    if not (table.index.is_unique and table.columns.is_unique):
        raise ModelError("Floor: distances has a row or column twice. Keep one of each.")
    blank = table.isna().to_numpy()
    return {
        (a, b): table.iat[row, column]
        for row, a in enumerate(table.index)
        for column, b in enumerate(table.columns)
        if a != b and not blank[row, column]
    }


def _fitted(columns: Sequence[Sequence[float]]) -> list[list[float]]:
    """Points whose distances are near a table's, by classical multidimensional scaling."""
    from scipy.sparse.csgraph import shortest_path

    table = np.array(columns)
    known = shortest_path(np.minimum(table, table.T), directed=False)
    farthest = known[np.isfinite(known)].max() or 1
    squares = np.minimum(known, 1.5 * farthest) ** 2
    centred = squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean()
    sizes, axes = np.linalg.eigh(-centred / 2)
    points = np.zeros((len(table), 2))
    points[:, : len(table)] = (axes * np.sqrt(np.maximum(sizes, 0)))[:, :-3:-1]
    # An axis may come out in either direction, so put the first node at the lower left.
    fitted: list[list[float]] = (points * np.where(points[0] > 0, -1, 1)).round(9).tolist()
    return fitted
