"""One sheet of a workbook."""

import fastexcel
import numpy as np
import polars as pl

from gainratio.errors import GainratioError
from gainratio.io.header import HEAD_ROWS, find_header
from gainratio.io.reading import Reading
from gainratio.io.source import BLOCK_BYTES, Source, shown
from gainratio.io.table import Table, folded, listed, suggestion
from gainratio.io.typed import whole_if_possible
from gainratio.model.schema import Schema

# How fastexcel words a cell that is a number. Anything else, such as 007, was typed as text.
_NUMBER_CELL = r"^-?(0|[1-9]\d{0,14})(\.\d*[1-9])?$"
_ROUNDING = 1e-9


def read_sheet(source: Source, reading: Reading, schema: Schema | None) -> Table:
    try:
        book = fastexcel.read_excel(b"".join(source.chunks(BLOCK_BYTES)))
        sheet = _chosen(book, reading.sheet, source.name)
        # Left to choose types, fastexcel drops such text as n/a; as text, it rounds numbers.
        texts, numbers = (
            book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
            for dtype in ("string", "float")
        )
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise GainratioError(f"{source.name} is not a workbook that can be read: {cause}") from None
    head = texts.head(HEAD_ROWS + (reading.header_row or 0)).fill_null("").rows()
    header = find_header(source.name, head, reading.header_row, schema)
    above = header.rows_above_data
    columns = zip(header.names, texts, numbers, strict=True)
    frame = pl.DataFrame(
        {name: _column(text[above:], number[above:]) for name, text, number in columns}
    )
    notices = header.notices
    if reading.sheet is None and len(book.sheet_names) > 1:
        others = listed(name for name in book.sheet_names if name != sheet)
        notices += (f"{source.name}: read sheet {shown(sheet)}; --sheet can choose {others}",)
    rows = np.arange(above, texts.height) + 1
    return Table(source.name, frame, rows, notices=notices)


def _chosen(book: fastexcel.ExcelReader, wanted: str | None, file: str) -> str:
    names = book.sheet_names
    if wanted is None:
        for name in names if len(names) > 1 else ():
            sheet = book.load_sheet(name, header_row=None, n_rows=1, dtypes="string")
            if sheet.visible == "visible" and sheet.total_height:
                return name
        wanted = "1"
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    choices = by_number | {folded(name): name for name in names}
    if folded(wanted) not in choices:
        raise GainratioError(f"{file} has no sheet {shown(wanted)}; {suggestion(wanted, names)}")
    return choices[folded(wanted)]


def _column(text: pl.Series, number: pl.Series) -> pl.Series:
    """Numbers or times if every cell is one, else text in which numbers have all their digits."""
    if text.null_count() == len(text):
        return text
    if (text.str.contains(_NUMBER_CELL)).all() and number.null_count() == text.null_count():
        return whole_if_possible(number)
    times = text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    if times.null_count() == text.null_count() and text.str.contains(r"^\d{4}-").all():
        return times.dt.date() if (times == times.dt.truncate("1d")).all() else times
    error = (text.cast(pl.Float64, strict=False) - number).abs()
    was_rounded = ((error > 0) & (error < _ROUNDING)).fill_null(False)
    return number.cast(pl.String).zip_with(was_rounded, text)
