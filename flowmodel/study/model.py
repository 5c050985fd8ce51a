"""A model: linked components, and the ways to run them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from flowmodel.engine.network import Network
from flowmodel.engine.node import Linkable, Node, Sender, branches, changed
from flowmodel.errors import listed
from flowmodel.inputs.staff import Pool
from flowmodel.timescale import Timescale

if TYPE_CHECKING:
    import simpy
    from matplotlib.axes import Axes

    from flowmodel.analysis.attributes import AsOf
    from flowmodel.analysis.plan import Measures
    from flowmodel.study.replications import Replications
    from flowmodel.study.result import Result
    from flowmodel.study.simulation import Simulation
    from flowmodel.study.sweep import Sweep


class Model:
    """Any number of chains of components, checked as a whole. A model never changes.

    ``time_unit`` labels tables and plots. With ``start_time`` they show clock times too.
    ``groups`` names sets of components that have figures of their own, such as
    ``{"security": ["line", "scanner"]}``.
    """

    __slots__ = ("_network",)

    def __init__(
        self,
        *chains: Linkable,
        time_unit: str | None = None,
        start_time: str | date | None = None,
        groups: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        parts = [branch for chain in chains for branch in branches(chain)]
        self._network = Network(
            (node for part in parts for node in part.nodes),
            ((sender.name, receiver.name) for part in parts for sender, receiver in part.links),
            Timescale.checked("Model", time_unit, start_time),
            groups,
        )

    @property
    def network(self) -> Network:
        """The checked description that runs, figures and pictures are made from."""
        return self._network

    @property
    def components(self) -> Mapping[str, Node]:
        """The components by name, in the order first written."""
        return MappingProxyType(self._network.components)

    @property
    def links(self) -> tuple[tuple[str, str], ...]:
        """Each link as a pair of names, in the order first written."""
        return self._network.links

    @property
    def pools(self) -> Mapping[str, Pool]:
        return MappingProxyType(self._network.pools)

    @property
    def groups(self) -> Mapping[str, tuple[str, ...]]:
        return MappingProxyType(self._network.groups)

    @property
    def time_unit(self) -> str | None:
        return self._network.timescale.unit

    @property
    def start_time(self) -> date | None:
        return self._network.timescale.start

    def __contains__(self, name: object) -> bool:
        return name in self._network

    def __getitem__(self, name: str) -> Any:
        """The component or pool of this name."""
        return self._network[name]

    def replace(self, name: str, /, **changes: Any) -> Model:
        """A copy in which one component or pool has other arguments."""
        old = self[name]
        new = changed(old, changes)
        nodes = [
            new if node is old else node.with_pool(old, new) for node in self.components.values()
        ]
        model, network = object.__new__(Model), self._network
        model._network = Network(nodes, network.written, network.timescale, network.groups)
        return model

    def start(
        self,
        *,
        warmup: float = 0,
        seed: int | None = None,
        record: bool = True,
        trace: bool = False,
        draws: Mapping[str, Sequence[float]] | None = None,
        env: simpy.Environment | None = None,
    ) -> Simulation:
        """A simulation to drive by hand, in ``env`` if one is given. See ``run`` for the rest."""
        from flowmodel.study.simulation import Settings, Simulation

        return Simulation(self, Settings.checked(warmup, seed, record, trace, draws), env)

    def run(
        self,
        until: float | None = None,
        *,
        warmup: float = 0,
        seed: int | None = None,
        record: bool = True,
        trace: bool = False,
        draws: Mapping[str, Sequence[float]] | None = None,
    ) -> Result:
        """Run up to, but not including, ``until``, or until the last entity has left.

        Figures cover the time after ``warmup``. Without a ``seed`` one is chosen, which the
        result reports. ``record=False`` keeps running figures only, in constant memory.
        ``trace=True`` keeps every event. ``draws`` supplies the uniform numbers of named streams.
        """
        from flowmodel.study.simulation import Settings, run_alone

        return run_alone(self, Settings.checked(warmup, seed, record, trace, draws), until)

    def replicate(
        self,
        n: int,
        *,
        until: float | None = None,
        warmup: float = 0,
        seed: int | None = None,
        jobs: int | None = None,
        confidence: float = 0.95,
        precision: Mapping[Any, float | str] | None = None,
        max_n: int | None = None,
        measures: Measures | None = None,
        by: str | Sequence[str | Sequence[str]] | None = None,
        as_of: AsOf = "latest",
        period: float | None = None,
        record: bool = True,
        progress: bool | None = None,
    ) -> Replications:
        """Make ``n`` independent runs, on ``jobs`` processes. The numbers never depend on ``jobs``.

        With ``precision``, such as ``{("system", "mean_wait"): 0.5}`` or ``"5%"`` of the mean, go
        on from ``n`` until those half-widths are reached, or up to ``max_n`` (1,000).
        ``measures`` names further figures, each a function of one run's result. ``by`` names the
        attributes to split by, and ``period`` is the finest that tables and plots over time need.
        Unless ``progress`` says otherwise, long work shows a bar in a terminal or notebook.
        """
        from flowmodel.analysis.plan import Plan
        from flowmodel.study.replications import replicate
        from flowmodel.study.runner import Runner

        plan = Plan.checked(until, warmup, seed, confidence, record, by, period, measures, as_of)
        return replicate(self, n, plan, Runner(jobs, progress), precision, max_n)

    def sweep(
        self,
        grid: Mapping[str, Iterable[Any]],
        n: int,
        *,
        until: float | None = None,
        warmup: float = 0,
        seed: int | None = None,
        jobs: int | None = None,
        confidence: float = 0.95,
        measures: Measures | None = None,
        by: str | Sequence[str | Sequence[str]] | None = None,
        as_of: AsOf = "latest",
        period: float | None = None,
        record: bool = True,
        progress: bool | None = None,
    ) -> Sweep:
        """Replicate every combination in a grid such as ``{"nurse.servers": [2, 3, 4]}``.

        A parameter's values are a list, or a dict by label. All points use the same seeds.
        See ``replicate`` for the rest.
        """
        from flowmodel.analysis.plan import Plan
        from flowmodel.study.runner import Runner
        from flowmodel.study.sweep import sweep

        plan = Plan.checked(until, warmup, seed, confidence, record, by, period, measures, as_of)
        return sweep(self, grid, n, plan, Runner(jobs, progress))

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw the components and their links."""
        from flowmodel.views.animation.diagram import plot_model

        return plot_model(self._network, ax=ax)

    def __repr__(self) -> str:
        unit = f", time in {self.time_unit}" if self.time_unit else ""
        lines = [f"Model of {len(self.components)} components{unit}"]
        for name, node in self.components.items():
            lines.append(f"  {node!r}")
            outputs = self._network.outputs[name]
            if outputs:
                route = f" by {node.route!r}" if isinstance(node, Sender) and outputs[1:] else ""
                lines.append(f"    >> {listed(outputs, len(outputs))}{route}")
        return "\n".join([*lines, *(f"  {pool!r}" for pool in self.pools.values())])
