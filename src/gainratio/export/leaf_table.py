"""A model as a table, with a row for each leaf or rule."""

from typing import TYPE_CHECKING

import numpy as np

from gainratio.export.outputs import free_names
from gainratio.export.segments import conditions_text, leading_to, leaf_segments, rule_segments
from gainratio.model.fitted import Model
from gainratio.model.tree import Tree
from gainratio.model.wording import label_text
from gainratio.predict.explain import readable_predictor

if TYPE_CHECKING:
    import polars as pl


def leaf_table(model: Model) -> "pl.DataFrame":
    """The leaves that hold cases, depth first; or the rules in order, then the default.

    `class_rate` is the predicted class's part of the cases, and `lift` is that over its part of
    all training cases.
    """
    import polars as pl

    predictor, classes = readable_predictor(model, "be listed as leaves"), model.schema.classes
    if isinstance(predictor, Tree):
        holding_cases = leading_to(predictor, np.flatnonzero(predictor.weight).tolist())
        segments = leaf_segments(model, predictor, holding_cases)
    else:
        segments = rule_segments(model)
    counts = np.array([segment.counts for segment in segments], float)
    labels = np.array([segment.label for segment in segments])
    cases, prior = counts.sum(axis=1), np.array(model.class_weights) / sum(model.class_weights)
    with np.errstate(invalid="ignore"):  # a default that no case reaches has no rates
        rates = counts / cases[:, None]
        class_rate = rates[np.arange(len(segments)), labels]
        lift = class_rate / prior[labels]
    rate_names = free_names((f"rate_{label_text(label)}" for label in classes), ())
    columns = {
        "leaf" if isinstance(predictor, Tree) else "rule": [s.number for s in segments],
        "conditions": [conditions_text(segment, predictor) for segment in segments],
        "prediction": pl.Series(classes, strict=False).gather(labels),
        "cases": cases,
        "class_rate": class_rate,
        "lift": lift,
        **dict(zip(rate_names, rates.T, strict=True)),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def leaf_table_csv(model: Model) -> str:
    """Text that a spreadsheet would run as a formula, such as `-5 < x <= 3`, follows a `'`."""
    import polars as pl

    text = pl.col(pl.String)
    is_formula = text.str.contains(r"(?s)^\s*[-+=@].") & text.cast(float, strict=False).is_null()
    kept_as_text = pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)
    return leaf_table(model).with_columns(kept_as_text).write_csv()
