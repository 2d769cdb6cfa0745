"""Listing the leaves that rows reach."""

from gainratio.kernels.jit import EntryPoint, inline_kernel
from gainratio.kernels.routing import Router, Visits, reach_leaves
from gainratio.model.arrays import Flags, Floats, Ints, Longs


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
