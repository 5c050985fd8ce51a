"""Simulate things that flow and wait. The names in ``__all__`` are the whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from flowmodel._extensions import compiled
from flowmodel.components.arrivals import Arrivals
from flowmodel.components.assemble import Assemble
from flowmodel.components.batch import Batch, Unbatch
from flowmodel.components.conveyor import Conveyor
from flowmodel.components.custom import Component, Here
from flowmodel.components.entry import Entry
from flowmodel.components.exit import Exit
from flowmodel.components.move import Move
from flowmodel.components.path import Path
from flowmodel.components.process import Process
from flowmodel.components.queue import Queue
from flowmodel.components.seize import Release, Seize
from flowmodel.components.shop import Shop
from flowmodel.components.split import Join, Split
from flowmodel.engine.handle import Handle
from flowmodel.entity import Entity
from flowmodel.errors import DeadlockError, ModelError
from flowmodel.inputs.by import By
from flowmodel.inputs.distributions import (
    Distribution,
    Empirical,
    Erlang,
    Exponential,
    Gamma,
    LogNormal,
    Normal,
    Triangular,
    Uniform,
    Weibull,
)
from flowmodel.inputs.downtime import Failures, Maintenance, Setup
from flowmodel.inputs.floor import Floor, Way
from flowmodel.inputs.needs import After, AnyOf, Same
from flowmodel.inputs.on_demand import OnDemand
from flowmodel.inputs.patterns import At, Counts, Every, Rates
from flowmodel.inputs.present import Present
from flowmodel.inputs.quantities import Draw, InOrder, Pick
from flowmodel.inputs.roster import Roster, Shift
from flowmodel.inputs.routes import (
    Choose,
    FirstOpen,
    Itinerary,
    RoundRobin,
    Route,
    Shares,
    Shortest,
)
from flowmodel.inputs.routing import Routing
from flowmodel.inputs.schedules import ByTime, Slots
from flowmodel.inputs.staff import Pool, Shifts
from flowmodel.inputs.stock import Stock
from flowmodel.records.trace import Trace, assert_same_trace
from flowmodel.study.model import Model
from flowmodel.version import __version__

# These load on first use, to keep `import flowmodel` quick.
_LAZY = {
    "Comparison": "study.comparison",
    "Figures": "analysis.figures",
    "Fit": "study.fit",
    "FoundRoster": "study.searches.roster",
    "Sensitivity": "study.searches.sensitivity",
    "FoundShifts": "study.searches.shifts",
    "Optimum": "study.searches.optimum",
    "Interval": "analysis.interval",
    "Observed": "study.observed",
    "Replications": "study.replications",
    "Sweep": "study.searches.sweep",
    "Result": "study.result",
    "Simulation": "study.simulation",
    "Validation": "study.validation",
    "compare": "study.comparison",
    "fit": "study.fit",
    "read_arrivals": "sheets.timetable_reader",
    "read_census": "sheets.census_reader",
    "read_observed": "study.observed",
    "read_roster": "sheets.roster_reader",
    "read_routing": "sheets.routing_reader",
    "read_schedule": "sheets.schedules.schedule_reader",
}

if TYPE_CHECKING:
    from flowmodel.analysis.figures import Figures
    from flowmodel.analysis.interval import Interval
    from flowmodel.sheets.census_reader import read_census
    from flowmodel.sheets.roster_reader import read_roster
    from flowmodel.sheets.routing_reader import read_routing
    from flowmodel.sheets.schedules.schedule_reader import read_schedule
    from flowmodel.sheets.timetable_reader import read_arrivals
    from flowmodel.study.comparison import Comparison, compare
    from flowmodel.study.fit import Fit, fit
    from flowmodel.study.observed import Observed, read_observed
    from flowmodel.study.replications import Replications
    from flowmodel.study.result import Result
    from flowmodel.study.searches.optimum import Optimum
    from flowmodel.study.searches.roster import FoundRoster
    from flowmodel.study.searches.sensitivity import Sensitivity
    from flowmodel.study.searches.shifts import FoundShifts
    from flowmodel.study.searches.sweep import Sweep
    from flowmodel.study.simulation import Simulation
    from flowmodel.study.validation import Validation
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'flowmodel' has no attribute {name!r}")
        return getattr(import_module(f"flowmodel.{_LAZY[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "After",
    "AnyOf",
    "Arrivals",
    "Assemble",
    "At",
    "Batch",
    "By",
    "ByTime",
    "Choose",
    "Comparison",
    "Component",
    "Conveyor",
    "Counts",
    "DeadlockError",
    "Distribution",
    "Draw",
    "Empirical",
    "Entity",
    "Entry",
    "Erlang",
    "Every",
    "Exit",
    "Exponential",
    "Failures",
    "Figures",
    "FirstOpen",
    "Fit",
    "Floor",
    "FoundRoster",
    "FoundShifts",
    "Gamma",
    "Handle",
    "Here",
    "InOrder",
    "Interval",
    "Itinerary",
    "Join",
    "LogNormal",
    "Maintenance",
    "Model",
    "ModelError",
    "Move",
    "Normal",
    "Observed",
    "OnDemand",
    "Optimum",
    "Path",
    "Pick",
    "Pool",
    "Present",
    "Process",
    "Queue",
    "Rates",
    "Release",
    "Replications",
    "Result",
    "Roster",
    "RoundRobin",
    "Route",
    "Routing",
    "Same",
    "Seize",
    "Sensitivity",
    "Setup",
    "Shares",
    "Shift",
    "Shifts",
    "Shop",
    "Shortest",
    "Simulation",
    "Slots",
    "Split",
    "Stock",
    "Sweep",
    "Trace",
    "Triangular",
    "Unbatch",
    "Uniform",
    "Validation",
    "Way",
    "Weibull",
    "__version__",
    "assert_same_trace",
    "compare",
    "compiled",
    "fit",
    "read_arrivals",
    "read_census",
    "read_observed",
    "read_roster",
    "read_routing",
    "read_schedule",
]
