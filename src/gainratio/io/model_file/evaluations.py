"""The evaluations that a model file keeps: on its training cases, by folds, and on a test file."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from gainratio.io.model_file.records import (
    NUMBER,
    JsonBlock,
    Lines,
    Record,
    amounts,
    by_class,
    field,
    items,
    looked_up,
    numbers,
    require,
    whole_numbers,
    written,
    written_amounts,
)
from gainratio.io.model_file.schema import indices_of, read_labels
from gainratio.model.evaluation import Band, Confusion, CrossValidation, Evaluation, Tested, bands
from gainratio.model.fitted import Model
from gainratio.model.numeric import Floats

MOST_MATRIX_CLASSES = 50
"""With more classes, only the cells that hold cases are written."""
_BANDS = ("gains", "calibration", "segments")


def evaluation_records(model: Model) -> Record:
    records: Record = {}
    if model.training is not None:
        figures = _record(model.training)
        if "confusion" in figures:
            records["training_confusion"] = figures.pop("confusion")
        if figures:
            records["training"] = JsonBlock(figures)
    if folds := model.cross_validation:
        records["cross_validation"] = JsonBlock(
            folds=folds.folds,
            error=folds.error,
            standard_error=folds.standard_error,
            mean_size=folds.mean_size,
            **_record(folds.evaluation),
        )
    if model.test:
        records["test"] = JsonBlock(file=model.test.file, **_record(model.test.evaluation))
    return records


def _record(evaluation: Evaluation) -> Record:
    n_classes, true, predicted, weights = evaluation.cells
    record: Record = {"new_classes": evaluation.new_classes} if evaluation.new_classes else {}
    if n_classes <= MOST_MATRIX_CLASSES:
        record["confusion"] = Lines(written_amounts(evaluation.confusion))
    else:
        record["cells"] = JsonBlock(
            true=true.tolist(), predicted=predicted.tolist(), weights=written_amounts(weights)
        )
    if evaluation.class_auc is not None and evaluation.log_loss is not None:
        record["auc"] = [None if math.isnan(it) else it for it in evaluation.class_auc.tolist()]
        record["log_loss"] = _rounded(evaluation.log_loss)
        record["positive"] = evaluation.positive
    for key in _BANDS:
        if listed := getattr(evaluation, key):
            record[key] = [[band.number, *map(_rounded, band[1:4])] for band in listed]
    return record


def _rounded(figure: float) -> float | str:
    """The last bits of a sum depend on the order of the rows, and a model file must not."""
    return written(float(f"{figure:.10g}"))


def with_evaluations(model: Model, record: Record) -> Model:
    """The model with those that its record has."""
    training = {"confusion": record.get("training_confusion")}
    training |= field(record, "training", dict, default={})
    if any(value is not None for value in training.values()):
        model = replace(model, training=_read(model, training))
    if (folds := field(record, "cross_validation", dict, default=None)) is not None:
        figures = _amount(folds, "standard_error"), _amount(folds, "mean_size")
        outcome = CrossValidation(field(folds, "folds", int), *figures, _read(model, folds))
        model = replace(model, cross_validation=outcome)
    if (test := field(record, "test", dict, default=None)) is not None:
        model = replace(model, test=Tested(field(test, "file", str), _read(model, test)))
    return model


def read_matrix(record: Record, key: str, n_classes: int) -> Floats:
    matrix = by_class(field(record, key, list), key, n_classes)
    require(len(matrix) == n_classes, f"{key!r} needs a row for each class")
    return matrix


def _amount(record: Record, key: str) -> float:
    return amounts([field(record, key, *NUMBER)], key).item()


def _read(model: Model, record: Record) -> Evaluation:
    new = tuple(read_labels(field(record, "new_classes", list, default=[]), "new_classes"))
    classes = (*model.schema.classes, *new)
    if "cells" in record:
        cells = _read_cells(record, len(classes))
    else:
        cells = Evaluation.from_confusion(read_matrix(record, "confusion", len(classes))).cells
    evaluation = Evaluation(cells, model.costs_for(len(classes)), new_classes=new)
    require(evaluation.weight > 0, "a confusion matrix holds no cases")
    if record.get("auc") is None:
        return evaluation
    aucs = numbers(field(record, "auc", list), "auc")
    require(len(aucs) == len(classes), "'auc' needs a number for each class")
    [positive] = looked_up([record.get("positive")], "positive", indices_of(model.schema.classes))
    gains, calibration, segments = (_read_bands(record, key) for key in _BANDS)
    if segments and not {it.number for it in segments} <= {None, *model.segment_numbers}:
        segments = ()  # they are another tree's, and no answer depends on them
    figures = aucs, _amount(record, "log_loss"), classes[positive], gains, calibration, segments
    return Evaluation(cells, evaluation.costs, *figures, new)


def _read_cells(record: Record, n_classes: int) -> Confusion:
    cells = field(record, "cells", dict)
    weights = amounts(field(cells, "weights", list), "weights")
    true, predicted = (
        whole_numbers(field(cells, key, list), key).astype(np.int64)
        for key in ("true", "predicted")
    )
    for classes in true, predicted:
        in_range = ((classes >= 0) & (classes < n_classes)).all()
        require(in_range and len(classes) == len(weights), "'cells' needs two classes for a weight")
    return Confusion.of(n_classes, true, predicted, weights)


def _read_bands(record: Record, key: str) -> tuple[Band, ...]:
    lines: list[list[Any]] = items(record, key, list, default=[])
    if not lines:
        return ()
    require(set(map(len, lines)) == {4}, f"{key!r} needs four numbers in each band")
    whole_numbers([line[0] for line in lines if line[0] is not None], key)
    tallies = by_class([line[1:] for line in lines], key, 3)
    require(tallies[:, 0].all(), f"{key!r} has a band without rows")
    return bands((line[0] for line in lines), tallies)
