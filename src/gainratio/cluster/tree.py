"""Learning a tree from the blocks on a cluster: grow, prune, then place the thresholds."""

from dataclasses import replace

import numpy as np

from gainratio.cluster.blocks import Block, Facts, Store
from gainratio.cluster.growing import grow_large_nodes, keep_own_counts
from gainratio.cluster.handoff import hand_off
from gainratio.cluster.outline import Outline
from gainratio.cluster.pruning import prune_large_nodes
from gainratio.cluster.tasks import each, merged
from gainratio.learn.prune.bottom_up import prune_by_chi_square
from gainratio.learn.tree.draft import Draft, trim_groups
from gainratio.learn.tree.draft_kernels import collapse
from gainratio.learn.tree.grower_kernels import COLLAPSE_SLACK
from gainratio.model.numeric import Floats
from gainratio.model.tree import NONE, Tree


def learn_tree(store: Store) -> Tree:
    """The tree that one machine would learn from the stored cases."""
    ranked, options, id3 = store.facts.ranked, store.facts.options, store.facts.settings.id3
    outline = _grown(store)
    if options.pruning == "pessimistic":
        draft = prune_large_nodes(store, outline).to_draft(ranked)
    else:
        draft = replace(outline.to_draft(ranked), estimate=None)
    if options.pruning == "chi_square":
        draft = prune_by_chi_square(draft, draft.to_tree(id3), options.significance)
    return _with_thresholds(trim_groups(draft) if options.pruning else draft, store).to_tree(id3)


def _grown(store: Store) -> Outline:
    """The collapsed tree. Its large tests are pending; the workers have pruned all below them."""
    facts, top = store.facts, grow_large_nodes(store)
    store.workers.report("Growing subtrees", 0)
    subtrees = hand_off(store, top, np.flatnonzero(top.pending).tolist())
    counts = np.pad(top.counts, ((0, 0), (0, 1)))
    for node, subtree in subtrees.items():
        keep_own_counts(top, node, subtree.outline.counts[0], facts)
        counts[node] = 0
        counts[node, :2] = subtree.grown_errors  # a leaf with as many errors as the subtree
    if not facts.settings.id3:
        slack = facts.ranked.ticks.of(COLLAPSE_SLACK) + facts.settings.tie
        collapse.for_steps(counts.size)(top.tests, counts, slack, np.empty(len(counts), np.int64))
    top.pending[:] = top.tests.attribute != NONE
    return top.grafted({node: subtree.outline for node, subtree in subtrees.items()}, facts.ranked)


def _with_thresholds(draft: Draft, store: Store) -> Draft:
    """Lower each threshold from its limit to the greatest training value within that."""
    values, tested = draft.threshold_values.copy(), draft.tests.attribute
    cut_attributes = np.unique(tested[~np.isnan(values)]).tolist()
    if limits := {attribute: values[tested == attribute] for attribute in cut_attributes}:
        greatest = merged(_greatest, each(_greatest_within, store.blocks, limits, store.facts))
        for attribute, found in greatest.items():
            zero = store.facts.slots[attribute].zero
            values[tested == attribute] = np.where(found == 0, zero, found)
    return replace(draft, threshold_values=values)


def _greatest_within(block: Block, limits: dict[int, Floats], facts: Facts) -> dict[int, Floats]:
    found = {}
    for attribute, own in limits.items():
        values = np.sort(np.append(block.values(attribute, slice(None), facts), -np.inf))
        found[attribute] = values[values.searchsorted(own, "right") - 1]
    return found


def _greatest(parts: list[dict[int, Floats]]) -> dict[int, Floats]:
    return {at: np.max([part[at] for part in parts], axis=0) for at in parts[0]}
