"""Words for the plots of experiments."""

from __future__ import annotations

from flowmodel.plots import style

_TIMES = ("mean_residence", "max_residence", "mean_wait")


def figure_label(figure: str, unit: str | None) -> str:
    """An axis label for a built-in figure."""
    words = figure.replace("_", " ").capitalize()
    if figure == "throughput":
        return style.with_unit(words, f"per {unit or 'unit of time'}")
    if figure in style.STATES:
        return f"{words} (share of on-duty time)"
    return style.with_unit(words, unit if figure in _TIMES else None)


def of_replications(n: int) -> str:
    return "1 replication" if n == 1 else f"mean of {n:,} replications"
