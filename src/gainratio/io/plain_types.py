"""The types that a text file's columns can be given in Parquet or Excel, with nothing lost."""

from collections.abc import Iterable

import polars as pl

from gainratio.io.bulk import Types
from gainratio.io.table import Table
from gainratio.model.schema import Kind

# Long runs of digits, and those with leading zeros, are codes.
_PATTERNS: dict[type[pl.DataType], str] = {
    pl.Int64: r"^(0|-?[1-9][0-9]{0,14})$",
    pl.Float64: r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,20})?(e[-+][0-9]{2})?$",
    pl.Date: r"^(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}$",
}
_TOO_PRECISE = r"[1-9](\.?[0-9]){16,}[1-9]"
"""More digits than the 17 that a float is ever written with."""


def plain_types(tables: Iterable[Table]) -> Types:
    """For the columns of plain numbers or ISO dates. One cell may decide, so all are read."""
    fitting: dict[str, list[type[pl.DataType]]] = {}
    for table in tables:
        if not (table.is_untyped or table.declared):
            return {}
        for column in table.frame:
            declared = table.declared.get(column.name)
            is_text = declared is not None and declared.kind is not Kind.NUMBER
            if column.dtype == pl.String and column.count() and not is_text:
                types = fitting.get(column.name, _PATTERNS)
                fitting[column.name] = [each for each in types if _fits(table, column, each)]
    return {name: types[0] for name, types in fitting.items() if types}


def with_types(frame: pl.DataFrame, types: Types) -> pl.DataFrame:
    return frame.with_columns([_converted(frame[name], dtype) for name, dtype in types.items()])


def _converted(column: pl.Series, dtype: type[pl.DataType]) -> pl.Series:
    return column.str.to_date("%F", strict=False) if dtype == pl.Date else column.cast(dtype)


def _fits(table: Table, column: pl.Series, dtype: type[pl.DataType]) -> bool:
    if not column.str.contains(_PATTERNS[dtype]).all():
        return False
    if dtype == pl.Float64:
        unsure = rf"{_TOO_PRECISE}|\.\d{{3}}$" if table.points_in_doubt else _TOO_PRECISE
        return not column.str.contains(unsure).any()
    return dtype != pl.Date or _converted(column, dtype).count() == column.count()
