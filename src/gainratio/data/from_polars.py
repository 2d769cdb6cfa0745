"""Polars columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.columns import Coded, Raw, from_array, from_list, without_code
from gainratio.data.numbering import LONG_COLUMN, Fetched, by_words

_ROWS_PER_SHARED_VALUE = 10
_WIDE_INTEGERS = (pl.Int128, pl.UInt128)


def names(frame: pl.DataFrame) -> list[str]:
    return frame.columns


def column_at(frame: pl.DataFrame, place: int) -> pl.Series:
    return frame.to_series(place)


def first_cells(frame: pl.DataFrame, places: Sequence[int]) -> list[Any]:
    row = frame.row(0)
    return [row[place] for place in places]


def cells(column: pl.Series) -> list[Any]:
    return column.to_list()


def read(column: pl.Series) -> Raw:
    kind = column.dtype
    if isinstance(kind, pl.String | pl.Categorical) and len(column) >= LONG_COLUMN:
        return _text(column)
    if kind.is_float() or isinstance(kind, pl.Date | pl.Datetime):
        return column.to_numpy()
    if (kind.is_integer() and not isinstance(kind, _WIDE_INTEGERS)) or kind == pl.Boolean:
        if not column.null_count():
            return from_array(column.to_numpy())
        return from_array(column.fill_null(strategy="zero").to_numpy(), column.is_null().to_numpy())
    if isinstance(kind, pl.Enum):
        values = kind.categories.to_list()
        return Coded(_codes(column, len(values)), values, all_occur=False, declared=True)
    return from_list(cells(column))


def _text(column: pl.Series) -> Coded:
    """A Categorical's list is shared with other columns, so it is used only while it is short."""
    if isinstance(kind := column.dtype, pl.Categorical):
        shared = kind.categories.to_series()
        if len(shared) * _ROWS_PER_SHARED_VALUE <= len(column):
            return Coded(_codes(column, len(shared)), shared.to_list(), all_occur=False)
        words = column.to_physical().cast(pl.Int64).fill_null(UNKNOWN_CODE)
    else:
        # Polars shows its strings' bytes only through PyArrow, and its own coding takes twice as
        # long. The chance that two of 10,000 values share a 64-bit hash is 3 in a million million.
        words = column.hash()
    codes, first_rows = by_words(words.to_numpy())
    values = column.gather(first_rows)
    if values.null_count():
        codes = without_code(codes, values.is_null().arg_true()[0], len(values))
        values = values.drop_nulls()
    return Coded(codes, Fetched(len(values), values.to_list), texts=True)


def _codes(column: pl.Series, n_values: int) -> NDArray[Any]:
    physical = column.to_physical()
    if physical.null_count():
        signed = pl.Int8 if n_values < 128 else pl.Int32
        return physical.cast(signed).fill_null(UNKNOWN_CODE).to_numpy()
    codes = physical.to_numpy()
    fits_signed = n_values < 1 << (8 * codes.itemsize - 1)
    return codes.view(f"i{codes.itemsize}") if fits_signed else codes.astype(np.int32)
