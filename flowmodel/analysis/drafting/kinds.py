"""The attributes that sort a log's entities into a few kinds, and the choices that they explain."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from flowmodel.analysis.drafting import code
from flowmodel.analysis.logs.observed import ObservedFlow

#: A difference between kinds counts if chance alone would give it less often than this.
CHANCE = 0.001
#: A value that fewer entities have could point to a person, so it never gets into a script.
FEWEST = 20
OTHER = "other"
_MOST_KINDS = 12


class KindSplit:
    """Each entity's kind by each attribute, and which attributes the draft has come to use."""

    def __init__(self, log: ObservedFlow) -> None:
        # An attribute that changes on the way describes a step, and not the entity.
        changing = {change[2] for change in log.attribute_changes}
        table = pd.DataFrame(list(log.attributes.values()), list(log.attributes), dtype=object)
        found = {name: _pooled(table[name]) for name in table if name not in changing}
        self._columns = {str(name): kinds for name, kinds in found.items() if kinds is not None}
        self._used: set[str] = set()

    def of(self, steps: pd.DataFrame) -> dict[str, Any]:
        """For each attribute, the kind at each of these steps."""
        return {name: each.loc[steps["entity"]].to_numpy() for name, each in self._columns.items()}

    def count(self, name: str) -> int:
        return self._columns[name].nunique()

    def by(self, name: str, cases: Mapping[Any, str], default: str | None = None) -> str:
        self._used.add(name)
        return code.call("By", code.literal(name), code.mapping(cases), default=default)

    def choice(
        self, outcomes: Any, kinds: Mapping[str, Any], write: Callable[[dict[Any, int]], str]
    ) -> str:
        """``write`` of the outcomes' counts, for each kind if some attribute explains them."""
        name = most_telling({name: _independence(each, outcomes) for name, each in kinds.items()})
        if name is None:
            return write(_counts(outcomes))
        cases = {kind: write(_counts(outcomes[at])) for kind, at in groups(kinds[name]).items()}
        unseen = len(cases) < self.count(name)
        return self.by(name, cases, write(_counts(outcomes)) if unseen else None)

    def attributes(self, steps: pd.DataFrame) -> str | None:
        """How to draw those that were used, each given an earlier one on which it depends."""
        kinds, drawn = self.of(steps), dict[str, str]()
        for name in filter(self._used.__contains__, kinds):
            drawn[name] = self.choice(kinds[name], {each: kinds[each] for each in drawn}, _pick)
        return code.mapping(drawn) if drawn else None


def groups(kinds: Iterable[Any]) -> dict[Any, Any]:
    """Where each kind is, the commonest first."""
    codes, found = pd.factorize(np.asarray(kinds, object))
    return {found[i]: codes == i for i in np.argsort(-np.bincount(codes), kind="stable")}


def most_telling(tests: Mapping[str, tuple[float, float]]) -> str | None:
    """From each attribute's test statistic and its chance, the one that explains most, if any."""
    clear = [name for name, (_, chance) in tests.items() if chance * len(tests) < CHANCE]
    return min(clear, key=lambda name: (tests[name][1], -tests[name][0]), default=None)


def _pooled(column: pd.Series[Any]) -> pd.Series[Any] | None:
    """With rare and missing values as one, or None if the column is no sorting into kinds."""
    counts = column.value_counts()
    common = counts[counts >= FEWEST][:_MOST_KINDS]
    plain = all(type(value) in (str, int, float, bool) for value in column.dropna().unique())
    if not plain or common.empty or common.sum() < 0.8 * counts.sum():
        return None
    pooled = column.where(column.isin(common.index), OTHER)
    return pooled if pooled.nunique() > 1 else None


def _counts(outcomes: Any) -> dict[Any, int]:
    return {outcome: int(at.sum()) for outcome, at in groups(outcomes).items()}


def _independence(kinds: Any, outcomes: Any) -> tuple[float, float]:
    table = stats.contingency.crosstab(pd.factorize(kinds)[0], pd.factorize(outcomes)[0]).count
    # Pearson's statistic would take one rare outcome in a small kind for proof.
    test = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
    return float(test.statistic), float(test.pvalue)


def _pick(counts: dict[Any, int]) -> str:
    return code.call("Pick", code.shares(counts)) if len(counts) > 1 else code.literal(*counts)
