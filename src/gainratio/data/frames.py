"""Reading pandas, Polars and Arrow columns through each library's public calls.

A library is imported only once the user has passed one of its objects. Narwhals is not used,
because wrapping a frame in it takes longer than a whole one-row prediction.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.columns import (
    LARGEST_EXACT,
    LONG_COLUMN,
    Coded,
    LazyValues,
    Raw,
    from_array,
    from_list,
    one_order,
)
from gainratio.errors import GainratioError

_ROWS_PER_SHARED_VALUE = 10
_ID_SAMPLE_ROWS = 200
_LEAST_HASHED_ROWS, _MOST_COMMON_TEXTS = 30_000, 40
_FEW_CELLS = 10
_SMALL_FRAME_CELLS = 1 << 16
_PERIOD_TYPE = "pandas.period"
_PERIOD_UNITS = {"Y-DEC": "Y", "A-DEC": "Y", "Q-DEC": "3M", "M": "M", "D": "D", "h": "h"}
"""The frequencies whose periods are counted from 1970, as NumPy's units are."""


class FrameLibrary(NamedTuple):
    """How to get at the frames and columns of one library."""

    names: Callable[[Any], list[Any]]
    columns: Callable[[Any, list[Any]], Callable[[int], Any]]
    """From a frame and its names, the function that gives the column at an index."""
    first_cells: Callable[[Any, Sequence[int]], list[Any]]
    """The values of a frame's first row at some indices."""
    cells: Callable[[Any], list[Any]]
    read: Callable[[Any], Raw]


def _pandas_columns(frame: Any, names: list[Any]) -> Callable[[int], Any]:
    # In a small frame, making a Series of each column takes longer than reading it.
    if len(frame) > 1 and 0 < len(frame) * len(names) <= _SMALL_FRAME_CELLS:
        first, *others = frame.dtypes.tolist()
        if isinstance(first, np.dtype) and all(dtype is first for dtype in others):
            return frame.to_numpy().T.__getitem__

    are_unique = frame.columns.is_unique

    def column_at(index: int) -> Any:
        name = names[index]
        by_name = type(name) is str and are_unique  # twice as fast as `iloc`
        return frame[name] if by_name else frame.iloc[:, index]

    return column_at


def _pandas_first_cells(frame: Any, indices: Sequence[int]) -> list[Any]:
    # A whole row is faster to get than many cells, but its one type may not hold them all.
    if len(indices) > _FEW_CELLS and len(frame.columns) <= 2 * len(indices):
        with suppress(ValueError):
            row = frame.iloc[0]
            cells = cells_at(row.tolist(), indices)
            if row.dtype.kind in "Oiub":
                return cells
            if row.dtype == np.float64 and not any(abs(cell) >= LARGEST_EXACT for cell in cells):
                return cells
    cell_at = frame.iat
    return [cell_at[0, index] for index in indices]


def cells_at(row: Sequence[Any], indices: Sequence[int]) -> list[Any]:
    return [row[index] for index in indices]


def _pandas_cells(column: Any) -> list[Any]:
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return getattr(column, "array", column).__arrow_array__().to_pylist()
    return column.tolist()


def _read_pandas(column: Any) -> Raw:
    import pandas as pd

    if isinstance(column.dtype, np.dtype):
        return from_array(column.to_numpy())
    array = getattr(column, "array", column)
    if isinstance(array, pd.Categorical):
        values, ordered = _pandas_cells(array.categories), bool(array.ordered)
        return Coded(array.codes, values, all_occur=False, declared=True, ordered=ordered)
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return _read_arrow(array.__arrow_array__())
    if isinstance(array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        stored = array.dtype.numpy_dtype
        return from_array(array.to_numpy(stored, na_value=stored.type(0)), array.isna())
    if isinstance(array, pd.arrays.PeriodArray):
        codes, periods = array.factorize()
        return Coded(codes, list(periods))
    if isinstance(array.dtype, pd.DatetimeTZDtype):
        array = array.tz_convert(None)
    return from_array(np.asarray(array))


def read_polars(column: Any) -> Raw:
    """Read a Polars series as an array, or as codes and values."""
    import polars as pl

    column = periods_as_dates(column)
    dtype = column.dtype
    if dtype.is_float() or isinstance(dtype, pl.Date | pl.Datetime):
        return column.to_numpy()
    if isinstance(dtype, pl.Enum):
        values = dtype.categories.to_list()
        return Coded(_polars_codes(column, len(values)), values, all_occur=False, declared=True)
    if isinstance(dtype, pl.String | pl.Categorical) and len(column) >= LONG_COLUMN:
        return _polars_text(column)
    if dtype == pl.Boolean or (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)):
        if not column.null_count():
            return from_array(column.to_numpy())
        return from_array(column.fill_null(strategy="zero").to_numpy(), column.is_null().to_numpy())
    return from_list(column.to_list())


def periods_as_dates(column: Any) -> Any:
    """A Polars series, with the start of each pandas period in place of its serial number."""
    if getattr(column.dtype, "ext_name", str)() != _PERIOD_TYPE:
        return column
    import polars as pl

    frequency = json.loads(column.dtype.ext_metadata())["freq"]
    if frequency not in _PERIOD_UNITS:
        raise GainratioError(f"holds periods of {frequency!r}: convert them with to_timestamp")
    serials = column.ext.storage().fill_null(np.iinfo(np.int64).min).to_numpy()  # NumPy's NaT
    return pl.Series(column.name, serials.view(f"M8[{_PERIOD_UNITS[frequency]}]").astype("M8[us]"))


def _arrow_without_periods(column: Any) -> Any:
    if getattr(column.type, "extension_name", "") != _PERIOD_TYPE:
        return column
    import pyarrow as pa

    storage = pa.chunked_array(getattr(column, "chunks", [column]), column.type)
    return pa.array(storage.to_pandas().dt.start_time)


def _polars_text(column: Any) -> Coded:
    import polars as pl

    if isinstance(column.dtype, pl.Categorical):
        # Its list is shared with other columns, so it is used only while it is short.
        shared = column.dtype.categories.to_series()
        if len(shared) * _ROWS_PER_SHARED_VALUE <= len(column):
            return Coded(_polars_codes(column, len(shared)), shared.to_list(), all_occur=False)
    # Polars is slow to code a column of ids, and texts whose hashes all differ need no coding.
    parts = (column.head(_ID_SAMPLE_ROWS), column)
    if not column.null_count() and all(part.hash().n_unique() == len(part) for part in parts):
        return Coded(np.arange(len(column)), LazyValues(column, pl.Series.to_list), texts=True)
    column = column.cast(pl.String)
    return _by_common_texts(column) or _by_all_texts(column)


def _by_common_texts(column: Any) -> Coded | None:
    """Code a long column of few texts in half the time: guess each by its hash, then check it."""
    if len(column) < _LEAST_HASHED_ROWS or 4 * column.null_count() > len(column):
        return None
    common = (
        column.gather_every(len(column) // _ID_SAMPLE_ROWS).drop_nulls().unique(maintain_order=True)
    )
    slots = common.hash().to_numpy().astype(np.uint16)
    if not 0 < len(common) == len(set(slots.tolist())) <= _MOST_COMMON_TEXTS:
        return None
    code_in_slot = np.zeros(1 << 16, np.int8)
    code_in_slot[slots] = np.arange(len(common))
    codes = code_in_slot.take(column.hash().to_numpy().astype(np.uint16))
    values, missed = common.to_list(), column.ne_missing(common.gather(codes)).arg_true()
    if len(missed):
        rest = _by_all_texts(column.gather(missed))
        shifted = rest.codes.astype(np.int32) + len(values)
        codes = codes.astype(np.int32)
        codes[missed.to_numpy()] = np.where(rest.codes == UNKNOWN_CODE, UNKNOWN_CODE, shifted)
        values += rest.values
    return Coded(codes, values, texts=True)


def _by_all_texts(column: Any) -> Coded:
    import polars as pl

    categories = pl.Categories.random()
    column = column.cast(pl.Categorical(categories))
    own = categories.to_series()
    return Coded(_polars_codes(column, len(own)), LazyValues(own, pl.Series.to_list), texts=True)


def _polars_codes(column: Any, n_values: int) -> Any:
    physical = column.to_physical()
    if physical.null_count() and len(column) < LONG_COLUMN:
        # A null comes as NaN. Polars' own filling has a fixed cost, which a wide table feels.
        codes = np.fmax(physical.to_numpy(), UNKNOWN_CODE)
        return codes.astype(np.int8 if n_values < 128 else np.int32)
    if physical.null_count():
        import polars as pl

        signed = pl.Int8 if n_values < 128 else pl.Int32
        return physical.cast(signed).fill_null(UNKNOWN_CODE).to_numpy()
    codes = physical.to_numpy()
    fits_signed = n_values < 1 << (8 * codes.itemsize - 1)
    return codes.view(f"i{codes.itemsize}") if fits_signed else codes.astype(np.int32)


def _read_arrow(column: Any) -> Raw:
    import pyarrow as pa

    column = _arrow_without_periods(column)
    dtype, types = column.type, pa.types
    if types.is_dictionary(dtype):
        codes, values = _arrow_dictionary(column)
        return Coded(codes, values, all_occur=False, declared=dtype.ordered, ordered=dtype.ordered)
    is_text = types.is_large_string(dtype) or types.is_string(dtype) or types.is_string_view(dtype)
    if is_text or types.is_decimal128(dtype):
        encoded = column.dictionary_encode()
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
        own, as_list = encoded.dictionary, methodcaller("to_pylist")
        distinct = as_list(own) if len(own) <= _ID_SAMPLE_ROWS else LazyValues(own, as_list)
        return Coded(_arrow_codes(encoded.indices), distinct, texts=is_text)
    if types.is_floating(dtype) or types.is_timestamp(dtype) or types.is_date(dtype):
        return column.to_numpy(zero_copy_only=False)
    if types.is_integer(dtype) or types.is_boolean(dtype):
        if not column.null_count:
            return from_array(column.to_numpy(zero_copy_only=False))
        filled = column.fill_null(False if types.is_boolean(dtype) else 0)
        return from_array(np.asarray(filled), np.asarray(column.is_null()))
    return from_list(column.to_pylist())


def _arrow_dictionary(column: Any) -> tuple[Any, list[Any]]:
    """Join the chunks, which Arrow refuses to do if they hold a null or outgrow their indices."""
    chunks = getattr(column, "chunks", [column])
    if len(chunks) == 1:
        return _arrow_codes(chunks[0].indices), chunks[0].dictionary.to_pylist()
    order = one_order([it.dictionary.to_pylist() for it in chunks]) if column.type.ordered else []
    code_of = {value: code for code, value in enumerate(order)}
    parts = [np.empty(0, np.int32)]
    for chunk in chunks:
        codes = [code_of.setdefault(value, len(code_of)) for value in chunk.dictionary.to_pylist()]
        parts.append(np.array([*codes, UNKNOWN_CODE], np.int32).take(_arrow_codes(chunk.indices)))
    return np.concatenate(parts), list(code_of)


def _arrow_codes(indices: Any) -> Any:
    import pyarrow as pa

    if indices.null_count and len(indices) < LONG_COLUMN:  # as in `_polars_codes`
        return np.fmax(indices.to_numpy(zero_copy_only=False), UNKNOWN_CODE).astype(np.int32)
    if pa.types.is_unsigned_integer(indices.type):
        indices = indices.cast(pa.int64())
    if indices.null_count:
        indices = indices.fill_null(pa.scalar(UNKNOWN_CODE, indices.type))
    return indices.to_numpy()


_LIBRARIES = {
    "pandas": FrameLibrary(
        names=lambda frame: _pandas_cells(frame.columns),
        columns=_pandas_columns,
        first_cells=_pandas_first_cells,
        cells=_pandas_cells,
        read=_read_pandas,
    ),
    "polars": FrameLibrary(
        names=lambda frame: frame.columns,
        columns=lambda frame, _: frame.to_series,
        first_cells=lambda frame, indices: cells_at(frame.row(0), indices),
        cells=lambda column: column.to_list(),
        read=read_polars,
    ),
    "pyarrow": FrameLibrary(
        names=lambda table: table.column_names,
        columns=lambda table, _: table.column,
        first_cells=lambda table, indices: [
            _arrow_without_periods(table.column(at))[0].as_py() for at in indices
        ],
        cells=lambda column: column.to_pylist(),
        read=_read_arrow,
    ),
}


@cache
def library_of(kind: type) -> FrameLibrary | None:
    """The library that a type of frame or column comes from, if it is one of the three."""
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((_LIBRARIES[package] for package in packages if package in _LIBRARIES), None)
