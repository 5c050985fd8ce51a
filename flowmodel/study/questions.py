"""Naming a figure: a component and one of its figures, or one of the user's measures."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from flowmodel.analysis.figures import FIGURE_NAMES
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError, UnknownName, brief, listed
from flowmodel.study.digest import Digest
from flowmodel.study.plan import Plan

if TYPE_CHECKING:
    from flowmodel.study.model import Model


def check_place(name: object, model: Model, plan: Plan) -> None:
    known = [SYSTEM, *model.components, *model.pools, *model.groups]
    if name not in known:
        raise UnknownName(name, known)
    if name in model.groups:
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

    @classmethod
    def checked(cls, component: str, figure: str | None, model: Model, plan: Plan) -> Question:
        measures = list(plan.measures)
        if figure is None and component in measures:
            return cls(SYSTEM, component)
        if figure is None:
            also = f", or one of the measures {listed(measures)}" if measures else ""
            raise ModelError(
                f'Name a component and a figure, such as "system", "mean_wait"{also}; '
                f"got only {brief(component)}."
            )
        check_place(component, model, plan)
        known = [*FIGURE_NAMES, *(measures if component == SYSTEM else ())]
        if figure not in known:
            raise UnknownName(figure, known)
        return cls(component, figure)

    @property
    def is_measure(self) -> bool:
        return self.figure not in FIGURE_NAMES

    def answer(self, digest: Digest) -> float:
        if self.is_measure:
            return digest.measures[self.figure]
        return float(getattr(digest.places[self.component].figures, self.figure))

    def __str__(self) -> str:
        return self.figure if self.is_measure else f'{self.figure} of "{self.component}"'
