"""The page that says whether a model agrees with a log."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from flowmodel.analysis.logs.agreement import COUNTS, Check
from flowmodel.analysis.results import Printout
from flowmodel.analysis.text import number
from flowmodel.engine.network import Network
from flowmodel.files import FilePath
from flowmodel.views.plots.studies.log_among_runs import height, plot_validation
from flowmodel.views.reports import amounts, markup, pictures
from flowmodel.views.reports import notes as own

_MOST_TOLD = 8


def write_validation(
    path: FilePath,
    title: str | None,
    notes: Any,
    printout: Printout,
    checks: Sequence[Check],
    network: Network,
) -> None:
    def parts() -> Iterator[str]:
        differing = [_difference(check, network) for check in checks if not check.agrees]
        lines = differing[:_MOST_TOLD] or ["The log looks like one more run of the model."]
        yield markup.box("alarm" if differing else "calm", printout.title, lines)
        yield own.shown(notes)
        draw = partial(plot_validation, checks, network.timescale.unit)
        caption = "The log among single runs of the model. Its values are in brackets."
        yield markup.section(
            "The log and the runs", pictures.plot(draw, caption, 1.3 * height(checks), True)
        )
        heading, *rows = printout.rows
        # A long table is cut short, so what differs comes first.
        rows.sort(key=lambda row: row[-1] == "yes")
        table = markup.PageTable([cell.replace("\n", " ") for cell in heading], rows)
        yield markup.section(
            "Every figure", markup.table(table), *map(markup.note, printout.remarks)
        )
        yield markup.section("The model", pictures.diagram(network))

    markup.write_page(path, title, "Does the model agree with the log?", parts())


def _difference(check: Check, network: Network) -> str:
    def shown(value: float) -> str:
        if check.figure in COUNTS:
            return check.text(value) if value.is_integer() else number(value)
        return amounts.duration(value, network.timescale)

    model = f"{shown(check.mean)} in the model" if len(check.runs) else "never seen in the model"
    return f"{check.place}, {check.words}: {shown(check.observed)} in the log, and {model}."
