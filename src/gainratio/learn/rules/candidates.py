"""Candidate rules: the path to each leaf, without the conditions that it is better off without."""

from collections.abc import Iterable
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from gainratio.kernels.estimates import confidence_at
from gainratio.kernels.rule_pruning import Bench, Paths, Pruned, prune_paths
from gainratio.kernels.rule_worth import Standard
from gainratio.learn.rules.bitsets import CaseBits, depths_and_numbers
from gainratio.model.arrays import Floats, Ints
from gainratio.model.options import Options
from gainratio.model.ties import TIE, weight_tie
from gainratio.model.tree import NONE, Tree

MOST_ERROR = 0.7
BATCH_STEPS = 1 << 29
"""A tenth of a second or so, after which a thread reports and can be stopped."""
BATCHES_PER_THREAD = 4


class Candidate(NamedTuple):
    number: int
    conditions: list[int]
    """In path order."""
    label: int
    error: float

    @property
    def is_void(self) -> bool:
        """Whether it is so poor that it covers no case."""
        return self.error > MOST_ERROR + TIE


def standard_for(bits: CaseBits, options: Options) -> Standard:
    level = 1.0 if options.fisher_level is None else float(options.fisher_level)
    return Standard(bits.ticks.tick, confidence_at(options.confidence), level)


def default_errors(bits: CaseBits) -> Floats:
    """By class, the error that its rules have to beat."""
    tick = bits.ticks.tick
    return 1 - (bits.class_weights * tick + 1) / (bits.class_weights.sum() * tick + 2)


def numbered(rules: Iterable[tuple[list[int], int, float]]) -> list[Candidate]:
    """From 1, without those that have the class and conditions of an earlier one."""
    distinct: dict[tuple[int, frozenset[int]], Candidate] = {}
    for conditions, label, error in rules:
        if (key := (label, frozenset(conditions))) not in distinct:
            distinct[key] = Candidate(len(distinct) + 1, conditions, label, error)
    return list(distinct.values())


def find_candidates(
    tree: Tree, condition_of_node: Ints, bits: CaseBits, options: Options
) -> list[Candidate]:
    depth, number = depths_and_numbers(tree)
    is_heavy = tree.weight >= 1 - weight_tie(bits.ticks.total_weight)
    leaves = np.flatnonzero((tree.tests.attribute == NONE) & is_heavy & (depth > 0))
    if not len(leaves):
        return []
    leaves = leaves[np.argsort(number[leaves])].astype(np.int32)
    keys = np.random.default_rng(0).bit_generator.random_raw(tree.size).view(np.int64)
    paths = Paths(tree.parent, depth, condition_of_node, tree.label, keys)
    standard, default, workers = standard_for(bits, options), default_errors(bits), bits.workers

    lengths = depth[leaves].astype(np.float64)
    work = (lengths * (lengths + 16) * (bits.n_words + 8)).cumsum()
    prune, steps = prune_paths.for_steps(work[-1]), work[-1] / 32
    threads = workers.threads_for(steps)
    n_batches = max(int(work[-1] / BATCH_STEPS), BATCHES_PER_THREAD * (threads - 1) * 2) + 1
    cuts = work.searchsorted(np.linspace(0, work[-1], n_batches + 1)[1:-1])
    batches, finished = [it for it in np.split(leaves, cuts) if len(it)], count(1)

    def prune_batch(some: Ints) -> Pruned:
        pruned = Pruned(
            np.zeros(len(some) + 1, np.int64),
            np.empty(depth[some].sum(), np.int32),
            np.empty(len(some)),
        )
        bench = _bench(depth[some], bits.n_words)
        prune(bits.layout, bits.index, paths, some, default, standard, bench, pruned)
        workers.report("Making rules", next(finished) / len(batches))
        return pruned._replace(conditions=pruned.conditions[: pruned.first[-1]].copy())

    rules = []
    for some, pruned in zip(batches, workers.map(prune_batch, batches, steps), strict=True):
        conditions, spans = pruned.conditions.tolist(), pairwise(pruned.first.tolist())
        found = zip(spans, tree.label[some].tolist(), pruned.error.tolist(), strict=True)
        rules += [(conditions[a:b], label, error) for (a, b), label, error in found if a < b]
    return numbered(rules)


def _bench(depths: Ints, n_words: int) -> Bench:
    deepest = int(depths.max())
    return Bench(
        path=np.zeros(deepest, np.int32),
        failing=np.zeros((deepest, n_words), np.int64),
        path_digits=np.zeros((deepest.bit_length(), n_words), np.int64),
        digits=np.zeros((deepest.bit_length(), n_words), np.int64),
        carry=np.zeros(n_words, np.int64),
        near=np.zeros(n_words, np.int64),
        near_words=np.zeros(n_words + 1, np.int32),
        levels=np.zeros(deepest, np.int32),
        more_right=np.zeros(deepest, np.int64),
        more_wrong=np.zeros(deepest, np.int64),
        seen=np.zeros(1 << min(16, int(depths.sum()).bit_length()), np.int64),
    )
