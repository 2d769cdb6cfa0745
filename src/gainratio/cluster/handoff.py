"""Gathering the cases of nodes that fit a worker, where the one grower takes over."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.cluster.blocks import CaseBlock, Store, TrainingContext
from gainratio.cluster.partial_tree import PartialTree, Routes, descend
from gainratio.cluster.tasks import batches, exchanged
from gainratio.learn.prune.pessimistic import prune_pessimistically
from gainratio.learn.tree.draft import Draft
from gainratio.learn.tree.grower import grow_tree
from gainratio.learn.tree.partition import indices_by_key
from gainratio.learn.tree.ranks import Ranked
from gainratio.model.by_class import ByClass
from gainratio.model.numeric import Ints
from gainratio.model.tree import NONE, Tests


class Subtree(NamedTuple):
    tree: PartialTree
    """PrunedTree, if the pruning is pessimistic."""
    grown_errors: int
    """Its leaves' errors before pruning, which decide whether the tests above it collapse."""


class _Task(NamedTuple):
    """What to do for one node."""

    depth: int
    tests: Tests | None
    """The subtree to prune, or None to grow one first."""


def hand_off(store: Store, tree: PartialTree, nodes: Sequence[int]) -> dict[int, Subtree]:
    """Grow and prune a subtree at each of these nodes that is a leaf, and prune the others'."""
    context, sizes = store.context, tree.n_cases
    done: dict[int, Subtree] = {}

    def task(node: int) -> _Task:
        is_leaf = tree.tests.attribute[node] == NONE
        return _Task(len(tree.path(node)), None if is_leaf else tree.below(node))

    learn = partial(_learn_all, context, Workers(store.workers.n_jobs or 1))
    for wave in batches(nodes, sizes[list(nodes)], store.wave_rows):
        groups = list(batches(wave, sizes[wave], store.handoff_rows))
        routes, lengths = tree.routes_to(wave), list(map(len, groups))
        split = partial(_split_cases, routes, lengths, context)
        jobs = [[task(node) for node in group] for group in groups]
        done.update(zip(wave, chain(*exchanged(store.blocks, split, learn, jobs)), strict=True))
    return done


def _split_cases(
    routes: Routes, lengths: list[int], context: TrainingContext, block: CaseBlock
) -> Iterator[tuple[CaseBlock, Ints]]:
    """For each group of nodes, its cases, and the index in the group of each one's node."""
    nothing = np.empty(0, np.int64)
    reached = [(nothing, nothing)] * sum(lengths)
    for node, rows, weights in descend(block, routes, context):
        reached[node] = rows, weights
    for stop, length in zip(np.cumsum(lengths), lengths, strict=True):
        all_rows, all_weights = zip(*reached[stop - length : stop], strict=True)
        indices = np.arange(length, dtype=np.min_scalar_type(length))
        cases = block.take(np.concatenate(all_rows), np.concatenate(all_weights))
        yield cases, indices.repeat(list(map(len, all_rows)))


def _learn_all(
    context: TrainingContext,
    workers: Workers,
    pieces: list[tuple[CaseBlock, Ints]],
    tasks: list[_Task],
) -> list[Subtree]:
    block = CaseBlock.joined([piece[0] for piece in pieces])
    indices = np.concatenate([piece[1] for piece in pieces])
    pieces.clear()
    if len(tasks) == 1:
        return [_learn(block, tasks[0], context, workers)]
    by_node = indices_by_key(indices, len(tasks))
    return [
        _learn(block.take(rows, block.ticks[rows]), task, context, workers)
        for rows, task in zip(by_node, tasks, strict=True)
    ]


def _learn(block: CaseBlock, task: _Task, context: TrainingContext, workers: Workers) -> Subtree:
    ranked, settings = context.rank_part(block, workers), context.settings
    if task.tests is None:
        below = settings._replace(max_depth=settings.max_depth - task.depth)
        draft = grow_tree(ranked, ranked.arena, below, workers)
    else:
        draft = _as_draft(task.tests, ranked, context.n_classes)
    leaves = draft.counts.take(draft.tests.attribute == NONE)
    errors = int(leaves.value.sum() - leaves.maxima().sum())
    if context.options.pruning == "pessimistic":
        draft = prune_pessimistically(draft, ranked.cases.weights, context.options, workers)
    return Subtree(PartialTree.of_draft(draft), errors)


def _as_draft(tests: Tests, ranked: Ranked, n_classes: int) -> Draft:
    """Make a draft in which each threshold is a rank among the values at hand."""
    ranks = tests.threshold.copy()
    for attribute in np.unique(tests.attribute[~np.isnan(ranks)]).tolist():
        nodes = tests.attribute == attribute
        ranks[nodes] = ranked.distinct_values(attribute).searchsorted(ranks[nodes], "right") - 1
    counts = ByClass.of(np.zeros((len(ranks), n_classes), np.int64))
    return Draft(ranked, tests._replace(threshold=ranks), counts, tests.threshold)
