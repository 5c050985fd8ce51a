"""The diagram and plots of a report, as images that live inside the page."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes

from flowmodel.analysis.sample import Sample
from flowmodel.analysis.scenarios import Scenarios
from flowmodel.analysis.simulated import SimulatedFlow
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.errors import ModelError
from flowmodel.views.animation.diagram import plot_model
from flowmodel.views.plots import style
from flowmodel.views.plots.utilization import plot_utilization
from flowmodel.views.reports import markup
from flowmodel.views.reports.page_tables import staffed

#: In inches. Two fit side by side on a laptop, and one can still be read on a phone.
_WIDTH, _HEIGHT = 5.0, 3.1
_LEGEND_ROW, _LEGEND_LETTERS = 0.2, 64
_MOST_BARS, _MOST_LINES = 40, len(style.COLORS)
_PIXELS_PER_INCH = 96
# A diagram scrolls sideways instead of shrinking below this, where its names could not be read.
_SMALLEST_SCALE = 0.7

Draw = Callable[..., Axes]


def plots(subject: Any, samples: Mapping[str, Sample]) -> str:
    """Those of the subject's own plots that the records allow."""
    first = next(iter(samples.values()))
    shown: list[str] = []
    if isinstance(subject, Scenarios):
        shown += _scenario_plots(subject)
    if first.plan.record and len(samples) <= _MOST_LINES:
        shown += _plots_over_time(subject)
    if isinstance(subject, SimulatedFlow) and (bars := min(len(staffed(first)), _MOST_BARS)):
        shown.append(
            _plot(partial(plot_utilization, subject), "How time on duty was spent.", _tall(bars))
        )
    why = "" if first.plan.record else "Plots over time need record=True."
    if first.plan.record and len(samples) > _MOST_LINES:
        why = f"Plots over time are left out for more than {_MOST_LINES} scenarios."
    return markup.element("div", shown, "grid") + markup.note(why)


def _tall(rows: int) -> float:
    return max(1.2 + 0.3 * rows, 2)


def _scenario_plots(comparison: Any) -> Iterator[str]:
    if len(comparison) <= _MOST_BARS:
        for figure, words in (("mean_wait", "wait"), ("mean_residence", "time in the system")):
            draw = partial(comparison.plot, SYSTEM, figure)
            yield _plot(draw, f"The mean {words} in each scenario.", _tall(len(comparison)))


def _plots_over_time(subject: Any) -> Iterator[str]:
    yield _plot(subject.plot_occupancy, "How many were in the system.")
    yield _plot(subject.plot_throughput, "The flow through the system.")
    yield _plot(subject.plot_residence, "How long those that finished were in the system.")
    yield _plot(subject.plot_residence_over_time, "Time in the system, by when it ended.")


def _plot(draw: Draw, caption: str, height: float = _HEIGHT) -> str:
    with _own_style():
        ax = draw(ax=style.detached_axes((_WIDTH, height)))
        _move_legend_below(ax)
        image = _image(ax, caption)
    return markup.element("figure", [image, markup.text("figcaption", caption)])


def _move_legend_below(ax: Axes) -> None:
    """Beside the axes, it would take half of a narrow picture."""
    legend, figure = ax.get_legend(), ax.figure.figure
    if legend is None:
        return
    labels = [" ".join(label.get_text().split()) for label in legend.get_texts()]
    columns = max(_LEGEND_LETTERS // (max(map(len, labels)) + 6), 1)
    handles, title = [h for h in legend.legend_handles if h], legend.get_title().get_text()
    legend.remove()
    figure.legend(
        handles,
        labels,
        title=title or None,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize="small",
    )
    rows = -(-len(labels) // columns) + bool(title)
    figure.set_figheight(figure.get_figheight() + _LEGEND_ROW * rows)


def diagram(model: Network) -> str:
    with _own_style():
        try:
            ax = plot_model(model, ax=style.detached_axes())
        except ModelError as error:
            return markup.note(f"There is no diagram. {error}")
        # The diagram is drawn in pixels, and its text scales with the axes.
        width, height = abs(ax.viewLim.width), abs(ax.viewLim.height)
        figure = ax.figure.figure
        figure.set_layout_engine("none")
        figure.set_size_inches(width / _PIXELS_PER_INCH, height / _PIXELS_PER_INCH)
        ax.set_position((0, 0, 1, 1))
        size = f"width:{width:.0f}px;min-width:{_SMALLEST_SCALE * width:.0f}px"
        image = _image(ax, "The components of the model, and their links.", size)
    return markup.element("div", [image], "scroll diagram")


@contextmanager
def _own_style() -> Iterator[None]:
    """The page looks the same whatever the user's style, which is back in place afterwards."""
    # Text stays text, so the browser finds a font for any script that matplotlib's lacks.
    svg = {"svg.fonttype": "none", "svg.hashsalt": "flowmodel"}
    with matplotlib.style.context(["default", svg]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _image(ax: Axes, description: str, css: str = "") -> str:
    drawing = io.StringIO()
    ax.figure.figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    data = base64.b64encode(markup.printable(drawing.getvalue()).encode()).decode()
    size = f' style="{css}"' if css else ""
    return f'<img alt="{markup.escaped(description)}"{size} src="data:image/svg+xml;base64,{data}">'
