"""Putting pandas tables together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel.analysis.flows.kinds import Names, attribute_names, parts_of
from flowmodel.analysis.flows.stays import Floats
from flowmodel.timescale import Timescale

if TYPE_CHECKING:
    import pandas as pd


def unused_name(attribute: str, table: pd.DataFrame) -> str:
    """An attribute's column must not replace one of ours."""
    return f"{attribute} (attribute)" if attribute in table.columns else attribute


def with_clock_times(table: pd.DataFrame, scale: Timescale, *columns: str) -> pd.DataFrame:
    for column in columns if scale.start else ():
        table["clock_time" if column == "time" else f"{column}_time"] = scale.moments(table[column])
    return table


def period_times(edges: Floats) -> dict[str, Floats]:
    return {"start": edges[:-1], "end": edges[1:]}


def occupancy_series(runs: Sequence[Floats], full: int, name: str) -> pd.Series[float]:
    """From each run's time at each count, the share of all their time."""
    import pandas as pd

    size = max(full + 1, *map(len, runs))
    times = np.sum([np.pad(each, (0, size - len(each))) for each in runs], axis=0)
    return pd.Series(times / (times.sum() or np.nan), pd.RangeIndex(size, name="count"), name=name)


def stacked_by_kind(
    parts: Iterable[tuple[Any, Mapping[str, Any]]],
    by: Names | None,
    times: Mapping[str, Floats],
    scale: Timescale,
) -> pd.DataFrame:
    """One table from columns with a row for each of ``times``, each set for a kind of entity."""
    import pandas as pd

    tables = []
    for kind, columns in parts:
        first = {"figure": columns["figure"]} if "figure" in columns else {}
        table = pd.DataFrame({**first, **times, **columns})
        for place, (name, value) in enumerate(
            zip(attribute_names(by), parts_of(kind, by), strict=True)
        ):
            table.insert(place, unused_name(name, table), [value] * len(table))
        tables.append(table)
    return with_clock_times(pd.concat(tables, ignore_index=True), scale, *times)


def table_index(keys: Sequence[tuple[Any, ...]], names: list[str]) -> pd.Index[Any]:
    """Each level in order of appearance, so that ``.loc`` takes part of a key with no warning."""
    import pandas as pd

    columns = [[key[depth] for key in keys] for depth in range(len(names))]
    levels = [{label: code for code, label in enumerate(dict.fromkeys(c))} for c in columns]
    codes = [[level[label] for label in c] for level, c in zip(levels, columns, strict=True)]
    labels = [pd.Index(list(level), tupleize_cols=False) for level in levels]
    index = pd.MultiIndex(labels, codes, names=names)
    return index.get_level_values(0) if len(names) == 1 else index
