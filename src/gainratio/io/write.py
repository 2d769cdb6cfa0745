"""Writing tables as CSV, TSV, Parquet or Excel, a batch at a time and atomically."""

import gzip
import io
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple

import polars as pl

from gainratio.data.frames import periods_as_dates
from gainratio.errors import GainratioError
from gainratio.io.atomic import replacing
from gainratio.io.source import STANDARD_INPUT
from gainratio.io.table import Table
from gainratio.model.schema import Kind
from gainratio.model.wording import duration_text, shown
from gainratio.parsing.missing import among_quantities

Types = Mapping[str, type[pl.DataType]]
# Narrower than what is read as a number or a date: a typed cell must give the same text back.
_PATTERNS: dict[type[pl.DataType], str] = {
    pl.Int64: r"^(0|-?[1-9][0-9]{0,14})$",
    pl.Float64: r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,20})?(e[-+][0-9]{2})?$",
    pl.Date: r"^(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}$",
}
_TOO_PRECISE = r"[1-9](\.?[0-9]){16,}[1-9]"
"""More digits than the 17 that a float is ever written with."""


def plain_types(tables: Iterable[Table], *, with_gaps: bool) -> Types:
    """Type the columns of plain numbers or ISO dates. One cell may decide, so all are read.

    `with_gaps` also takes those that have marks such as NA, which a sheet can keep beside numbers.
    """
    fitting: dict[str, list[type[pl.DataType]]] = {}
    for table in tables:
        if not (table.is_untyped or table.declared):
            return {}
        for column in table.frame:
            declared = table.declared.get(column.name)
            if column.dtype != pl.String or (declared and declared.kind is not Kind.NUMBER):
                continue
            cells = column.filter(~among_quantities(column, ())) if with_gaps else column
            if cells.count():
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


SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
SHEET_DIGITS = 15
_WIDEST_COLUMN = 80
_SEPARATORS = {"": ",", ".csv": ",", ".txt": ",", ".tsv": "\t", ".tab": "\t"}


class CsvStyle(NamedTuple):
    separator: str = ","
    decimal_comma: bool = False
    include_bom: bool = False


def write_table(frame: pl.DataFrame, path: str | Path | None) -> None:
    """Write in the format that the suffix names; without a path, as CSV on standard output."""
    write_batches([frame], path)


def write_batches(
    frames: Iterable[pl.DataFrame], path: str | Path | None, style: CsvStyle | None = None
) -> None:
    """Write frames with the same columns as one table. `style` is for a text file."""
    if path is None or str(path) == STANDARD_INPUT:
        _write_text(frames, _to_standard_output, CsvStyle())
        return
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in _SEPARATORS and not name.endswith((".parquet", ".xlsx")):
        raise GainratioError(f"cannot write {path}: use .csv, .tsv, .csv.gz, .parquet or .xlsx")
    with replacing(path) as temporary:
        if suffix == ".parquet":
            _write_parquet(frames, temporary)
        elif suffix == ".xlsx":
            _write_workbook(frames, temporary)
        else:
            style = style or CsvStyle(_SEPARATORS[suffix])
            with temporary.open("wb") as file:
                if name.endswith(".gz"):
                    with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                        _write_text(frames, packed.write, style)
                else:
                    _write_text(frames, file.write, style)


def _to_standard_output(text: bytes) -> None:
    """Write UTF-8 in any locale, unless the stream takes only text, as a notebook's does."""
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.write(text)
    else:
        sys.stdout.write(text.decode())
    sys.stdout.flush()


def _write_text(
    frames: Iterable[pl.DataFrame], write: Callable[[bytes], object], style: CsvStyle
) -> None:
    for index, frame in enumerate(frames):
        frame = _as_plain_cells(frame)
        text = _with_clock_text(frame).write_csv(
            include_header=index == 0, separator=style.separator, decimal_comma=style.decimal_comma
        )
        write(text.encode("utf-8-sig" if style.include_bom and index == 0 else "utf-8"))


def _with_clock_text(frame: pl.DataFrame) -> pl.DataFrame:
    """Spell times and durations as a clock does. Polars adds nine zeros, or refuses them."""
    if not any(dtype in (pl.Time, pl.Duration) for dtype in frame.dtypes):
        return frame
    microseconds = pl.col(pl.Duration).dt.total_microseconds()
    return frame.with_columns(
        pl.col(pl.Time).dt.to_string("%T%.f"), microseconds.map_elements(duration_text, pl.String)
    )


def _as_plain_cells(frame: pl.DataFrame) -> pl.DataFrame:
    """Give pandas' periods as their starts, and refuse a type that has no form as one cell."""
    extended = [name for name, dtype in frame.schema.items() if isinstance(dtype, pl.Extension)]
    with suppress(GainratioError):  # periods of another length are refused below
        frame = frame.with_columns(periods_as_dates(frame[name]) for name in extended)
    for name, dtype in frame.schema.items():
        if dtype.is_nested() or dtype == pl.Binary or isinstance(dtype, pl.Extension):
            raise GainratioError(
                f"column {shown(name)} has the type {dtype.base_type()}; only .parquet can hold it"
            )
    return frame


class _Sink(io.RawIOBase):
    """A file that keeps a failure to write, which Polars would turn into an error of its own."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.failure: OSError | None = None

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        try:
            if not self.failure:
                self.file.write(content)
        except OSError as error:
            self.failure = error
        return len(content)


@contextmanager
def _sink(path: Path) -> Iterator[Any]:
    with path.open("wb") as file:
        yield (sink := _Sink(file))
        if sink.failure:
            raise sink.failure


def _write_parquet(frames: Iterable[pl.DataFrame], path: Path) -> None:
    # Polars cannot append to a file, but it can join files without loading them.
    with TemporaryDirectory(prefix="gainratio-") as folder:
        parts = []
        for index, frame in enumerate(frames):
            parts.append(Path(folder, f"{index}.parquet"))
            with _sink(parts[-1]) as file:
                frame.write_parquet(file, compression="lz4")
        with _sink(path) as file:
            pl.scan_parquet(parts, glob=False).sink_parquet(file)


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import xlsxwriter

    with TemporaryDirectory(prefix="gainratio-") as folder:
        packed = io.BytesIO()  # after a failure, ZipFile would write to a closed file
        book = xlsxwriter.Workbook(
            packed, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        )
        try:
            yield book
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        path.write_bytes(packed.getbuffer())


def require_sheet_room(n_rows: int, n_columns: int) -> None:
    if n_rows >= SHEET_ROWS or n_columns > SHEET_COLUMNS:
        raise GainratioError(
            f"a sheet holds {SHEET_ROWS - 1:,} rows of {SHEET_COLUMNS:,} columns, "
            "and this table is larger; write .csv or .parquet"
        )


def _write_workbook(frames: Iterable[pl.DataFrame], path: Path) -> None:
    with _workbook(path) as book:
        sheet, row = book.add_worksheet(), 0
        formats: dict[type, Any] = {
            date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
            time: book.add_format({"num_format": "hh:mm:ss"}),
            timedelta: book.add_format({"num_format": "[h]:mm:ss"}),
        }
        for frame in frames:
            frame = _as_plain_cells(frame)
            require_sheet_room(max(row - 1, 0) + frame.height, frame.width)
            # By way of its text, 0.7 does not become 0.699999988.
            frame = frame.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64))
            if not row:
                sheet.freeze_panes(1, 0)
                bold = book.add_format({"bold": True})
                for at, column in enumerate(frame):
                    longest = max(len(str(cell)) for cell in (column.name, *column.head(100)))
                    sheet.set_column(at, at, min(_WIDEST_COLUMN, longest + 2))
                    _write_text_cell(sheet, 0, at, column.name, bold)
                row = 1
            for cells in frame.iter_rows():
                for at, cell in enumerate(cells):
                    if cell is not None:
                        _write_cell(sheet, row, at, cell, formats)
                row += 1


def _write_cell(sheet: Any, row: int, at: int, cell: Any, formats: dict[type, Any]) -> None:
    """Write a cell by its type alone, so that text never becomes a formula or a link."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, at, cell)
    elif _fits_a_number_cell(cell):
        sheet.write_number(row, at, cell)
    elif isinstance(cell, timedelta) and cell.days >= 0:
        sheet.write_number(row, at, cell / timedelta(days=1), formats[timedelta])
    elif isinstance(cell, timedelta):
        _write_text_cell(sheet, row, at, duration_text(cell / timedelta(microseconds=1)))
    elif _fits_a_date_cell(cell):
        sheet.write_datetime(row, at, cell, formats[type(cell)])
    else:
        _write_text_cell(sheet, row, at, str(cell))


def _write_text_cell(sheet: Any, row: int, at: int, text: str, *style: Any) -> None:
    if len(text) > CELL_CHARACTERS:
        raise GainratioError(f"row {row + 1} has more text than a cell holds; write .csv")
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup of styled text.
        sheet.write_rich_string(row, at, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, at, text, *style)


def _fits_a_date_cell(cell: object) -> bool:
    """A sheet has no time zones, nothing finer than a millisecond, and no sound dates in 1900."""
    if isinstance(cell, datetime | time) and (cell.tzinfo or cell.microsecond % 1000):
        return False
    return isinstance(cell, time) or (isinstance(cell, date) and cell.year > 1900)


def _fits_a_number_cell(cell: object) -> bool:
    if isinstance(cell, Decimal):
        return len(cell.as_tuple().digits) <= SHEET_DIGITS
    if isinstance(cell, float):
        return math.isfinite(cell)
    return isinstance(cell, int) and abs(cell) < 10**SHEET_DIGITS
