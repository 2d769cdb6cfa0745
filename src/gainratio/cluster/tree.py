"""Learning a tree on a cluster: grow the large nodes, hand off the rest, prune, find thresholds.

Nodes that are too large for one worker are grown a level at a time. The one grower finds each
attribute's candidate split from its counts, which it takes for weighted cases.
"""

from dataclasses import replace

import numpy as np

from gainratio.cluster.blocks import CaseBlock, Store, TrainingContext
from gainratio.cluster.counting import CountedNode, count_nodes, table_cells
from gainratio.cluster.handoff import hand_off
from gainratio.cluster.kernels import ENTERED, HELD
from gainratio.cluster.partial_tree import PartialTree
from gainratio.cluster.pruning import prune_large_nodes
from gainratio.cluster.tasks import batches, each, merged
from gainratio.learn.prune import prune
from gainratio.learn.tree.draft import Draft, trim_groups
from gainratio.learn.tree.grower import Grower, collapse_tests
from gainratio.learn.tree.grower_kernels import collapsing_errors, is_final
from gainratio.learn.tree.growth import NEVER
from gainratio.learn.tree.layout import Record
from gainratio.learn.tree.partition import outcomes_at
from gainratio.learn.tree.rank_kernels import threshold_limit
from gainratio.learn.tree.splits.candidates import (
    CANDIDATE,
    ELIGIBLE,
    EXHAUSTED,
    choose_test,
    set_reduced_gain,
)
from gainratio.learn.tree.splits.cuts import cut_cost
from gainratio.model.numeric import Floats, Longs
from gainratio.model.tree import NONE, Tests, Tree

LEAST_CELLS = 1 << 20
"""A pass may always fill this many cells of count tables, however small the hand-off size."""


def learn_tree(store: Store) -> Tree:
    """The tree that one machine would learn from the stored cases."""
    ranked, options, id3 = store.context.ranked, store.context.options, store.context.settings.id3
    tree = _grown(store)
    if options.pruning == "pessimistic":
        draft = prune_large_nodes(store, tree).to_draft(ranked)
    else:
        grown = replace(tree.to_draft(ranked), estimate=None)
        draft = prune(grown, options, store.workers, validation=None)
    return _with_thresholds(trim_groups(draft) if options.pruning else draft, store).to_tree(id3)


def _grown(store: Store) -> PartialTree:
    """The collapsed tree. Its large tests are pending; the workers have pruned all below them."""
    context, top = store.context, _grow_large_nodes(store)
    store.workers.report("Growing subtrees", 0)
    subtrees = hand_off(store, top, np.flatnonzero(top.pending).tolist())
    errors = top.counts.sum(axis=1) - top.counts.max(axis=1)
    for node, subtree in subtrees.items():
        _keep_own_counts(top, node, subtree.tree.counts[0], context)
        errors[node] = subtree.grown_errors
    collapse_tests(top.tests, errors, context.ranked, context.settings)
    top.pending[:] = top.tests.attribute != NONE
    return top.grafted({node: subtree.tree for node, subtree in subtrees.items()})


def _grow_large_nodes(store: Store) -> PartialTree:
    """Grow the top of the tree, until each pending node fits a worker."""
    context = store.context
    tree = PartialTree.leaf(context.n_classes)
    tree.n_cases[0], tree.pending[0] = store.n_rows, True
    most_cells = max(LEAST_CELLS, store.handoff_rows * len(context.slots) // 4)
    least_size, depth = store.wave_rows * table_cells(context) / most_cells, 0
    while (is_large := tree.pending & (tree.n_cases > store.handoff_rows)).any():
        large, stumps = np.flatnonzero(is_large).tolist(), {}
        store.workers.report(f"Growing level {depth + 1}", _done(tree, store))
        sizes = np.maximum(tree.n_cases[large], least_size)
        for nodes in batches(large, sizes, store.wave_rows):
            routes = tree.routes_to(nodes)
            for node, counted in zip(nodes, count_nodes(store, routes), strict=True):
                stumps[node] = _stump(counted, depth, context)
                _keep_own_counts(tree, node, counted.totals[:-1], context)
        tree, depth = tree.grafted(stumps), depth + 1
    return tree


def _keep_own_counts(tree: PartialTree, node: int, counts: Longs, context: TrainingContext) -> None:
    """Store the sums of a node's own cases, unless pruning is to use those of its parent.

    Growing sums rounded cases and pruning rounds sums, so the two can be some ticks apart.
    """
    if node == 0 or context.options.pruning != "pessimistic":
        tree.counts[node] = counts


def _done(tree: PartialTree, store: Store) -> float:
    """How far the cases are on the way from the whole table to the size of a hand-off."""
    largest = tree.n_cases[tree.pending].max()
    return float(np.log(store.n_rows / largest) / np.log(store.n_rows / store.handoff_rows))


def _stump(counted: CountedNode, depth: int, context: TrainingContext) -> PartialTree:
    """The node as a leaf, or with its test and its children."""
    settings, table, counts = context.settings, context.ranked.table, counted.totals[:-1]
    if is_final(counts, depth, 0, settings):
        return PartialTree.leaf(context.n_classes)
    candidates = np.zeros(len(counted.runs), CANDIDATE)
    for attribute in range(len(candidates)):
        candidates[attribute] = _candidate(counted, attribute, context)
    winner = choose_test(candidates, table, settings)
    if winner == NONE:
        return PartialTree.leaf(context.n_classes)

    runs = counted.runs[winner]
    stump = PartialTree.blank(_test(counted, winner, context), context.n_classes)
    children = outcomes_at(stump.tests, 0, runs.greatest, len(runs.greatest))
    met = np.zeros((len(stump.pending), 2, len(counted.totals)), np.int64)
    np.add.at(met[:, ENTERED], children, runs.totals)
    met[0, HELD] = counted.totals - met[1:, ENTERED].sum(axis=0)
    stump.count(met, context)

    is_exhausted = candidates["verdict"] == EXHAUSTED
    is_exhausted[winner] = not table.continuous[winner] and stump.tests.group_start[0] == NONE
    collapsing = collapsing_errors(np.where(is_exhausted, depth, NEVER), table, settings)
    stump.pending[1:] = [not is_final(c, depth + 1, collapsing, settings) for c in stump.counts[1:]]
    return stump


def _grower_for(counted: CountedNode, attribute: int, context: TrainingContext) -> Grower:
    runs = counted.runs[attribute]
    known = runs.totals[:, :-1]
    counts = np.vstack((counted.totals[:-1] - known.sum(axis=0), known))
    return Grower.on_counts(context.ranked, attribute, runs.greatest, counts, context.settings)


def _candidate(counted: CountedNode, attribute: int, context: TrainingContext) -> Record:
    """An attribute's candidate split. A cut also pays for the cuts that its runs hide."""
    [candidate], settings = _grower_for(counted, attribute, context).examine(), context.settings
    if (n_cuts := counted.runs[attribute].n_cuts) is not None and candidate["verdict"] == ELIGIBLE:
        unpaid = cut_cost(n_cuts, settings) - cut_cost(candidate["n_cuts"], settings)
        weight = counted.totals[:-1].sum() * settings.tick
        set_reduced_gain(candidate, candidate["gain"] - unpaid / weight, settings)
    return candidate


def _test(counted: CountedNode, attribute: int, context: TrainingContext) -> Tests:
    grower, runs = _grower_for(counted, attribute, context), counted.runs[attribute]
    [candidate], tests = grower.examine(), grower.split()
    tests.attribute[0] = attribute
    if context.ranked.table.continuous[attribute]:
        low, high = runs.greatest[candidate["low"]], runs.least[candidate["high"]]
        tests.threshold[0] = threshold_limit(low, high)
    return tests


def _with_thresholds(draft: Draft, store: Store) -> Draft:
    """Lower each threshold from its limit to the greatest training value within that."""
    values, tested = draft.threshold_values.copy(), draft.tests.attribute
    cut_attributes = np.unique(tested[~np.isnan(values)]).tolist()
    if limits := {attribute: values[tested == attribute] for attribute in cut_attributes}:
        greatest = merged(_greatest, each(_greatest_within, store.blocks, limits, store.context))
        for attribute, found in greatest.items():
            zero = store.context.slots[attribute].zero
            values[tested == attribute] = np.where(found == 0, zero, found)
    return replace(draft, threshold_values=values)


def _greatest_within(
    block: CaseBlock, limits: dict[int, Floats], context: TrainingContext
) -> dict[int, Floats]:
    found = {}
    for attribute, own in limits.items():
        values = np.sort(np.append(block.values(attribute, slice(None), context), -np.inf))
        found[attribute] = values[values.searchsorted(own, "right") - 1]
    return found


def _greatest(parts: list[dict[int, Floats]]) -> dict[int, Floats]:
    return {at: np.max([part[at] for part in parts], axis=0) for at in parts[0]}
