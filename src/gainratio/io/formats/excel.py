"""One sheet of a workbook."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np
import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from gainratio.errors import GainratioError, Message, Setting
from gainratio.io.formats.header import HEAD_ROWS, find_header
from gainratio.io.inference import whole_if_possible
from gainratio.io.reading import Reading
from gainratio.io.source import SAMPLE_BYTES, Source, shown
from gainratio.io.table import Table, folded, hint_among, listed
from gainratio.model.schema import Schema
from gainratio.parsing.dates import days_if_midnight

_NUMBER_CELL = r"^-?(0|[1-9]\d{0,14})(\.\d*[1-9])?$"
"""A number as a sheet would show it. Other digits, such as 007, are codes."""
_LIKE_THOUSANDS = r"^-?[1-9]\d{0,2}\.\d{3}$"
_DAY_ZERO = datetime(1899, 12, 31)
MAX_SHEET_CELLS = 200_000_000
_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*><(?:v|is|f)\b')


def read_sheet(source: Source, reading: Reading, schema: Schema | None) -> Table:
    content = source.read()
    try:
        _require_room(content, source.name)
        sheet, others = _chosen(content, reading.sheet, source.name)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        cause = str(error).partition("\n")[0]
        raise source.error(f" is not a workbook that can be read: {cause}") from None
    empty_rows: list[list[Any]] = [[None] * sheet.width] * (sheet.start or (0, 0))[0]
    rows = empty_rows + sheet.to_python(empty_as_none=True)
    head = [[_text(c) or "" for c in row] for row in rows[: HEAD_ROWS + (reading.header_row or 0)]]
    header = find_header(source.name, head, reading.header_row, schema)
    above = header.rows_above_data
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
    frame, headings = pl.DataFrame(columns), header.headings
    return Table(source.name, frame, numbers, headings=headings, padded=padded, notices=notices)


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


def _chosen(content: bytes, wanted: str | None, file: str) -> tuple[CalamineSheet, list[str]]:
    """Load the wanted sheet, or else the first visible one with a table, and name the others."""
    book = CalamineWorkbook.from_filelike(BytesIO(content))
    names = book.sheet_names
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is None:
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        tables = (s for s in map(load, visible) if s.height > 1 and s.width > 1)
        sheet = next(tables, None) or load(names[0])
    else:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        choices = by_number | {folded(name): name for name in names}
        if folded(wanted) not in choices:
            raise GainratioError(f"{file} has no sheet {shown(wanted)}{hint_among(wanted, names)}")
        sheet = load(choices[folded(wanted)])
    return sheet, [name for name in names if name != sheet.name]


def _column(cells: Sequence[Any]) -> pl.Series:
    """Type a column whose cells are all numbers, booleans or dates. Any other is text."""
    cells = [None if cell == "" else _timestamp(cell) for cell in cells]
    types = set(map(type, cells)) - {type(None)}
    if types == {bool}:
        return pl.Series(cells, dtype=pl.Boolean)
    if types and types <= {int, float}:
        numbers = pl.Series(cells, dtype=pl.Float64)
        if (numbers.abs() < 1e15).all():  # longer ones are codes
            return whole_if_possible(numbers)
    if types == {datetime}:
        times = pl.Series(cells, dtype=pl.Datetime)
        are_bare = (times.dt.date() == _DAY_ZERO.date()).all()
        return times.dt.to_string("%T%.f") if are_bare else days_if_midnight(times)
    return pl.Series([_text(cell) for cell in cells], dtype=pl.String)


def _timestamp(cell: Any) -> Any:
    """Turn a date, a time of day or a duration into a timestamp, and leave any other cell."""
    if isinstance(cell, timedelta):
        return _DAY_ZERO + cell
    if isinstance(cell, time):
        return datetime.combine(_DAY_ZERO, cell)
    return datetime.combine(cell, time()) if type(cell) is date else cell


def _text(cell: Any) -> str | None:
    if isinstance(cell, float):
        return np.format_float_positional(cell, trim="-")
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(timestamp := _timestamp(cell), datetime):
        return timestamp.isoformat(" ", "milliseconds").removesuffix(".000")
    return None if cell is None else str(cell)
