"""The depth-first order of a tree's nodes, and of the cases that reach them."""

from gainratio.kernels.jit import EntryPoint
from gainratio.kernels.routing import Router, branch_of
from gainratio.model.arrays import Floats, Ints
from gainratio.model.tree import NONE


@EntryPoint
def number_depth_first(parent: Ints, sizes: Ints, depth: Ints, number: Ints) -> None:
    """The nodes come breadth first. `sizes` starts as ones, and the others as zeros."""
    for node in range(len(parent) - 1, 0, -1):
        sizes[parent[node]] += sizes[node]
    for node in range(1, len(parent)):
        depth[node] = depth[parent[node]] + 1
        is_first = parent[node - 1] != parent[node]
        number[node] = number[parent[node]] + 1 if is_first else number[node - 1] + sizes[node - 1]


@EntryPoint
def find_homes(router: Router, values: Floats, homes: Ints) -> None:
    """The node where each row stops: a leaf, or the first test that it has no branch at."""
    tests = router.tests
    for row in range(len(homes)):
        node = 0
        while tests.attribute[node] != NONE:
            branch = branch_of(tests, node, values[tests.attribute[node], row])
            if branch == NONE:
                break
            node = tests.first_child[node] + branch
        homes[row] = node
