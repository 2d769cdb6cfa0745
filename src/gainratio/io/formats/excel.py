"""One sheet of a workbook."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cache, partial
from io import BytesIO
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from gainratio.errors import GainratioError, Message, Setting
from gainratio.io.formats.header import HEAD_ROWS, find_header, head_rows, matcher
from gainratio.io.inference import whole_if_possible
from gainratio.io.reading import Reading
from gainratio.io.source import SAMPLE_BYTES, Source
from gainratio.io.table import Table, hint_among, listed
from gainratio.model.schema import Schema
from gainratio.model.wording import duration_text, shown
from gainratio.parsing.dates import days_if_midnight
from gainratio.parsing.folding import folded

_NUMBER_CELL = r"^-?(0|[1-9]\d{0,14})(\.\d*[1-9])?$"
"""A number as a sheet would show it. Other digits, such as 007, are codes."""
_LIKE_THOUSANDS = r"^-?[1-9]\d{0,2}\.\d{3}$"
_LONGEST_CODEBOOK = 1000
MAX_SHEET_CELLS = 60_000_000
_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*><(?:v|is|f)\b')


class _Merged(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int


def read_sheet(source: Source, reading: Reading, schema: Schema | None) -> Table:
    content = source.read()
    try:
        _require_room(content, source.name)
        sheet, others = _chosen(content, reading, schema, source.name)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        cause = str(error).partition("\n")[0]
        raise source.error(f" is not a workbook that can be read: {cause}") from None
    rows, merged, errors = _rows(sheet)
    for top, bottom, left, _ in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left] = rows[top][left]
    header = find_header(source.name, _texts(rows[: head_rows(reading, schema)]), reading, schema)
    above = header.rows_above_data
    _fill_across(rows, merged, above)
    numbers = np.arange(above, len(rows)) + 1
    cells = {name: [row[at] for row in rows[above:]] for at, name in enumerate(header.names)}
    columns, padded = {name: _column(cells[name]) for name in cells}, {}
    texts = {name: column for name, column in columns.items() if column.dtype == pl.String}
    has_commas = any(text.str.contains(r"\d,\d").any() for text in texts.values())
    for name, text in texts.items():
        if has_commas:
            # Text like 1.234 may be above a thousand. A fourth decimal shows a number is not.
            is_number = pl.Series(
                [isinstance(cell, float) for cell in cells[name]], dtype=pl.Boolean
            )
            if (in_doubt := is_number & text.str.contains(_LIKE_THOUSANDS)).any():
                columns[name] = (text + "0").zip_with(in_doubt, text)
                padded[name] = numbers[in_doubt.to_numpy()]
        elif text.count() and text.str.contains(_NUMBER_CELL).all():
            columns[name] = whole_if_possible(text.cast(pl.Float64))
    notices = header.notices
    if reading.sheet is None and others:
        chosen = f"{source.name}: read sheet {shown(sheet.name)}; "
        notices += (Message(chosen, Setting("sheet"), f" can choose {listed(others)}"),)
    table = header.table(source.name, pl.DataFrame(columns), numbers)
    for (row_at, at), error_text in errors.items():
        rows[row_at][at] = error_text
    with_errors = {
        at: pl.Series([_text(row[at]) for row in rows], dtype=pl.String)
        for at in {at for _, at in errors}
    }
    return replace(table, padded=padded, sheet_rows=rows, with_errors=with_errors, notices=notices)


def _rows(
    sheet: CalamineSheet,
) -> tuple[list[list[Any]], list[_Merged], dict[tuple[int, int], str]]:
    """List the rows from the sheet's first, their filled merged cells, and their errors."""
    n_empty, first_column = sheet.start or (0, 0)
    rows: list[list[Any]] = [[None] * sheet.width for _ in range(n_empty)]
    rows += sheet.to_python(empty_as_none=True, preserve_errors=True)
    errors = _take_errors(rows)
    merged = [
        _Merged(top, bottom, left - first_column, right - first_column)
        for (top, left), (bottom, right) in _merged_ranges(sheet)
        if top < len(rows) and 0 <= left - first_column < sheet.width
    ]
    return rows, [each for each in merged if rows[each.top][each.left] is not None], errors


def _take_errors(rows: list[list[Any]]) -> dict[tuple[int, int], str]:
    """Empty the cells such as #N/A, and give their texts by row and column."""
    errors = {}
    for row_at, row in enumerate(rows):
        if CellError in map(type, row):
            for at, cell in enumerate(row):
                if isinstance(cell, CellError):
                    errors[row_at, at], row[at] = cell.value, None
    return errors


def _fill_across(rows: list[list[Any]], merged: list[_Merged], above: int) -> None:
    """Give a merged value to each column that it spans, unless it is a subtitle or a note."""
    # A column with nothing of its own only widens its neighbour.
    is_column = cache(lambda at: any(row[at] is not None for row in rows))
    for top, bottom, left, right in merged:
        if right > left and top >= above and sum(cell is not None for cell in rows[top]) > 1:
            for at in filter(is_column, range(left + 1, min(right + 1, len(rows[top])))):
                for row in rows[top : bottom + 1]:
                    row[at] = row[left]


def _texts(rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    return [[_text(cell) or "" for cell in row] for row in rows]


def _require_room(content: bytes, file: str) -> None:
    """Refuse a vast sheet: it is held as a rectangle, so one stray cell can exhaust memory."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(BytesIO(content)) as archive:
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]*\.xml", name):
                continue
            with archive.open(name) as part:
                block = part.read(1 << 12)
                # The stated extent also counts cells that have nothing but a format.
                if _area(_EXTENT.findall(block)) <= MAX_SHEET_CELLS:
                    continue
                letters, row = b"A", b"1"
                while block:
                    cells = [(letters, row), *_FILLED_CELL.findall(block)]
                    letters, row = max((c for c, _ in cells), key=_column_number), cells[-1][1]
                    block = part.read(64 * SAMPLE_BYTES)
            if _area([(letters, row)]) > MAX_SHEET_CELLS:
                raise GainratioError(
                    f"{file} has a sheet of over {MAX_SHEET_CELLS:,} cells, out to column "
                    f"{letters.decode()} and row {row.decode()}; delete the stray cells"
                )


def _area(corners: list[tuple[bytes, bytes]]) -> int:
    return sum(_column_number(letters) * int(row) for letters, row in corners)


def _column_number(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**power for power, code in enumerate(letters[::-1]))


def _chosen(
    content: bytes, reading: Reading, schema: Schema | None, file: str
) -> tuple[CalamineSheet, list[str]]:
    """Load the wanted sheet, or else the likeliest, and name the others."""
    book = CalamineWorkbook.from_filelike(BytesIO(content))
    names, load = book.sheet_names, partial(_load, book)
    if (wanted := reading.sheet) is None:
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        tables = (s for s in map(load, visible) if s.height > 1 and s.width > (0 if schema else 1))
        sheet = _likeliest(tables, reading.target, schema) or load(names[0])
    else:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        choices = by_number | {folded(name): name for name in names}
        if folded(wanted) not in choices:
            raise GainratioError(f"{file} has no sheet {shown(wanted)}{hint_among(wanted, names)}")
        sheet = load(choices[folded(wanted)])
    return sheet, [name for name in names if name != sheet.name]


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in an OpenDocument file
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


def _likeliest(
    tables: Iterator[CalamineSheet], target: str | None, schema: Schema | None
) -> CalamineSheet | None:
    """Find the first sheet that has the wanted columns, and does not just describe the next."""
    if (first := next(tables, None)) is None:
        return None
    if schema:
        n_names, best, most = matcher(schema), first, 0
        for sheet in chain([first], tables):
            if (count := max(map(n_names, _head(sheet)))) > most:
                best, most = sheet, count
            if most >= len(schema.attributes):
                break
        return best
    if target:
        return next((s for s in chain([first], tables) if _has_column(s, target)), first)
    if first.height < _LONGEST_CODEBOOK and (second := next(tables, None)):
        names = set(map(folded, _head(second)[0])) - {""}
        listings = (
            set(map(folded, cells)) for cells in zip(*_texts(first.to_python()), strict=True)
        )
        if any(len(names & listing) > max(1, len(names) / 2) for listing in listings):
            return second
    return first


def _head(sheet: CalamineSheet) -> list[list[str]]:
    return _texts(sheet.to_python(nrows=HEAD_ROWS))


def _has_column(sheet: CalamineSheet, name: str) -> bool:
    try:
        header = find_header(sheet.name, _head(sheet), Reading(target=name), None)
    except GainratioError:  # if this is the sheet, its fault is reported when it is read
        return any(folded(name) in map(folded, row) for row in _head(sheet)[:2])
    return folded(name) in map(folded, header.names)


def _column(cells: Sequence[Any]) -> pl.Series:
    """Type a column whose cells are all numbers, booleans, dates or times. Any other is text."""
    cells = [None if cell == "" else _timestamp(cell) for cell in cells]
    types = set(map(type, cells)) - {type(None)}
    if types == {bool}:
        return pl.Series(cells, dtype=pl.Boolean)
    if types and types <= {int, float}:
        numbers = pl.Series(cells, dtype=pl.Float64)
        if (numbers.abs() < 1e15).all():  # longer ones are codes
            return whole_if_possible(numbers)
    if types == {datetime}:
        return days_if_midnight(pl.Series(cells, dtype=pl.Datetime))
    if types == {time}:
        return pl.Series(cells, dtype=pl.Time)
    if types and types <= {time, timedelta}:
        return pl.Series(list(map(_duration, cells)), dtype=pl.Duration("us"))
    return pl.Series([_text(cell) for cell in cells], dtype=pl.String)


def _duration(cell: time | timedelta | None) -> timedelta | None:
    return datetime.combine(date.min, cell) - datetime.min if isinstance(cell, time) else cell


def _timestamp(cell: Any) -> Any:
    """Turn a date into a timestamp, and leave any other cell."""
    return datetime.combine(cell, time()) if type(cell) is date else cell


def _text(cell: Any) -> str | None:
    if isinstance(cell, float):
        return np.format_float_positional(cell, trim="-")
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, timedelta):
        return duration_text(cell / timedelta(microseconds=1))
    if isinstance(cell, time):
        return cell.isoformat("milliseconds").removesuffix(".000")
    if isinstance(timestamp := _timestamp(cell), datetime):
        return timestamp.isoformat(" ", "milliseconds").removesuffix(".000")
    return None if cell is None else str(cell)
