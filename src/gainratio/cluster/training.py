"""From cases in partitions to the model that one machine would learn."""

from dataclasses import replace

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.cluster.blocks import Block, Facts, Store
from gainratio.cluster.connection import handoff_rows
from gainratio.cluster.growing import grow_large_nodes, keep_own_counts
from gainratio.cluster.handoff import hand_off
from gainratio.cluster.outline import Outline
from gainratio.cluster.partitions import Partitions
from gainratio.cluster.pruning import prune_large_nodes
from gainratio.cluster.tasks import each, merged
from gainratio.data.cases import Cases
from gainratio.data.weights import class_factors
from gainratio.errors import GainratioError, Setting
from gainratio.learn.prune.bottom_up import prune_by_chi_square
from gainratio.learn.train import Training
from gainratio.learn.tree.draft import Draft, trim_groups
from gainratio.learn.tree.draft_kernels import collapse
from gainratio.learn.tree.grower_kernels import COLLAPSE_SLACK
from gainratio.model.fitted import Model
from gainratio.model.numeric import Floats
from gainratio.model.options import ALGORITHMS, OPTIONS, Options, OptionSetting
from gainratio.model.tree import NONE, Tree


def require_supported(options: Options) -> None:
    if not ALGORITHMS[options.algorithm].on_cluster:
        raise unsupported(OptionSetting("algorithm", options.algorithm))
    for name, value in options.changed().items():
        allowed = OPTIONS[name].on_cluster
        if allowed is not True and value not in (allowed or (getattr(Options, name),)):
            raise unsupported(OptionSetting(name, value))


def unsupported(what: str | Setting) -> GainratioError:
    return GainratioError(what, " is not supported on a cluster")


def train(table: Partitions, options: Options, workers: Workers, costs: Floats | None) -> Model:
    """Run the one pipeline on a case for each class, and let the workers apply its weights."""
    schema, totals = table.overview.schema, table.overview.class_weights
    by_class = Cases(schema, [], len(totals), np.arange(len(totals), dtype=np.int32), totals)
    training, factors = Training(by_class, options, workers, costs=costs), []
    if options.class_weight is not None:
        factors.append(class_factors(schema.target, totals, options.class_weight))
    if training.cost_weighting:
        factors.append(training.cost_weighting.factors)
    store = table.stored(factors, options, handoff_rows(table.overview), workers)
    return training.model_of(_learn_tree(store))


def _learn_tree(store: Store) -> Tree:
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
