"""From the nodes that growing or pruning left to a tidy tree, and from cuts to thresholds."""

import math

from gainratio._runtime.jit import EntryPoint, inline_kernel
from gainratio.learn.tree.partition import errors_of, total_of
from gainratio.model.information import first_best
from gainratio.model.numeric import Floats, Ints, Longs
from gainratio.model.tree import NONE, Tests


@EntryPoint
def collapse(tests: Tests, counts: Longs, slack: int, errors: Longs) -> None:
    """Make a leaf of each test that saves no errors. Children must come after their parents."""
    for node in range(len(counts) - 1, -1, -1):
        errors[node] = errors_of(counts[node])
        if tests.attribute[node] != NONE:
            first = tests.first_child[node]
            below = total_of(errors[first : first + tests.n_branches[node]])
            if below >= errors[node] - slack:
                tests.attribute[node] = NONE
            else:
                errors[node] = below


@EntryPoint
def list_breadth_first(
    tests: Tests, counts: Longs, tie: int, order: Ints, label: Ints, listed: Tests
) -> int:
    """List the nodes that the root still reaches, each with its class and test, and count them."""
    order[0], label[0] = 0, first_best(counts[0], tie)
    place, size = 0, 1
    while place < size:
        node = order[place]
        if tests.attribute[node] == NONE:
            make_leaf(listed, place)
        else:
            copy_test(tests, node, listed, place)
            first, listed.first_child[place] = tests.first_child[node], size
            for child in range(first, first + tests.n_branches[node]):
                is_empty = total_of(counts[child]) == 0
                label[size] = label[place] if is_empty else first_best(counts[child], tie)
                order[size] = child
                size += 1
        place += 1
    return size


@inline_kernel
def make_leaf(tests: Tests, node: int) -> None:
    tests.attribute[node] = tests.unknown_branch[node] = tests.group_start[node] = NONE
    tests.first_child[node] = tests.n_branches[node] = 0
    tests.threshold[node] = math.nan


@inline_kernel
def copy_test(source: Tests, node: int, target: Tests, place: int) -> None:
    target.attribute[place] = source.attribute[node]
    target.threshold[place] = source.threshold[node]
    target.first_child[place] = source.first_child[node]
    target.n_branches[place] = source.n_branches[node]
    target.unknown_branch[place] = source.unknown_branch[node]
    target.group_start[place] = source.group_start[node]


_MIDPOINT_SLACK = 1e-9


@inline_kernel
def threshold_limit(low: float, high: float) -> float:
    """A cut's threshold is the greatest training value that is at most this."""
    half_low, half_high = float(low) / 2, float(high) / 2  # their sum cannot overflow
    middle = half_low + half_high + 2 * _MIDPOINT_SLACK * (half_high - half_low)
    return min(middle if middle > low else low, math.nextafter(high, -math.inf))


@EntryPoint
def place_thresholds(
    distinct: Floats, nodes: Longs, rank_above: Ints, to_limit: bool, ranks: Floats, values: Floats
) -> bool:
    """Raise the nodes' ranks and fill in their values. Returns whether any value is zero."""
    has_zero = False
    for node in nodes:
        rank, above = int(ranks[node]), int(rank_above[node])
        limit = threshold_limit(distinct[rank], distinct[above])
        while rank + 1 < above:
            middle = (rank + above) >> 1
            rank, above = (middle, above) if distinct[middle] <= limit else (rank, middle)
        ranks[node], values[node] = rank, limit if to_limit else distinct[rank]
        has_zero |= values[node] == 0
    return has_zero
