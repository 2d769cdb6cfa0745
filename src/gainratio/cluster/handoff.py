"""Gathering the cases of nodes that fit a worker, where the local engine takes over."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.cluster.blocks import Block, Facts, Store
from gainratio.cluster.outline import Outline, Routes, descend, places_by_key, writable
from gainratio.cluster.tasks import batches, exchanged
from gainratio.learn.prune.pessimistic import prune_pessimistically
from gainratio.learn.tree.draft import Draft
from gainratio.learn.tree.grower import grow_tree
from gainratio.learn.tree.ranks import Ranked
from gainratio.model.numeric import Ints
from gainratio.model.tree import NONE, Tests


class Subtree(NamedTuple):
    outline: Outline
    """Pruned, if the pruning is pessimistic."""
    grown_errors: int
    """Its leaves' errors before pruning, which decide whether the tests above it collapse."""


class _Order(NamedTuple):
    """What to do for one node."""

    depth: int
    tests: Tests | None
    """The subtree to prune, or None to grow one first."""


def hand_off(store: Store, outline: Outline, nodes: Sequence[int]) -> dict[int, Subtree]:
    """Grow and prune a subtree at each of these nodes that is a leaf, and prune the others'."""
    facts, sizes = store.facts, outline.n_cases
    done: dict[int, Subtree] = {}

    def order(node: int) -> _Order:
        is_leaf = outline.tests.attribute[node] == NONE
        return _Order(
            len(outline.path(node)), None if is_leaf else outline.below(node, facts.ranked)
        )

    learn = partial(_learn_all, facts, Workers(store.workers.n_jobs or 1))
    for wave in batches(nodes, sizes[list(nodes)], store.wave_rows):
        groups = list(batches(wave, sizes[wave], store.handoff_rows))
        routes, lengths = outline.routes_to(wave, facts.ranked), list(map(len, groups))
        split, jobs = (
            partial(_split_cases, routes, lengths, facts),
            [[*map(order, g)] for g in groups],
        )
        done.update(zip(wave, chain(*exchanged(store.blocks, split, learn, jobs)), strict=True))
    return done


def _split_cases(
    routes: Routes, lengths: list[int], facts: Facts, block: Block
) -> Iterator[tuple[Block, Ints]]:
    """For each group of nodes, its cases, and the place in the group of each one's node."""
    nothing = np.empty(0, np.int64)
    reached = [(nothing, nothing)] * sum(lengths)
    for node, rows, weights in descend(block, routes, facts):
        reached[node] = rows, weights
    for stop, length in zip(np.cumsum(lengths), lengths, strict=True):
        all_rows, all_weights = zip(*reached[stop - length : stop], strict=True)
        places = np.arange(length, dtype=np.min_scalar_type(length))
        cases = block.take(np.concatenate(all_rows), np.concatenate(all_weights))
        yield cases, places.repeat(list(map(len, all_rows)))


def _learn_all(
    facts: Facts, workers: Workers, pieces: list[tuple[Block, Ints]], orders: list[_Order]
) -> list[Subtree]:
    block = Block.joined([piece[0] for piece in pieces])
    places = np.concatenate([piece[1] for piece in pieces])
    pieces.clear()
    if len(orders) == 1:
        return [_learn(block, orders[0], facts, workers)]
    by_node = places_by_key(places, len(orders))
    return [
        _learn(block.take(rows, block.ticks[rows]), order, facts, workers)
        for rows, order in zip(by_node, orders, strict=True)
    ]


def _learn(block: Block, order: _Order, facts: Facts, workers: Workers) -> Subtree:
    ranked, settings = facts.rank_part(block, workers), facts.settings
    if order.tests is None:
        below = settings._replace(max_depth=settings.max_depth - order.depth)
        draft = grow_tree(ranked, ranked.arena, below, workers)
    else:
        draft = _as_draft(writable(order.tests), ranked, facts.n_classes)
    leaves = draft.counts[draft.tests.attribute == NONE]
    errors = int(leaves.sum() - leaves.max(axis=1).sum())
    if facts.options.pruning == "pessimistic":
        draft = prune_pessimistically(draft, ranked.cases.weights, facts.options, workers)
    return Subtree(Outline.of_draft(draft), errors)


def _as_draft(tests: Tests, ranked: Ranked, n_classes: int) -> Draft:
    """Each threshold becomes a rank among the values at hand."""
    ranks = tests.threshold.copy()
    for attribute in np.unique(tests.attribute[~np.isnan(ranks)]).tolist():
        nodes = tests.attribute == attribute
        ranks[nodes] = ranked.distinct_values(attribute).searchsorted(ranks[nodes], "right") - 1
    counts, label = np.zeros((len(ranks), n_classes), np.int64), np.zeros(len(ranks), np.int32)
    return Draft(ranked, tests._replace(threshold=ranks), counts, label, tests.threshold)
