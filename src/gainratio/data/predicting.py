"""A user's table as rows to predict, with as little work as the table allows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Rows
from gainratio.data.categories import code_of, lookup_of
from gainratio.data.columns import LARGEST_EXACT, from_list
from gainratio.data.encode import about, encode_rows, encoded, is_plain_number
from gainratio.data.matching import places_of
from gainratio.data.tables import Table
from gainratio.kernels.threads import Workers
from gainratio.model.arrays import Floats
from gainratio.model.schema import Attribute, Schema

_FEW_ROWS = 256


@dataclass(frozen=True, eq=False)
class MatrixRows(Rows):
    """Rows that are one matrix of numbers, with NaN for every unknown. Read them by `values`."""

    columns: Any
    """The matrix: by attribute, then row, in any layout and of any numeric type."""

    def values(self, attributes: Sequence[int], start: int, stop: int) -> Floats:
        if stop - start > _FEW_ROWS:
            return super().values(attributes, start, stop)
        return np.ascontiguousarray(self.columns[list(attributes), start:stop], np.float64)


def rows_to_predict(
    schema: Schema, table: Table, attributes: Sequence[int], workers: Workers
) -> Rows:
    """As `encode_rows`, but numbers stay in their own type and place until a batch is wanted."""
    declared, matrix = schema.attributes, table.matrix
    if matrix is not None and all(is_plain_number(declared[a]) for a in attributes):
        places_of(schema, table, attributes)
        return MatrixRows(schema, matrix.T, table.n_rows)
    if table.n_rows != 1 or table.first_cells is None:
        return encode_rows(schema, table, attributes, workers, widen=False)
    values = [math.nan] * len(declared)
    cells = table.first_cells(places_of(schema, table, attributes))
    for a, cell in zip(attributes, cells, strict=True):
        attribute = declared[a]
        if type(cell) is float and is_plain_number(attribute):
            values[a] = cell
        elif type(cell) is str and attribute.values:
            values[a] = lookup_of(attribute).get(cell, math.nan)
        else:
            values[a] = about(f"column {attribute.name!r}", _value_of, attribute, cell)
    return MatrixRows(schema, np.array(values, np.float64)[:, None], 1)


def _value_of(attribute: Attribute, cell: Any) -> float:
    if cell is None:
        return math.nan
    if attribute.is_categorical:
        code = code_of(lookup_of(attribute), cell)
        return math.nan if code == UNKNOWN_CODE else code
    if type(cell) is int and is_plain_number(attribute) and abs(cell) <= LARGEST_EXACT:
        return cell
    return cast(Floats, encoded(attribute, from_list([cell])))[0]
