"""The risk tree: a small tree that is grown and pruned for the log loss of its probabilities.

A small table has too few cases to choose the lower tests well. There the tree is grown again, on
the probabilities of a smooth teacher in place of the classes, and then counts the real cases.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.compact import best_alphas
from gainratio.learn.folds import Cv, Fold, inner_folds, shuffled
from gainratio.learn.prune.cost_complexity import PruningPath, best_within
from gainratio.learn.teacher import fit_teacher
from gainratio.learn.tree.draft import Draft, trim_groups
from gainratio.learn.tree.ranks import rank
from gainratio.learn.tree.two_way import LOW, TwoWayGrower
from gainratio.model.answers import Answers
from gainratio.model.by_class import ByClass
from gainratio.model.numeric import Floats
from gainratio.model.options import Options
from gainratio.model.tree import NONE, Tree
from gainratio.model.tree.edit import recount, sum_upwards
from gainratio.model.tree.smoothing import shrunk, smoothed_shares, strength_for, with_smoothing
from gainratio.predict.probabilities import class_weights_by_leaf, tree_probabilities

LEAF_MUST_SAVE = 0.002
"""The part of the whole tree's saving in log loss that makes a leaf worth reading."""
LEAST_PROBABILITY = 1e-9

MOST_TAUGHT_CELLS = 30_000
"""Cases times classes. A larger table needs no teacher."""
LEAST_EVIDENCE = 1.0
"""In nats. With less, the teacher may have found only noise."""
NATS_PER_TEST = 10.0
"""What a test below the root costs, when the tree's code length is set against the teacher's."""
TREE_SHARE = 0.15
"""The first tree's part in the taught probabilities. It knows how the attributes interact."""
FEW_VALUES = 8
CASES_PER_VALUE = 20
"""A category with more values needs this many cases for each, or a student could memorise by it."""
PARTS = 1024
"""A taught case is divided among the classes in this many whole parts, so that sums are exact."""
MOST_TAUGHT_DEPTH = 8
LEAST_TAUGHT_ALPHA = 0.02

CONSTRAINED_WORTHS = (1.0, 0.5, 0.2)
"""A constrained test limits all below it, so trees that put such tests off are tried too."""
NATS_PER_LEAF = 2.0
"""What a leaf costs when those trees are compared."""

ALPHA_FACTORS = 2 ** (np.arange(61) / 3)
"""The multiples of its own alpha that inner folds choose among."""


@dataclass(frozen=True, eq=False)
class GrownTree:
    """A grown tree, and what further pruning needs to know of it."""

    grower: TwoWayGrower
    draft: Draft
    tree: Tree
    """The draft, node for node, with the counts of the real cases."""
    losses: Floats
    """The log loss of each node as a leaf, in nats."""
    alpha: float
    """What each leaf saves at least."""

    def path(self, alphas: Floats) -> PruningPath:
        return PruningPath.of(self.tree, self.losses, alphas)

    def pruned(self, alpha: float) -> "GrownTree":
        """The pruning with the least loss, where each leaf costs `alpha`."""
        path = self.path(np.array([alpha]))
        leaves, kept = path.leaf_from == 0, path.gone_from > 0
        draft = self.draft.with_leaves_at(leaves)
        tree = with_smoothing(replace(draft.to_tree(), counts=self.tree.counts.take(kept)))
        return GrownTree(self.grower, draft, tree, self.losses[kept], alpha)

    @property
    def loss(self) -> float:
        return float(self.losses[self.tree.tests.attribute == NONE].sum())


def learn_risk(cases: Cases, options: Options, workers: Workers, cv: Cv) -> Tree:
    """Learn a risk tree. Inner folds, if any are asked for, can only make it smaller."""
    grower = TwoWayGrower.of(cases, workers)
    directions = grower.ranked.table.direction
    if directions.all() or not directions.any():
        return _learned(grower, cases, options, workers, cv)
    growers = (replace(grower, constrained_worth=worth) for worth in CONSTRAINED_WORTHS)
    return min((_learned(it, cases, options, workers, cv) for it in growers), key=_tree_loss)


def _tree_loss(tree: Tree) -> float:
    """The log loss to be expected of a tree on new cases, with a cost for each leaf."""
    losses = _expected_losses(tree) + _grouping_costs(tree) + NATS_PER_LEAF
    return round(float(losses[tree.tests.attribute == NONE].sum()), 6)


def _learned(
    grower: TwoWayGrower, cases: Cases, options: Options, workers: Workers, cv: Cv
) -> Tree:
    best = _candidate(grower, options, workers)
    if cv is not None or not cases.are_independent:
        folds = inner_folds(grower.ranked, cv, options.random_state)
        best = best.pruned(best.alpha * _factor_by_folds(grower, folds, options, workers))
    draft = best.draft
    if options.max_leaves and best.tree.n_leaves > options.max_leaves:
        draft = draft.with_leaves_at(best_within(best.tree, best.losses, options.max_leaves))
    tree = best.grower.to_tree(trim_groups(draft))
    if best.grower is grower:
        return tree
    # In a fixed order, as the last bits of a sum of fractions depend on the order of the rows.
    return recount(tree, class_weights_by_leaf(tree, cases.take(shuffled(cases, 0))))


def _candidate(grower: TwoWayGrower, options: Options, workers: Workers) -> GrownTree:
    """Grow a tree on the classes and, where a teacher describes them better, on the teacher's."""
    draft = grower.grow(grower.ranked.cases.weights, options, workers, collapses=False)
    tree = draft.to_tree()
    # The best of n useless tests saves about ln n. Neighbouring cuts are nearly the same test.
    n_tests = np.log2(np.maximum(grower.ranked.table.n_values, 1)).sum()
    by_chance = math.log(max(n_tests, 1))
    losses = _expected_losses(tree) + _grouping_costs(tree)
    best = GrownTree(grower, draft, tree, losses, 0).pruned(by_chance)
    if (taught := _taught_probabilities(best, workers)) is not None:
        best = _student(grower, taught, options, workers).pruned(LEAST_TAUGHT_ALPHA)
    worth_reading = 0 if options.max_leaves else LEAF_MUST_SAVE * (best.losses[0] - best.loss)
    return best.pruned(worth_reading) if worth_reading > best.alpha else best


def _expected_losses(tree: Tree) -> Floats:
    """Estimate each node's log loss on new cases.

    Each case is scored with half of itself left out of the counts, so that a useless test saves
    nothing on average. Among more than two classes, a node's only case of one is left out whole.
    """
    counts, root = tree.counts, slice(tree.counts.start[1])
    others = np.maximum(counts.value - 0.5, 0)
    if counts.sizes[0] > 2:
        others = np.minimum(others, 2 * (counts.value - 1)).clip(0)
    others[root] = np.maximum(others[root], counts.value[root] / 2)  # no class is impossible
    shares = counts.with_values(others / np.maximum(tree.weight - 0.5, 0.5)[counts.row])
    return _log_losses(counts, shrunk(tree, shares, strength_for(tree)))


def _grouping_costs(tree: Tree) -> Floats:
    """What it takes, in nats, to say which values go together, beyond picking one of a few.

    Each node passes its own and its inherited cost on to its two children in halves, so the sum
    over the leaves of any pruning is the cost of its tests.
    """
    own, costs = np.zeros((2, tree.size))
    for node in np.flatnonzero(tree.tests.group_start != NONE).tolist():
        table = tree.tests.group_table(node)
        size, first = len(table), int(np.count_nonzero(table == 0))
        ways = math.lgamma(size + 1) - math.lgamma(first + 1) - math.lgamma(size - first + 1)
        own[node] = ways - math.log(min(size, FEW_VALUES))
    for level in tree.levels[1:]:
        costs[level] = (costs[tree.parent[level]] + own[tree.parent[level]]) / 2
    return costs


def _log_losses(counts: ByClass, probabilities: ByClass) -> Floats:
    chances = np.maximum(probabilities[counts.row, counts.label], LEAST_PROBABILITY)
    return -counts.sums(counts.value * np.log(chances))


def _taught_probabilities(first: GrownTree, workers: Workers) -> Floats | None:
    """The class probabilities to grow on, by case, or None if the classes serve better."""
    cases, totals = first.grower.ranked.cases, first.tree.counts[0]
    cells = max(cases.n_rows, round(totals.sum())) * len(totals)
    if cells > MOST_TAUGHT_CELLS or np.count_nonzero(totals) < 2:
        return None
    if _thin_attributes(cases).intersection(first.tree.used_attributes):
        return None
    # A number whose gaps were filled has two columns, and the teacher needs only one.
    sides = zip(_without_thin(cases).columns, first.grower.gaps_go, strict=True)
    columns = [None if side == LOW else column for column, side in sides]
    teacher, tree = fit_teacher(replace(cases, columns=columns)), first.tree
    if teacher is None or teacher.evidence < LEAST_EVIDENCE:
        return None
    if teacher.code_length > first.loss + NATS_PER_TEST * max(0, tree.n_leaves - 2):
        return None
    by_tree = tree_probabilities(tree, cases, workers, smoothed_shares(tree))
    return (1 - TREE_SHARE) * teacher.probabilities + TREE_SHARE * by_tree


def _thin_attributes(cases: Cases) -> set[int]:
    """The categorical attributes that have too few cases for their many values."""
    most = max(FEW_VALUES, round(cases.weights.sum()) / CASES_PER_VALUE)
    attributes = enumerate(cases.schema.attributes)
    return {at for at, it in attributes if it.is_categorical and len(it.values) > most}


def _without_thin(cases: Cases) -> Cases:
    """The cases with those attributes made constant."""
    thin, constant = _thin_attributes(cases), np.zeros(cases.n_rows, np.int32)
    columns = [constant if at in thin else column for at, column in enumerate(cases.columns)]
    return replace(cases, columns=columns)


def _student(grower: TwoWayGrower, taught: Floats, options: Options, workers: Workers) -> GrownTree:
    """Grow a tree on a copy of each case for each class, weighted by the taught probability."""
    cases = grower.ranked.cases
    parts = np.diff((taught.cumsum(axis=1) * PARTS).round(), prepend=0)
    rows, classes = parts.nonzero()
    copies = replace(
        _without_thin(cases).take(rows),
        classes=classes.astype(np.int32),
        weights=cases.weights[rows] * parts[rows, classes],
    )
    grower = replace(grower, ranked=rank(copies, workers))
    depth = MOST_TAUGHT_DEPTH if options.max_depth is None else options.max_depth
    options = replace(options, min_cases=options.min_cases * PARTS, max_depth=depth)
    draft = grower.grow(copies.weights, options, workers, collapses=False)
    student = draft.to_tree()
    counts = sum_upwards(student, class_weights_by_leaf(student, cases))
    tree = with_smoothing(replace(student, counts=counts))
    # A test must part the teacher's probabilities, and the real counts must not contradict it.
    losses = _log_losses(student.counts, student.distribution)
    losses += _log_losses(student.counts, Answers(tree).probabilities)
    return GrownTree(grower, draft, tree, losses / (2 * PARTS), 0)


def _factor_by_folds(
    grower: TwoWayGrower, folds: Sequence[Fold], options: Options, workers: Workers
) -> float:
    """The multiple of the learner's own alpha that loses least on the held-out cases."""
    cases, quiet = grower.ranked.cases, Workers(workers.n_jobs)
    losses = np.zeros(len(ALPHA_FACTORS))
    for number, fold in enumerate(folds):
        workers.report("Trying sizes", number / len(folds))
        grown, held_out = (
            replace(cases, weights=cases.weights * share).take(share > 0) for share in fold
        )
        candidate = _candidate(replace(grower, ranked=rank(grown, quiet)), options, quiet)
        tree = candidate.tree
        counts = sum_upwards(tree, class_weights_by_leaf(tree, held_out))
        by_node = _log_losses(counts, Answers(tree).probabilities)
        losses += candidate.path(candidate.alpha * ALPHA_FACTORS).totals(by_node)
    return float(ALPHA_FACTORS[best_alphas(losses)[0]])
