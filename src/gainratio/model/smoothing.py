"""Smoothing: believable probabilities from the few cases that reach a leaf.

Each step from a node's class shares to its child's is shrunk, the more so the fewer cases the
step was judged on (hierarchical shrinkage, Agarwal et al. 2022).
"""

import math
from dataclasses import replace

import numpy as np

from gainratio.model.numeric import Floats, Ints
from gainratio.model.tree import Tree

MOST_SMOOTHING = 12
"""A test on this many cases moves the probabilities half of the way to its branches' shares."""
LEAST_LEAD = 0.002
"""How far a class is kept ahead of the next, where smoothing would have overturned it."""


def with_smoothing(tree: Tree, most: int = MOST_SMOOTHING) -> Tree:
    """Give a tree its strength of smoothing. A tiny table gets less, or little would be left."""
    return replace(tree, smoothing=float(min(most, round(math.sqrt(tree.weight[0])))))


def shrunk(tree: Tree, shares: Floats) -> Floats:
    """Smooth class shares that are given by node. The root keeps its own."""
    above = tree.weight[tree.parent]
    smoothed = (shares - shares[tree.parent]) * (above / (above + tree.smoothing))[:, None]
    smoothed[0] = shares[0]
    for level in tree.levels[1:]:
        smoothed[level] += smoothed[tree.parent[level]]
    return np.maximum(smoothed, 0, out=smoothed)  # rounding can take a tiny share below 0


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
