"""Plots of a run or an observed log. Importing any module here loads matplotlib."""

from typing import NamedTuple

from flowmodel.analysis.flows.flow import RunOrLog
from flowmodel.analysis.flows.kinds import AsOf, Names


class Asked(NamedTuple):
    """The arguments that all plots of a flow take."""

    flow: RunOrLog
    component: str
    by: Names | None
    as_of: AsOf
    label: str | None
