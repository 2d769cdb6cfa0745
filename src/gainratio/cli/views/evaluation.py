"""A model's errors, as text and as JSON."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gainratio.cli.terminal import BOLD, DIM, GREEN, Cell, Line, Span, fits, table
from gainratio.errors import Message
from gainratio.export.segments import with_conditions
from gainratio.model.evaluation import Band, CrossValidation, Evaluation
from gainratio.model.fitted import Model
from gainratio.model.options import Options, OptionSetting
from gainratio.model.schema import Kind, Schema
from gainratio.model.wording import amount, folded_by, label_text, listed, percent, score

if TYPE_CHECKING:
    from gainratio.workflow.cross_validation import Folds

MATRIX_CLASSES = 21
"""With more classes, or too little width, the commonest mistakes stand in for the matrix."""
JSON_MATRIX_CLASSES = 1000
"""With more, a whole matrix is millions of zeros."""
LISTED_MISTAKES = 10
RARE = 0.75
"""Beside the commonest class, how small one must be for its rarity to keep it unpredicted."""


class Measured(NamedTuple):
    """An evaluation, and what it was made on."""

    on: str
    evaluation: Evaluation
    standard_error: float | None = None


def on_folds(summary: CrossValidation, options: Options) -> Measured:
    on = f"{summary.folds}-fold cross-validation{folded_by(options)}"
    return Measured(on, summary.evaluation, summary.standard_error)


def kept_measures(model: Model) -> list[Measured]:
    """The evaluations that a model keeps, ending with the one that says most about new rows."""
    measures = []
    if model.training:
        measures.append(Measured("training rows", model.training))
    if model.cross_validation:
        measures.append(on_folds(model.cross_validation, model.options))
    if model.test:
        measures.append(Measured(f"test file {model.test.file}", model.test.evaluation))
    return measures


def _names(schema: Schema, result: Evaluation) -> list[str]:
    return [label_text(label) for label in result.classes(schema)]


def interval_text(low: float, high: float) -> str:
    return "-" if math.isnan(low) else f"{low * 100:.1f}-{high:.1%}"


def error_lines(schema: Schema, measures: Sequence[Measured]) -> list[Line]:
    """One line for each, beside the baseline, whose class is named if there is room."""
    lines = _error_table(schema, measures, names_majority=True)
    if not fits(lines):
        lines = _error_table(schema, measures, names_majority=False)
    return [Span("Errors", BOLD), *lines]


def _error_table(
    schema: Schema, measures: Sequence[Measured], *, names_majority: bool
) -> list[Line]:
    columns: dict[str, list[Cell]] = {}
    for on, result, standard_error in measures:
        spread = "" if standard_error is None else f" ± {standard_error:.1%}"
        always = f" (always {_names(schema, result)[result.majority_class]})"
        row: dict[str, Cell] = {
            "measured on": on,
            "rows": amount(result.weight),
            "wrong": amount(result.errors),
            "error": Span(percent(result.error) + spread, BOLD),
            "baseline": percent(result.baseline_error) + (always if names_majority else ""),
            "AUC": score(result.auc),
            "average cost": score(result.average_cost),
            "baseline cost": score(result.baseline_cost),
        }
        for title, cell in row.items():
            columns.setdefault(title, []).append(cell)
    columns = {title: cells for title, cells in columns.items() if set(cells) != {"-"}}
    rows = zip(*columns.values(), strict=True)
    return table(list(columns), rows, "<>><<")


def class_lines(schema: Schema, measured: Measured, *, intervals: bool = False) -> list[Line]:
    """The confusion matrix, then precision and recall."""
    names, result = _names(schema, measured.evaluation), measured.evaluation
    present = np.flatnonzero(result.class_weights + result.predicted_weights).tolist()
    figures = {"rows": [amount(weight) for weight in result.class_weights]}
    for title, shares, ends in (
        ("precision", result.precision, result.precision_interval),
        ("recall", result.recall, result.recall_interval),
    ):
        figures[title] = [percent(share) for share in shares]
        if intervals:
            figures[f"{title}, 95%"] = [interval_text(*pair) for pair in ends]
    if len(present) > 2 and result.class_auc is not None:
        figures["AUC"] = [score(auc) for auc in result.class_auc]
    by_class = ([names[c], *(column[c] for column in figures.values())] for c in present)
    matrix = _matrix(names, result, present)
    title = "Confusion matrix" if matrix else "Commonest mistakes"
    return [
        [Span(title, BOLD), f", {measured.on}"],
        *(matrix or _mistakes(names, result)),
        "",
        *table(["class", *figures], by_class),
    ]


def _matrix(names: list[str], result: Evaluation, present: list[int]) -> list[Line]:
    if len(present) > MATRIX_CLASSES:
        return []
    confusion = result.confusion

    def cell(true: int, predicted: int) -> Span:
        weight = confusion[true, predicted]
        return Span(amount(weight), DIM if weight == 0 else GREEN if true == predicted else "")

    full = [names[c] for c in present]
    letters = [f"({chr(ord('a') + index)})" for index in range(len(present))]
    lettered = [f"{letter} {name}" for letter, name in zip(letters, full, strict=True)]
    for across, down in ((full, full), (letters, lettered)):
        rows: Iterator[list[Cell]] = (
            [name, *(cell(true, predicted) for predicted in present)]
            for name, true in zip(down, present, strict=True)
        )
        if fits(lines := table(["true \\ predicted", *across], rows)):
            return lines
    return []


def _mistakes(names: list[str], result: Evaluation) -> list[Line]:
    _, true, predicted, weights = result.cells
    weights = weights * (true != predicted)
    worst = np.argsort(-weights, kind="stable")[: min(LISTED_MISTAKES, np.count_nonzero(weights))]
    rows = [[names[true[at]], names[predicted[at]], amount(weights[at])] for at in worst]
    return table(["true", "predicted", "rows"], rows, "<<") if rows else ["  none"]


def never_predicted_notices(schema: Schema, evaluation: Evaluation, options: Options) -> list[str]:
    missed = evaluation.never_predicted
    if not missed:
        return []
    names, shares = _names(schema, evaluation), evaluation.class_weights / evaluation.weight
    is_rare = shares[missed].min() < RARE * shares.max()
    remedy: str
    if all(attribute.kind is Kind.IGNORED for attribute in schema.attributes):
        remedy = "every column is ignored"
    elif options.min_recall is not None:
        remedy = Message("try a lower ", OptionSetting("min_recall"))
    elif is_rare and options.algorithm == "risk":
        cutoff = OptionSetting("min_recall", 0.8)
        remedy = Message("rank the rows by probability, or set a cut-off with ", cutoff)
    elif is_rare:
        remedy = Message(OptionSetting("algorithm", "risk"), " ranks the rows by their risk")
    else:
        remedy = "the columns may say too little, or pruning may be too strong"
    subject = f"{listed([names[c] for c in missed])} ({percent(shares[missed].sum())} of rows)"
    return [Message(f"{subject} {'is' if len(missed) == 1 else 'are'} never predicted; ", remedy)]


def evaluation_record(model: Model, result: Evaluation) -> dict[str, Any]:
    segments = with_conditions(model, result.segments)
    return {**_figures_record(model.schema, result), "segments": _band_records(segments)}


def _figures_record(schema: Schema, result: Evaluation) -> dict[str, Any]:
    classes = result.classes(schema)
    by_class = {
        "rows": result.class_weights,
        "precision": result.precision,
        "precision_interval": result.precision_interval,
        "recall": result.recall,
        "recall_interval": result.recall_interval,
        "auc": np.full(len(classes), np.nan) if result.class_auc is None else result.class_auc,
    }
    return {
        "rows": result.weight,
        "wrong": result.errors,
        "error": result.error,
        "baseline_error": result.baseline_error,
        "majority_class": classes[result.majority_class],
        "auc": result.auc,
        "log_loss": result.log_loss,
        "baseline_log_loss": result.baseline_log_loss,
        "average_cost": result.average_cost,
        "baseline_cost": result.baseline_cost,
        **_confusion_record(result),
        "by_class": [
            {"class": label, **{key: _known(column[at]) for key, column in by_class.items()}}
            for at, label in enumerate(classes)
        ],
        "positive": result.positive,
        "gains": _band_records(result.gains),
        "calibration": _band_records(result.calibration),
    }


def _confusion_record(result: Evaluation) -> dict[str, Any]:
    n_classes, true, predicted, weights = result.cells
    if n_classes <= JSON_MATRIX_CLASSES:
        return {"confusion": result.confusion.tolist()}
    cells = zip(true.tolist(), predicted.tolist(), weights.tolist(), strict=True)
    return {"confusion": None, "confusion_cells": list(cells)}


def _band_records(bands: Sequence[Band]) -> list[dict[str, Any]]:
    return [
        {key: _known(value) for key, value in band._asdict().items() if value != ""}
        for band in bands
    ]


def folds_record(schema: Schema, folds: "Folds", options: Options) -> dict[str, Any]:
    summary = folds.summary()
    return {
        "folds": summary.folds,
        "group": options.group,
        "time": options.time,
        "standard_error": summary.standard_error,
        "mean_size": summary.mean_size,
        "fold_errors": [fold.error for fold in folds.evaluations],
        "fold_sizes": folds.sizes,
        **_figures_record(schema, summary.evaluation),
        "segments": [],
    }


def _known(figure: Any) -> Any:
    """A figure or an interval as JSON has it, with None for what is undefined."""
    if isinstance(figure, np.ndarray):
        return None if np.isnan(figure).any() else figure.tolist()
    return None if isinstance(figure, float) and math.isnan(figure) else figure
