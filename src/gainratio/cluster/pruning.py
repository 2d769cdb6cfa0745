"""Pessimistic pruning of the large nodes. The subtrees below them were pruned where they grew."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gainratio.cluster.blocks import Block, Facts, Store
from gainratio.cluster.handoff import hand_off
from gainratio.cluster.kernels import ENTERED, count_flow
from gainratio.cluster.outline import Outline, Routes, descend, writable
from gainratio.cluster.tasks import each, merged
from gainratio.learn.prune.pessimistic import pruner_for
from gainratio.learn.prune.pessimistic_kernels import (
    KEPT,
    MADE_LEAF,
    RAISED,
    largest_branch,
    leaf_estimate,
    outcome_of,
)
from gainratio.learn.tree.growth import NEVER
from gainratio.model.numeric import Floats, Longs
from gainratio.model.tree import NONE, Tests

BATCH_ROWS = 1 << 13


class _Trial(NamedTuple):
    tests: Tests
    share: Floats


def prune_large_nodes(store: Store, outline: Outline) -> Outline:
    """Each round settles the pending tests that have none below them."""
    facts = store.facts
    pruner, n_tests = pruner_for(facts.ranked, facts.options), np.count_nonzero(outline.pending)
    while True:
        _estimate_top_leaves(outline, facts)
        pending = np.flatnonzero(outline.pending)
        if not len(pending):
            return outline
        store.workers.report("Pruning", max(0, 1 - len(pending) / int(n_tests)))
        ready, raised = np.setdiff1d(pending, outline.parent[pending]).tolist(), {}
        tests, estimate = outline.tests, outline.flow.estimate
        for node in ready:
            estimate[node] = estimate[tests.first_child[node] :][: tests.n_branches[node]].sum()
        trials = _try_largest(store, outline, ready) if facts.options.subtree_raising else {}
        for node in ready:
            as_leaf = leaf_estimate(outline.counts[node], pruner)
            as_branch = _total_estimate(trials[node]) if node in trials else as_leaf
            outcome = outcome_of(as_leaf, estimate[node], as_branch, pruner)
            outline.pending[node] = False
            if outcome == MADE_LEAF:
                tests.attribute[node], estimate[node] = NONE, as_leaf
            elif outcome == RAISED:
                raised[node] = trials[node]
                raised[node].pending[:] = raised[node].tests.attribute != NONE
        outline = outline.grafted(raised, facts.ranked)
        if raised:
            outline = _with_small_nodes_pruned(store, outline)


def _estimate_top_leaves(outline: Outline, facts: Facts) -> None:
    """A leaf that a worker made was estimated from that worker's sums, not from its parent's."""
    pruner = pruner_for(facts.ranked, facts.options)
    at_top = np.append(outline.pending, True)[outline.parent]
    for node in np.flatnonzero(at_top & (outline.tests.attribute == NONE)):
        outline.flow.estimate[node] = leaf_estimate(outline.counts[node], pruner)


def _with_small_nodes_pruned(store: Store, outline: Outline) -> Outline:
    """A raised subtree is pruned again: its small nodes by the workers, at once."""
    is_large = outline.pending & (outline.n_cases > store.handoff_rows)
    small = np.flatnonzero(outline.pending & ~is_large & np.append(is_large, True)[outline.parent])
    subtrees = hand_off(store, outline, small.tolist())
    return outline.grafted({n: s.outline for n, s in subtrees.items()}, store.facts.ranked)


def _try_largest(store: Store, outline: Outline, nodes: list[int]) -> Mapping[int, Outline]:
    """For each node whose largest branch is a test, that subtree with all the node's cases.

    A test's shares need all its cases, so each level of tests that divide some takes a pass.
    A trial stops early once it has too many errors to be raised.
    """
    facts, trials = store.facts, {}
    for node in nodes:
        branch = largest_branch(outline, node, facts.settings.tie)  # type: ignore[arg-type]
        largest = outline.tests.first_child[node] + branch
        if outline.tests.attribute[largest] != NONE:
            trials[node] = Outline.blank(outline.below(largest, facts.ranked), facts.n_classes)

    def is_over(node: int, met: Longs) -> bool:
        trial, as_tree = trials[node], outline.flow.estimate[node]
        if trial.count(met, facts):
            return True
        # More cases never lessen a leaf's errors, and from 1 error up the estimate is no lower.
        errors = met[:, ENTERED, :-1].sum(axis=1) - met[:, ENTERED, :-1].max(axis=1)
        certain = np.isnan(trial.flow.share) & (errors >= facts.ranked.ticks.of(1))
        trial.flow.estimate[certain] = errors[certain]
        return outcome_of(NEVER, as_tree, _total_estimate(trial), pruner) == KEPT

    unfinished, pruner = list(trials), pruner_for(facts.ranked, facts.options)
    while unfinished:
        routes = outline.routes_to(unfinished, facts.ranked)
        sent = [_Trial(trials[node].tests, trials[node].flow.share) for node in unfinished]
        met = merged(sum, each(_count_flow, store.blocks, routes, sent, facts))
        by_trial = zip(unfinished, np.split(met.copy(), _ends(sent)[:-1]), strict=True)
        unfinished = [node for node, own in by_trial if not is_over(node, own)]
    return trials


def _total_estimate(trial: Outline) -> int:
    return int(trial.flow.estimate[trial.tests.attribute == NONE].sum())


def _ends(trials: list[_Trial]) -> Longs:
    return np.cumsum([len(trial.share) for trial in trials])


def _count_flow(block: Block, routes: Routes, trials: list[_Trial], facts: Facts) -> Longs:
    ends = _ends(trials)
    met = np.zeros((ends[-1], 2, facts.n_classes + 1), np.int64)
    by_trial = np.split(met, ends[:-1])
    for place, rows, weights in descend(block, routes, facts):
        tests, share = writable(trials[place].tests), trials[place].share.copy()
        used, lines = np.unique(np.append(tests.attribute, NONE), return_inverse=True)
        tests = tests._replace(attribute=lines[:-1].astype(np.int32) - 1)
        count, stack = count_flow.for_steps(30 * len(rows)), np.empty((len(share), 2), np.int64)
        for start in range(0, len(rows), BATCH_ROWS):
            batch, ticks = rows[start:][:BATCH_ROWS], weights[start:][:BATCH_ROWS].copy()
            values = np.array([block.values(attribute, batch, facts) for attribute in used[1:]])
            count(tests, share, values, block.labels(batch), ticks, stack, by_trial[place])
    return met
