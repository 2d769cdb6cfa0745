"""Pessimistic pruning of the large nodes. The subtrees below them were pruned where they grew."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gainratio.cluster.blocks import CaseBlock, Store, TrainingContext
from gainratio.cluster.handoff import hand_off
from gainratio.cluster.kernels import ENTERED, count_flow
from gainratio.cluster.partial_tree import PartialTree, Routes, descend
from gainratio.cluster.tasks import each, merged
from gainratio.learn.prune.pessimistic import pruner_for
from gainratio.learn.prune.pessimistic_kernels import (
    KEPT,
    MADE_LEAF,
    RAISED,
    decide_pruning,
    largest_branch,
    leaf_estimate,
)
from gainratio.learn.tree.growth import NEVER
from gainratio.model.numeric import Floats, Longs
from gainratio.model.tree import NONE, Tests

BATCH_ROWS = 1 << 13


class _Trial(NamedTuple):
    tests: Tests
    share: Floats


def prune_large_nodes(store: Store, tree: PartialTree) -> PartialTree:
    """Prune in rounds, each of which settles the pending tests that have none below them."""
    context = store.context
    pruner, n_tests = pruner_for(context.ranked, context.options), np.count_nonzero(tree.pending)
    while True:
        _estimate_top_leaves(tree, context)
        pending = np.flatnonzero(tree.pending)
        if not len(pending):
            return tree
        store.workers.report("Pruning", max(0, 1 - len(pending) / int(n_tests)))
        ready, raised = np.setdiff1d(pending, tree.parent[pending]).tolist(), {}
        tests, estimate = tree.tests, tree.flow.estimate
        for node in ready:
            estimate[node] = estimate[tests.first_child[node] :][: tests.n_branches[node]].sum()
        trials = _try_largest(store, tree, ready) if context.options.subtree_raising else {}
        for node in ready:
            as_leaf = leaf_estimate(tree.counts[node], pruner)
            as_branch = _total_estimate(trials[node]) if node in trials else as_leaf
            decision = decide_pruning(as_leaf, estimate[node], as_branch, pruner)
            tree.pending[node] = False
            if decision == MADE_LEAF:
                tests.attribute[node], estimate[node] = NONE, as_leaf
            elif decision == RAISED:
                raised[node] = trials[node]
                raised[node].pending[:] = raised[node].tests.attribute != NONE
        tree = tree.grafted(raised)
        if raised:
            tree = _with_small_nodes_pruned(store, tree)


def _estimate_top_leaves(tree: PartialTree, context: TrainingContext) -> None:
    """Estimate the leaves of pending tests again, from their parents' sums, not a worker's."""
    pruner = pruner_for(context.ranked, context.options)
    at_top = np.append(tree.pending, True)[tree.parent]
    for node in np.flatnonzero(at_top & (tree.tests.attribute == NONE)):
        tree.flow.estimate[node] = leaf_estimate(tree.counts[node], pruner)


def _with_small_nodes_pruned(store: Store, tree: PartialTree) -> PartialTree:
    """Have the workers prune the small nodes of the subtrees that were raised."""
    is_large = tree.pending & (tree.n_cases > store.handoff_rows)
    small = np.flatnonzero(tree.pending & ~is_large & np.append(is_large, True)[tree.parent])
    subtrees = hand_off(store, tree, small.tolist())
    return tree.grafted({n: s.tree for n, s in subtrees.items()})


def _try_largest(store: Store, tree: PartialTree, nodes: list[int]) -> Mapping[int, PartialTree]:
    """For each node whose largest branch is a test, that subtree with all the node's cases.

    A test's shares need all its cases, so each level of tests that divide some takes a pass.
    A trial stops early once it has too many errors to be raised.
    """
    context, trials, weights = store.context, {}, tree.counts.sum(axis=1)
    for node in nodes:
        branch = largest_branch(tree.tests, weights, node, context.settings.tie)
        largest = tree.tests.first_child[node] + branch
        if tree.tests.attribute[largest] != NONE:
            trials[node] = PartialTree.blank(tree.below(largest), context.n_classes)

    def is_over(node: int, met: Longs) -> bool:
        trial, as_tree = trials[node], tree.flow.estimate[node]
        if trial.count(met, context):
            return True
        # More cases never lessen a leaf's errors, and from 1 error up the estimate is no lower.
        errors = met[:, ENTERED, :-1].sum(axis=1) - met[:, ENTERED, :-1].max(axis=1)
        certain = np.isnan(trial.flow.share) & (errors >= context.ranked.ticks.of(1))
        trial.flow.estimate[certain] = errors[certain]
        return decide_pruning(NEVER, as_tree, _total_estimate(trial), pruner) == KEPT

    unfinished, pruner = list(trials), pruner_for(context.ranked, context.options)
    while unfinished:
        routes = tree.routes_to(unfinished)
        sent = [_Trial(trials[node].tests, trials[node].flow.share) for node in unfinished]
        met = merged(sum, each(_count_flow, store.blocks, routes, sent, context))
        by_trial = zip(unfinished, np.split(met.copy(), _ends(sent)[:-1]), strict=True)
        unfinished = [node for node, own in by_trial if not is_over(node, own)]
    return trials


def _total_estimate(trial: PartialTree) -> int:
    return int(trial.flow.estimate[trial.tests.attribute == NONE].sum())


def _ends(trials: list[_Trial]) -> Longs:
    return np.cumsum([len(trial.share) for trial in trials])


def _count_flow(
    block: CaseBlock, routes: Routes, trials: list[_Trial], context: TrainingContext
) -> Longs:
    ends = _ends(trials)
    met = np.zeros((ends[-1], 2, context.n_classes + 1), np.int64)
    by_trial = np.split(met, ends[:-1])
    for index, rows, weights in descend(block, routes, context):
        tests, share = trials[index].tests, trials[index].share.copy()
        used, lines = np.unique(np.append(tests.attribute, NONE), return_inverse=True)
        tests = tests._replace(attribute=lines[:-1].astype(np.int32) - 1).frozen()
        count, stack = count_flow.for_steps(30 * len(rows)), np.empty((len(share), 2), np.int64)
        for start in range(0, len(rows), BATCH_ROWS):
            batch, ticks = rows[start:][:BATCH_ROWS], weights[start:][:BATCH_ROWS].copy()
            values = np.array([block.values(attribute, batch, context) for attribute in used[1:]])
            count(tests, share, values, block.labels(batch), ticks, stack, by_trial[index])
    return met
