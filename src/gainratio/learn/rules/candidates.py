"""Candidate rules: the path to each leaf, without the conditions that it is better off without."""

import numpy as np

from gainratio.learn.rules.bitsets import CaseBits, blank_sets
from gainratio.learn.rules.candidate_kernels import (
    LOW_DIGITS,
    NO_CHAIN,
    Paths,
    PrunedPaths,
    RuleScratch,
    prune_paths,
)
from gainratio.learn.rules.removal_kernels import RuleTest
from gainratio.learn.rules.table import RuleTable, random_keys
from gainratio.model.estimates import confidence_at
from gainratio.model.numeric import Floats, Ints, weight_tie
from gainratio.model.options import Options
from gainratio.model.tree import NONE, Tree

CALL_STEPS = 1 << 29
"""At most a tenth of a second or so, after which a thread reports and can be stopped."""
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

    work = depth * (depth + 16.0) * (bits.n_words + 8)
    total, done = float(work[leaves].sum()), 0.0
    prune = prune_paths.for_steps(bits.steps + total)

    def divided(some: Ints, steps: float) -> list[Ints]:
        """Runs of leaves with about this much work each."""
        return np.split(some, 1 + np.flatnonzero(np.diff(work[some].cumsum() // steps)))

    def prune_batch(batch: Ints) -> RuleTable:
        nonlocal done
        scratch, last_depth, found = _new_scratch(depth[batch], bits.n_words), 0, []
        for some in divided(batch, CALL_STEPS):
            room = np.empty(depth[some].sum(), np.int32)
            size, error = np.empty(len(some), np.int64), np.empty(len(some))
            pruned = PrunedPaths(size, room, error)
            prune(
                bits.layout,
                bits.slot_index,
                paths,
                some,
                last_depth,
                default,
                rule_test,
                scratch,
                pruned,
            )
            last_depth, done = int(depth[some[-1:]].sum()), done + work[some].sum()
            workers.report("Making rules", min(1.0, done / max(1.0, total)))
            found.append(
                RuleTable(np.zeros_like(size), size, room, tree.label[some], error).take(size > 0)
            )
        return RuleTable.joined(found)

    n_batches = 1 + BATCHES_PER_THREAD * (workers.threads_for(total / 32) - 1)
    batches = divided(leaves, 1 + total / n_batches)
    return RuleTable.joined(workers.map(prune_batch, batches, total / 32)).renumbered()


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
