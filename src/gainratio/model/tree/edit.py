"""Building trees and changing their shape. Every function returns a new tree.

The first half works on `Tests` alone, for the learners, which keep their own arrays beside the
tests: a function that moves nodes also returns where each came from. The second half works on
fitted trees.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from gainratio._runtime.jit import EntryPoint, inline_kernel
from gainratio.model.answers import decide
from gainratio.model.by_class import ByClass, stretches
from gainratio.model.numeric import Floats, Ints, Longs
from gainratio.model.tree import NONE, Tests, Tree
from gainratio.model.tree.groups import packed, table_sizes


def build_tests(
    attribute: ArrayLike,
    n_branches: ArrayLike,
    threshold: ArrayLike = math.nan,
    unknown_branch: ArrayLike = NONE,
    group_sizes: ArrayLike = 0,
    group_branch: ArrayLike = (),
) -> Tests:
    """The tests of nodes that are listed breadth first. A single value serves for every node.

    `group_branch` has the nodes' group tables end to end, and `group_sizes` their lengths.
    """
    attribute = np.array(attribute, np.int32)
    n_branches, unknown_branch, sizes = (
        np.full(len(attribute), field, np.int32)
        for field in (n_branches, unknown_branch, group_sizes)
    )
    return Tests(
        attribute,
        np.where(attribute == NONE, 0, 1 + _starts(n_branches)),
        n_branches,
        np.full(len(attribute), threshold, np.float64),
        unknown_branch,
        np.where(sizes == 0, NONE, _starts(sizes)),
        np.array(group_branch, np.int32),
    )


def stump_tests(
    attribute: int,
    n_branches: int,
    threshold: float = math.nan,
    groups: ArrayLike | None = None,
    unknown_branch: int = NONE,
) -> Tests:
    """One test and its leaves. `groups` has the branch of each value."""
    tests = build_tests([attribute, *[NONE] * n_branches], [n_branches, *[0] * n_branches])
    tests.threshold[0], tests.unknown_branch[0] = threshold, unknown_branch
    if groups is None:
        return tests
    return with_groups(tests, [(0, packed(np.asarray(groups, np.int32)))])


def _starts(sizes: Ints) -> Ints:
    return sizes.cumsum(dtype=np.int32) - sizes


def with_groups(tests: Tests, tables: Iterable[tuple[int, Ints]]) -> Tests:
    """The tests with these group tables, given with their nodes in rising order, and no others."""
    sizes, parts = np.zeros(len(tests.attribute), np.int32), [tests.group_branch[:0]]
    for node, table in tables:
        sizes[node] = len(table)
        parts.append(table)
    starts = np.where(sizes == 0, NONE, _starts(sizes))
    return tests._replace(group_start=starts, group_branch=np.concatenate(parts))


def cut_tests(tests: Tests, nodes: np.ndarray | list[int]) -> Tests:
    """Make leaves of some nodes, given by number or as a mask. `renumber` drops what was below."""
    attribute = tests.attribute.copy()
    attribute[nodes] = NONE
    return tests._replace(attribute=attribute)


def graft_tests(parts: Sequence[Tests], sites: Sequence[ArrayLike]) -> tuple[Longs, Tests]:
    """Join the parts end to end. Returns each node's source in that list, and the tests.

    Each part after the first has its sites: the earlier nodes that its first nodes replace.
    """
    tests = Tests._make(map(np.concatenate, zip(*parts, strict=True)))
    starts, n_nodes, n_groups = [], 0, 0
    for part in parts:
        starts.append(n_nodes)
        own = slice(n_nodes, n_nodes + len(part.attribute))
        tests.first_child[own] += n_nodes
        tests.group_start[own][part.group_start != NONE] += n_groups
        n_nodes, n_groups = own.stop, n_groups + len(part.group_branch)
    source = np.arange(n_nodes)
    # From the last part back, as a part's first node may itself be the site of a later part.
    for nodes, start in zip(sites[::-1], starts[:0:-1], strict=True):
        source[np.asarray(nodes)] = source[start : start + np.size(nodes)]
    return source, tests.take(source)


def renumber(tests: Tests, root: int = 0) -> tuple[Ints, Tests]:
    """List the nodes that `root` reaches, breadth first. Returns their old numbers and tests."""
    room = len(tests.attribute)
    order = np.empty(room, np.int32)
    listed = tests.map_nodes(lambda field: np.empty(room, field.dtype))._replace(
        group_branch=order[:0]
    )
    size = _list_breadth_first.for_steps(2 * room)(tests.frozen(), int(root), order, listed)
    listed = listed.take(slice(size))
    if len(tests.group_branch):
        grouped = listed.group_start != NONE
        starts = listed.group_start[grouped]
        sizes = table_sizes(tests.group_branch, starts)
        listed.group_start[grouped] = _starts(sizes)
        listed = listed._replace(group_branch=tests.group_branch[stretches(starts, sizes)])
    return order[:size], listed


@EntryPoint
def _list_breadth_first(tests: Tests, root: int, order: Ints, listed: Tests) -> int:
    order[0], index, size = root, 0, 1
    while index < size:
        node = order[index]
        if tests.attribute[node] == NONE:
            make_leaf(listed, index)
        else:
            copy_test(tests, node, listed, index)
            listed.first_child[index] = size
            for branch in range(tests.n_branches[node]):
                order[size] = tests.first_child[node] + branch
                size += 1
        index += 1
    return size


@inline_kernel
def make_leaf(tests: Tests, node: int) -> None:
    tests.attribute[node] = tests.unknown_branch[node] = tests.group_start[node] = NONE
    tests.first_child[node] = tests.n_branches[node] = 0
    tests.threshold[node] = math.nan


@inline_kernel
def copy_test(source: Tests, node: int, target: Tests, index: int) -> None:
    target.attribute[index] = source.attribute[node]
    target.threshold[index] = source.threshold[node]
    target.first_child[index] = source.first_child[node]
    target.n_branches[index] = source.n_branches[node]
    target.unknown_branch[index] = source.unknown_branch[node]
    target.group_start[index] = source.group_start[node]


def build(tests: Tests, leaf_counts: ByClass) -> Tree:
    """The tree with these tests and these class weights in its leaves' rows."""
    size = len(leaf_counts)
    return recount(Tree(tests, leaf_counts, np.zeros(size, np.int32), np.zeros(size)), leaf_counts)


def cut(tree: Tree, nodes: np.ndarray | list[int]) -> Tree:
    """The tree with leaves at some nodes, given by number or as a mask."""
    tests = cut_tests(tree.tests, nodes)
    errors = np.where(tests.attribute == tree.tests.attribute, tree.errors, _wrong(tree))
    return _gathered([replace(tree, errors=errors)], tests, np.arange(tree.size))


def graft(tree: Tree, subtrees: Mapping[int, Tree]) -> Tree:
    """The tree with subtrees at some nodes. The tests above them are counted again."""
    parts = [tree, *subtrees.values()]
    source, tests = graft_tests([part.tests for part in parts], [[node] for node in subtrees])
    joined = _gathered(parts, tests, source)
    counted = with_counts(joined, sum_upwards(joined, joined.counts))
    keeps_class = (joined.tests.attribute == NONE) & (joined.weight > 0)
    label = np.where(keeps_class, joined.label, counted.label)
    return replace(counted, label=label, errors=joined.errors)


def recount(tree: Tree, leaf_counts: ByClass) -> Tree:
    """The tree with other class weights at its leaves. A test left with no case becomes a leaf."""
    counts = sum_upwards(tree, leaf_counts)
    tree = cut(replace(tree, counts=counts), counts.sums() == 0)
    return with_counts(tree, tree.counts)


def sum_upwards(tree: Tree, leaf_counts: ByClass) -> ByClass:
    """Each node's sum over the leaves below it. The tests' rows of `leaf_counts` are not read."""
    add = _add_children.for_steps(tree.size * leaf_counts.n_classes)

    def summed(labels: slice) -> Floats:
        counts = leaf_counts.columns(labels)
        add(tree.tests, counts)
        return counts

    return ByClass.of_parts(*leaf_counts.shape, summed)


@EntryPoint
def _add_children(tests: Tests, counts: Floats) -> None:
    for node in range(len(counts) - 1, -1, -1):
        first, own = tests.first_child[node], counts[node]
        for branch in range(tests.n_branches[node]):
            below = counts[first + branch]
            for label in range(len(own)):
                own[label] = own[label] + below[label] if branch else below[label]


def with_counts(tree: Tree, counts: ByClass) -> Tree:
    """The tree with these counts at every node, and the classes and errors that follow."""
    tree = replace(tree, counts=counts)
    tree = replace(tree, label=decide(tree.distribution))
    return replace(tree, errors=np.where(tree.tests.attribute == NONE, _wrong(tree), 0.0))


def _wrong(tree: Tree) -> Floats:
    return tree.weight - tree.counts[np.arange(tree.size), tree.label]


def _gathered(parts: Sequence[Tree], tests: Tests, source: Longs) -> Tree:
    """The tree that `tests` leaves. `source` numbers the parts' nodes end to end."""
    order, tests = renumber(tests)
    nodes, soft_bounds = source[order], None
    if any(part.soft_bounds is not None for part in parts):
        soft_bounds = np.concatenate([_bounds(part) for part in parts])[nodes]
        soft_bounds[tests.attribute == NONE] = np.nan
    counts = ByClass.joined([part.counts for part in parts]).take(nodes)
    by_part = ((part.label, part.errors) for part in parts)
    label, errors = (np.concatenate(field)[nodes] for field in zip(*by_part, strict=True))
    return Tree(tests, counts, label, errors, soft_bounds, parts[0].skips_empty, parts[0].smoothing)


def _bounds(tree: Tree) -> Floats:
    """A hard threshold is a soft one whose bounds meet."""
    hard = np.repeat(tree.tests.threshold[:, None], 2, axis=1)
    return hard if tree.soft_bounds is None else tree.soft_bounds
