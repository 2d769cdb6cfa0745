"""What the estimators warn about. Each warning points at the user's own call."""

import warnings
from typing import Any

import numpy as np

from gainratio.data.attributes import ID_NOTE
from gainratio.data.cases import Cases
from gainratio.data.matching import matches_by_name
from gainratio.data.tables import Table
from gainratio.errors import GainratioWarning
from gainratio.model.fitted import Model
from gainratio.model.schema import Attribute, Schema
from gainratio.model.ties import TIE

_FROM_FIT, _FROM_ROWS = 3, 4


def about_columns(schema: Schema, table: Any, categorical_features: Any) -> None:
    for attribute in schema.attributes:
        if attribute.note == ID_NOTE:
            warnings.warn(
                f"column {attribute.name!r} is left out, as {ID_NOTE}; "
                "name it in categorical_features to use it anyway",
                GainratioWarning,
                stacklevel=_FROM_FIT,
            )
    all_text = isinstance(table, np.ndarray) and table.dtype.kind in "US"
    if all_text and categorical_features is None and any(map(_spells_numbers, schema.attributes)):
        warnings.warn(
            "the array holds numbers as text, so they are categories and get no thresholds; "
            "pass a list of rows, a data frame or an array with dtype=object",
            GainratioWarning,
            stacklevel=_FROM_FIT,
        )


def about_weights(model: Model, cases: Cases) -> None:
    total, mixed = sum(model.class_weights), np.count_nonzero(model.class_weights) > 1
    if mixed and total < cases.n_rows * (1 - TIE) and not model.predictor.used_attributes:
        warnings.warn(
            f"the model tests nothing, perhaps because weights count as repeats and these "
            f"{cases.n_rows:,} rows weigh only {total:.3g} in all; scale them to a mean of 1",
            GainratioWarning,
            stacklevel=_FROM_FIT,
        )


def about_matching(schema: Schema, table: Table) -> None:
    if schema.named != table.named and not matches_by_name(schema, table):
        unnamed = "this table has" if schema.named else "the model was fitted with"
        warnings.warn(
            f"{unnamed} no column names, so the columns are matched by position",
            GainratioWarning,
            stacklevel=_FROM_ROWS,
        )


def _spells_numbers(attribute: Attribute) -> bool:
    try:
        return len([float(value) for value in attribute.values]) > 2
    except ValueError:
        return False
