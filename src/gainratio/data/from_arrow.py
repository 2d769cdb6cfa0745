"""Arrow columns, which pandas also keeps its text in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.columns import Coded, Raw, from_array, from_list
from gainratio.data.numbering import LONG_COLUMN, Fetched, by_bytes

_GAP = pa.scalar(UNKNOWN_CODE, pa.int32())
_LARGE_TEXT = pa.large_string()
_TEXTS = {_LARGE_TEXT.id, pa.string().id, pa.string_view().id}


def names(table: Any) -> list[str]:
    return table.column_names


def column_at(table: Any, place: int) -> Any:
    return table.column(place)


def first_cells(table: Any, places: Sequence[int]) -> list[Any]:
    return [table.column(place)[0].as_py() for place in places]


def cells(column: Any) -> list[Any]:
    return column.to_pylist()


def read(column: Any) -> Raw:
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return Coded(*_codes_and_values(column), all_occur=False, declared=kind.ordered)
    if kind.id in _TEXTS:
        if len(column) >= LONG_COLUMN:
            return _long_text(column)
        return Coded(*_codes_and_values(_whole(column).dictionary_encode()), texts=True)
    if types.is_decimal128(kind):
        return Coded(*_codes_and_values(column.dictionary_encode()))
    if types.is_floating(kind) or types.is_timestamp(kind) or types.is_date(kind):
        return _to_numpy(column)
    if types.is_integer(kind) or types.is_boolean(kind):
        if not column.null_count:
            return from_array(_to_numpy(column))
        filled = column.fill_null(False if types.is_boolean(kind) else 0)
        return from_array(_to_numpy(filled), _to_numpy(column.is_null()))
    return from_list(cells(column))


def _whole(column: Any) -> Any:
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def _long_text(column: Any) -> Coded:
    column = _whole(column if column.type == _LARGE_TEXT else column.cast(_LARGE_TEXT))
    valid, ends, data = column.buffers()
    offsets = np.frombuffer(ends, np.int64, len(column) + 1, column.offset * 8)
    codes, first_rows = by_bytes(
        data or b"", offsets, valid if column.null_count else b"", column.offset
    )
    values = Fetched(len(first_rows), lambda: column.take(first_rows).to_pylist())
    return Coded(codes, values, texts=True)


def _codes_and_values(column: Any) -> tuple[Any, list[Any]]:
    column = _whole(column)
    codes = column.indices
    if pa.types.is_unsigned_integer(codes.type):
        codes = codes.cast(pa.int64())
    if codes.null_count:
        codes = codes.fill_null(UNKNOWN_CODE if codes.type != _GAP.type else _GAP)
    return _to_numpy(codes), column.dictionary.to_pylist()


def _to_numpy(column: Any) -> Any:
    return column.to_numpy(zero_copy_only=False)
