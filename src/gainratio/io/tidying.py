"""Leaving out the rows and columns of a spreadsheet that are not data."""

from dataclasses import replace

import polars as pl

from gainratio.io.table import Table, folded

_TOTALS = ("total", "totals", "total:", "grand total", "sum")


def without_empty_rows(table: Table) -> Table:
    empty = pl.repeat(True, table.frame.height, eager=True)
    for column in sorted(table.frame, key=lambda column: column.dtype == pl.String):
        if column.dtype == pl.String:
            empty &= (column.str.strip_chars() == "").fill_null(True)
        else:
            empty &= column.is_null()
        if not empty.any():
            return table
    return table.where(~empty)


def tidied(table: Table) -> Table:
    """Without nameless empty columns, repeats of the header, or a last row of totals."""
    frame = pl.DataFrame(
        column
        for place, column in enumerate(table.frame, 1)
        if column.name != f"column_{place}" or _has_content(column)
    )
    table = replace(table, frame=frame)
    if frame.width > 1 and set(frame.dtypes) == {pl.String}:
        repeats = frame.select(pl.all_horizontal(pl.nth(at) == frame.columns[at] for at in (0, -1)))
        table = _without(table, repeats.to_series().fill_null(False), "repeats the header")
    first = next((column for column in table.frame if column[-1:].count()), None)
    is_total = first is not None and first.dtype == pl.String and folded(first[-1]) in _TOTALS
    if first is not None and is_total and (first == first[-1]).sum() == 1 < len(first):
        return _without(table, (first == first[-1]).fill_null(False), "holds totals")
    return table


def _has_content(column: pl.Series) -> bool:
    return column.dtype != pl.String or bool((column.str.strip_chars() != "").any())


def _without(table: Table, unwanted: pl.Series, reason: str) -> Table:
    if not unwanted.any():
        return table
    first, *others = table.numbers[unwanted.to_numpy()]
    more = f", and {len(others):,} more like it" if others else ""
    notice = f"{table.file}: left out row {first}, which {reason}{more}"
    return replace(table.where(~unwanted), notices=(*table.notices, notice))
