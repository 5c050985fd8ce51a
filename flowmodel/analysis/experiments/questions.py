"""Naming a figure: a component and one of its figures, or one of the user's measures."""

from __future__ import annotations

from dataclasses import dataclass

from flowmodel.analysis.experiments.plan import Plan
from flowmodel.analysis.experiments.run_summary import RunSummary
from flowmodel.analysis.figures import FIGURE_NAMES
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.errors import ModelError, UnknownName, brief, listed


def check_place(name: object, network: Network, plan: Plan) -> None:
    if not (isinstance(name, str) and (name in (SYSTEM, *network.groups) or name in network)):
        raise UnknownName(
            name, [SYSTEM, *network.components, *network.pools, *network.stocks, *network.groups]
        )
    network.check_measured(name)
    if name in network.groups:
        check_recorded(plan)


def check_recorded(plan: Plan) -> None:
    if not plan.record:
        raise ModelError(
            "This needs each entity's visits, and the replications keep running figures only. "
            "Run them with record=True."
        )


@dataclass(frozen=True)
class Question:
    """A measure counts as a figure of the system."""

    component: str
    figure: str
    #: Whether the figure is one of the user's own.
    is_measure: bool = False

    @classmethod
    def checked(cls, component: str, figure: str | None, network: Network, plan: Plan) -> Question:
        """From a component and a figure, or from a measure's name alone."""
        measures = list(plan.measures)
        if figure is None and component in measures:
            return cls(SYSTEM, component, True)
        if figure is None:
            also = f", or one of the measures {listed(measures)}" if measures else ""
            raise ModelError(
                f'Name a component and a figure, such as "system", "mean_wait"{also}; '
                f"got only {brief(component)}."
            )
        check_place(component, network, plan)
        known = [*FIGURE_NAMES, *(measures if component == SYSTEM else ())]
        if figure not in known:
            raise UnknownName(figure, known)
        return cls(component, figure, component == SYSTEM and figure in measures)

    def answer(self, run: RunSummary) -> float:
        """The figure in one run."""
        if self.is_measure:
            return run.measures[self.figure]
        return float(getattr(run.figures(self.component), self.figure))

    def __str__(self) -> str:
        return self.figure if self.is_measure else f'{self.figure} of "{self.component}"'
