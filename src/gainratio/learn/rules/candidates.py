"""Candidate rules: the path to each leaf, without the conditions that it is better off without."""

from itertools import count

import numpy as np

from gainratio.learn.rules.bitsets import CaseBits, blank_sets
from gainratio.learn.rules.candidate_kernels import (
    LOW_DIGITS,
    NO_CHAIN,
    Paths,
    PrunedPaths,
    RuleScratch,
    RuleTest,
    prune_paths,
)
from gainratio.learn.rules.table import RuleTable, random_keys
from gainratio.model.estimates import confidence_at
from gainratio.model.numeric import Floats, Ints, weight_tie
from gainratio.model.options import Options
from gainratio.model.tree import NONE, Tree

BATCH_STEPS = 1 << 29
"""A tenth of a second or so, after which a thread reports and can be stopped."""
BATCHES_PER_THREAD = 8


def rule_test_for(bits: CaseBits, options: Options) -> RuleTest:
    level = 1.0 if options.fisher_level is None else float(options.fisher_level)
    return RuleTest(bits.ticks.tick, confidence_at(options.confidence), level)


def default_errors(bits: CaseBits) -> Floats:
    """By class, the error that its rules have to beat."""
    class_weights = bits.weights(bits.class_weights)
    return 1 - (class_weights + 1) / (class_weights.sum() + 2)


def find_candidates(
    tree: Tree, condition_of_node: Ints, bits: CaseBits, options: Options
) -> RuleTable:
    depth, number = bits.depths_and_numbers(tree)
    is_heavy = tree.weight >= 1 - weight_tie(bits.ticks.total_weight)
    leaves = np.flatnonzero((tree.tests.attribute == NONE) & is_heavy).astype(np.int32)
    leaves = leaves[np.argsort(number[leaves])]
    paths = Paths(
        tree.parent, depth, condition_of_node, _chains(tree), tree.label, random_keys(tree.size)
    )
    rule_test, default, workers = rule_test_for(bits, options), default_errors(bits), bits.workers

    work = depth[leaves] * (depth[leaves] + 16.0) * (bits.n_words + 8)
    prune, steps = prune_paths.for_steps(bits.steps + work.sum()), work.sum() / 32
    n_batches = 1 + max(
        int(work.sum() / BATCH_STEPS), BATCHES_PER_THREAD * (workers.threads_for(steps) - 1)
    )
    cuts = work.cumsum().searchsorted(np.arange(1, n_batches) * work.sum() / n_batches)
    batches, finished = np.split(leaves, np.unique(cuts)), count(1)

    def prune_batch(some: Ints) -> RuleTable:
        room = np.empty(depth[some].sum(), np.int32)
        size, _, error = pruned = PrunedPaths(
            np.empty(len(some), np.int64), room, np.empty(len(some))
        )
        prune(
            bits.layout,
            bits.slot_index,
            paths,
            some,
            default,
            rule_test,
            _new_scratch(depth[some], bits.n_words),
            pruned,
        )
        workers.report("Making rules", next(finished) / len(batches))
        return RuleTable(np.zeros_like(size), size, room, tree.label[some], error).take(size > 0)

    return RuleTable.joined(workers.map(prune_batch, batches, steps)).renumbered()


def _chains(tree: Tree) -> Ints:
    above = tree.tests.take(tree.parent)
    side = np.arange(tree.size, dtype=np.int32) - above.first_child
    return np.where(np.isnan(above.threshold), NO_CHAIN, 2 * above.attribute + side)


def _new_scratch(depths: Ints, n_words: int) -> RuleScratch:
    deepest = int(depths.max(initial=0))
    n_digits = max(LOW_DIGITS, deepest.bit_length())
    sets = blank_sets(3 + 2 * n_digits + deepest, n_words)
    return RuleScratch(
        path=np.zeros(deepest, np.int32),
        failing=sets[2 + 2 * n_digits : -1],
        path_looser=np.zeros(deepest, np.int32),
        looser=np.zeros(deepest, np.int32),
        tighter=np.zeros(deepest, np.int32),
        between=sets[-1],
        path_digits=sets[2 : 2 + n_digits],
        digits=sets[2 + n_digits : 2 + 2 * n_digits],
        carry=sets[0],
        near=sets[1],
        near_words=np.zeros(n_words + 1, np.int32),
        levels=np.zeros(deepest, np.int32),
        more_right=np.zeros(deepest, np.int64),
        more_wrong=np.zeros(deepest, np.int64),
        seen=np.zeros(1 << min(16, int(depths.sum()).bit_length()), np.int64),
    )
