"""Exact Shapley values of a tree, for a batch of rows at once.

Take a leaf, and an attribute that is tested on the way to it. Of a row, those tests let through
the part `present` if the attribute is looked at, and the product of training shares `absent` if
not. The leaf's weight is a product of one such factor for each attribute, and the Shapley value of
attribute i in a product is

    (present_i - absent_i) * integral over t from 0 to 1 of the product of mixed_j(t) for j != i,

where mixed_j(t) = t * present_j + (1 - t) * absent_j. That is a polynomial, so a Gauss-Legendre
sum over a few points gives it exactly, from positive terms that lose no digits at any depth.

The inner loops run over the rows, which lets the processor take several in each instruction.
"""

from typing import NamedTuple

from gainratio._runtime.jit import EntryPoint, kernel
from gainratio.model.numeric import Floats, Ints
from gainratio.model.tree import NONE
from gainratio.predict.routing import Router, Shares, part_taken

LEAST_FACTOR = 1e-300
"""Stands for a factor of 0, as into an empty leaf that the row does not reach."""


class Game(NamedTuple):
    """One tree, ready to share out its answers."""

    router: Router
    parent: Ints
    answers: Shares
    points: Floats
    """The values of t."""


class LeafPath(NamedTuple):
    """The way from the root to a node, by depth. At depth 0 every factor is 1."""

    line: Ints
    """The tested attribute's line in the matrix of values."""
    absent: Floats
    present: Floats
    """Then by row. Both include the earlier tests of the same attribute."""
    inverse: Floats
    """Then by point and row: 1 / mixed."""
    product: Floats
    """Likewise: the point's weight times every attribute's mixed factor."""
    credited: Ints
    """By line, the last leaf that gave the attribute its part."""
    scratch: Floats
    """Two lines, by row."""


@EntryPoint
def add_contributions(
    game: Game, values: Floats, labels: Ints, path: LeafPath, sums: Floats, at: tuple[int, int, int]
) -> tuple[int, int]:
    """Walk on depth first, and return the next node and its depth, which is 0 at the end.

    `at` is the first node, its depth, and how many nodes to visit. `sums` is by line, class and
    row. If `labels` has a class for each row, `sums` has one place for that class.
    """
    node, depth, n_nodes = at
    tests = game.router.tests
    for _ in range(n_nodes):
        _enter(game, values, path, node, depth)
        if tests.attribute[node] != NONE:
            node, depth = int(tests.first_child[node]), depth + 1
            continue
        _credit(game.answers, labels, path, node, depth, sums)
        while depth and _is_last_child(game.parent, node):
            node, depth = int(game.parent[node]), depth - 1
        if not depth:
            break
        node += 1
    return node, depth


@kernel
def _is_last_child(parent: Ints, node: int) -> bool:
    return bool(node + 1 == len(parent) or parent[node + 1] != parent[node])


@kernel
def _enter(game: Game, values: Floats, path: LeafPath, node: int, depth: int) -> None:
    """Extend the path by the branch into a node."""
    router, parent = game.router, game.parent[node]
    line, earlier = router.tests.attribute[parent], depth - 1
    while earlier and path.line[earlier] != line:
        earlier -= 1
    absent = path.absent[earlier] * router.share[node]
    path.line[depth], path.absent[depth] = line, absent
    present, before, tested = path.present[depth], path.present[earlier], values[line]
    for row in range(len(present)):
        present[row] = before[row] * part_taken(router, parent, node, tested[row])
    for point in range(len(game.points)):
        t = game.points[point]
        rest = (1 - t) * absent + LEAST_FACTOR
        inverse, replaced = path.inverse[depth, point], path.inverse[earlier, point]
        product, above = path.product[depth, point], path.product[depth - 1, point]
        for row in range(len(present)):
            mixed = t * present[row] + rest
            product[row] = above[row] * replaced[row] * mixed
            inverse[row] = 1 / mixed


@kernel
def _credit(
    answers: Shares, labels: Ints, path: LeafPath, leaf: int, depth: int, sums: Floats
) -> None:
    """Give each attribute on the path its part of a leaf's answer."""
    part, own = path.scratch[0], path.scratch[1]
    first, stop = answers.start[leaf], answers.start[leaf + 1]
    for row in range(len(labels)):
        own[row] = 0
    for cell in range(first, stop):
        label, probability = answers.label[cell], answers.value[cell]
        for row in range(len(labels)):
            own[row] += probability if labels[row] == label else 0.0
    for level in range(depth, 0, -1):
        line = path.line[level]
        if path.credited[line] == leaf:
            continue
        path.credited[line] = leaf
        _shapley_part(path, depth, level, part)
        total = sums[line, 0]
        for row in range(len(labels)):
            total[row] += part[row] * own[row]
        for cell in range(first, first if len(labels) else stop):
            total, probability = sums[line, answers.label[cell]], answers.value[cell]
            for row in range(len(part)):
                total[row] += part[row] * probability


@kernel
def _shapley_part(path: LeafPath, depth: int, level: int, part: Floats) -> None:
    """The part of the leaf's weight that is due to the attribute last tested at `level`."""
    for row in range(len(part)):
        part[row] = 0
    for point in range(path.product.shape[1]):
        product, inverse = path.product[depth, point], path.inverse[level, point]
        for row in range(len(part)):
            part[row] += product[row] * inverse[row]
    present, absent = path.present[level], path.absent[level]
    for row in range(len(part)):
        part[row] *= present[row] - absent
