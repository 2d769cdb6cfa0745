"""The editing core against the same edits made on nested lists."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_models import Split, made_tree
from numpy.testing import assert_array_equal

from gainratio.model.by_class import ByClass
from gainratio.model.tree import NONE, edit
from gainratio.model.tree.groups import packed

LEAVES = st.tuples(st.integers(1, 9), st.integers(0, 9))
N_VALUES = {2: 3, 3: 5}
"""Attribute 0 is continuous, 1 has a branch for each value, and these two are grouped."""


@st.composite
def splits(draw, below):
    attribute = draw(st.integers(0, 3))
    children = draw(st.lists(below, min_size=2, max_size=2 if attribute == 0 else 3))
    branch = st.integers(NONE, len(children) - 1)
    split = Split(attribute, children, unknown=draw(branch))
    if attribute == 0:
        split.threshold = draw(st.integers(0, 9))
    elif attribute in N_VALUES:
        split.groups = [draw(branch) for _ in range(N_VALUES[attribute])]
    return split


NESTED = st.recursive(LEAVES, splits, max_leaves=15)


def breadth_first(root):
    """Each node with its address, which is the branches that lead to it."""
    nodes = [((), root)]
    for address, node in nodes:
        nodes += [((*address, b), child) for b, child in enumerate(getattr(node, "children", ()))]
    return nodes


def counts_of(node):
    if isinstance(node, Split):
        return tuple(np.sum([counts_of(child) for child in node.children], axis=0))
    return node


def replaced(node, new, address=()):
    if address in new or not isinstance(node, Split):
        return new.get(address, node)
    children = [replaced(child, new, (*address, b)) for b, child in enumerate(node.children)]
    return replace(node, children=children)


def without_empty_tests(node):
    if isinstance(node, Split) and any(counts_of(node)):
        return replace(node, children=list(map(without_empty_tests, node.children)))
    return counts_of(node)


def assert_is(tree, root):
    expected = made_tree(root)
    assert list(tree.walk()) == list(expected.walk())
    assert_array_equal(tree.tests.group_branch, expected.tests.group_branch)
    assert_array_equal(tree.counts, expected.counts)
    assert_array_equal(tree.label, expected.label)
    assert_array_equal(tree.errors, np.where(tree.tests.attribute == NONE, expected.errors, 0))


def built(root):
    nodes = [node for _, node in breadth_first(root)]
    tests = [node if isinstance(node, Split) else Split(NONE, []) for node in nodes]
    tables = [packed(test.groups) if test.groups else () for test in tests]
    return edit.build(
        edit.build_tests(
            [test.attribute for test in tests],
            [len(test.children) for test in tests],
            [test.threshold for test in tests],
            [test.unknown for test in tests],
            list(map(len, tables)),
            [number for table in tables for number in table],
        ),
        ByClass.of(
            np.array([(0, 0) if isinstance(node, Split) else node for node in nodes], float)
        ),
    )


@given(NESTED)
def test_a_tree_is_built_from_its_nodes(root):
    assert_is(built(root), root)


@given(NESTED, st.data())
def test_cutting_leaves_each_node_with_all_its_cases(root, data):
    tree, nodes = built(root), breadth_first(root)
    chosen = data.draw(st.lists(st.integers(0, tree.size - 1), max_size=3))
    new = {nodes[node][0]: counts_of(nodes[node][1]) for node in chosen}
    assert_is(edit.cut(tree, chosen), replaced(root, new))
    assert_is(tree, root)


@given(NESTED, st.data())
def test_grafting_replaces_subtrees_and_recounts_the_tests_above(root, data):
    tree, nodes = built(root), breadth_first(root)
    chosen = data.draw(st.dictionaries(st.integers(0, tree.size - 1), NESTED, max_size=3))
    grafted = edit.graft(tree, {node: built(subtree) for node, subtree in chosen.items()})
    assert_is(grafted, replaced(root, {nodes[node][0]: it for node, it in chosen.items()}))
    assert_is(tree, root)


@given(NESTED, st.data())
def test_recounting_cuts_the_tests_that_lose_all_their_cases(root, data):
    nodes = breadth_first(root)
    counts = [data.draw(st.just((0, 0)) | LEAVES) for _ in nodes[1:]] + [data.draw(LEAVES)]
    pairs = zip(nodes, counts, strict=True)
    new = {address: own for (address, node), own in pairs if not isinstance(node, Split)}
    recounted = edit.recount(built(root), ByClass.of(np.array(counts, float)))
    assert_is(recounted, without_empty_tests(replaced(root, new)))


@given(NESTED)
def test_a_path_has_the_conditions_that_the_walk_passes(root):
    tree, paths = built(root), {0: []}
    for branch in list(tree.walk())[1:]:
        paths[branch.node] = [*paths[branch.parent], branch.condition]
        assert tree.path(branch.node) == paths[branch.node]


def test_a_part_may_be_grafted_on_the_root_of_an_earlier_part():
    """Threads do this when they hand a node on without having started it."""
    top = edit.build_tests([1, NONE, NONE], [2, 0, 0])
    stub, stump = edit.build_tests([NONE], 0), edit.build_tests([4, NONE, NONE], [2, 0, 0])
    source, tests = edit.graft_tests([top, stub, stump], [[2], [3]])
    order, tests = edit.renumber(tests)
    assert tests.attribute.tolist() == [1, NONE, 4, NONE, NONE]
    assert source[order].tolist() == [0, 1, 4, 5, 6]


def test_soft_bounds_follow_their_tests():
    soft = made_tree(Split(0, [(3, 0), (0, 2)], threshold=5, bounds=(4, 7)))
    grafted = edit.graft(made_tree(Split(0, [(1, 0), (0, 1)], threshold=1)), {2: soft})
    assert grafted.soft_bounds[[0, 2]].tolist() == [[1, 1], [4, 7]]
    assert np.isnan(edit.cut(grafted, [2]).soft_bounds[1:]).all()


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it, 4))]
)
def test_a_fitted_tree_cannot_be_written_to(copied):
    grouped = Split(2, [(1, 2), (2, 0)], groups=[0, 1, 1])
    made = made_tree(Split(0, [(3, 0), grouped], threshold=5, bounds=(4, 7)))
    for tree in made, copied(made):
        derived = tree.weight, tree.parent, tree.share, tree.distribution.value
        for array in (
            *tree.tests,
            tree.counts.value,
            tree.label,
            tree.errors,
            tree.soft_bounds,
            *derived,
        ):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
