"""How answers take a case through a tree or a rule set to a decision and its reasons."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import pairwise

import numpy as np

from gainratio.model.conditions import Condition, merged
from gainratio.model.estimates import confidence_at, extra_errors
from gainratio.model.fitted import Model
from gainratio.model.numeric import TIE, Floats
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Attribute, Kind, Label
from gainratio.model.tree import NONE, Tree
from gainratio.model.wording import condition_text, label_text
from gainratio.predict.consult.answers import Answer, Chances, Interval
from gainratio.predict.probabilities import router_for
from gainratio.predict.routing import branch_of, share_below


@dataclass(frozen=True)
class ClassEstimate:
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
class Decision(ClassEstimate):
    others: tuple[ClassEstimate, ...]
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


def _reason(
    model: Model, conditions: Iterable[Condition], end: int, weight: float, cases: float
) -> Reason:
    """The reason that ends at a leaf's node or at a rule's index."""
    texts = tuple(condition_text(model.schema, condition) for condition in merged(conditions))
    return Reason(texts, model.schema.classes[model.answers.labels[end]], weight, cases)


def decision_from(
    model: Model, sums: Floats, lows: Floats, reasons: Iterable[Reason], more_paths: int = 0
) -> Decision:
    """The decision, given each class's probability (`sums`) and its lower bound (`lows`)."""
    highs = 1 - (lows.sum() - lows)
    figures = np.clip([sums, lows, highs], 0, 1).T.tolist()
    best = int(model.decide(sums[None])[0])
    rest = (label for label in range(len(sums)) if label != best)
    order = sorted(rest, key=lambda label: -round(float(sums[label]) / TIE))
    classes = model.schema.classes
    others = tuple(ClassEstimate(classes[label], *figures[label]) for label in order)
    certainty, low, high = figures[best]
    return Decision(classes[best], certainty, low, high, others, tuple(reasons), more_paths)


NEGLIGIBLE_SHARE = 0.01
"""The classic dialogue does not follow a side of a threshold that gets no more than this."""
LIKELY = 0.5
"""A rule that is less likely to apply is given up."""
LEAST_CERTAINTY = 0.3
"""What a rule must exceed to decide, unless it surely applies and the dialogue is not classic."""
MOST_REASONS = 8


class TreeFlow:
    """Takes a case of weight 1 down a tree, depth first in branch order."""

    def __init__(self, model: Model, tree: Tree, classic: bool) -> None:
        self.model, self.tree, self.classic = model, tree, classic
        self.pending = [(0, 1.0)]
        self.reached: dict[int, float] = {}

    @property
    def index(self) -> int:
        return self.pending[-1][0]

    def advance(self, answers: Mapping[int, Answer]) -> int | None:
        """Go on as far as the answers allow, and return the attribute needed next, if any."""
        while self.pending:
            node, weight = self.pending[-1]
            attribute = int(self.tree.tests.attribute[node])
            if attribute != NONE and attribute not in answers:
                return attribute
            self.pending.pop()
            if attribute == NONE:
                self.reached[node] = weight
                continue
            shares = zip(
                self.tree.children(node), self._shares(node, answers[attribute]), strict=True
            )
            self.pending += reversed(
                [(child, weight * share) for child, share in shares if share > 0]
            )
        return None

    def decision(self) -> Decision:
        tree, confidence = self.tree, confidence_at(self.model.options.confidence)
        sums, lows = np.zeros((2, tree.counts.shape[1]))
        for leaf, weight in self.reached.items():
            sums += weight * self.model.answers.probabilities[leaf]
            if cases := float(tree.weight[leaf]):
                # Worked out afresh, as only pessimistic pruning leaves its estimates in the tree.
                errors = cases - float(tree.counts[leaf, tree.label[leaf]])
                errors += extra_errors(cases, errors, confidence)
                lows[tree.label[leaf]] += weight * (1 - errors / cases)
        lows = np.minimum(lows, sums)  # smoothing can be more cautious than the estimate
        heaviest = nlargest(MOST_REASONS, self.reached, key=self.reached.__getitem__)
        reasons = [
            _reason(self.model, tree.path(leaf), leaf, self.reached[leaf], float(tree.weight[leaf]))
            for leaf in heaviest
        ]
        return decision_from(self.model, sums, lows, reasons, len(self.reached) - len(heaviest))

    def _shares(self, node: int, answer: Answer) -> list[float]:
        """Each branch's part of the weight that has come to a test."""
        tree, children = self.tree, self.tree.children(node)
        if isinstance(answer, Interval):
            return self._sides(node, answer)
        by_weight: list[float] = tree.share[children.start : children.stop].tolist()
        shares, divided = [0.0] * len(children), 0.0
        for value, chance in answer.by_code.items() if answer else [(math.nan, 1.0)]:
            branch = branch_of(router_for(tree).tests, node, value)
            if branch != NONE:
                shares[branch] += chance
            elif branch_of(tree.tests, node, value) != NONE:
                divided += chance
        # A value that a group test lacks cannot have come here, so the others are scaled up.
        total = sum(shares) + divided
        if not total:
            return by_weight
        return [(own + divided * part) / total for own, part in zip(shares, by_weight, strict=True)]

    def _sides(self, node: int, interval: Interval) -> list[float]:
        tree = self.tree
        lower = upper = threshold = float(tree.tests.threshold[node])
        if tree.soft_bounds is not None and not math.isnan(tree.soft_bounds[node, 0]):
            lower, upper = tree.soft_bounds[node].tolist()
        attribute = self.model.schema.attributes[tree.tests.attribute[node]]
        below = _part_below(attribute, interval, lower, threshold, upper)
        least = NEGLIGIBLE_SHARE + TIE if self.classic else 0.0
        return [share if share > least else 0.0 for share in (below, 1 - below)]


class RuleFlow:
    """Tries the rules in order, each a condition at a time."""

    def __init__(self, model: Model, rule_set: RuleSet, classic: bool) -> None:
        self.model, self.rule_set, self.classic = model, rule_set, classic
        self.index = 0
        self.chance = 1.0

    def advance(self, answers: Mapping[int, Answer]) -> int | None:
        """Go on as far as the answers allow, and return the attribute needed next, if any."""
        while self.index < len(self.rule_set.rules):
            rule, chance = self.rule_set.rules[self.index], 1.0
            for condition in rule.conditions:
                if condition.attribute not in answers:
                    return condition.attribute
                chance *= self._chance(condition, answers[condition.attribute])
                if chance < LIKELY - TIE:
                    break
            else:
                sure = chance >= 1 - TIE and not self.classic
                if sure or chance * (1 - rule.error) > LEAST_CERTAINTY + TIE:
                    self.chance = chance
                    break
            self.index += 1
        return None

    def decision(self) -> Decision:
        rule, chance = self.rule_set.with_default[self.index], self.chance
        sums = chance * self.model.answers.probabilities[self.index]
        lows = np.zeros(len(sums))
        lows[rule.label] = chance * (1 - rule.error)
        if not self.classic:
            lows = np.minimum(lows, sums)
        reason = _reason(self.model, rule.conditions, self.index, chance, rule.covered)
        return decision_from(self.model, sums, lows, [replace(reason, rule=rule.number)])

    def _chance(self, condition: Condition, answer: Answer) -> float:
        if answer is None:
            return float(condition.or_unknown)
        if isinstance(answer, Chances):
            return sum(answer.by_code.get(code, 0.0) for code in condition.values or ())
        attribute = self.model.schema.attributes[condition.attribute]

        def below(threshold: float | None, without: float) -> float:
            if threshold is None:
                return without
            return _part_below(attribute, answer, threshold, threshold, threshold)

        return below(condition.up_to, 1.0) - below(condition.above, 0.0)


def _part_below(
    attribute: Attribute, interval: Interval, lower: float, threshold: float, upper: float
) -> float:
    """The mean of `share_below` over a interval."""
    low, high = interval.low, interval.high
    if low == high:
        return share_below(low, lower, threshold, upper)
    if attribute.kind is Kind.DATE:  # a range of dates holds both its first and its last day
        low, high = low - 0.5, high + 0.5
        if lower == upper:
            lower = threshold = upper = float(np.floor(threshold)) + 0.5
    # The share is linear between these points, so each piece's mean is at its middle.
    points = [low, *(p for p in (lower, threshold, upper) if low < p < high), high]
    pieces = [(b - a, a + (b - a) / 2) for a, b in pairwise(points)]
    below = sum(width * share_below(middle, lower, threshold, upper) for width, middle in pieces)
    return below / sum(width for width, _ in pieces)
