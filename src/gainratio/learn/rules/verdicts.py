"""What each rule of an ordered list does to some cases."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gainratio.kernels.rule_verdicts import (
    NO_RULE,
    Ballots,
    Ledger,
    drop_harmful_rule,
    open_ledger,
)
from gainratio.learn.rules.bitsets import CaseBits
from gainratio.learn.rules.candidates import Candidate
from gainratio.model.arrays import Floats


class Verdict(NamedTuple):
    """The cases that a rule decides. Better and worse are against what would decide them next."""

    rule: Candidate
    used: float
    wrong: float
    better: float
    worse: float


class Hearing:
    """A rule list on some cases. Void rules take no part."""

    def __init__(self, rules: Sequence[Candidate], default: int, bits: CaseBits) -> None:
        self._rules = [rule for rule in rules if not rule.is_void]
        self.default, self._bits = default, bits
        self._covers = bits.covers([*(rule.conditions for rule in self._rules), []])
        layout, size, n_classes = bits.layout, len(self._rules) + 1, len(bits.class_weights)
        self._ledger = Ledger(
            label=np.array([*(rule.label for rule in self._rules), default], np.int32),
            dropped=np.zeros(size, np.bool_),
            decided=np.zeros((size, n_classes), np.int64),
            better=np.zeros(size, np.int64),
            worse=np.zeros(size, np.int64),
        )
        self._ballots = Ballots(
            start=np.bincount(self._covers.word, minlength=bits.n_words + 1).cumsum(),
            rule=np.empty_like(self._covers.word),
            bits=np.empty_like(self._covers.bits),
            word_class=np.repeat(np.arange(n_classes, dtype=np.int32), np.diff(layout.first_word)),
            first_bits=np.empty(size, np.int64),
        )
        self._steps = 30 * len(self._covers.word)
        open_ledger.for_steps(self._steps)(layout, self._covers, self._ballots, self._ledger)

    def drop_harmful_rule(self) -> Candidate | None:
        """Drop the first rule that does more harm than good, if there is one."""
        bits, drop = self._bits, drop_harmful_rule.for_steps(self._steps)
        place = drop(bits.layout, self._covers, self._ballots, bits.ticks.tie, self._ledger)
        return None if place == NO_RULE else self._rules[place]

    @property
    def rules(self) -> list[Candidate]:
        """Those that are left."""
        return [self._rules[place] for place in np.flatnonzero(~self._ledger.dropped[:-1])]

    def verdicts(self) -> list[Verdict]:
        """For each rule that decides a case."""
        ledger = self._ledger
        used = ledger.decided.sum(axis=1)
        wrong = used - ledger.decided[np.arange(len(used)), ledger.label]
        figures = np.stack((used, wrong, ledger.better, ledger.worse), axis=1)
        rows = zip(self._rules, (figures * self._bits.ticks.tick).tolist(), strict=False)
        return [Verdict(rule, *row) for rule, row in rows if row[0]]

    def confusion(self) -> Floats:
        """By true class, then predicted class."""
        decided = self._ledger.decided
        by_predicted = np.zeros((decided.shape[1],) * 2, np.int64)
        np.add.at(by_predicted, self._ledger.label, decided)
        return by_predicted.T * self._bits.ticks.tick

    def decided(self) -> Floats:
        """The weight that each rule that is left decides, and then the default, by class."""
        return self._ledger.decided[~self._ledger.dropped] * self._bits.ticks.tick

    def covered(self) -> Floats:
        """The same for all that they cover. The default covers what no rule does."""
        counts = self._bits.counts(self._covers)
        counts[-1] = self._ledger.decided[-1]
        return counts[~self._ledger.dropped] * self._bits.ticks.tick
