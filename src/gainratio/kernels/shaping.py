"""From the nodes that growing or pruning left to a tidy tree."""

import math

from gainratio.kernels.descent import errors_of, total_of
from gainratio.kernels.jit import EntryPoint, inline_kernel
from gainratio.kernels.measures import first_best
from gainratio.model.arrays import Ints, Longs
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
