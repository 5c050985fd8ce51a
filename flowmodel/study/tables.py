"""The index of an experiment's pandas tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def table_index(keys: Sequence[tuple[Any, ...]], names: list[str]) -> pd.Index[Any]:
    """Each level in order of appearance, so that ``.loc`` takes part of a key with no warning."""
    import pandas as pd

    columns = [[key[depth] for key in keys] for depth in range(len(names))]
    levels = [{label: code for code, label in enumerate(dict.fromkeys(c))} for c in columns]
    codes = [[level[label] for label in c] for level, c in zip(levels, columns, strict=True)]
    labels = [pd.Index(list(level), tupleize_cols=False) for level in levels]
    index = pd.MultiIndex(labels, codes, names=names)
    return index.get_level_values(0) if len(names) == 1 else index
