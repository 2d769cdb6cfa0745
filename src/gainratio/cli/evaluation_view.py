"""A model's errors, as text and as JSON."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gainratio.cli.terminal import BOLD, DIM, GREEN, Cell, Line, Span, fits, table
from gainratio.model.fitted import CrossValidation
from gainratio.model.schema import Kind, Schema
from gainratio.model.wording import amount, class_names, listed, percent, score
from gainratio.predict.evaluation import Evaluation

if TYPE_CHECKING:
    from gainratio.workflow.cross_validation import Folds

MATRIX_CLASSES = 21
"""With more classes, or too little width, the commonest mistakes stand in for the matrix."""
LISTED_MISTAKES = 10
RARE = 0.75
"""Beside the commonest class, how small one must be for balancing to change much."""


class Measured(NamedTuple):
    """An evaluation, and what it was made on."""

    on: str
    evaluation: Evaluation
    standard_error: float | None = None


def on_training(evaluation: Evaluation) -> Measured:
    return Measured("training rows", evaluation)


def on_folds(evaluation: Evaluation, summary: CrossValidation) -> Measured:
    return Measured(f"{summary.folds}-fold cross-validation", evaluation, summary.standard_error)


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
        always = f" (always {class_names(schema)[result.majority_class]})"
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


def class_lines(schema: Schema, measured: Measured) -> list[Line]:
    """The confusion matrix, then precision and recall."""
    names, result = class_names(schema), measured.evaluation
    confusion = result.confusion
    present = np.flatnonzero(confusion.sum(axis=0) + confusion.sum(axis=1)).tolist()
    figures = {
        "rows": [amount(weight) for weight in result.class_weights],
        "precision": [percent(share) for share in result.precision],
        "recall": [percent(share) for share in result.recall],
    }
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

    def cell(true: int, predicted: int) -> Span:
        weight = result.confusion[true, predicted]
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
    true, predicted = np.nonzero(result.confusion)
    weights = result.confusion[true, predicted] * (true != predicted)
    worst = np.argsort(-weights, kind="stable")[: min(LISTED_MISTAKES, np.count_nonzero(weights))]
    rows = [[names[true[at]], names[predicted[at]], amount(weights[at])] for at in worst]
    return table(["true", "predicted", "rows"], rows, "<<") if rows else ["  none"]


def never_predicted_notices(schema: Schema, evaluation: Evaluation, balanced: bool) -> list[str]:
    missed = evaluation.never_predicted
    if not missed:
        return []
    names = class_names(schema)
    shares = evaluation.class_weights / evaluation.weight
    if all(attribute.kind is Kind.IGNORED for attribute in schema.attributes):
        remedy = "every column is ignored"
    elif not balanced and shares[missed].min() < RARE * shares.max():
        remedy = "--class-weight balanced gives rare classes an equal say"
    else:
        remedy = "the columns may say too little, or pruning may be too strong"
    subject = f"{listed([names[c] for c in missed])} ({percent(shares[missed].sum())} of rows)"
    return [f"{subject} {'is' if len(missed) == 1 else 'are'} never predicted; {remedy}"]


def evaluation_record(schema: Schema, result: Evaluation) -> dict[str, Any]:
    aucs = np.full(len(schema.classes), np.nan) if result.class_auc is None else result.class_auc
    by_class = zip(
        schema.classes, result.class_weights, result.precision, result.recall, aucs, strict=True
    )
    return {
        "rows": result.weight,
        "wrong": result.errors,
        "error": result.error,
        "baseline_error": result.baseline_error,
        "majority_class": schema.classes[result.majority_class],
        "auc": result.auc,
        "average_cost": result.average_cost,
        "baseline_cost": result.baseline_cost,
        "confusion": result.confusion.tolist(),
        "by_class": [
            {
                "class": label,
                "rows": rows,
                "precision": _known(p),
                "recall": _known(r),
                "auc": _known(a),
            }
            for label, rows, p, r, a in by_class
        ],
    }


def folds_record(schema: Schema, folds: "Folds") -> dict[str, Any]:
    summary = folds.summary()
    return {
        "folds": summary.folds,
        "standard_error": summary.standard_error,
        "mean_size": summary.mean_size,
        "fold_errors": [fold.error for fold in folds.evaluations],
        "fold_sizes": folds.sizes,
        **evaluation_record(schema, folds.pooled()),
    }


def _known(figure: float) -> float | None:
    return None if math.isnan(figure) else figure
