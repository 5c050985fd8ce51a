"""What a reader needs to place a set of figures, and to get them again."""

from __future__ import annotations

from flowmodel.analysis.experiments.plan import Experiment
from flowmodel.analysis.flows.flow import RunOrLog
from flowmodel.analysis.flows.simulated import SimulatedFlow
from flowmodel.analysis.interval import percent
from flowmodel.analysis.results import Results
from flowmodel.version import __version__
from flowmodel.views.reports import markup

ONE_RUN = (
    "This is a single run, so its figures have no confidence intervals, and another seed may give "
    "others. For intervals, report on replications: model.replicate(30, ...).report(path)."
)
MANY_RUNS = (
    "Each figure is a mean over {n:,} runs. The ± allows for chance in the runs, and not for error "
    "in the inputs."
)
SERVICE_LEVEL = (
    "The share served is of all who came, by all their waiting on the way: anyone who was lost, "
    "gave up unserved or is already overdue is a miss."
)


def facts(subject: Results) -> dict[str, str]:
    scale = subject.timescale
    unit = f" {scale.unit}" if scale.unit else ""

    def when(time: float | None) -> str:
        if time is None:
            return "when the last had left"
        return scale.text(time) + ("" if scale.start else unit)

    found = {}
    if isinstance(subject, Experiment):
        each = " of each scenario, on the same seeds" if len(subject.scenarios) > 1 else ""
        found["Replications"] = f"{subject.n:,}{each}"
        if subject.n > 1:
            found["Intervals"] = f"{percent(subject.confidence)}, Student's t over replications"
        found["Measured"] = f"from {when(subject.warmup)} to {when(subject.until)}"
    elif isinstance(subject, RunOrLog) and subject.end >= subject.start:
        found["Measured"] = f"from {when(subject.start)} to {when(subject.end)}"
    elif isinstance(subject, RunOrLog):
        found["Measured"] = f"nothing, since it stopped at {when(subject.end)}"
    if isinstance(subject, SimulatedFlow | Experiment):
        found["Warm-up"] = f"{subject.warmup:,.10g}{unit}" if subject.warmup else "none"
        found["Seed"] = str(subject.seed)
    else:
        found["Observed in"] = str(subject.source)  # type: ignore[attr-defined]
    if isinstance(subject, SimulatedFlow) and not subject.repeatable:
        found["Repeatable"] = "not from the model and seed alone: outside code took part"
    found["Unit of time"] = scale.unit or "not named"
    if scale.start and scale.start.tzinfo:
        found["Time zone"] = str(scale.start.tzinfo)
    return found | {"Made with": f"flowmodel {__version__}"}


def how_it_was_run(subject: Results) -> str:
    rows = markup.PageTable((), list(facts(subject).items()), numeric=False)
    return markup.folded("How this was run", markup.table(rows))
