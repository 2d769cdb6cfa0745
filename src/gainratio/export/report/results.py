"""A model's evaluations, ordered and worded by how much they say about new cases."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from gainratio.errors import GainratioError
from gainratio.model.evaluation import Evaluation, interval
from gainratio.model.fitted import Model
from gainratio.model.tree import Tree
from gainratio.model.wording import folded_by, percent

SAME = 1e-6
"""Figures within this part of each other are equal, but for the rounding in a model file."""


class Origin(StrEnum):
    HELD_OUT = "held out"
    GIVEN = "given"  # not the training table, though it may share rows with it
    TRAINING = "training"


class Result(NamedTuple):
    """An evaluation, and what it was made on."""

    origin: Origin
    heading: str
    source: str
    """Completes "error ..."."""
    remark: str
    evaluation: Evaluation

    @property
    def error_interval(self) -> tuple[float, float]:
        low, high = interval(
            np.array([self.evaluation.errors]), np.array([self.evaluation.weight])
        )[0]
        return float(low), float(high)

    def commonest_mistakes(self) -> dict[int, tuple[int, float]]:
        """By true class, the class that it is most often taken for, and the weight of that."""
        _, true, predicted, weights = self.evaluation.cells
        wrong = np.flatnonzero(true != predicted)[::-1]
        ascending = wrong[np.argsort(weights[wrong], kind="stable")]
        return {int(true[at]): (int(predicted[at]), float(weights[at])) for at in ascending}


def results(model: Model, evaluation: Evaluation | None, evaluated_on: str | None) -> list[Result]:
    """The stored evaluations and the given one, starting with the one to quote."""
    held_out, own = _held_out(model), [_on_training(model.training)] if model.training else []
    if evaluation is None:
        return held_out + own
    if evaluation.cells.n_classes != len(evaluation.classes(model.schema)):
        raise GainratioError("the evaluation has other classes than the model")
    name = evaluated_on or "the evaluation data"
    if _is_on_training_table(model, evaluation):
        return [*held_out, _on_training(evaluation, evaluated_on)]
    if model.test and _are_alike(evaluation, model.test.evaluation):
        return held_out + own
    remark = "If the model learned from any of these cases, expect more errors on new ones."
    given = Result(Origin.GIVEN, f"On {name}", f"on {name}", remark, evaluation)
    if held_out and given.error_interval[1] < held_out[0].error_interval[0]:
        remark = "This is far better than on held-out cases, so the model may have learned these."
        return [*held_out, given._replace(remark=remark), *own]
    return [given, *held_out, *own]


def _held_out(model: Model) -> list[Result]:
    found = []
    if test := model.test:
        remark = "These cases were kept apart when the model was learned."
        heading, source = f"On the test file, {test.file}", f"on {test.file}"
        found.append(Result(Origin.HELD_OUT, heading, source, remark, test.evaluation))
    if folds := model.cross_validation:
        heading = f"By {folds.folds}-fold cross-validation{folded_by(model.options)}"
        remark = (
            "Each case was classified by a model learned without it, with the same settings. "
            f"The standard error is {percent(folds.standard_error)}."
        )
        source = "by cross-validation"
        found.append(Result(Origin.HELD_OUT, heading, source, remark, folds.evaluation))
    return found


def _on_training(evaluation: Evaluation, file: str | None = None) -> Result:
    heading = f"On the training cases, {file}" if file else "On the training cases"
    remark = "The model learned from these cases, so expect more errors on new ones."
    return Result(Origin.TRAINING, heading, "on the training cases", remark, evaluation)


def _are_alike(one: Evaluation, other: Evaluation) -> bool:
    """Whether they have the same confusion matrix and, where both know it, the same log loss."""
    cells, other_cells = np.array(one.cells[1:]), np.array(other.cells[1:])
    if cells.shape != other_cells.shape or not np.allclose(cells, other_cells, SAME):
        return False
    if one.log_loss is None or other.log_loss is None:
        return True
    return bool(np.isclose(one.log_loss, other.log_loss, SAME))


def _is_on_training_table(model: Model, evaluation: Evaluation) -> bool:
    """Recognise the training table by its figures, since a model keeps none of its rows."""
    if model.training:
        return _are_alike(evaluation, model.training)
    if evaluation.new_classes or not np.allclose(
        evaluation.class_weights, model.class_weights, SAME
    ):
        return False
    tree = model.predictor
    if not isinstance(tree, Tree) or not _counts_as_it_predicts(model, tree):
        return True
    leaves = [band for band in evaluation.segments if band.number is not None]
    return all(np.isclose(band.rows, tree.weight[band.number], SAME) for band in leaves)


def _counts_as_it_predicts(model: Model, tree: Tree) -> bool:
    """Whether predicting the training table surely puts in each leaf the weight that it has."""
    is_whole = bool((tree.weight == tree.weight.round()).all())
    has_all = bool(np.isclose(tree.weight[0], sum(model.class_weights), SAME))
    return is_whole and has_all and tree.soft_bounds is None and model.options.class_weight is None
