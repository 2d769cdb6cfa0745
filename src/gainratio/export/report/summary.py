"""The sentences that open the report: how good the model is, and what drives it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from gainratio.export.picture.phrases import Phrases, set_apart
from gainratio.export.report.results import Origin, Result
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Model
from gainratio.model.rules import RuleSet
from gainratio.model.schema import DATE_KINDS, Kind
from gainratio.model.tree import Tree
from gainratio.model.wording import as_cut, label_text, percent
from gainratio.predict.importance import importances

NAMED_DRIVERS, TOP_DECILES = 3, 2
HEAVIEST_TESTS = 20
"""How many of a column's tests in each tree are asked for its direction."""
ONE_WAY = 0.6
"""A number has a direction if, of all its effects, this part is left once opposite ones cancel."""


def number_in_full(number: float) -> str:
    """A number with thousands separators and no exponent."""
    return f"{Decimal(f'{number:.12g}'):,f}"


def cost_text(cost: float) -> str:
    """A cost to three significant digits, or to the unit if it is larger."""
    return number_in_full(round(cost) if abs(cost) >= 100 else float(f"{cost:.3g}"))


class Driver(NamedTuple):
    """A column that matters, and where it moves the chance of the class of interest."""

    attribute: int
    importance: float
    raises: bool | None
    """Whether the chance is higher `where` it says, or lower; None if neither can be said."""
    where: str
    """A condition in words, or else why there is no direction."""

    @property
    def direction(self) -> str:
        if self.raises is None:
            return self.where
        return f"{'more' if self.raises else 'less'} likely where {self.where}"


def drivers(model: Model, phrases: Phrases) -> list[Driver]:
    """The columns by importance, without those of none."""
    effects: dict[int, dict[Condition, float]] = defaultdict(lambda: defaultdict(float))
    for voter in model.voters:
        for condition, excess in _excesses(model, voter.predictor):
            plain = replace(condition, grouped=False)
            effects[condition.attribute][plain] += voter.vote * excess
    shares = importances(model)
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)].tolist()
    return [Driver(at, shares[at], *_direction(model, phrases, at, effects[at])) for at in order]


def _excesses(model: Model, predictor: Tree | RuleSet) -> Iterator[tuple[Condition, float]]:
    """Conditions, each with the cases of the class of interest that it has beyond its share."""
    label = model.positive
    if isinstance(predictor, RuleSet):
        rate = model.class_weights[label] / sum(model.class_weights)
        for rule in predictor.rules:
            excess = rule.counts[label] - rate * rule.covered
            yield from ((each, excess / len(rule.conditions)) for each in rule.conditions)
        return
    weight, positives = predictor.weight, predictor.counts.columns(slice(label, label + 1))[:, 0]
    for attribute in predictor.used_attributes:
        tests = np.flatnonzero((predictor.tests.attribute == attribute) & (weight > 0))
        for node in tests[np.argsort(-weight[tests], kind="stable")[:HEAVIEST_TESTS]].tolist():
            children = predictor.children(node)
            excesses = positives[children] - weight[children] * positives[node] / weight[node]
            yield from zip(predictor.conditions(node), excesses.tolist(), strict=True)


def _direction(
    model: Model, phrases: Phrases, at: int, effects: dict[Condition, float]
) -> tuple[bool | None, str]:
    attribute, total = model.schema.attributes[at], sum(map(abs, effects.values()))
    if np.isclose(total, 0):
        return None, "bears on other classes"
    sides = [_side(as_cut(attribute, condition)) for condition in effects]
    if any(sides) and not attribute.is_yes_no:
        upward = float(np.dot(sides, list(effects.values())))
        if abs(upward) < ONE_WAY * total:
            return None, "no single direction"
        is_time = attribute.kind in (*DATE_KINDS, Kind.TIME)
        less, more = ("earlier", "later") if is_time else ("lower", "higher")
        return True, f"{phrases.name(at)} is {more if upward > 0 else less}"
    lowest, *_, highest = sorted([*effects, *effects], key=effects.__getitem__)
    raises = 2 * effects[highest] > -effects[lowest]
    return raises, phrases.short(highest if raises else lowest)


def _side(condition: Condition) -> int:
    """1 for a condition that asks for high values, -1 for low ones, and 0 for any other."""
    if np.inf in (condition.above, condition.up_to):
        return 0
    return (condition.above is not None) - (condition.up_to is not None)


def sentences(
    model: Model, phrases: Phrases, lead: Result | None, ranked: list[Driver]
) -> list[str]:
    told = [_merit(model, lead), _ranking(lead)] if lead else []
    return [text for text in (*told, _driven_by(model, phrases, ranked)) if text]


def _merit(model: Model, result: Result) -> str:
    figures = result.evaluation
    opening = {
        Origin.HELD_OUT: f"On cases that it did not learn from (measured {result.source})",
        Origin.GIVEN: result.heading,
        Origin.TRAINING: "On the cases that it learned from",
    }[result.origin]
    if figures.average_cost is not None and figures.baseline_cost is not None:
        verdict = "" if figures.average_cost < figures.baseline_cost else ", so it saves nothing"
        return (
            f"{opening}, the model's answers cost {cost_text(figures.average_cost)} a case, "
            f"against {cost_text(figures.baseline_cost)} for always giving the one cheapest "
            f"answer{verdict}."
        )
    guess = set_apart(label_text(figures.classes(model.schema)[figures.majority_class]))
    comparison = (
        f"{opening}, the model is wrong {percent(figures.error)} of the time, against "
        f"{percent(figures.baseline_error)} for always guessing “{guess}”"
    )
    if model.cutoff:
        label = model.cutoff.label
        name = set_apart(label_text(model.schema.classes[label]))
        return (
            f"{comparison}; it is set to find “{name}”, and finds "
            f"{percent(figures.recall[label])} of those cases."
        )
    if figures.error >= figures.baseline_error:
        return f"{comparison}, so its answers are no better than that guess."
    if result.error_interval[1] >= figures.baseline_error:
        return f"{comparison}, a lead small enough to be chance."
    return f"{comparison}."


def _ranking(result: Result) -> str:
    figures = result.evaluation
    if not figures.gains or figures.positive is None or figures.auc is None:
        return ""
    top, name = figures.gains[TOP_DECILES - 1], set_apart(label_text(figures.positive))
    if np.isnan(top.captured):
        return ""
    return (
        f"The {top.share:.0%} of cases that it finds likeliest to be “{name}” hold "
        f"{top.captured:.0%} of all that are, where a random pick would hold {top.share:.0%}."
    )


def _driven_by(model: Model, phrases: Phrases, ranked: list[Driver]) -> str:
    if not (top := ranked[:NAMED_DRIVERS]):
        return "No column tells the model anything about the class."
    names = _joined([phrases.name(driver.attribute) for driver in top])
    relies = f"The model relies {'most ' if len(ranked) > len(top) else ''}on {names}"
    effects = [
        f"{word} likely {_joined(places)}"
        for word, raises in (("more", True), ("less", False))
        if (places := [f"where {driver.where}" for driver in top if driver.raises is raises])
    ]
    if not effects:
        return f"{relies}."
    return f"{relies}: “{phrases.classes[model.positive]}” is {', but '.join(effects)}."


def _joined(texts: list[str]) -> str:
    *others, last = texts
    return f"{', '.join(others)} and {last}" if others else last
