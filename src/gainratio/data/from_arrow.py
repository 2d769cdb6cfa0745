"""Arrow columns, which pandas also keeps its text in."""

from typing import Any

import pyarrow as pa

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.columns import Coded, Raw, from_array, from_list


def names(table: Any) -> list[str]:
    return table.column_names


def column_at(table: Any, place: int) -> Any:
    return table.column(place)


def cells(column: Any) -> list[Any]:
    return column.to_pylist()


def read(column: Any) -> Raw:
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _coded(column)._replace(all_occur=False, declared=kind.ordered)
    if kind in (pa.large_string(), pa.string(), pa.string_view()) or types.is_decimal128(kind):
        return _coded(column.dictionary_encode())
    if types.is_floating(kind) or types.is_timestamp(kind) or types.is_date(kind):
        return _to_numpy(column)
    if types.is_integer(kind) or types.is_boolean(kind):
        if not column.null_count:
            return from_array(_to_numpy(column))
        filled = column.fill_null(False if types.is_boolean(kind) else 0)
        return from_array(_to_numpy(filled), _to_numpy(column.is_null()))
    return from_list(cells(column))


def _coded(column: Any) -> Coded:
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    codes = column.indices
    if pa.types.is_unsigned_integer(codes.type):
        codes = codes.cast(pa.int64())
    if codes.null_count:
        codes = codes.fill_null(UNKNOWN_CODE)
    return Coded(_to_numpy(codes), column.dictionary.to_pylist())


def _to_numpy(column: Any) -> Any:
    return column.to_numpy(zero_copy_only=False)
