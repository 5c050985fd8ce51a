"""The two axes of a picture in two parts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from flowmodel.inputs import values
from flowmodel.views.plots import style


def two_axes(
    given: Sequence[Axes] | None, size: tuple[float, float], stacked: bool = False
) -> tuple[Axes, Axes]:
    """The user's, or new ones: side by side, or one above the other on the same x."""
    if given is None:
        import matplotlib.pyplot as plt

        figure = plt.figure(figsize=size, layout="constrained")
        given = list(figure.subplots(2, 1, sharex=True) if stacked else figure.subplots(1, 2))
        for ax in given:
            ax.spines[["top", "right"]].set_visible(False)
    elif np.shape(np.array(given, dtype=object)) != (2,):
        raise values.refusal("axes", "two matplotlib Axes, or None for a new figure", given)
    return style.axes(given[0]), style.axes(given[1])
