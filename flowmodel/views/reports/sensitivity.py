"""The page that says which change helps most."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from flowmodel.analysis.advice.bottleneck import Bottleneck
from flowmodel.analysis.advice.sensitivity import Effects
from flowmodel.files import FilePath
from flowmodel.views.plots import style
from flowmodel.views.plots.studies.tornado import plot_tornado
from flowmodel.views.reports import about, advice, markup, pictures
from flowmodel.views.reports import notes as own
from flowmodel.views.reports.amounts import PERCENT, ShownUnit, capital
from flowmodel.views.reports.findings import Finding, find


def write_sensitivity(effects: Effects, path: FilePath, title: str | None, notes: Any) -> None:
    markup.write_page(path, title, "What helps most", _parts(effects, notes))


def _parts(effects: Effects, notes: Any) -> Iterator[str]:
    added, first = own.shown(notes), effects.decision.first
    yield markup.box(*_answer(effects))
    lines = len({row.variation[:2] for row in effects.rows})
    height, caption = 1.4 + 0.25 * min(lines, 15), "What each change does, the greatest help first."
    yield pictures.plot(partial(_tornado, effects), caption, height, wide=True)
    yield added
    yield markup.folded("Every change", markup.table(_table(effects)))
    yield markup.folded("What the waiting is for today", markup.box(*find(Bottleneck(first))))
    yield markup.folded("The model", pictures.diagram(first.network))
    yield about.how_it_was_run(first)


def _tornado(effects: Effects, ax: Axes) -> Axes:
    """With its axis in the unit of the words above it."""
    decision, question = effects.decision, effects.decision.goal.question
    ends = plot_tornado(effects, ax).get_xlim()
    unit = advice.unit_for(decision, question, max(map(abs, ends))).of_difference
    ticks = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(*(unit.factor * x for x in ends))
    ax.set_xticks([x / unit.factor for x in ticks], [f"{round(x, 9):z,g}" for x in ticks])
    words = unit.heading(f"Change in the {advice.named(decision, question)[0]}")
    better = "left" if decision.goal.sign > 0 else "right"
    ax.set(xlim=ends, xlabel=f"{style.plain(words)}, better to the {better}", title="")
    return ax


def _answer(effects: Effects) -> Finding:
    decision, question = effects.decision, effects.decision.goal.question
    words, time = advice.named(decision, question)[0], advice.period(decision.first)
    today = advice.amount(decision, question, decision.found[decision.baseline])
    if (best := effects.top) is None:
        headline = f"One more of any server or place does not clearly improve the {words}"
        return Finding(
            "plain", headline, [f"Today that is {today}, over {time}.", *effects.remarks]
        )
    gain = advice.size(best.difference, advice.unit_for(decision, question, best.difference.mean))
    lines = [f"The {words} is {today} today, and would be {gain}.", f"The figures are for {time}."]
    if abs(best.cost.mean) > 1e-9:
        lines[1] = f"It costs {advice.size(best.cost, ShownUnit())} over {time}."
    return Finding("advice", f"{best.label} helps most", [*lines, *effects.remarks])


def _table(effects: Effects) -> markup.PageTable:
    decision, rows = effects.decision, effects.rows
    question = decision.goal.question
    unit = advice.unit_for(decision, question, *(r.difference.mean for r in rows)).of_difference
    heading = ["", unit.heading(capital(advice.named(decision, question)[0])), "Served (%)", "Cost"]
    cells = [
        [
            r.label,
            unit.bare(r.difference, True),
            PERCENT.bare(r.served, True),
            ShownUnit().bare(r.cost, True),
        ]
        for r in rows
    ]
    width = 3 + any(row.cost.n for row in rows)
    note = "Each is the difference from the model as it is, paired run by run."
    return markup.PageTable(heading[:width], [row[:width] for row in cells], note=note)
