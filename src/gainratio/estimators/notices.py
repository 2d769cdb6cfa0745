"""What the estimators warn about. Each warning points at the user's own call."""

import inspect
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Rows
from gainratio.data.categories import unseen_rows
from gainratio.data.columns import as_label
from gainratio.data.infer import ID_NOTE
from gainratio.data.tables import TableView, column_indices, matches_by_name
from gainratio.data.weights import starved_by_weights
from gainratio.errors import GainratioWarning
from gainratio.model.fitted import Model
from gainratio.model.schema import Attribute, Schema

_TELLING_ROWS = 20


def warn(message: str, category: type[Warning] = GainratioWarning) -> None:
    """Warn at the line outside this package that led here."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("gainratio."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def about_columns(schema: Schema, table: Any, categorical_features: Any) -> None:
    for attribute in schema.attributes:
        if attribute.note == ID_NOTE:
            warn(
                f"column {attribute.name!r} is left out, as {ID_NOTE}; convert it if it holds "
                "dates or amounts, or name it in categorical_features to use it as it is",
            )
    all_text = isinstance(table, np.ndarray) and table.dtype.kind in "US"
    if all_text and categorical_features is None and any(map(_spells_numbers, schema.attributes)):
        warn(
            "the array holds numbers as text, so they are categories and get no thresholds; "
            "pass a list of rows, a data frame or an array with dtype=object",
        )


def about_weights(model: Model, n_rows: int) -> None:
    if starved_by_weights(model, n_rows):
        total = sum(model.class_weights)
        warn(
            f"the model tests nothing, perhaps because weights count as repeats and these "
            f"{n_rows:,} rows weigh only {total:.3g} in all; scale them to a mean of 1",
        )


def about_matching(schema: Schema, table: TableView) -> None:
    if schema.named != table.named and not matches_by_name(schema, table):
        unnamed = "this table has" if schema.named else "the model was fitted with"
        warn(
            f"{unnamed} no column names, so the columns are matched by position",
        )


def about_values(rows: Rows, table: TableView, attributes: Sequence[int]) -> None:
    """A column that matches nothing has most likely changed its type or spelling on the way."""
    if rows.n_rows < _TELLING_ROWS:
        return
    for at in attributes:
        attribute = rows.schema.attributes[at]
        if attribute.is_categorical and rows.column(at).max() == UNKNOWN_CODE:
            coded = table.read_to_match(column_indices(rows.schema, table, [at])[0])
            if len(unseen := coded.codes[unseen_rows(attribute, coded)]):
                warn(
                    f"column {attribute.name!r} counts as unknown in every row: it has values such "
                    f"as {as_label(coded.values[unseen[0]])!r}, and the model knows only ones "
                    f"such as {attribute.values[0]!r}",
                )


def _spells_numbers(attribute: Attribute) -> bool:
    try:
        return len([float(value) for value in attribute.values]) > 2
    except ValueError:
        return False
