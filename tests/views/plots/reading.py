"""Small runs that can be worked out on paper, and ways to read a plot back."""

import itertools

import numpy as np
from matplotlib.patches import StepPatch

import flowmodel as fm

PLOTS = ["plot_throughput", "plot_residence", "plot_residence_over_time", "plot_occupancy"]


def delays(arrivals, stays, attributes=None, **clock):
    """A model in which each entity arrives, and stays, exactly as told."""
    source = fm.Arrivals("in", fm.At(arrivals, attributes=attributes))
    hall = fm.Process("hall", fm.InOrder(stays), servers=None)
    return fm.Model(source >> hall >> fm.Exit("out"), **clock)


def desk(service=0.8, **options):
    kinds = {"kind": fm.Pick({"a": 0.5, "b": 0.5})}
    return fm.Model(
        fm.Arrivals("in", fm.Every(fm.Exponential(mean=1)), attributes=kinds)
        >> fm.Queue("line")
        >> fm.Process("desk", fm.Exponential(mean=service))
        >> fm.Exit("out"),
        **options,
    )


def legend(ax):
    texts = ax.get_legend().get_texts() if ax.get_legend() else []
    return [" ".join(text.get_text().split()) for text in texts]


def bars(ax):
    return {group.get_label(): list(group.datavalues) for group in ax.containers}


def line(ax, label):
    (found,) = [each for each in ax.lines if each.get_label() == label]
    return found


def points(drawn):
    return [tuple(point) for point in np.asarray(drawn.get_xydata()).tolist()]


def histograms(ax):
    return [patch.get_data() for patch in ax.patches if isinstance(patch, StepPatch)]


def band(ax, x):
    """The bottom and top of the first band at ``x``, where it is level."""
    corners = ax.collections[0].get_paths()[0].vertices
    sides = itertools.pairwise(corners)
    return sorted(a[1] for a, b in sides if min(a[0], b[0]) < x < max(a[0], b[0]))
