"""Small drawings that are stamped on a picture: icons, the states of servers, and badges.

Each is centred on 0, and an icon is about 20 across. ``OWN`` takes the colour of the stamp.
"""

from __future__ import annotations

from flowmodel.views.animation.drawing.geometry import Line, Rect
from flowmodel.views.animation.drawing.shapes import Shape

OWN = "own"
#: Of an entity at scale 1.
RADIUS = 9


def _arc(at: complex, radius: float, start: float = 0, end: float = 1, steps: int = 24) -> Line:
    """Clockwise from three o'clock, in turns."""
    return [at + radius * 1j ** (4 * (start + (end - start) * n / steps)) for n in range(steps + 1)]


def _disc(at: complex, radius: float, fill: str = OWN, stroke: str | None = None) -> Shape:
    return Shape(_arc(at, radius), stroke, fill)


def _slab(low: complex, high: complex, radius: float = 1, fill: str = OWN) -> Shape:
    return Shape(Rect.around([low, high]).outline(radius), None, fill)


def _plate(*points: complex, fill: str = OWN) -> Shape:
    return Shape(list(points), None, fill)


def _rod(*points: complex, width: float = 1.4, color: str = OWN) -> Shape:
    return Shape(list(points), color, width=width)


def _wheels(y: float, *xs: float) -> list[Shape]:
    hubs = [complex(x, y) for x in xs]
    return [_disc(at, r, c) for at in hubs for r, c in ((3.3, "paper"), (2.5, OWN), (0.9, "paper"))]


def _cross(at: complex, arm: complex, width: float, color: str) -> list[Shape]:
    return [_rod(at - arm * t, at + arm * t, width=width, color=color) for t in (1, 1j)]


_BODY = _plate(*_arc(6.6j, 7, 0.5, 1), 7 + 9.4j, -7 + 9.4j)
_HEAD = _disc(-5.4j, 4.1)
_TEETH = [
    radius * 1j ** (tooth / 2 + turn)
    for tooth in range(8)
    for radius, turn in ((6.8, -0.15), (9.4, -0.09), (9.4, 0.09), (6.8, 0.15))
]

#: One for each of ``inputs.looks.ICONS``. Those that travel face right.
ICONS: dict[str, list[Shape]] = {
    "person": [_BODY, _HEAD],
    "nurse": [
        _BODY,
        _disc(-4.6j, 3.7),
        Shape([-4 - 6.6j, -5 - 10.2j, 5 - 10.2j, 4 - 6.6j], OWN, "paper", 0.9),
        *_cross(5j, 2.1, 1.5, "paper"),
    ],
    "doctor": [
        _BODY,
        _HEAD,
        _rod(-3 + 0.6j, *_arc(2.2j, 3, 0.5, 0), 3 + 0.6j, width=1.1, color="paper"),
        _disc(6.8j, 1.5, "paper"),
    ],
    "worker": [
        _BODY,
        _plate(*_arc(-4.8j, 3.8, 0, 0.5)),
        _plate(
            *_arc(-6j, 4.3, 0.5, 1), 5.6 - 6j, 5.6 - 5.1j, -5.6 - 5.1j, -5.6 - 6j, fill="blocked"
        ),
        *(_rod(x + 1.6j, x + 8.6j, color="paper") for x in (-2.8, 2.8)),
    ],
    "car": [
        _slab(-10.5 - 1.5j, 10.5 + 4.8j, 2),
        _plate(-8 - 1j, -5.2 - 6.6j, 2.8 - 6.6j, 7 - 1j),
        _plate(-5.6 - 1.6j, -4.1 - 5.1j, -1.5 - 5.1j, -1.5 - 1.6j, fill="paper"),
        _plate(-0.4 - 1.6j, -0.4 - 5.1j, 2.1 - 5.1j, 4.6 - 1.6j, fill="paper"),
        *_wheels(4.8, -5.6, 5.6),
    ],
    "truck": [
        _slab(-10.5 - 7j, 2.6 + 5j),
        _plate(3.6 - 4j, 7.6 - 4j, 10.5, 10.5 + 5j, 3.6 + 5j),
        _plate(5 - 2.6j, 7 - 2.6j, 8.8, 5, fill="paper"),
        *_wheels(5.5, -6, 6.4),
    ],
    "forklift": [
        _slab(-10.5 - 0.5j, 3.4 + 6j, 1.6),
        _rod(-6.5, -6 - 7.4j, -0.6 - 7.4j, 2.4),
        _rod(5.2 - 9j, 5.2 + 7j, 12 + 7j, width=1.7),
        *_wheels(6.4, -6.6, 0.8),
    ],
    "cart": [
        _slab(-10 - 0.5j, 10 + 5.6j, 2),
        _rod(-8 - 2.6j, 8 - 2.6j, width=1.6),
        _disc(7 + 2j, 1, "paper"),
        *_wheels(6, -5.4, 3.6),
    ],
    "box": [
        _plate(-9.4j, 8.2 - 5.2j, -1.2j, -8.2 - 5.2j),
        _plate(-8.6 - 4.1j, -0.6 - 0.1j, -0.6 + 9.4j, -8.6 + 5.2j),
        _plate(8.6 - 4.1j, 0.6 - 0.1j, 0.6 + 9.4j, 8.6 + 5.2j),
    ],
    "pallet": [
        _slab(-8.4 - 2j, -0.5 + 4.4j),
        _slab(0.5 - 2j, 8.4 + 4.4j),
        _slab(-4.4 - 9j, 4.4 - 2.9j),
        _slab(-9.4 + 5.4j, 9.4 + 7.2j, 0.4),
        *(_slab(x - 1.7 + 7j, x + 1.7 + 9.4j, 0.4) for x in (-7.4, 0, 7.4)),
    ],
    "part": [_plate(*_TEETH), _disc(0, 3, "paper")],
    "document": [
        _plate(-7 - 9j, 2.4 - 9j, 7 - 4.4j, 7 + 9j, -7 + 9j),
        *(
            _rod(complex(-3.6, y), complex(3.6, y), width=1.2, color="paper")
            for y in (-2, 1.6, 5.2)
        ),
    ],
    "phone": [
        _slab(-5.8 - 9.6j, 5.8 + 9.6j, 2.2),
        _slab(-4.2 - 7.2j, 4.2 + 4.8j, 0.6, "paper"),
        _disc(7.2j, 1, "paper"),
    ],
    "bed": [
        _rod(-9.6 - 6j, -9.6 + 7j, width=1.8),
        _rod(-9.6 + 3.8j, 9.6 + 3.8j, 9.6 + 7j, width=1.8),
        _disc(-5 - 0.9j, 2.5),
        _slab(-1.6 - 3.6j, 10.4 + 2j, 2),
    ],
    "desk": [
        _slab(-10 + 1j, 10 + 3.2j),
        _rod(-8 + 3j, -8 + 8.8j, width=1.8),
        _slab(2.6 + 3j, 9 + 9.6j, 0.6),
        _slab(-5.6 - 9j, 5.6 - 1.6j),
        _slab(-4.2 - 7.6j, 4.2 - 3j, 0.4, "paper"),
        _rod(-2j, 1j, width=2),
    ],
    "machine": [
        _slab(-9.6 + 6j, 9.6 + 9.4j),
        _slab(-8.6 - 9j, -3.2 + 7j),
        _slab(-8.6 - 9.4j, 7.6 - 3.2j, 1.6),
        _plate(1.4 - 3.4j, 5.4 - 3.4j, 5.4 - 0.6j, 3.4 + 3.2j, 1.4 - 0.6j),
        *(_disc(x - 6.3j, 1.1, "paper") for x in (-5.6, -2.2)),
    ],
    "oven": [
        _slab(-9 - 9j, 9 + 9j, 2),
        _slab(-6.4 - 2.8j, 6.4 + 6.6j, 1, "paper"),
        _plate(-1.8j, *_arc(3.2j, 2.5, -0.08, 0.58), fill="blocked"),
        *(_disc(x - 5.9j, 1.1, "paper") for x in (-5, 0, 5)),
    ],
    "tool": [
        _rod(-7 + 7j, 1 - 1j, width=4),
        _plate(*_arc(3.8 - 3.8j, 5.8, -0.05, 0.8), 1.9 - 4.6j, 4.6 - 1.9j),
    ],
}

_TILE = Rect(0, 32 + 32j).outline(7)
_STOP_SIGN = [18 * 1j ** (n / 2 + 0.25) for n in range(8)]

#: What a server or member stands on, by its state. No two differ by colour alone.
TILES: dict[str, list[Shape]] = {
    "serving": [Shape(_TILE, "accent", "tint", 2)],
    "blocked": [Shape(_STOP_SIGN, "blocked", "paper", 3)],
    "reserved": [Shape(_TILE, "accent", "paper", 1.5, dashed=True)],
    "setup": [Shape([19, 19j, -19, -19j], "late", "violet fill", 1.8)],
    "down": [Shape(_TILE, "alarm", "alarm tint", 2.4), *_cross(0, 12.5 + 12.5j, 3, "alarm")],
    "idle": [Shape(_TILE, "faint", "paper", 1.1)],
    "break": [
        _slab(-6 + 8j, 4 + 16j, 2, "late"),
        _rod(*_arc(4.5 + 11.5j, 2.6, -0.25, 0.25), color="late"),
    ],
    "off duty": [_rod(-7 + 14j, 7 + 14j, width=2.4, color="faint")],
}

SPRITES: dict[str, list[Shape]] = {
    **ICONS,
    **TILES,
    "disc": [_disc(0, RADIUS, stroke="paper")],
    "piece": [Shape([10.5, 10.5j, -10.5, -10.5j], "paper", OWN)],
    "batch": [Shape(Rect(d * (1 - 1j), 15 + 15j).outline(3), "paper", OWN) for d in (2.5, 0, -2.5)],
    "waiting": [Shape(Rect(0, 21 + 21j).outline(6), "amber", "waiting", 0.7)],
    "halo": [_disc(0, 12, "paper", "faint")],
    "ring": [Shape(_arc(0, 13.5), c, width=w) for c, w in (("paper", 5), ("ring", 3))],
    "tag": [Shape(Rect(0, 24 + 15j).outline(7), "paper", OWN)],
    "broken": [_disc(0, 8, "alarm", "paper"), *_cross(0, 3 + 3j, 2, "paper")],
    "overtime": [
        _disc(0, 7.5, "late", "paper"),
        _disc(0, 4.6, "paper"),
        _disc(2 - 1.6j, 3.8, "late"),
    ],
    "interrupted": [
        _disc(0, 6.5, "alarm", "paper"),
        *(_rod(x - 2.6j, x + 2.6j, width=1.7, color="paper") for x in (-1.8, 1.8)),
    ],
}
