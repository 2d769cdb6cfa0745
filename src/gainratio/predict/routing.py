"""The one definition of where a case goes at a test, and the kernels that follow it."""

import math
from typing import NamedTuple

from gainratio._runtime.jit import EntryPoint, inline_kernel, kernel, unsigned
from gainratio.model.numeric import Flags, Floats, Ints, Longs
from gainratio.model.tree import NONE, Tests
from gainratio.model.tree.groups import group_of

VISITS_PER_CALL = 2_000_000
"""A row with gaps may reach every leaf, so a kernel returns after this many, to heed Ctrl-C."""


class Router(NamedTuple):
    """A fitted tree, ready to take cases."""

    tests: Tests
    """From `routing_tests`, with each attribute replaced by its line in the matrix of values."""
    share: Floats
    soft_bounds: Floats
    """No rows if thresholds are hard."""
    twins: Floats
    """By node, the value that counts as its threshold, or NaN. Empty if no node has one."""


class Visits(NamedTuple):
    """A stack or list of nodes, each with the weight that a case has there."""

    node: Ints
    weight: Floats


class Shares(NamedTuple):
    """Each node's class probabilities: the arrays of a `ByClass`."""

    start: Longs
    label: Ints
    value: Floats


class NodeTest(NamedTuple):
    """One node's part of `Tests`, read once for many cases."""

    threshold: float
    unknown_branch: int
    group_start: int
    group_branch: Ints


@inline_kernel
def test_at(tests: Tests, node: int) -> NodeTest:
    at = unsigned(node)
    return NodeTest(
        tests.threshold[at], tests.unknown_branch[at], tests.group_start[at], tests.group_branch
    )


@inline_kernel
def branch_for(test: NodeTest, value: float) -> int:
    """The branch for an encoded value (NaN if unknown), or NONE if the case is to be divided."""
    if math.isnan(value):
        return int(test.unknown_branch)
    if test.group_start == NONE:  # one sum serves both kinds of test, so no jump is mispredicted
        return int(value if math.isnan(test.threshold) else 0.0) + int(value > test.threshold)
    branch = group_of(test.group_branch, test.group_start, int(value))
    return int(test.unknown_branch if branch == NONE else branch)


@inline_kernel
def branch_of(tests: Tests, node: int, value: float) -> int:
    return branch_for(test_at(tests, node), value)


@inline_kernel
def _as_tested(router: Router, node: int, value: float) -> float:
    if len(router.twins) == 0:
        return value
    threshold = router.tests.threshold[unsigned(node)]
    return float(threshold if value == router.twins[unsigned(node)] else value)


@inline_kernel
def share_below(value: float, lower: float, threshold: float, upper: float) -> float:
    """The part of a value that takes the `<=` branch of a soft threshold."""
    if value <= lower:
        return 1.0
    if value <= threshold:
        return 1 - 0.5 * (value - lower) / (threshold - lower)
    if value < upper:
        return 0.5 - 0.5 * (value - threshold) / (upper - threshold)
    return 0.0


@kernel
def reach_leaves(
    router: Router, values: Floats, row: int, start: int, stack: Visits, leaves: Visits
) -> int:
    """List the leaves below `start` that a row reaches, in branch order, and count them."""
    tests = router.tests
    stack.node[0], stack.weight[0] = start, 1.0
    top, found = 1, 0
    while top:
        top -= 1
        node, weight = stack.node[top], stack.weight[top]
        if tests.attribute[node] == NONE:
            leaves.node[found], leaves.weight[found] = node, weight
            found += 1
            continue
        first = tests.first_child[node]
        value = _as_tested(router, node, values[tests.attribute[node], row])
        branch = branch_of(tests, node, value)
        if branch == NONE:
            for child in range(first + tests.n_branches[node] - 1, first - 1, -1):
                top = _push(stack, top, child, weight * router.share[child])
        elif _is_soft(router, node, value):
            lower, upper = router.soft_bounds[node, 0], router.soft_bounds[node, 1]
            below = share_below(value, lower, tests.threshold[node], upper)
            top = _push(stack, top, first + 1, weight * (1 - below))
            top = _push(stack, top, first, weight * below)
        else:
            top = _push(stack, top, first + branch, weight)
    return found


@inline_kernel
def part_taken(router: Router, node: int, child: int, value: float) -> float:
    """The part of a case with this value that goes from a test to one of its children."""
    value = _as_tested(router, node, value)
    branch, own = branch_of(router.tests, node, value), child - router.tests.first_child[node]
    if branch == NONE:
        return float(router.share[child])
    if _is_soft(router, node, value):
        lower, upper = router.soft_bounds[node, 0], router.soft_bounds[node, 1]
        below = share_below(value, lower, router.tests.threshold[node], upper)
        return 1 - below if own else below
    return 1.0 if branch == own else 0.0


@inline_kernel
def _is_soft(router: Router, node: int, value: float) -> bool:
    bounds = router.soft_bounds
    return len(bounds) > 0 and bounds[node, 0] < value <= bounds[node, 1]


@inline_kernel
def _push(stack: Visits, top: int, node: int, weight: float) -> int:
    if weight <= 0:
        return top
    stack.node[top], stack.weight[top] = node, weight
    return top + 1


@inline_kernel
def _descend_whole(
    router: Router, values: Floats, rows: Ints, start: int, at: Ints, active: Ints
) -> None:
    """Take some rows down together, each to its leaf or to the first test that divides it.

    A step for every row in turn lets the processor overlap them, and has no branch to mispredict.
    """
    tests, n_active = router.tests, len(rows) if router.tests.attribute[start] != NONE else 0
    for index in range(len(rows)):
        at[index], active[index] = start, index
    while n_active:
        kept = 0
        for turn in range(n_active):
            index = active[turn]
            node, row = at[unsigned(index)], rows[unsigned(index)]
            value = values[unsigned(tests.attribute[unsigned(node)]), unsigned(row)]
            value = _as_tested(router, node, value)
            branch = branch_of(tests, node, value)
            child = tests.first_child[unsigned(node)] + branch
            if branch != NONE and not _is_soft(router, node, value):
                at[unsigned(index)], active[unsigned(kept)] = child, index
                kept += 1 if tests.attribute[unsigned(child)] != NONE else 0
        n_active = kept


@EntryPoint
def add_answers(
    router: Router,
    answers: Shares,
    values: Floats,
    rows: Ints,
    start: int,
    stack: Visits,
    leaves: Visits,
    together: Ints,
    sums: Floats,
) -> int:
    """Add the answer of the subtree at `start` for the first of some rows, and count those.

    `together` is two lines of scratch, as long as the rows that are to descend together.
    """
    visits = 0
    for first in range(0, len(rows), together.shape[1]):
        some, at = rows[first : first + together.shape[1]], together[0]
        _descend_whole(router, values, some, start, at, together[1])
        for index in range(len(some)):
            node, total = at[index], sums[unsigned(first + index)]
            if router.tests.attribute[unsigned(node)] == NONE:
                _add(answers, node, 1.0, total)
                continue
            for found in range(reach_leaves(router, values, some[index], node, stack, leaves)):
                visits += _add(answers, leaves.node[found], leaves.weight[found], total)
            if visits > VISITS_PER_CALL:
                return first + index + 1
    return len(rows)


@inline_kernel
def _add(answers: Shares, node: int, weight: float, total: Floats) -> int:
    start, stop = answers.start[unsigned(node)], answers.start[unsigned(node + 1)]
    if stop - start == len(total):  # every class has a cell, so the compiler can vectorise
        for label in range(len(total)):
            total[label] += weight * answers.value[unsigned(start + label)]
    else:
        for cell in range(start, stop):
            total[unsigned(answers.label[unsigned(cell)])] += weight * answers.value[unsigned(cell)]
    return int(stop - start)


@EntryPoint
def count_at_leaves(
    router: Router,
    values: Floats,
    rows: Ints,
    classes: Ints,
    weights: Floats,
    stack: Visits,
    leaves: Visits,
    together: Ints,
    counts: Floats,
) -> int:
    """Add the first of some rows to the counts, and say how many. Scratch is as for the answers."""
    visits = 0
    for first in range(0, len(rows), together.shape[1]):
        some, at = rows[first : first + together.shape[1]], together[0]
        _descend_whole(router, values, some, 0, at, together[1])
        for index in range(len(some)):
            node, row = at[index], some[index]
            label, weight = classes[unsigned(row)], weights[unsigned(row)]
            if router.tests.attribute[unsigned(node)] == NONE:
                counts[unsigned(node), unsigned(label)] += weight
                continue
            n_found = reach_leaves(router, values, row, node, stack, leaves)
            for found in range(n_found):
                counts[leaves.node[found], label] += weight * leaves.weight[found]
            visits += n_found
            if visits > VISITS_PER_CALL:
                return first + index + 1
    return len(rows)


@EntryPoint
def list_leaves(
    router: Router,
    parent: Ints,
    values: Floats,
    stack: Visits,
    leaves: Visits,
    listed: Visits,
    counts: Longs,
    divided_at: Flags,
) -> None:
    """Count each row's leaves, list them if there is room, and mark what divides the row."""
    used = 0
    for row in range(len(counts)):
        counts[row] = reach_leaves(router, values, row, 0, stack, leaves)
        for found in range(counts[row]):
            if found:
                fork = _fork(parent, leaves.node[found - 1], leaves.node[found])
                divided_at[row, router.tests.attribute[fork]] = True
            if used < len(listed.node):
                listed.node[used], listed.weight[used] = leaves.node[found], leaves.weight[found]
                used += 1


@inline_kernel
def _fork(parent: Ints, one: int, other: int) -> int:
    """Where the paths to two nodes part. A node's number is above its parent's."""
    while one != other:
        if one > other:
            one = parent[one]
        else:
            other = parent[other]
    return one
