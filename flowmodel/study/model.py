"""A model: linked components, and the ways to run them."""

from __future__ import annotations

import copy
import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal

from flowmodel.engine.network import Network
from flowmodel.engine.node import Linkable, Node, Sender, branches, changed
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import values
from flowmodel.inputs.floor import Floor
from flowmodel.inputs.present import Present
from flowmodel.inputs.staff import Pool, Shifts
from flowmodel.inputs.stock import Stock
from flowmodel.inputs.values import Length, Moment
from flowmodel.timescale import Timescale

if TYPE_CHECKING:
    import simpy
    from matplotlib.axes import Axes

    from flowmodel.analysis.experiments.plan import Measures, Plan
    from flowmodel.analysis.flows.kinds import AsOf
    from flowmodel.inputs.roster import Roster, Shift
    from flowmodel.study.replications import Replications
    from flowmodel.study.result import Result
    from flowmodel.study.searches.optimum import Optimum
    from flowmodel.study.searches.roster import FoundRoster
    from flowmodel.study.searches.sensitivity import Sensitivity
    from flowmodel.study.searches.shifts import FoundShifts
    from flowmodel.study.searches.sweep import Sweep
    from flowmodel.study.simulation import Simulation


class Model:
    """Any number of chains of components, checked as a whole. A model never changes.

    ``model["nurse"]`` is the component, pool or stock of that name.

    Args:
        *chains: Components linked with ``>>``. A component may be in several chains.
        time_unit: The unit of all times, such as "min", which labels tables and plots.
        start_time: The date and time at time 0, such as "2026-03-02 06:00", so that tables and
            plots show clock times.
        groups: Sets of components that have figures of their own, such as ``{"security": ["line",
            "scanner"]}``.
        state: Values that functions share, as ``entity.sim.state``. Each run has its own copy,
            which is ``result.state`` afterwards.
        floor: The ``Floor`` on which components stand and entities, vehicles and staff move.
        initial: Who is there at time 0: by component, a count or ``Present``. A model with them
            needs no Arrivals.
        due: The attribute that holds each entity's due time.
    """

    __slots__ = ("_network",)

    def __init__(
        self,
        *chains: Linkable,
        time_unit: str | None = None,
        start_time: str | date | None = None,
        groups: Mapping[str, Sequence[str]] | None = None,
        floor: Floor | None = None,
        state: Mapping[Any, Any] | None = None,
        initial: Mapping[str, int | Present] | None = None,
        due: str | None = None,
    ) -> None:
        parts = [branch for chain in chains for branch in branches(chain)]
        self._network = Network(
            (node for part in parts for node in part.nodes),
            ((sender.name, receiver.name) for part in parts for sender, receiver in part.links),
            Timescale.checked("Model", time_unit, start_time),
            groups,
            floor,
            _own_copy(state),
            initial,
            due,
        )

    @property
    def network(self) -> Network:
        """The checked description that runs, figures and pictures are made from."""
        return self._network

    @property
    def components(self) -> Mapping[str, Node]:
        """The components by name, in the order first written."""
        return self._given(self._network.components)

    @property
    def links(self) -> tuple[tuple[str, str], ...]:
        """Each link as a pair of names, in the order first written."""
        return self._network.links

    @property
    def pools(self) -> Mapping[str, Pool]:
        """The pools by name, in the order first needed."""
        return self._given(self._network.pools)

    @property
    def stocks(self) -> Mapping[str, Stock]:
        """The stocks by name, in the order first named."""
        return self._given(self._network.stocks)

    @property
    def groups(self) -> Mapping[str, tuple[str, ...]]:
        """The names of each group's components."""
        return MappingProxyType(self._network.groups)

    @property
    def time_unit(self) -> str | None:
        """The unit of all times, as given or as that of the model's sheets."""
        return self._network.timescale.unit

    @property
    def start_time(self) -> date | None:
        """The date and time at time 0, if it is known."""
        return self._network.timescale.start

    def __contains__(self, name: object) -> bool:
        return name in self._network

    def __getitem__(self, name: str) -> Any:
        """The component or pool of this name."""
        return self._network.given[self._network[name].name]

    def _given(self, names: Iterable[str]) -> Mapping[str, Any]:
        return MappingProxyType({name: self._network.given[name] for name in names})

    def replace(self, name: str, /, **changes: Any) -> Model:
        """A copy in which one component, pool, stock or way has other arguments.

        Args:
            name: Its name.
            **changes: Its new arguments, such as ``servers=3``.
        """
        old, model = self[name], object.__new__(Model)
        model._network = self._network.replaced(old, changed(old, changes))
        return model

    def start(
        self,
        *,
        warmup: Moment = 0,
        seed: int | None = None,
        record: bool = True,
        trace: bool = False,
        draws: Mapping[str, Sequence[float]] | None = None,
        env: simpy.Environment | None = None,
    ) -> Simulation:
        """A simulation to drive by hand.

        Args:
            warmup: The time at the start that the figures leave out.
            seed: Fixes every random number. By default one is chosen, which the result reports.
            record: False keeps running figures only, in constant memory.
            trace: Whether to keep every event, as ``result.trace``.
            draws: The uniform numbers that named streams are to give, in order.
            env: A SimPy environment to share with your own processes; by default a new one.
        """
        from flowmodel.study.simulation import Settings, Simulation

        start = self._network.timescale.time_of("warmup", warmup)
        return Simulation(self, Settings.checked(start, seed, record, trace, draws), env)

    def run(
        self,
        until: Moment | None = None,
        *,
        warmup: Moment = 0,
        seed: int | None = None,
        record: bool = True,
        trace: bool = False,
        draws: Mapping[str, Sequence[float]] | None = None,
    ) -> Result:
        """Run the model once.

        Args:
            until: When to stop. Events at exactly this time do not happen. By default, when the
                last entity has left.
            warmup: The time at the start that the figures leave out.
            seed: Fixes every random number. By default one is chosen, which the result reports.
            record: False keeps running figures only, in constant memory.
            trace: Whether to keep every event, as ``result.trace``.
            draws: The uniform numbers that named streams are to give, in order.
        """
        from flowmodel.study.simulation import Settings, run_alone

        scale = self._network.timescale
        settings = Settings.checked(scale.time_of("warmup", warmup), seed, record, trace, draws)
        return run_alone(self, settings, scale.time_of("until", until, "after"))

    def replicate(
        self,
        n: int,
        *,
        until: Moment | None = None,
        warmup: Moment = 0,
        seed: int | None = None,
        jobs: int | None = None,
        confidence: float = 0.95,
        precision: Mapping[Any, float | str] | None = None,
        max_n: int | None = None,
        measures: Measures | None = None,
        by: str | Sequence[str | Sequence[str]] | None = None,
        as_of: AsOf = "visit",
        period: Length | None = None,
        record: bool = True,
        progress: bool | None = None,
    ) -> Replications:
        """Make independent runs, which give confidence intervals.

        On Ctrl-C, the finished runs are in the exception's ``result``.

        Args:
            n: How many replications or, with ``precision``, the fewest.
            until: When each run stops. By default, when its last entity has left.
            warmup: The time at the start that the figures leave out.
            seed: The master seed, which fixes every run. By default one is chosen, and reported.
            jobs: How many processes to use, or -1 for every core. The numbers never depend on it.
            confidence: The level of every interval and band.
            precision: Half-widths to go on to, such as ``{("system", "mean_wait"): 0.5}``. A key
                may be a measure's name, and a value a share of the mean such as "5%".
            max_n: The most replications to make for a precision; by default 1,000.
            measures: Further figures by name, each a function of one run's ``Result``.
            by: The attributes that you will split by: a name, or a list of names and of lists.
            as_of: Whether a split takes the value that each entity had at each "visit", or its
                "latest" one.
            period: The finest period that tables and plots over time will need.
            record: False keeps running figures only, in constant memory.
            progress: Whether to show a bar. By default, long work does in a terminal or notebook.
        """
        from flowmodel.study.replications import replicate
        from flowmodel.study.runner import Runner

        plan = self._plan(until, warmup, seed, confidence, record, by, period, measures, as_of)
        return replicate(self, n, plan, Runner(jobs, progress), precision, max_n)

    def sweep(
        self,
        grid: Mapping[Any, Iterable[Any]],
        n: int,
        *,
        until: Moment | None = None,
        warmup: Moment = 0,
        seed: int | None = None,
        jobs: int | None = None,
        confidence: float = 0.95,
        measures: Measures | None = None,
        by: str | Sequence[str | Sequence[str]] | None = None,
        as_of: AsOf = "visit",
        period: Length | None = None,
        record: bool = True,
        progress: bool | None = None,
    ) -> Sweep:
        """Replicate every combination of some arguments, all on the same seeds.

        On Ctrl-C, the finished runs are in the exception's ``result``.

        Args:
            grid: The values of each parameter, as a list or as a dict by label, such as
                ``{"nurse.servers": [2, 3, 4]}``. A key may reach into an argument, as
                "nurse.time.mean" does, or be a tuple of keys that take one value together.
            n: How many replications at each point.
            until: When each run stops. By default, when its last entity has left.
            warmup: The time at the start that the figures leave out.
            seed: The master seed, which fixes every run. By default one is chosen, and reported.
            jobs: How many processes to use, or -1 for every core. The numbers never depend on it.
            confidence: The level of every interval and band.
            measures: Further figures by name, each a function of one run's ``Result``.
            by: The attributes that you will split by: a name, or a list of names and of lists.
            as_of: Whether a split takes the value that each entity had at each "visit", or its
                "latest" one.
            period: The finest period that tables and plots over time will need.
            record: False keeps running figures only, in constant memory.
            progress: Whether to show a bar. By default, long work does in a terminal or notebook.
        """
        from flowmodel.study.runner import Runner
        from flowmodel.study.searches.sweep import sweep

        plan = self._plan(until, warmup, seed, confidence, record, by, period, measures, as_of)
        return sweep(self, grid, n, plan, Runner(jobs, progress))

    def optimize(
        self,
        choices: Mapping[Any, Iterable[Any]],
        *,
        minimize: str | tuple[str, str] | None = None,
        maximize: str | tuple[str, str] | None = None,
        at_least: Mapping[Any, float] | None = None,
        at_most: Mapping[Any, float] | None = None,
        where: Callable[[dict[str, Any]], bool] | None = None,
        measures: Measures | None = None,
        budget: int = 1000,
        n: int | None = None,
        tolerance: float = 0,
        until: Moment | None = None,
        warmup: Moment = 0,
        seed: int | None = None,
        jobs: int | None = None,
        confidence: float = 0.95,
        by: str | Sequence[str] | None = None,
        period: Length | None = None,
        record: bool = True,
        progress: bool | None = None,
    ) -> Optimum:
        """Find the best choice of some arguments, spending runs on the close contenders.

        With no goal, the best serves the most, to within about 1%, and then has the least waiting,
        finished or not. Nor can a choice win a goal such as the least wait by serving fewer.

        Args:
            choices: The options for each argument, as in a sweep: ``{"nurse.servers": [2, 3]}``.
            minimize: The figure whose mean should be lowest, such as ``("line", "mean_wait")``;
                or the name of one of the system's, such as "cost", or of a measure.
            maximize: Or the one whose mean should be highest.
            at_least: Lower limits on other means, keyed in the same way.
            at_most: Upper limits.
            where: Says whether a choice is allowed, given a dict with the keys of ``choices``.
            measures: Further figures by name, each a function of one run's result.
            budget: The most runs to make. It stops sooner once the best is clear.
            n: The runs of the best and of the runner-up on fresh seeds, out of that budget. The
                default is 20, or fewer with a small budget.
            tolerance: A difference in the goal that is too small to spend runs on.
            until: The end of each run, or None to go on until the last entity has left.
            warmup: The time to leave out of the figures.
            seed: Fixes the answer, whatever ``jobs`` is. Without one, one is chosen.
            jobs: How many processes to run on, or -1 for every core.
            confidence: That of the intervals, and how sure the search tries to be.
            by: The attributes by which the fresh runs can be split.
            period: The finest period that their tables and plots over time need.
            record: False keeps running figures only, which is quicker.
            progress: Whether to show a bar. By default, long work does where it can be seen.
        """
        from flowmodel.analysis.advice.goals import Goal
        from flowmodel.study.runner import Runner
        from flowmodel.study.searches.optimize import SearchGrid, optimize

        plan = self._plan(until, warmup, seed, confidence, record, by, period, measures)
        goal = Goal.checked(minimize, maximize, at_least, at_most, self.network, plan)
        runner = Runner(jobs, progress)
        return optimize(SearchGrid(self, choices, where), goal, plan, runner, budget, n, tolerance)

    def find_shifts(
        self,
        name: str,
        *,
        period: Length,
        within: Length,
        share: float,
        component: str = "system",
        of: Literal["wait", "residence"] = "wait",
        cycle: Length | None = None,
        least: int | Shifts = 0,
        most: int | Shifts | None = None,
        n: int | None = None,
        until: Moment | None = None,
        warmup: Moment = 0,
        seed: int | None = None,
        jobs: int | None = None,
        confidence: float = 0.95,
        progress: bool | None = None,
    ) -> FoundShifts:
        """The least ``Shifts`` with which every period's arrivals meet a service level.

        Args:
            name: The Process or Pool to staff.
            period: How often the number on duty may change, from time 0 on.
            within: The longest wait that counts as served in time.
            share: The share of each period's arrivals to serve in time, such as 0.8.
            component: Whose arrivals and waits count: the system's, a component's or a group's.
            of: "residence" holds the whole stay to ``within``, in place of the wait.
            cycle: The time after which the shifts repeat, such as a day.
            least: The fewest on duty, as a number or as Shifts.
            most: The most on duty. Shifts with a level of 0 keep closed hours closed.
            n: The runs on which each roster is judged. By default there are enough, from 10 to
                400, to know most periods' service levels to 3 points.
            until: The end of the arrivals that count, or None for all that come.
            warmup: With a cycle, the time whose arrivals do not count.
            seed: Fixes the answer, whatever ``jobs`` is. Without one, one is chosen.
            jobs: How many processes to run on, or -1 for every core.
            confidence: That of the intervals in the answer's table and plot.
            progress: Whether to show a bar. By default, long work does where it can be seen.
        """
        from flowmodel.study.runner import Runner
        from flowmodel.study.searches.shifts import find_shifts
        from flowmodel.study.searches.staffed import Staffed

        plan = self._plan(until, warmup, seed, confidence)
        staffed = Staffed("find_shifts", self, name, plan, (component, of, within, share), n)
        return find_shifts(staffed, period, cycle, least, most, Runner(jobs, progress))

    def find_roster(
        self,
        name: str,
        shifts: Sequence[Shift] | Roster,
        *,
        period: Length,
        within: Length,
        share: float,
        component: str = "system",
        of: Literal["wait", "residence"] = "wait",
        cycle: Length | None = None,
        n: int | None = None,
        until: Moment | None = None,
        warmup: Moment = 0,
        seed: int | None = None,
        jobs: int | None = None,
        confidence: float = 0.95,
        progress: bool | None = None,
    ) -> FoundRoster:
        """The ``Roster`` with the least paid time that meets a service level in every period.

        It keeps the ``in_progress`` and ``closed`` of the staff that the model has now.

        Args:
            name: The Process or Pool to staff.
            shifts: Each ``Shift`` that people may work. Its ``n`` is what is to be found.
            period: The length of the periods, from time 0 on, that must each meet the level.
            within: The longest wait that counts as served in time.
            share: The share of each period's arrivals to serve in time, such as 0.8.
            component: Whose arrivals and waits count: the system's, a component's or a group's.
            of: "residence" holds the whole stay to ``within``, in place of the wait.
            cycle: The time after which shifts that are given in numbers repeat.
            n: The runs on which each roster is judged. By default there are enough, from 10 to
                400, to know most periods' service levels to 3 points.
            until: The end of the arrivals that count, or None for all that come.
            warmup: If shifts and demand repeat, the time whose arrivals do not count.
            seed: Fixes the answer, whatever ``jobs`` is. Without one, one is chosen.
            jobs: How many processes to run on, or -1 for every core.
            confidence: That of the intervals in the answer's table and plot.
            progress: Whether to show a bar. By default, long work does where it can be seen.
        """
        from flowmodel.study.runner import Runner
        from flowmodel.study.searches.roster import find_roster
        from flowmodel.study.searches.staffed import Staffed

        plan = self._plan(until, warmup, seed, confidence)
        staffed = Staffed("find_roster", self, name, plan, (component, of, within, share), n)
        return find_roster(staffed, shifts, period, cycle, Runner(jobs, progress))

    def sensitivity(
        self,
        goal: Any = None,
        *,
        change: float = 0.1,
        n: int = 20,
        until: Moment | None = None,
        warmup: Moment = 0,
        seed: int | None = None,
        jobs: int | None = None,
        confidence: float = 0.95,
        within: Length | None = None,
        measures: Measures | None = None,
        record: bool = True,
        progress: bool | None = None,
    ) -> Sensitivity:
        """Find out what helps most, by making one small change at a time on the same seeds.

        It tries one more of each server, pool, slot and limited place, and each time, speed and
        demand both lower and higher. With shifts, one more is on duty whenever anybody is. A change
        with which the model cannot run is left out, and the printout names it.

        Args:
            goal: The figure to improve, as in ``report``: ``("line", "mean_wait")``, a figure of
                the system, "service_level" or a measure's name. By default it is the waiting,
                finished or not; or the throughput, where that is what more capacity changes.
            change: The share by which times, speeds and demand go down and up.
            n: How many replications of each change.
            until: When each run stops. By default, when its last entity has left.
            warmup: The time at the start that the figures leave out.
            seed: The master seed, which fixes every run. By default one is chosen, and reported.
            jobs: How many processes to use, or -1 for every core. The numbers never depend on it.
            confidence: The level of every interval.
            within: The longest wait that counts as in time, if the goal is "service_level".
            measures: Further figures by name, each a function of one run's ``Result``.
            record: False keeps running figures only, which is quicker.
            progress: Whether to show a bar. By default, long work does in a terminal or notebook.
        """
        from flowmodel.study.runner import Runner
        from flowmodel.study.searches.sensitivity import sensitivity

        plan = self._plan(until, warmup, seed, confidence, record, None, None, measures)
        return sensitivity(self, goal, within, change, n, plan, Runner(jobs, progress))

    def _plan(self, *arguments: Any) -> Plan:
        from flowmodel.analysis.experiments.plan import Plan

        return Plan.checked(self._network.timescale, *arguments)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw the components and their links.

        Args:
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.animation.diagram import plot_model

        return plot_model(self._network, ax=ax)

    def _repr_html_(self) -> str:
        from flowmodel.views.reports.pictures import diagram

        about, *lines = map(html.escape, repr(self).splitlines())
        listing = "\n".join(lines)
        details = f"<details><summary>{about}</summary><pre>{listing}</pre></details>"
        return f'<div style="overflow-x:auto">{diagram(self._network)}</div>{details}'

    def __repr__(self) -> str:
        unit = f", time in {self.time_unit}" if self.time_unit else ""
        lines = [f"Model of {len(self.components)} components{unit}"]
        for name, node in self.components.items():
            lines.append(f"  {node!r}")
            outputs = self._network.outputs[name]
            if outputs:
                route = f" by {node.route!r}" if isinstance(node, Sender) and outputs[1:] else ""
                lines.append(f"    >> {listed(outputs, len(outputs))}{route}")
        shared = *self.pools.values(), *self.stocks.values()
        return "\n".join([*lines, *(f"  {each!r}" for each in shared)])


def _own_copy(state: Any) -> dict[Any, Any]:
    if values.is_empty(state):
        return {}
    given = dict(values.mapping("Model: state", state, '{"orders": 0}'))
    try:
        return copy.deepcopy(given)
    except TypeError as error:
        raise ModelError(f"Model: each run must be able to copy state ({error}).") from None
