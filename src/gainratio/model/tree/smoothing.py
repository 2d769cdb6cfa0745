"""Smoothing: believable probabilities from the few cases that reach a leaf.

Each step from a node's class shares to its child's is shrunk, the more so the fewer cases the
step was judged on (hierarchical shrinkage, Agarwal et al. 2022).
"""

import math
from dataclasses import replace

import numpy as np

from gainratio.model.by_class import DENSE_CELLS, ByClass
from gainratio.model.numeric import Floats, Ints
from gainratio.model.tree import Tree

MOST_SMOOTHING = 12
"""A test on this many cases moves the probabilities half of the way to its branches' shares."""
MOST_SMOOTHED_CLASSES = 100
"""With more, only a small tree is smoothed."""
LEAST_LEAD = 0.002
"""How far a class is kept ahead of the next, where smoothing would have overturned it."""


def strength_for(tree: Tree, most: int = MOST_SMOOTHING) -> float:
    """The strength that suits a tree. A tiny table gets less, or little would be left of it."""
    return float(min(most, round(math.sqrt(tree.weight[0]))))


def with_smoothing(tree: Tree, most: int = MOST_SMOOTHING) -> Tree:
    """Have a tree's answers smoothed, unless a figure for every node and class is too much."""
    n_classes = tree.counts.n_classes
    fits = n_classes <= MOST_SMOOTHED_CLASSES or tree.size * n_classes <= DENSE_CELLS
    return replace(tree, smoothing=strength_for(tree, most) if fits else 0.0)


def smoothed_shares(tree: Tree) -> ByClass:
    """Each node's smoothed share of every class."""
    return shrunk(tree, ByClass.full(np.asarray(tree.distribution)), tree.smoothing)


def shrunk(tree: Tree, shares: ByClass, strength: float) -> ByClass:
    """Smooth the stored cells of some shares by node. A node's parent must have all its cells."""
    parent, width = np.maximum(tree.parent, 0).astype(np.int64)[shares.row], shares.n_classes
    above = (shares.row * width + shares.label).searchsorted(parent * width + shares.label)
    kept = tree.weight[parent] / (tree.weight[parent] + strength)
    values = (shares.value - shares.value[above]) * kept
    values[: shares.start[1]] = shares.value[: shares.start[1]]
    for level in tree.levels[1:]:
        cells = slice(shares.start[level.start], shares.start[level.stop])
        values[cells] += values[above[cells]]
    return shares.with_values(np.maximum(values, 0))  # rounding can take a tiny share below 0


def restored(smoothed: Floats, shares: Floats, labels: Ints, costs: Floats | None) -> Floats:
    """Move each row of probabilities just far enough to give its label again.

    They move toward certainty of the label or, under costs, back toward the raw shares.
    """
    rows = np.arange(len(labels))
    goal = shares
    if costs is None:
        goal = np.zeros_like(shares)
        goal[rows, labels] = 1

    def leads(probabilities: Floats) -> Floats:
        scores = probabilities if costs is None else -(probabilities @ costs)
        return scores[rows, labels][:, None] - scores

    now, at_goal = leads(smoothed), leads(goal)
    missing = LEAST_LEAD * at_goal - now
    steps = np.divide(missing, at_goal - now, out=np.zeros_like(now), where=at_goal > now)
    return smoothed + steps.max(axis=1, keepdims=True).clip(0, 1) * (goal - smoothed)
