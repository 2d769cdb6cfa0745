"""One sheet of a workbook."""

import re
import zipfile
import zlib
from functools import partial
from io import BytesIO

import fastexcel
import numpy as np
import polars as pl

from gainratio.errors import GainratioError, Message, Setting
from gainratio.io.formats.header import HEAD_ROWS, find_header
from gainratio.io.inference.typed import whole_if_possible
from gainratio.io.reading import Reading
from gainratio.io.source import BLOCK_BYTES, Source, shown
from gainratio.io.table import Table, folded, hint_among, listed
from gainratio.model.schema import Schema

# How fastexcel words a cell that is a number. Anything else, such as 007, was typed as text.
_NUMBER_CELL = r"^-?(0|[1-9]\d{0,14})(\.\d*[1-9])?$"
_ROUNDING = 1e-9
_LIKE_THOUSANDS = r"^-?[1-9]\d{0,2}\.\d{3}$"
_DAY_OF_BARE_TIMES = "1899-12-31 "
MAX_SHEET_CELLS = 200_000_000
_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*><(?:v|is|f)\b')


def read_sheet(source: Source, reading: Reading, schema: Schema | None) -> Table:
    content = b"".join(source.chunks(BLOCK_BYTES))
    try:
        _require_room(content, source.name)
        book = fastexcel.read_excel(content)
        sheet = _chosen(book, reading.sheet, source.name)
        load = partial(book.load_sheet, sheet, header_row=None, skip_rows=0)
        # Left to choose types, fastexcel drops such text as n/a; as text, it rounds numbers.
        texts, numbers = load(dtypes="string").to_polars(), load(dtypes="float").to_polars()
        if has_commas := any(column.str.contains(r"\d,\d").any() for column in texts):
            # Then 1.234 may be above a thousand if it is text, and only numbers become booleans.
            flags = load(dtypes="boolean").to_polars()
            numbers = pl.DataFrame([n.set(flags[n.name].is_null(), None) for n in numbers])
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        RuntimeError,
        EOFError,
    ) as error:
        cause = str(error).partition("\n")[0]
        raise GainratioError(f"{source.name} is not a workbook that can be read: {cause}") from None
    head = texts.head(HEAD_ROWS + (reading.header_row or 0)).fill_null("").rows()
    header = find_header(source.name, head, reading.header_row, schema)
    above = header.rows_above_data
    rows = np.arange(above, texts.height) + 1
    columns, padded = {}, {}
    for name, text, number in zip(header.names, texts[above:], numbers[above:], strict=True):
        columns[name] = column = _column(text, number)
        if has_commas and column.dtype == pl.String:
            # A fourth decimal shows that the point in a number cell separates no thousands.
            in_doubt = column.str.contains(_LIKE_THOUSANDS).fill_null(False) & number.is_not_null()
            if in_doubt.any():
                columns[name] = (column + "0").zip_with(in_doubt, column)
                padded[name] = rows[in_doubt.to_numpy()]
    notices = header.notices
    if reading.sheet is None and len(book.sheet_names) > 1:
        others = listed(name for name in book.sheet_names if name != sheet)
        notices += (
            Message(
                f"{source.name}: read sheet {shown(sheet)}; ",
                Setting("sheet"),
                f" can choose {others}",
            ),
        )
    frame = pl.DataFrame(columns)
    return Table(source.name, frame, rows, headings=header.headings, padded=padded, notices=notices)


def _require_room(content: bytes, file: str) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away can exhaust memory."""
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
                    letters, row = max((c for c, _ in cells), key=_place), cells[-1][1]
                    block = part.read(BLOCK_BYTES)
            if _area([(letters, row)]) > MAX_SHEET_CELLS:
                raise GainratioError(
                    f"{file} has a sheet of over {MAX_SHEET_CELLS:,} cells, out to column "
                    f"{letters.decode()} and row {row.decode()}; delete the stray cells"
                )


def _area(corners: list[tuple[bytes, bytes]]) -> int:
    return sum(_place(letters) * int(row) for letters, row in corners)


def _place(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**power for power, code in enumerate(letters[::-1]))


def _chosen(book: fastexcel.ExcelReader, wanted: str | None, file: str) -> str:
    names = book.sheet_names
    if wanted is None:
        for name in names if len(names) > 1 else ():
            sheet = book.load_sheet(name, header_row=None, n_rows=1, dtypes="string")
            if sheet.visible == "visible" and sheet.total_height > 1 and sheet.width > 1:
                return name
        wanted = "1"
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    choices = by_number | {folded(name): name for name in names}
    if folded(wanted) not in choices:
        raise GainratioError(f"{file} has no sheet {shown(wanted)}{hint_among(wanted, names)}")
    return choices[folded(wanted)]


def _column(text: pl.Series, number: pl.Series) -> pl.Series:
    """Typed if all the cells are of one type, else text in which numbers have all their digits."""
    if text.null_count() == len(text):
        return text
    if (text.str.contains(_NUMBER_CELL)).all() and number.null_count() == text.null_count():
        return whole_if_possible(number)
    if text.is_in(["true", "false"]).all() and number.null_count() == text.null_count():
        return text == "true"
    times = text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    if times.null_count() == text.null_count() and text.str.contains(r"^\d{4}-").all():
        if text.str.starts_with(_DAY_OF_BARE_TIMES).all():
            return text.str.strip_prefix(_DAY_OF_BARE_TIMES)
        return times.dt.date() if (times == times.dt.truncate("1d")).all() else times
    error = (text.cast(pl.Float64, strict=False) - number).abs()
    was_rounded = ((error > 0) & (error < _ROUNDING)).fill_null(False)
    return number.cast(pl.String).zip_with(was_rounded, text)
