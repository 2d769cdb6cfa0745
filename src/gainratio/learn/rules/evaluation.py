"""What each rule of an ordered list does to some cases."""

from typing import NamedTuple

import numpy as np

from gainratio.learn.rules.bitsets import CaseBits
from gainratio.learn.rules.evaluation_kernels import (
    NO_RULE,
    CoversByWord,
    RuleCounts,
    count_rules,
    drop_harmful_rule,
    find_decided,
)
from gainratio.learn.rules.table import RuleTable
from gainratio.model.by_class import ByClass
from gainratio.model.numeric import Floats


class RuleOutcome(NamedTuple):
    """The cases that a rule decides. Better and worse are against what would decide them next."""

    number: int
    size: int
    error: float
    label: int
    used: float
    wrong: float
    better: float
    worse: float


class RuleEvaluation:
    """A rule list on some cases. Void rules take no part."""

    def __init__(self, rules: RuleTable, default: int, bits: CaseBits) -> None:
        self._rules = rules.take(~rules.void)
        self.default, self._bits = default, bits
        listed = RuleTable.joined([self._rules, RuleTable.one(default)])
        self._covers = bits.covers(listed)
        layout, size = bits.layout, len(listed)
        self._ledger = RuleCounts(
            label=listed.label,
            dropped=np.zeros(size, np.bool_),
            better=np.zeros(size, np.int64),
            worse=np.zeros(size, np.int64),
        )
        self._ballots = CoversByWord(
            start=np.bincount(self._covers.word, minlength=bits.n_words + 1).cumsum(),
            rule=np.empty_like(self._covers.word),
            bits=np.empty_like(self._covers.bits),
            word_class=bits.word_class,
            first_bits=np.empty(size, np.int64),
        )
        self._steps = bits.steps + 30 * len(self._covers.word)
        count_rules.for_steps(self._steps)(layout, self._covers, self._ballots, self._ledger)

    def drop_harmful_rule(self) -> int | None:
        """Drop the first rule that does more harm than good, if any, and give its number."""
        bits, drop = self._bits, drop_harmful_rule.for_steps(self._steps)
        index = drop(bits.layout, self._covers, self._ballots, bits.ticks.tie, self._ledger)
        return None if index == NO_RULE else int(self._rules.number[index])

    @property
    def rules(self) -> RuleTable:
        """Those that are left."""
        return self._rules.take(~self._ledger.dropped[:-1])

    def outcomes(self) -> list[RuleOutcome]:
        """For each rule that decides a case."""
        rule_counts, decided = self._ledger, self._decided()
        used = decided.sums()
        wrong = decided.sums(decided.value * (decided.label != rule_counts.label[decided.row]))
        rules, indices = self._rules, np.flatnonzero(used[:-1])
        weights = used, wrong, *map(self._bits.weights, (rule_counts.better, rule_counts.worse))
        columns: list[np.ndarray] = [rules.number, rules.size, rules.error, rules.label, *weights]
        return list(map(RuleOutcome, *(column[indices].tolist() for column in columns)))

    def confusion(self) -> Floats:
        """By true class, then predicted class."""
        decided = self._decided()
        confusion = np.zeros((decided.n_classes,) * 2)
        np.add.at(confusion, (decided.label, self._ledger.label[decided.row]), decided.value)
        return confusion

    def decided(self) -> ByClass:
        """The weight that each rule that is left decides, and then the default, by class."""
        return self._decided().take(~self._ledger.dropped)

    def covered(self) -> ByClass:
        """The same for all that they cover. The default covers what no rule does."""
        counts = self._bits.counts(self._covers).take(np.flatnonzero(~self._ledger.dropped[:-1]))
        return ByClass.joined([counts, self._decided().take([-1])])

    def _decided(self) -> ByClass:
        covers, undecided = self._covers, self._bits.layout.present.copy()
        decided = np.empty_like(covers.bits)
        find_decided.for_steps(self._steps)(covers, self._ledger.dropped, undecided, decided)
        return self._bits.counts(covers._replace(bits=decided))
