"""The diagram and plots of a report, as images that live inside the page."""

from __future__ import annotations

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from flowmodel.analysis.decision import SERVICE_LEVEL, Decision
from flowmodel.analysis.interval import Interval
from flowmodel.analysis.questions import Question
from flowmodel.analysis.sample import Sample
from flowmodel.analysis.scenarios import Scenarios
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.errors import ModelError
from flowmodel.views.animation.diagram import plot_model
from flowmodel.views.plots import style
from flowmodel.views.plots.traffic import plot_traffic
from flowmodel.views.reports import markup
from flowmodel.views.reports.advice import named, served
from flowmodel.views.reports.amounts import capital, in_unit, scaled

#: In inches. Two fit side by side on a laptop, and one can still be read on a phone.
_WIDTH, _HEIGHT = 5.0, 3.1
_LEGEND_ROW, _LEGEND_LETTERS = 0.2, 64
_MOST_BARS, _MOST_LINES = 40, len(style.COLORS)
_PIXELS_PER_INCH = 96
# A diagram scrolls sideways instead of shrinking below this, where its names could not be read.
_SMALLEST_SCALE = 0.7

Draw = Callable[..., Axes]


def plots(decision: Decision) -> str:
    """Those of the subject's own plots that the records allow."""
    subject: Any = decision.subject
    first, count = decision.first, len(decision.samples)
    shown: list[str] = []
    if isinstance(subject, Scenarios):
        shown += _scenario_plots(decision) if count <= _MOST_BARS else ()
    why = "" if first.plan.record else "The service level and plots over time need record=True."
    if first.plan.record and count > _MOST_LINES:
        why = f"Plots over time are left out for more than {_MOST_LINES} scenarios."
    if not why:
        shown += _plots_over_time(decision)
    bars = min(sum(each.utilization >= 0 for each in first.means.values()), _MOST_BARS)
    if bars and not isinstance(subject, Scenarios):
        shown.append(plot(subject.plot_utilization, "How time on duty was spent.", _tall(bars)))
    wide = ""
    if first.network.floor and not isinstance(subject, Scenarios):
        caption = "How many trips went along each way."
        wide = plot(partial(plot_traffic, first), caption, 1.5 * _HEIGHT, wide=True)
    return markup.element("div", shown, "grid") + wide + markup.note(why)


def _tall(rows: int) -> float:
    return max(1.2 + 0.3 * rows, 2)


def _scenario_plots(decision: Decision) -> Iterator[str]:
    comparison: Any = decision.subject
    names = {id(runs): name for name, runs in decision.samples.items()}
    usual = [Question(SYSTEM, "mean_wait"), Question(SYSTEM, "mean_residence")]
    for question in list(dict.fromkeys([*decision.goal.questions, *usual]))[:2]:
        words, unit = named(decision, question)

        def draw(
            ax: Axes, question: Question = question, words: str = words, unit: str = unit
        ) -> Axes:
            def value(runs: Sample) -> Interval:
                found = decision.interval(names[id(runs)], question)
                return scaled(found, 100 if unit == "%" else 1)

            comparison.plot(value, ax=ax)
            label = textwrap.fill(style.plain(in_unit(capital(words), unit), 90), 36)
            (ax.set_xlabel if ax.get_xlabel() == "Value" else ax.set_ylabel)(label)
            return ax

        height = _HEIGHT if comparison.grid else _tall(len(comparison))
        yield plot(draw, f"The {words} in each scenario.", height)


def _plots_over_time(decision: Decision) -> Iterator[str]:
    subject: Any = decision.subject
    limits = (each for each in decision.goal.limits if each.question.figure == SERVICE_LEVEL)
    target = next((each.bound for each in limits if 0 <= each.bound <= 1), None)
    draw = partial(subject.plot_service_level, decision.within, target=target)
    yield plot(draw, f"Of those who came, the share {served(decision)}.")
    yield plot(subject.plot_occupancy, "How many were in the system.")
    yield plot(subject.plot_throughput, "The flow through the system.")
    yield plot(subject.plot_residence, "How long those that left were in the system.")
    yield plot(subject.plot_residence_over_time, "Time in the system, by when it ended.")


def plot(draw: Draw, caption: str, height: float = _HEIGHT, wide: bool = False) -> str:
    with _own_style():
        ax = draw(ax=style.detached_axes((_WIDTH * (1 + wide), height)))
        _move_legend_below(ax)
        image = _image(ax.figure.figure, caption)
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


def own(figure: Figure) -> str:
    """A user's figure, as it stands."""
    return markup.element("figure", [_image(figure, "A figure by the author.")], "own")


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
        image = _image(ax.figure.figure, "The components of the model, and their links.", size)
    return markup.element("div", [image], "scroll diagram")


@contextmanager
def _own_style() -> Iterator[None]:
    """The page looks the same whatever the user's style, which is back in place afterwards."""
    # Text stays text, so the browser finds a font for any script that matplotlib's lacks.
    svg = {"svg.fonttype": "none", "svg.hashsalt": "flowmodel"}
    with matplotlib.style.context(["default", svg]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _image(figure: Figure, description: str, css: str = "") -> str:
    drawing = io.StringIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    data = base64.b64encode(markup.printable(drawing.getvalue()).encode()).decode()
    size = f' style="{css}"' if css else ""
    return f'<img alt="{markup.escaped(description)}"{size} src="data:image/svg+xml;base64,{data}">'
