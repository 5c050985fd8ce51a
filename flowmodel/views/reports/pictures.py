"""The diagram and plots of a report, as images that live inside the page."""

from __future__ import annotations

import base64
import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from flowmodel.analysis.advice.bottleneck import Bottleneck
from flowmodel.analysis.advice.decision import Decision
from flowmodel.analysis.advice.goals import SERVICE_LEVEL, WAITING
from flowmodel.analysis.experiments.questions import Question
from flowmodel.analysis.interval import Interval
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.errors import ModelError
from flowmodel.records.servers import SERVING
from flowmodel.views.animation.diagram import plot_model
from flowmodel.views.plots import style
from flowmodel.views.plots.studies.on_duty import plot_shifts
from flowmodel.views.reports import markup
from flowmodel.views.reports.advice import named, served, unit_for
from flowmodel.views.reports.amounts import ShownUnit, capital, duration, plain_number, time_unit

#: In inches. Two fit side by side on a laptop, and one can still be read on a phone.
_WIDTH, _HEIGHT = 5.0, 3.1
_WIDE = 9.0
_LEGEND_ROW, _LETTERS_PER_INCH = 0.2, 12
_PIXELS_PER_INCH = 96
# A diagram scrolls sideways instead of shrinking below this, where its names could not be read.
_SMALLEST_SCALE = 0.7
MOST_BARS = 8
_MOST_SERVERS, _MOST_JOBS_IN_ROW = 40, 20

Draw = Callable[..., Axes]


def plans(decision: Decision, names: Sequence[str]) -> str:
    """The goal of each plan, beside what it must be weighed against."""
    goal = decision.goal
    price = Question(SYSTEM, "cost", "cost" in decision.first.plan.measures)
    priced = [price] * any(decision.costs[name].n for name in names)
    against = priced + [Question(SYSTEM, WAITING)] * (goal.question == price)
    questions = list(dict.fromkeys([*goal.questions, *against]))[:2]
    picked = [each.choice for each in decision.verdicts if each.reason != "tie" and each.plans[1:]]
    marked = [name in picked for name in names]

    def draw(ax: Axes) -> Axes:
        for each, question in zip(_panels(ax, 1, len(questions)), questions, strict=True):
            found = [decision.interval(name, question) for name in names]
            unit = unit_for(decision, question, *(value.mean for value in found))
            _bars(each, found, unit, capital(named(decision, question)[0]), marked)
            for limit in (x for x in goal.limits if x.question == question):
                label = "limit" if not limit.at_least else "least allowed"
                each.axvline(limit.bound * unit.factor, c=style.VERMILION, ls="--", label=label)
                style.legend(each)
        return _name_rows(ax, [decision.labels[name] for name in names])

    words = " and the ".join(named(decision, question)[0] for question in questions)
    some = len(names) < len(decision.samples) or decision.tried
    caption = f"The {words} of {'the leading plans' if some else 'each plan'}."
    return plot(draw, caption + " The choice is in blue." * any(marked), tall(len(names)), True)


def causes(found: Bottleneck) -> str:
    """What the waiting is for."""
    sample = found.sample
    names = sorted(filter(found.waiting.get, found.waiting), key=lambda n: -found.waiting[n])
    times = [found.wait_for(name) for name in names[:MOST_BARS]]

    def draw(ax: Axes) -> Axes:
        unit = time_unit(sample.timescale, [times[0].mean])
        _bars(ax, times, unit, "Waiting per arrival", [name == found.name for name in names])
        return _name_rows(ax, names[:MOST_BARS])

    return plot(draw, "What the waiting is for.", tall(len(times)), wide=True)


def _bars(
    ax: Axes, found: Sequence[Interval], unit: ShownUnit, words: str, marked: list[bool]
) -> None:
    shown = list(map(unit.scaled, found))
    means, halves = np.nan_to_num([[each.mean, each.half_width] for each in shown]).T
    colors = [style.BLUE if is_marked else "#B8C0C8" for is_marked in marked]
    ax.barh(range(len(shown)), means, 0.62, color=colors)
    whiskers = np.where(halves > 0, halves, np.nan)
    ax.errorbar(means, range(len(shown)), xerr=whiskers, fmt="none", ecolor=style.BLACK, lw=1)
    behind = {"facecolor": "white", "linewidth": 0, "pad": 1}
    for row, each in enumerate(shown):
        at = max(means[row] + halves[row], 0), row
        words_at = {"xytext": (5, 0), "textcoords": "offset points", "va": "center"}
        ax.annotate(plain_number(each.mean), at, bbox=behind, **words_at)  # type: ignore[arg-type]
    ax.margins(x=0.18)
    ax.set_xlim(left=None if min(means) < 0 else 0)
    ax.locator_params("x", nbins=5)
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    ax.set_xlabel(style.plain(unit.heading(words), 90))


def _name_rows(ax: Axes, names: Sequence[str]) -> Axes:
    ax.set_yticks(range(len(names)), [style.plain(name, 90) for name in names])
    ax.set_ylim(len(names) - 0.45, -0.55)
    return ax


def _panels(ax: Axes, rows: int, columns: int) -> list[Axes]:
    """These axes, and more below or beside them that share one axis."""
    figure, found = ax.figure.figure, [ax]
    grid = figure.add_gridspec(rows, columns)
    ax.set_subplotspec(grid[0])
    for place in range(1, rows * columns):
        shared: dict[str, Any] = {"sharex" if rows > 1 else "sharey": ax}
        found.append(figure.add_subplot(grid[place], **shared))
        found[-1].spines[["top", "right"]].set_visible(False)
        found[-1].tick_params(labelleft=rows > 1)
    return found


def shifts(coverage: Any) -> str:
    def draw(ax: Axes) -> Axes:
        plot_shifts(coverage, _panels(ax, 2, 1))[0].set_title("")
        return ax

    return plot(draw, "How many are on duty, and the service level in each period.", 3.8, True)


def target(decision: Decision) -> float | None:
    limits = (each for each in decision.goal.limits if each.question.figure == SERVICE_LEVEL)
    return next((each.bound for each in limits if 0 <= each.bound <= 1), None)


def service_level(decision: Decision, subject: Any, wide: bool = False) -> str:
    def draw(ax: Axes) -> Axes:
        subject.plot_service_level(decision.within, target=target(decision), ax=ax)
        ax.set_ylabel(style.plain(capital(served(decision))))
        return ax

    return plot(draw, f"Of those who came, the share {served(decision)}.", _HEIGHT - wide / 2, wide)


def still_waiting(decision: Decision, subject: Any) -> str:
    within = duration(decision.within, decision.first.timescale)

    def draw(ax: Axes) -> Axes:
        subject.plot_census(within=decision.within, target=target(decision), ax=ax)
        ax.set_ylabel(style.plain(f"Within {within} so far"))
        return ax

    caption = f"Of those still in the system, the share who have been there for at most {within}."
    return plot(draw, caption, wide=True)


def over_time(decision: Decision, subject: Any) -> str:
    """Those of a recorded subject's own plots that suit any model."""
    draws: Mapping[str, Draw] = {
        "How many were in the system.": subject.plot_occupancy,
        "The flow through the system.": subject.plot_throughput,
        "How long each was in the system.": subject.plot_residence,
        "Time in the system, by when it ended.": subject.plot_residence_over_time,
    }
    level = (
        [service_level(decision, subject)] if decision.has_within or decision.is_level_known else []
    )
    plots = [*level, *map(plot, draws.values(), draws)]
    return markup.element("div", plots, "grid")


def gantt(run: Any, which: str) -> str:
    """Of as many servers, and as long a time, as can be made out."""
    names: list[str] = []
    rows: Any = 0
    for name in run.staffed:
        if rows + (size := run.network[name].most_servers or math.inf) <= _MOST_SERVERS:
            names.append(name)
            rows += size
    if not names or run.end <= run.start:
        return ""
    spans = np.concatenate([run.spans(name) for name in names])
    starts = np.sort(spans["start"][(spans["start"] > run.start) & (spans["state"] == SERVING)])
    end = min([run.end, *starts[_MOST_JOBS_IN_ROW * rows :][:1]])
    caption = f"What each did in the first {duration(end - run.start, run.timescale)}{which}."
    if left_out := len(run.staffed) - len(names):
        caption += f" {left_out:,} more are left out."
    return plot(partial(run.plot_gantt, names, end=end), caption, 1.3 + 0.26 * rows, wide=True)


def tall(rows: int) -> float:
    """The height of a plot with so many named rows."""
    return 0.9 + 0.36 * rows


def plot(draw: Draw, caption: str, height: float = _HEIGHT, wide: bool = False) -> str:
    """``draw(ax=...)`` gives back its axes. The height is in inches."""
    with _own_style():
        figure = draw(ax=style.detached_axes((_WIDE if wide else _WIDTH, height))).figure.figure
        for ax in figure.axes:
            _fit_words(ax)
        _move_legends_below(figure)
        image = _image(figure, caption)
    image = markup.element("div", [image], "scroll wide") if wide else image
    return markup.element("figure", [image, markup.text("figcaption", caption)])


def _letters(figure: Figure) -> int:
    return int(_LETTERS_PER_INCH * figure.get_figwidth())


def _wrapped(words: str, width: int) -> str:
    return textwrap.fill(" ".join(words.split()), width)


def _fit_words(ax: Axes) -> None:
    """Wrap long names, which would squeeze the axes or run off the edge, and make room for them."""
    figure, more = ax.figure.figure, 0.0
    letters = _letters(figure)
    if title := _wrapped(ax.get_title(), letters * 5 // 6):
        ax.set_title("")
        figure.suptitle(title, fontsize="medium", wrap=True)
        more += _LEGEND_ROW * (1 + title.count("\n"))
    across = cell.get_gridspec().ncols if (cell := ax.get_subplotspec()) else 1
    if len(ax.get_xlabel()) > (room := letters * 5 // 9 // across):
        ax.set_xlabel(_wrapped(ax.get_xlabel(), room))
        more += _LEGEND_ROW * ax.get_xlabel().count("\n")
    if max(map(len, ax.get_ylabel().split("\n"))) > 30:
        ax.set_ylabel(_wrapped(ax.get_ylabel(), 30))
    names = [label.get_text() for label in ax.get_yticklabels()]
    if max(map(len, names), default=0) > letters * 2 // 7:
        names = [_wrapped(name, letters * 2 // 7) for name in names]
        ax.set_yticks(ax.get_yticks(), names)
        lines = max(name.count("\n") + 1 for name in names)
        more += max(len(names) * _LEGEND_ROW * lines + 0.9 - figure.get_figheight(), 0)
    figure.set_figheight(figure.get_figheight() + more)


def _move_legends_below(figure: Figure) -> None:
    """Beside the axes, one would take half of a narrow picture."""
    legends = [legend for ax in figure.axes if (legend := ax.get_legend())]
    entries = {
        _wrapped(label.get_text(), _letters(figure) - 12): handle
        for legend in legends
        for label, handle in zip(legend.get_texts(), legend.legend_handles, strict=True)
        if handle
    }
    if not entries:
        return
    columns = max(_letters(figure) // (max(map(len, entries)) + 6), 1)
    title = legends[0].get_title().get_text()
    for legend in legends:
        legend.remove()
    place: dict[str, Any] = {"loc": "outside lower center", "ncols": columns, "frameon": False}
    figure.legend(entries.values(), entries, title=title or None, fontsize="small", **place)
    rows = -(-len(entries) // columns) + bool(title) + "".join(entries).count("\n")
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
