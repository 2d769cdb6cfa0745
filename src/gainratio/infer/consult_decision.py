"""The end of a consultation: the class, how certain it is, and why."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gainratio.infer.predict import decide
from gainratio.model.arrays import Floats
from gainratio.model.conditions import Condition, merged
from gainratio.model.fitted import Model
from gainratio.model.schema import Label
from gainratio.model.ties import TIE
from gainratio.model.wording import condition_text, label_text


@dataclass(frozen=True)
class Outcome:
    """A class, its probability, and the bounds that pessimistic error estimates put on that."""

    label: Label
    certainty: float
    low: float
    high: float


@dataclass(frozen=True)
class Reason:
    """A path to a leaf, or a rule."""

    conditions: tuple[str, ...]
    label: Label
    """The class that it would give by itself."""
    weight: float
    """The part of the case that takes the path, or the probability that the rule applies."""
    cases: float
    """The training weight behind it."""
    rule: int | None = None
    """The rule's number, 0 for the default, or None for a path."""

    def __str__(self) -> str:
        if self.rule == 0:
            text = "no rule applies, so the default"
        else:
            text = " and ".join(self.conditions) or "the tree has no test"
        rule = f"rule {self.rule}: " if self.rule else ""
        share = f"{self.weight:.0%}" if self.weight >= 0.01 else "<1%"
        part = f"{share}: " if self.weight < 1 - TIE else ""
        cases = f"{self.cases:,.1f}".removesuffix(".0")
        behind = f"{cases} training {'case' if cases == '1' else 'cases'}"
        return f"{part}{rule}{text} -> {label_text(self.label)} ({behind})"


@dataclass(frozen=True)
class Decision(Outcome):
    others: tuple[Outcome, ...]
    """The other classes, the likeliest first."""
    reasons: tuple[Reason, ...]
    """The deciding rule, or the heaviest paths."""
    more_paths: int
    """How many lighter paths are not among the reasons."""

    @property
    def probabilities(self) -> dict[Label, float]:
        return {outcome.label: outcome.certainty for outcome in (self, *self.others)}

    @property
    def reason_lines(self) -> list[str]:
        more = [f"lighter paths not shown: {self.more_paths:,}"] if self.more_paths else []
        return [*map(str, self.reasons), *more]

    @property
    def reason(self) -> str:
        return "\n".join(self.reason_lines)

    def __str__(self) -> str:
        figures = f"certainty {self.certainty:.2f}, between {self.low:.2f} and {self.high:.2f}"
        return f"{label_text(self.label)} ({figures})\n{self.reason}"


def reason_for(
    model: Model,
    conditions: Iterable[Condition],
    probabilities: Floats,
    weight: float,
    cases: float,
    rule: int | None = None,
) -> Reason:
    texts = tuple(condition_text(model.schema, condition) for condition in merged(conditions))
    label = model.schema.classes[decide(probabilities[None], model.costs)[0]]
    return Reason(texts, label, weight, cases, rule)


def decision_from(
    model: Model, sums: Floats, lows: Floats, reasons: Iterable[Reason], more_paths: int = 0
) -> Decision:
    """`sums` and `lows` are each class's probability and its lower bound."""
    highs = 1 - (lows.sum() - lows)
    figures = np.clip([sums, lows, highs], 0, 1).T.tolist()
    best = int(decide(sums[None], model.costs)[0])
    rest = (label for label in range(len(sums)) if label != best)
    order = sorted(rest, key=lambda label: -round(float(sums[label]) / TIE))
    classes = model.schema.classes
    others = tuple(Outcome(classes[label], *figures[label]) for label in order)
    certainty, low, high = figures[best]
    return Decision(classes[best], certainty, low, high, others, tuple(reasons), more_paths)
