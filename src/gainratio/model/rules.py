"""A fitted rule set."""

from dataclasses import dataclass
from functools import cached_property

from gainratio.model.by_class import ByClass, ClassRow
from gainratio.model.conditions import Condition


@dataclass(frozen=True)
class Rule:
    """If every condition holds, the class is `label`."""

    number: int
    conditions: tuple[Condition, ...]
    label: int
    error: float
    """The pessimistic error rate; the rule's confidence is 1 minus this."""
    counts: ClassRow
    """The training weight that the rule covers, by class."""
    probabilities: ClassRow
    """The answer for a case that this rule decides."""

    def __post_init__(self) -> None:
        for name in "counts", "probabilities":
            object.__setattr__(self, name, ClassRow.of(getattr(self, name)))

    @property
    def covered(self) -> float:
        return sum(self.counts.values, 0.0)

    @property
    def wrong(self) -> float:
        return self.covered - self.counts[self.label]


@dataclass(frozen=True)
class RuleSet:
    """The first rule that covers a case decides it, else the default does."""

    rules: tuple[Rule, ...]
    default: Rule
    """Number 0, without conditions. Its counts are the weight that no rule covers."""

    @property
    def size(self) -> int:
        return len(self.rules)

    @property
    def with_default(self) -> tuple[Rule, ...]:
        return (*self.rules, self.default)

    @cached_property
    def distribution(self) -> ByClass:
        """The class probabilities of each rule, and then of the default."""
        return ByClass.of_rows([rule.probabilities for rule in self.with_default])

    @cached_property
    def used_attributes(self) -> tuple[int, ...]:
        return tuple(sorted({c.attribute for rule in self.rules for c in rule.conditions}))
