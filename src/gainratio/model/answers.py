"""What each leaf or rule answers, and how a class is chosen from probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gainratio._runtime.jit import read_only
from gainratio.model.by_class import ByClass, parts_of
from gainratio.model.information import first_best_by_row
from gainratio.model.numeric import TIE, Floats, Ints
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.tree import Tree
from gainratio.model.tree.smoothing import restored, smoothed_shares


def decide(probabilities: Floats | ByClass, costs: Floats | None = None) -> Ints:
    """Each row's class: the first best by probability or, with costs, by lowest expected cost."""
    if isinstance(probabilities, ByClass):
        if len(parts := list(parts_of(*probabilities.shape))) > 1:
            return np.concatenate([decide(probabilities[part], costs) for part in parts])
        probabilities = np.asarray(probabilities)
    scores = probabilities if costs is None else -(probabilities @ costs)
    best = np.empty(len(scores), np.int32)
    first_best_by_row.for_steps(scores.size)(read_only(scores), TIE, best)
    return best


@dataclass(frozen=True, eq=False)
class Answers:
    """The answers of one tree, by node, or of a rule set, by index with the default last."""

    predictor: Tree | RuleSet
    vote: float = 1.0
    costs: Floats | None = None
    class_factors: Floats | None = None
    """The class weights by which a tree's real counts are scaled into its probabilities."""
    cutoff_costs: Floats | None = None
    """The matrix of a cut-off, which chooses the classes and leaves the probabilities alone."""
    set_labels: Mapping[int, int] = field(default_factory=dict)
    """The leaves whose class was set by hand. Each answers with certainty of that class."""

    @cached_property
    def probabilities(self) -> ByClass:
        """The class probabilities of a case that ends at each node or rule undivided."""
        learned = self._learned_probabilities()
        if not self.set_labels:
            return learned
        rows, labels = np.arange(len(self.set_labels)), np.array(list(self.set_labels.values()))
        shape = len(rows), learned.n_classes
        certain = ByClass.of_cells(rows, labels, np.ones(len(rows)), shape)
        source = np.arange(len(learned))
        source[list(self.set_labels)] = len(learned) + rows
        return ByClass.joined([learned, certain]).take(source)

    def _learned_probabilities(self) -> ByClass:
        tree, shares = self.predictor, self._shares
        if not isinstance(tree, Tree) or not tree.smoothing:
            return shares
        table = self._weighted(smoothed_shares(tree))
        smoothed = table.value.reshape(table.shape)  # it has every cell
        nodes = np.flatnonzero(decide(smoothed, self.costs) != self._labels)
        if not len(nodes) and smoothed.all():
            return table
        smoothed, labels, raw = smoothed.copy(), self._labels[nodes], shares[nodes]
        moved = restored(smoothed[nodes], raw, labels, self.costs)
        # Under costs, a class that won only a tie may need the raw shares to win it again.
        is_restored = decide(moved, self.costs) == labels
        smoothed[nodes] = np.where(is_restored[:, None], moved, raw)
        return ByClass.of(smoothed)

    @cached_property
    def labels(self) -> list[int]:
        """The class of such a case. Under costs, it need not be the one that was learned."""
        if self.cutoff_costs is not None:
            return list(decide(self.probabilities, self.cutoff_costs).tolist())
        if self.set_labels:
            return list(decide(self.probabilities, self.costs).tolist())
        return list(self._labels.tolist())

    @cached_property
    def _labels(self) -> Ints:
        return decide(self._shares, self.costs)

    @cached_property
    def _shares(self) -> ByClass:
        return self._weighted(self.predictor.distribution)

    def _weighted(self, shares: ByClass) -> ByClass:
        if self.class_factors is None:
            return shares
        odds = shares.value * self.class_factors[shares.label]
        return shares.with_values(odds / shares.sums(odds)[shares.row])

    @cached_property
    def tree(self) -> Tree:
        """The tree with these classes. A leaf whose class has changed has its errors recounted."""
        tree, label = self.predictor, np.array(self.labels, np.int32)
        assert isinstance(tree, Tree)
        wrong = tree.weight - tree.counts[np.arange(tree.size), label]
        return replace(tree, label=label, errors=np.where(label == tree.label, tree.errors, wrong))

    @cached_property
    def rules(self) -> list[Rule]:
        """The rules and then the default, each with its class here and that class's error rate."""
        assert isinstance(self.predictor, RuleSet)
        rules = list(self.predictor.with_default)
        for index, label in enumerate(self.labels):
            if label != rules[index].label:
                error = 1 - float(self.probabilities[index, label])
                rules[index] = replace(rules[index], label=label, error=error)
        return rules
