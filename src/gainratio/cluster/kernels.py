"""Counting, measuring and routing some of a node's cases, where no process has them all.

A threshold here is a value, not a rank. A row of *totals* is a weight for each class, in ticks,
and then a number of cases.
"""

import math
from typing import NamedTuple

from gainratio._runtime.jit import EntryPoint, unsigned
from gainratio.learn.prune.pessimistic_kernels import Pruner, leaf_estimate
from gainratio.learn.tree.partition import DIVIDED, Tally, part_of, share_out
from gainratio.learn.tree.splits.cuts import both_sides
from gainratio.model.information import Scale
from gainratio.model.numeric import Flags, Floats, Ints, Longs
from gainratio.model.tree import NONE, Tests
from gainratio.predict.routing import branch_of


@EntryPoint
def add_cases(slots: Ints, classes: Ints, weights: Longs, totals: Longs) -> None:
    """A slot's row of `totals` has the weight of each class, then the number of cases."""
    last = unsigned(totals.shape[1] - 1)
    for case in range(len(slots)):
        totals[unsigned(slots[case]), unsigned(classes[case])] += weights[case]
        totals[unsigned(slots[case]), last] += 1


@EntryPoint
def measure_cuts(
    classes: Ints,
    weights: Longs,
    left: Longs,
    known: Longs,
    scale: Scale,
    terms: Floats,
    remaining: Floats,
) -> None:
    """The information left by a cut after each sorted case. `left` counts the cases before them."""
    weight, total, by_classes = 0, 0, 0.0
    for label in range(len(known)):
        terms[label] = both_sides(left[label], known[label], scale)
        weight += left[label]
        total += known[label]
        by_classes += terms[label]
    for case in range(len(classes)):
        own = unsigned(classes[case])
        weight += weights[case]
        left[own] += weights[case]
        term = both_sides(left[own], known[own], scale)
        by_classes += term - terms[own]
        terms[own] = term
        remaining[case] = both_sides(weight, total, scale) - by_classes


ENTERED, HELD = 0, 1
"""A node's totals for the cases that a known value led to it, and for those that it divides."""


class Flow(NamedTuple):
    """What reaches each node of a tree."""

    share: Floats
    """Its part of the cases that its parent divides; NaN until that is known."""
    totals: Longs
    estimate: Longs
    """The estimated errors of a leaf, or of a pruned subtree."""


@EntryPoint
def take_parts(weights: Longs, share: float, parts: Longs) -> None:
    for case in range(len(weights)):
        parts[case] = part_of(weights[case], share)


@EntryPoint
def count_flow(
    tests: Tests,
    share: Floats,
    values: Floats,
    classes: Ints,
    weights: Longs,
    stack: Longs,
    met: Longs,
) -> None:
    """Add to `met`, by node, then ENTERED or HELD. A divided case goes on if it has its shares."""
    n_classes = met.shape[2] - 1
    for case in range(len(classes)):
        label, top = classes[case], 1
        stack[0, 0], stack[0, 1] = 0, weights[case]
        while top:
            top -= 1
            node, weight = stack[top, 0], stack[top, 1]
            while tests.attribute[node] != NONE:
                first = tests.first_child[node]
                branch = branch_of(tests, node, values[tests.attribute[node], case])
                if branch != NONE:
                    node = first + branch
                    met[node, ENTERED, label] += weight
                    met[node, ENTERED, n_classes] += 1
                    continue
                met[node, HELD, label] += weight
                met[node, HELD, n_classes] += 1
                for child in range(first, first + tests.n_branches[node]):
                    if tests.attribute[child] != NONE and share[child] > 0:
                        stack[top, 0], stack[top, 1] = child, part_of(weight, share[child])
                        top += 1
                break


@EntryPoint
def share_flow(
    tests: Tests, met: Longs, pruner: Pruner, tally: Tally, complete: Flags, flow: Flow
) -> int:
    """Fill in `flow` below each test that all its cases reached. Returns how many others are left.

    Children must come after their parents.
    """
    n_classes, n_left = met.shape[2] - 1, 0
    complete[0] = True
    for node in range(len(met)):
        if tests.attribute[node] == NONE:
            continue
        first, n_branches = tests.first_child[node], tests.n_branches[node]
        n_held = met[node, HELD, n_classes]
        all_went_on = n_held == 0 or not math.isnan(flow.share[first])
        for child in range(first, first + n_branches):
            complete[child] = complete[node] and all_went_on
        if not complete[node]:
            n_left += 1
            continue
        tally.size[DIVIDED] = n_held
        for label in range(n_classes):
            tally.counts[DIVIDED, label] = met[node, HELD, label]
            for branch in range(n_branches):
                tally.counts[branch + 1, label] = met[first + branch, ENTERED, label]
        share_out(n_branches, tally)
        for branch in range(n_branches):
            child, counts = first + branch, tally.counts[branch + 1]
            flow.share[child] = tally.share[branch + 1]
            flow.estimate[child] = leaf_estimate(counts, pruner)
            flow.totals[child, n_classes] = met[child, ENTERED, n_classes] + n_held
            for label in range(n_classes):
                flow.totals[child, label] = counts[label]
    return n_left
