"""Leaving out the rows and columns of a spreadsheet that are not data."""

from dataclasses import replace

import polars as pl

from gainratio.io.formats.header import made_up_name
from gainratio.io.gaps import is_gap_among_quantities
from gainratio.io.numbers import may_be_number
from gainratio.io.table import Table, folded

_TOTALS = ("total", "totals", "total:", "grand total", "sum", "summe", "gesamt", "totale")


def tidied(table: Table) -> Table:
    """Without empty rows, nameless empty columns, repeats of the header, or a row of totals."""
    table = table.where(~empty_rows(table))
    nameless = [
        name
        for place, name in enumerate(table.frame.columns, 1)
        if name == made_up_name(place) and not _has_content(table.frame[name])
    ]
    if nameless:
        table = replace(table, frame=table.frame.drop(nameless))
    return _without_totals(without_repeated_header(table))


def without_repeated_header(table: Table) -> Table:
    """As files that were joined end to end have."""
    named = [column for column in table.frame if column.name in table.headings]
    if len(named) < 2 or any(column.dtype != pl.String for column in named):
        return table

    def is_heading(column: pl.Series) -> pl.Series:
        # A second file's byte-order mark keeps the quotes after it from being read as such.
        cells = column.str.strip_chars(' \ufeff"')
        return (cells == table.headings[column.name].strip('"')).fill_null(False)

    if not (repeats := is_heading(named[-1])).any():
        return table
    repeats &= is_heading(named[0])
    return _without(table, repeats, "repeats the header")


def empty_rows(table: Table) -> pl.Series:
    empty = pl.repeat(True, table.frame.height, eager=True)
    # A typed column without nulls settles it at once.
    for column in sorted(
        table.frame, key=lambda each: (each.dtype == pl.String, each.null_count())
    ):
        if column.dtype == pl.String:
            empty &= (column.str.strip_chars() == "").fill_null(True)
        else:
            empty &= column.is_null()
        if not empty.any():
            break
    return empty


def _without_totals(table: Table) -> Table:
    first = next((column for column in table.frame if column[-1:].count()), None)
    if first is None or first.dtype != pl.String or folded(first[-1]) not in _TOTALS:
        return table
    # A row with words in it is a case, such as one that is about a sum.
    others = [cell for cell in table.frame.row(-1) if isinstance(cell, str)][1:]
    if not all(may_be_number(cell) or is_gap_among_quantities(cell) for cell in others):
        return table
    is_total = (first == first[-1]).fill_null(False)
    return _without(table, is_total, "holds totals") if is_total.sum() == 1 < len(first) else table


def _has_content(column: pl.Series) -> bool:
    return column.dtype != pl.String or bool((column.str.strip_chars() != "").any())


def _without(table: Table, unwanted: pl.Series, reason: str) -> Table:
    if not unwanted.any():
        return table
    first, *others = table.numbers[unwanted.to_numpy()]
    more = f", and {len(others):,} more like it" if others else ""
    notice = f"{table.file}: left out row {first}, which {reason}{more}"
    return replace(table.where(~unwanted), notices=(*table.notices, notice))
