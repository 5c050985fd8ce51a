"""Putting pandas tables together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from flowmodel.analysis.kinds import Names, attribute_names, parts_of
from flowmodel.analysis.stays import Floats
from flowmodel.timescale import Timescale

if TYPE_CHECKING:
    import pandas as pd


def unused_name(attribute: str, table: pd.DataFrame) -> str:
    """An attribute's column must not replace one of ours."""
    return f"{attribute} (attribute)" if attribute in table.columns else attribute


def with_clock_times(table: pd.DataFrame, scale: Timescale, *columns: str) -> pd.DataFrame:
    for column in columns if scale.start else ():
        table[f"{column}_time"] = scale.moments(table[column])
    return table


def stacked_by_kind(
    parts: Iterable[tuple[Any, Mapping[str, Any]]],
    by: Names | None,
    edges: Floats,
    scale: Timescale,
) -> pd.DataFrame:
    """One table from columns with a row for each period, each set of them for a kind of entity."""
    import pandas as pd

    tables = []
    for kind, columns in parts:
        first = {"figure": columns["figure"]} if "figure" in columns else {}
        table = pd.DataFrame({**first, "start": edges[:-1], "end": edges[1:], **columns})
        for place, (name, value) in enumerate(
            zip(attribute_names(by), parts_of(kind, by), strict=True)
        ):
            table.insert(place, unused_name(name, table), [value] * len(table))
        tables.append(table)
    return with_clock_times(pd.concat(tables, ignore_index=True), scale, "start", "end")


def table_index(keys: Sequence[tuple[Any, ...]], names: list[str]) -> pd.Index[Any]:
    """Each level in order of appearance, so that ``.loc`` takes part of a key with no warning."""
    import pandas as pd

    columns = [[key[depth] for key in keys] for depth in range(len(names))]
    levels = [{label: code for code, label in enumerate(dict.fromkeys(c))} for c in columns]
    codes = [[level[label] for label in c] for level, c in zip(levels, columns, strict=True)]
    labels = [pd.Index(list(level), tupleize_cols=False) for level in levels]
    index = pd.MultiIndex(labels, codes, names=names)
    return index.get_level_values(0) if len(names) == 1 else index
