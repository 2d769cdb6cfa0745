"""C4.5 rule sets: from unpruned trees to rules and their probabilities, a stage at a time."""

from collections.abc import Sequence

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.rules.bitsets import CaseBits
from gainratio.learn.rules.candidates import default_errors, find_candidates
from gainratio.learn.rules.evaluation import RuleEvaluation
from gainratio.learn.rules.selection import Selection, condition_bits, select
from gainratio.learn.rules.table import Conditions, RuleTable
from gainratio.model.by_class import ByClass, parts_of
from gainratio.model.estimates import confidence_at, extra_errors
from gainratio.model.numeric import Floats, Ints
from gainratio.model.options import Options
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.tree import Tree
from gainratio.model.tree.smoothing import MOST_SMOOTHED_CLASSES

PRIOR_CASES = 2
LEAD = 1e-3
"""The least by which a rule's own class is ahead of the others."""


def rule_answers(
    labels: Ints, decided: ByClass, covered: ByClass, class_weights: Floats
) -> ByClass:
    """By rule, then class: the shares among the cases that it decides, and a few typical ones.

    The cases that it covers would flatter it, as earlier rules take the easy ones among them.
    With very many classes they stand in for the typical ones, so that an answer names few classes.
    """

    def answers_of(rules: slice) -> ByClass:
        typical = class_weights[None]
        if len(class_weights) > MOST_SMOOTHED_CLASSES:
            typical = np.where(covered.sizes[rules, None] > 0, covered[rules], typical)
        answers = decided[rules] + PRIOR_CASES * typical / typical.sum(axis=1, keepdims=True)
        return ByClass.of(led_by(labels[rules], answers / answers.sum(axis=1, keepdims=True)))

    return ByClass.joined([answers_of(rules) for rules in parts_of(*decided.shape)])


def led_by(labels: Ints, answers: Floats) -> Floats:
    """Each answer moved towards certainty of its label, just as far as puts that class ahead."""
    certain = np.arange(answers.shape[1]) == labels[:, None]
    lead = answers[certain] - np.where(certain, 0, answers).max(axis=1)
    share = ((LEAD - lead).clip(0) / (1 - lead).clip(LEAD))[:, None]
    return (1 - share) * answers + share * certain


def learn_rules(cases: Cases, trees: Sequence[Tree], options: Options, workers: Workers) -> RuleSet:
    """The rules of one unpruned tree, or the composite set of several."""
    induction = Induction(cases, trees, options, workers)
    final = induction.selections()[-1]
    evaluation = RuleEvaluation(final.rules, final.default, induction.bits)
    while evaluation.drop_harmful_rule():
        pass
    return induction.rule_set(evaluation)


class Induction:
    def __init__(
        self, cases: Cases, trees: Sequence[Tree], options: Options, workers: Workers
    ) -> None:
        self._trees, self._options, self._workers = trees, options, workers
        self.conditions = Conditions(cases.schema, trees)
        self.bits = self.bits_of(cases)
        self._condition_bits = condition_bits(cases, self.conditions, options.redundancy, workers)

    def bits_of(self, cases: Cases) -> CaseBits:
        """Any cases, ready for an evaluation of these trees' rules."""
        return CaseBits(cases, self.conditions, self._trees[0], self._workers)

    def selections(self) -> list[Selection]:
        """Each tree's rules and then, if there are several trees, the composite set."""
        selections = [self.from_tree(trial) for trial in range(len(self._trees))]
        return [*selections, self.composite(selections)] if len(selections) > 1 else selections

    def composite(self, selections: Sequence[Selection]) -> Selection:
        union = RuleTable.joined([selection.rules for selection in selections])
        return self._select(union.renumbered())

    def from_tree(self, trial: int) -> Selection:
        tree, conditions = self._trees[trial], self.conditions.of_nodes[trial]
        return self._select(find_candidates(tree, conditions, self.bits, self._options))

    def _select(self, candidates: RuleTable) -> Selection:
        return select(candidates, self.bits, self._condition_bits, self._options)

    def rule_set(self, evaluation: RuleEvaluation) -> RuleSet:
        """The rules that are left after an evaluation on the training cases."""
        listed = RuleTable.joined([evaluation.rules, RuleTable.one(evaluation.default)])
        counts = evaluation.covered()
        listed.error[-1] = self._default_error(evaluation.default, counts[-1])
        class_weights = self.bits.weights(self.bits.class_weights)
        answers = rule_answers(listed.label, evaluation.decided(), counts, class_weights)
        *rules, default = self._rules(listed, counts, answers)
        return RuleSet(tuple(rules), default)

    def to_print(self, rules: RuleTable) -> list[Rule]:
        """Without counts or probabilities."""
        nothing = ByClass.of(np.empty((len(rules), 0)))
        return self._rules(rules, nothing, nothing)

    def _rules(self, rules: RuleTable, counts: ByClass, answers: ByClass) -> list[Rule]:
        number, label, error = (it.tolist() for it in (rules.number, rules.label, rules.error))
        by_class = counts.rows(), answers.rows()
        return list(map(Rule, number, self.conditions.spelt_out(rules), label, error, *by_class))

    def _default_error(self, label: int, counts: Floats) -> float:
        n = counts.sum()
        if not n:
            return float(default_errors(self.bits)[label])
        wrong = n - counts[label]
        return (wrong + extra_errors(n, wrong, confidence_at(self._options.confidence))) / n
