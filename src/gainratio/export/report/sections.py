"""The figures and rows that the report's templates lay out."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from gainratio.errors import GainratioError
from gainratio.model.fitted import Model
from gainratio.model.float32 import thresholds_in
from gainratio.model.schema import Attribute, Kind
from gainratio.model.tree import Tree
from gainratio.model.wording import counted, folded_by, label_text, listed, percent, value_text
from gainratio.predict.evaluation import Evaluation
from gainratio.predict.importance import importances

CURVE_TICKS = 5
VALUES_ROOM, LISTED_THRESHOLDS = 80, 4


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
    """The model's evaluations, starting with the one that says most about new cases."""
    found = []
    if evaluation is not None:
        if evaluation.cells.n_classes != len(evaluation.classes(model.schema)):
            raise GainratioError("the evaluation has other classes than the model")
        name = evaluated_on or "the evaluation data"
        remark = "If the model learned from these cases too, expect more errors on new ones."
        found.append(Result(f"On {name}", f"on {name}", remark, evaluation))
    if test := model.test:
        remark = "These cases were kept apart when the model was learned."
        source = f"on {test.file}"
        found.append(Result(f"On the test file, {test.file}", source, remark, test.evaluation))
    if folds := model.cross_validation:
        heading = f"By {folds.folds}-fold cross-validation{folded_by(model.options)}"
        remark = (
            "Each case was classified by a model learned without it, with the same settings. "
            f"The standard error is {percent(folds.standard_error)}."
        )
        found.append(Result(heading, "by cross-validation", remark, folds.evaluation))
    if own := model.training:
        remark = "The model learned from these cases, so expect more errors on new ones."
        found.append(Result("On the training cases", "on the training cases", remark, own))
    return found


class Point(NamedTuple):
    leaves: int
    error: float
    x: float
    y: float


class Curve(NamedTuple):
    """The plot of error by size. Positions are percentages of it, from its top left."""

    points: list[Point]
    chosen: Point
    x_ticks: list[tuple[int, float]]
    y_ticks: list[tuple[float, float]]


def size_curve(model: Model) -> Curve | None:
    """Plot the error by leaves, on a logarithmic scale since the choice is among small sizes."""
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


class FormField(NamedTuple):
    number: int
    attribute: Attribute
    choices: list[str]


def fields(model: Model) -> list[FormField]:
    """A field for each attribute that the model tests, from the root down or by importance."""
    predictor, attributes = model.predictor, model.schema.attributes
    rank = importances(model)
    if isinstance(predictor, Tree):
        tests = np.flatnonzero(predictor.tests.n_branches)
        rank = np.zeros(len(attributes))
        np.maximum.at(rank, predictor.tests.attribute[tests], predictor.weight[tests])
    used = sorted(predictor.used_attributes, key=lambda at: -rank[at])
    return [
        FormField(at, attributes[at], list(map(label_text, attributes[at].values))) for at in used
    ]


class ColumnRow(NamedTuple):
    name: str
    kind: Kind
    use: str
    details: list[str]


def columns(model: Model) -> list[ColumnRow]:
    target, used = model.schema.target, set(model.predictor.used_attributes)
    thresholds = _thresholds(model)
    rows = [ColumnRow(target.name, target.kind, "target", _details(target, []))]
    for at, attribute in enumerate(model.without_untested_values().schema.attributes):
        use = "used" if at in used else "left out" if attribute.kind is Kind.IGNORED else "not used"
        details = _details(attribute, sorted(thresholds[at]))
        rows.append(ColumnRow(attribute.name, attribute.kind, use, details))
    return rows


def _details(attribute: Attribute, thresholds: list[float]) -> list[str]:
    details = []
    if attribute.kind is Kind.CATEGORY and attribute.values:
        values = listed([label_text(value) for value in attribute.values], VALUES_ROOM)
        details.append(f"{counted(len(attribute.values), 'value')}: {values}")
    if len(thresholds) > LISTED_THRESHOLDS:
        least, most = (value_text(attribute, thresholds[end]) for end in (0, -1))
        details.append(f"tested at {len(thresholds):,} thresholds, from {least} to {most}")
    elif thresholds:
        details.append(f"tested at {', '.join(value_text(attribute, t) for t in thresholds)}")
    return [*details, attribute.note] if attribute.note else details


def _thresholds(model: Model) -> dict[int, set[float]]:
    """The tested thresholds, by attribute."""
    found: dict[int, set[float]] = defaultdict(set)
    for voter in model.voters:
        for at, threshold in zip(*thresholds_in(voter.predictor), strict=True):
            if np.isfinite(threshold):
                found[int(at)].add(float(threshold))
    return found


def settings(model: Model) -> list[str]:
    """The options that differ from the defaults."""
    return [f"{name} = {value}" for name, value in model.options.changed().items()]
