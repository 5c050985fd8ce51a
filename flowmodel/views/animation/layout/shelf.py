"""Finds room for the boxes that have no links, such as those of pools."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from flowmodel.views.animation.drawing.geometry import Line, Rect, stacked

_GAP, _CLEARANCE = 12, 24


def shelved(sizes: Sequence[complex], taken: Sequence[Rect], room: complex) -> Line:
    """Their middles. They stand together, wherever that leaves the picture largest in ``room``."""
    low, high = Rect.around(corner for rect in taken for corner in rect.corners).corners
    obstacles, options = stacked(taken), []
    for width in ((high - low).real, (high - low).real / 3, 0):
        size, offsets = _rows(sizes, width)
        beyond = high + _CLEARANCE * (1 + 1j)
        xs, ys = np.linspace(low.real, beyond.real, 24), np.linspace(low.imag, beyond.imag, 16)
        corners = (xs + 1j * ys[::-1, None]).ravel()
        covered = Rect(obstacles.centre, obstacles.size + size).grown(_CLEARANCE - 1)
        for corner in corners[~covered.holds(corners[:, None] + size / 2).any(axis=1)].tolist():
            whole = Rect.around([low, high, corner + size]).size
            scale = min(room.real / whole.real, room.imag / whole.imag, 1)
            options.append((round(scale, 2), -round(whole.real * whole.imag, -3), corner, offsets))
    *_, corner, offsets = max(options, key=lambda option: option[:2])
    return [corner + offset for offset in offsets]


def _rows(sizes: Sequence[complex], width: float) -> tuple[complex, Line]:
    """The size of them all in rows of a width, and each one's middle from the top left."""
    at, far, offsets = 0j, 0j, []
    for size in sizes:
        if at.real and at.real + size.real > width:
            at = 1j * (far.imag + _GAP)
        offsets.append(at + size / 2)
        far = complex(max(far.real, (at + size).real), max(far.imag, (at + size).imag))
        at += size.real + _GAP
    return far, offsets
