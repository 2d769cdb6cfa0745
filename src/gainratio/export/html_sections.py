"""The figures and rows that the report's templates lay out."""

import dataclasses
from typing import NamedTuple

import numpy as np

from gainratio.errors import GainratioError
from gainratio.export.layout import conjunction_lines, rule_labels
from gainratio.export.phrases import counted, listed, percent
from gainratio.infer.evaluation import Evaluation
from gainratio.infer.importance import importances
from gainratio.model.fitted import Model
from gainratio.model.options import Options
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.schema import Attribute, Kind
from gainratio.model.wording import label_text

CURVE_TICKS = 5


class Result(NamedTuple):
    """An evaluation, and what it was made on."""

    heading: str
    source: str
    """Completes "error ..."."""
    remark: str
    evaluation: Evaluation

    def commonest_mistake(self, label: int) -> int | None:
        mistakes = self.evaluation.confusion[label].copy()
        mistakes[label] = 0
        return int(mistakes.argmax()) if mistakes.any() else None


def results(model: Model, evaluation: Evaluation | None, evaluated_on: str | None) -> list[Result]:
    """The one that says most about new cases comes first."""
    found = []
    if evaluation is not None:
        if len(evaluation.confusion) != len(model.schema.classes):
            raise GainratioError("the evaluation has other classes than the model")
        name = evaluated_on or "the evaluation data"
        remark = "If the model learned from these cases too, expect more errors on new ones."
        found.append(Result(f"On {name}", f"on {name}", remark, evaluation))
    if folds := model.cross_validation:
        heading = f"By {folds.folds}-fold cross-validation"
        remark = (
            "Each case was classified by a model learned without it, with the same settings. "
            f"The standard error is {percent(folds.standard_error)}."
        )
        pooled = Evaluation.from_confusion(folds.confusion, model.costs)
        found.append(Result(heading, "by cross-validation", remark, pooled))
    if model.training_confusion is not None:
        remark = "The model learned from these cases, so expect more errors on new ones."
        own = Evaluation.from_confusion(model.training_confusion, model.costs)
        found.append(Result("On the training cases", "on the training cases", remark, own))
    return found


def importance(model: Model) -> list[tuple[str, float]]:
    shares = importances(model)
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    return [(model.schema.attributes[at].name, float(shares[at])) for at in order]


class Point(NamedTuple):
    leaves: int
    error: float
    x: float
    y: float


class Curve(NamedTuple):
    """Places are percentages of the plot, from its top left."""

    points: list[Point]
    chosen: Point
    x_ticks: list[tuple[int, float]]
    y_ticks: list[tuple[float, float]]


def size_curve(model: Model) -> Curve | None:
    """Leaves are on a logarithmic scale, because the small sizes are where the choice lies."""
    if not model.size_curve:
        return None
    sizes, errors = zip(*sorted(model.size_curve), strict=True)
    largest = max(sizes[-1], 2)
    steps = (digit * 10.0**power for power in range(-3, 1) for digit in (1, 2, 5))
    step = next(step for step in steps if step * CURVE_TICKS >= max(errors) - min(errors))
    first = int(min(errors) / step)
    levels = [step * level for level in range(first, int(max(errors) / step) + 2)]

    def x(leaves: int) -> float:
        return round(float(100 * np.log(leaves) / np.log(largest)), 2)

    def y(error: float) -> float:
        return round(100 * (levels[-1] - error) / (levels[-1] - levels[0]), 2)

    points = [Point(n, error, x(n), y(error)) for n, error in zip(sizes, errors, strict=True)]
    digits = (1, 2, 5) if largest < 500 else (1,)
    marks = [digit * 10**power for power in range(len(str(largest))) for digit in digits]
    return Curve(
        points,
        min(points, key=lambda point: abs(point.leaves - model.n_leaves)),
        [(mark, x(mark)) for mark in marks if mark <= largest],
        [(level, y(level)) for level in levels],
    )


class Field(NamedTuple):
    place: int
    attribute: Attribute
    choices: list[str]


def fields(model: Model) -> list[Field]:
    """The form asks only for what the model tests, the most important first."""
    shares, attributes = importances(model), model.schema.attributes
    used = sorted(model.predictor.used_attributes, key=lambda at: -shares[at])
    return [Field(at, attributes[at], list(map(label_text, attributes[at].values))) for at in used]


class Column(NamedTuple):
    name: str
    kind: Kind
    use: str
    details: list[str]


def columns(model: Model) -> list[Column]:
    """The values of a column that the model never tests stay out: they may well be names or ids."""
    used = set(model.predictor.used_attributes)
    rows = [_column(model.schema.target, "target", name_values=True)]
    for at, attribute in enumerate(model.schema.attributes):
        use = "used" if at in used else "left out" if attribute.kind is Kind.IGNORED else "not used"
        rows.append(_column(attribute, use, name_values=at in used))
    return rows


def _column(attribute: Attribute, use: str, *, name_values: bool) -> Column:
    details = []
    if attribute.kind is Kind.CATEGORY:
        details.append(counted(len(attribute.values), "value"))
        if name_values:
            details[0] += f": {listed([label_text(value) for value in attribute.values], 80)}"
    for setting, value in attribute.reading.items():
        text = value if isinstance(value, str) else listed([f"“{each}”" for each in value])
        details.append(f"{setting.replace('_', ' ')}: {text}")
    if attribute.note:
        details.append(attribute.note)
    return Column(attribute.name, attribute.kind, use, details)


def settings(model: Model) -> list[str]:
    """Those that differ from the defaults."""
    return [
        f"{setting.name} = {value}"
        for setting in dataclasses.fields(Options)
        if (value := getattr(model.options, setting.name)) != setting.default
        and setting.name != "algorithm"
    ]


class RuleRow(NamedTuple):
    rule: Rule
    lines: tuple[str, ...]
    label: int


def rule_rows(model: Model, rule_set: RuleSet) -> list[RuleRow]:
    """The default comes last."""
    pairs = zip((*rule_set.rules, rule_set.default), rule_labels(model, rule_set), strict=True)
    return [
        RuleRow(rule, conjunction_lines(model, rule.conditions), label) for rule, label in pairs
    ]
