"""Finds room beside the lines of a diagram for the words that name them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from flowmodel.views.animation.drawing.geometry import Line, Rect, along, dotted, joined, unit
from flowmodel.views.animation.drawing.shapes import SMALL_SIZE, Label, text_width


class Lettering:
    """Each label keeps clear of the lines, the boxes and the earlier labels, as far as it can."""

    def __init__(self, lines: Iterable[Line], boxes: Iterable[Rect]) -> None:
        self.labels: list[Label] = []
        self._points, self._taken = joined(map(dotted, lines)), list(boxes)

    def add(self, text: str, line: Line, gap: float) -> Label:
        return self._keep(self._clearest(text, line, gap)[1])

    def add_if_clear(self, text: str, line: Line, gap: float) -> None:
        trouble, label = self._clearest(text, line, gap)
        if not trouble:
            self._keep(label)

    def _keep(self, label: Label) -> Label:
        self.labels.append(label)
        self._taken.append(label.rect)
        return label

    def _clearest(self, text: str, line: Line, gap: float) -> tuple[float, Label]:
        """The best place for text beside a line, and how much is wrong with it."""
        size = complex(text_width(text, SMALL_SIZE), SMALL_SIZE + 2)
        reach = Rect.around(line).grown(size.real + 4 * gap)
        near = [rect for rect in self._taken if rect.meets(reach)]
        points = self._points[reach.holds(self._points)]
        options = []
        for further in (0, 12, 24):
            for rect in _beside(line, size, gap + further):
                clashes = 20 * sum(map(rect.grown(1).meets, near))
                clashes += 2 * int(rect.grown(1).holds(points).sum())
                clashes += int(rect.grown(gap - 2).holds(points).sum() > 2)
                options.append((clashes + further / 30, Label(text, rect.centre, size.real)))
                if not options[-1][0]:
                    return options[-1]
        return min(options, key=lambda option: option[0])


def _beside(line: Line, size: complex, gap: float) -> Iterator[Rect]:
    """Places along a line, from its middle outward, above or to the right of it first."""
    for share in (0.5, 0.4, 0.6, 0.28, 0.72, 0.15, 0.85):
        behind, at, ahead = along(line, [share - 0.03, share, share + 0.03]).tolist()
        normal = 1j * unit(ahead - behind)
        normal *= -1 if normal.imag > 0.1 or (normal.imag > -0.1 and normal.real < 0) else 1
        clear = abs(normal.real) * size.real / 2 + abs(normal.imag) * size.imag / 2
        for side in (normal, -normal):
            yield Rect(at + side * (clear + gap), size)
