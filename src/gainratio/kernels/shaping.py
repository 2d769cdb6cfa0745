"""From the nodes that growing or pruning left to a tidy tree."""

from gainratio.kernels.descent import errors_of, total_of
from gainratio.kernels.jit import EntryPoint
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
def list_breadth_first(tests: Tests, counts: Longs, tie: int, order: Ints, label: Ints) -> int:
    """List the nodes that the root still reaches, each with its class, and count them."""
    order[0], label[0] = 0, first_best(counts[0], tie)
    place, listed = 0, 1
    while place < listed:
        node = order[place]
        if tests.attribute[node] != NONE:
            first = tests.first_child[node]
            for child in range(first, first + tests.n_branches[node]):
                order[listed] = child
                is_empty = total_of(counts[child]) == 0
                label[listed] = label[place] if is_empty else first_best(counts[child], tie)
                listed += 1
        place += 1
    return listed
