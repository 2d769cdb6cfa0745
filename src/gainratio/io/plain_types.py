"""The types that a text file's columns can be given in Parquet or Excel, with nothing lost."""

from collections.abc import Iterable

import polars as pl

from gainratio.io.bulk import Types
from gainratio.io.gaps import among_quantities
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


def plain_types(tables: Iterable[Table], *, with_gaps: bool) -> Types:
    """For the columns of plain numbers or ISO dates. One cell may decide, so all are read.

    `with_gaps` also takes those that have marks such as NA, which a sheet can keep beside numbers.
    """
    fitting: dict[str, list[type[pl.DataType]]] = {}
    for table in tables:
        is_text_file = table.is_untyped or bool(table.declared)
        if not (is_text_file or (with_gaps and table.headings)):
            return {}
        for column in table.frame:
            declared = table.declared.get(column.name)
            if column.dtype != pl.String or (declared and declared.kind is not Kind.NUMBER):
                continue
            cells = column.filter(~among_quantities(column, ())) if with_gaps else column
            # Without such marks, a sheet's column is text because it was typed as text.
            if cells.count() and (is_text_file or cells.count() < column.count()):
                types = fitting.get(column.name, _PATTERNS)
                fitting[column.name] = [each for each in types if _fits(table, cells, each)]
    return {name: types[0] for name, types in fitting.items() if types}


def with_types(frame: pl.DataFrame, types: Types) -> pl.DataFrame:
    def typed(text: pl.Series) -> pl.Series:
        values = _converted(text, types[text.name])
        if values.dtype.is_float():
            values = values.fill_nan(None)
        if values.count() == text.count():
            return values
        cells = [cell if value is None else value for cell, value in zip(text, values, strict=True)]
        return pl.Series(text.name, cells, pl.Object)

    return pl.DataFrame([typed(column) if column.name in types else column for column in frame])


def _converted(column: pl.Series, dtype: type[pl.DataType]) -> pl.Series:
    if dtype == pl.Date:
        return column.str.to_date("%F", strict=False)
    return column.cast(dtype, strict=False)


def _fits(table: Table, column: pl.Series, dtype: type[pl.DataType]) -> bool:
    if not column.str.contains(_PATTERNS[dtype]).all():
        return False
    if dtype == pl.Float64:
        unsure = rf"{_TOO_PRECISE}|\.\d{{3}}$" if table.points_in_doubt else _TOO_PRECISE
        return not column.str.contains(unsure).any()
    return dtype != pl.Date or _converted(column, dtype).count() == column.count()
