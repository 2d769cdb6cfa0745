"""Finding the table in a text file or a sheet: its header, and the rows that are not data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from gainratio.errors import GainratioError, Message, Setting
from gainratio.io.formats.header_rows import (
    QUANTITY,
    YEAR,
    Row,
    are_quantities,
    columns_under,
    digests,
    header_end,
    is_comment,
    joined_names,
    last_level,
    naming_row,
    orange_roles,
)
from gainratio.io.reading import Reading
from gainratio.io.source import MAX_COLUMNS
from gainratio.io.table import Table, require_plain_names
from gainratio.model.numeric import Longs
from gainratio.model.schema import Schema
from gainratio.model.wording import counted, shown
from gainratio.parsing.folding import folded
from gainratio.parsing.missing import is_gap_among_quantities as is_gap
from gainratio.parsing.numbers import may_be_number

HEAD_ROWS = 200
_GROUPED_WITHIN = 20
_TOTALS = ("total", "totals", "total:", "grand total", "sum", "summe", "gesamt", "totale")
_COMMENT = re.compile(r"#+\s*")


@dataclass(frozen=True)
class Header:
    names: list[str]
    """One for each column, those without a name included."""
    headings: dict[str, str]
    """How the file writes each name that was not made up."""
    rows_above_data: int
    notices: tuple[str, ...]
    layout: dict[str, str]
    roles: dict[str, str]
    """The first letter of each role that the header gives: class, meta, ignore or weight."""

    def table(self, file: str, frame: pl.DataFrame, numbers: Longs) -> Table:
        reason = "the header says that it is no attribute"
        return Table(
            file,
            frame,
            numbers,
            target=next((name for name, role in self.roles.items() if role == "c"), None),
            headings=self.headings,
            left_out={name: reason for name, role in self.roles.items() if role != "c"},
            layout=self.layout,
            notices=self.notices,
        )


def head_rows(reading: Reading, schema: Schema | None) -> int:
    """Count the rows in which to look for the header."""
    return HEAD_ROWS + max(reading.header_row or 0, reading.data_row or 0, _stated_row(schema))


def _stated_row(schema: Schema | None) -> int:
    """Recall the header row that was given for training, or else 0."""
    return int(schema.layout.get("header_row", 0)) if schema else 0


def find_header(file: str, head: Sequence[Row], reading: Reading, schema: Schema | None) -> Header:
    rows, stated = [list(map(str.strip, row)) for row in head], reading.header_row
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise GainratioError(f"{file} is empty")
    if stated and stated - 1 not in filled:
        raise GainratioError(f"{file} has no column names in ", Setting("header_row", stated))
    header_at = partial(_header_at, file, rows, reading, schema)
    if stated is not None:
        return header_at(stated - 1 if stated else filled[0], stated > 0)
    if schema and (known := _row_with_names(rows, schema)) is not None:
        return header_at(known, True)
    start, is_named = _start(rows, filled)
    level = last_level(rows, filled[0])
    if level is not None and not _is_data(rows[level], rows[level + 1 :]):
        start, is_named = level, True
    if schema and nameless_width(schema) and not _heads_numbers(rows[start], rows[start + 1 :]):
        start, is_named = filled[0], False
    if reading.data_row and start >= reading.data_row - 1:
        start, is_named = filled[0], filled[0] < reading.data_row - 1
    return header_at(start, is_named)


def _header_at(
    file: str,
    rows: list[list[str]],
    reading: Reading,
    schema: Schema | None,
    start: int,
    is_named: bool,
) -> Header:
    if len(rows[start]) > MAX_COLUMNS:
        raise GainratioError(f"{file} has over {MAX_COLUMNS:,} columns")
    at, end, cells, layout = start, start, [""] * len(rows[start]), {}
    if reading.data_row:
        end = reading.data_row - 1
    if is_named:
        rows = _without_comments(rows, start, schema)
        if not reading.data_row:
            known = set(schema.layout.get("header", "").split()) if schema else None
            end = header_end(file, rows, start, known)
        if reading.header_row is None:
            at = naming_row(rows, start, end, schema.target.name if schema else reading.target)
        cells = joined_names(rows, at, end)
        if end > start + 1:
            layout["header"] = digests(rows[start:end], rows[end:])
        if reading.header_row:
            layout["header_row"] = str(reading.header_row)
    names = [
        " ".join(unicodedata.normalize("NFC", cell).split()) or made_up_name(index)
        for index, cell in enumerate(cells, 1)
    ]
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise GainratioError(
            f"{file}, row {at + 1}: two columns are named {shown(twice)}; rename one, or give the ",
            Setting("header_row"),
        )
    require_plain_names(file, names)
    headings = {name: cell for name, cell in zip(names, cells, strict=True) if cell}
    roles = zip(names, orange_roles(rows, start) or (), strict=False)
    notices = tuple(_about_header(file, rows, reading, start, at if is_named else None, end))
    return Header(names, headings, end, notices, layout, {n: role[0] for n, role in roles if role})


def _about_header(
    file: str, rows: Sequence[Row], reading: Reading, start: int, at: int | None, end: int
) -> Iterator[str]:
    if reading.header_row is None and (above := sum(map(any, rows[:start]))):
        skipped = f"skipped {counted(above, 'row')} above the table"
        finding = f"{file}: {skipped}, which starts in row {start + 1} ("
        yield Message(finding, Setting("header_row"), " changes that)")
    if reading.header_row is None and at is None:
        finding = f"{file}: row {start + 1} looks like data, so the columns go by position ("
        yield Message(finding, Setting("header_row", start + 1), " if it names them)")
    if reading.data_row is None and at is not None and any(map(any, rows[start + 1 : end])):
        finding = f"{file}: rows {start + 1} to {end} are the header, with names in row {at + 1} ("
        yield Message(finding, Setting("header_row"), " and ", Setting("data_row"), " change that)")


def _without_comments(rows: list[list[str]], start: int, schema: Schema | None) -> list[list[str]]:
    """Take the # from a header that is one of several comments. A lone one may mean a number."""
    around = [*rows[max(0, start - 1) : start], *rows[start + 1 : start + 2]]
    name = rows[start][0]
    if not (name.startswith("#") and any(map(is_comment, around))):
        return rows
    if schema and matcher(schema)([name]):
        return rows
    first = [_COMMENT.sub("", name, 1), *rows[start][1:]]
    return [*rows[:start], first, *rows[start + 1 :]]


def lacks_row_names(header: Header, rows: Sequence[Row]) -> bool:
    """Tell whether each row starts with a name that has no heading, as R's `write.table` does."""
    rows = [row for row in rows if row]
    if {len(row) - 1 for row in rows} | {len(header.headings)} != {len(header.names)}:
        return False
    names = {row[0] for row in rows if row[0].isdigit() or not QUANTITY.fullmatch(row[0])}
    return len(names - {""}) == len(rows) and any(row[-1].strip() for row in rows)


def made_up_name(position: int) -> str:
    return f"column_{position}"


def nameless_width(schema: Schema) -> int:
    """Count the columns of the training file, if it had no header; else 0."""
    names = [each.name for each in (*schema.attributes, schema.target)]
    positions = [re.fullmatch(r"column_([1-9]\d{0,5})", name) for name in names]
    return max(int(found[1]) for found in positions if found) if all(positions) else 0


def matcher(schema: Schema) -> Callable[[Row], int]:
    """Make a function that counts the model's column names in a row."""
    wanted = {folded(attribute.name) for attribute in (*schema.attributes, schema.target)}
    return lambda row: len(wanted.intersection(map(folded, row)))


def _row_with_names(rows: Sequence[Row], schema: Schema) -> int | None:
    """Find the first row with the most of a model's column names, if it is mostly those."""
    n_names = matcher(schema)
    matches = list(map(n_names, rows))
    for at, row in enumerate(rows[:_GROUPED_WITHIN]):
        # Repeated names are told apart by the groups above them.
        if len(set(row)) < len(row) and any(row):
            matches[at] = n_names(joined_names(rows, at, min(at + 2, len(rows))))
    best = matches.index(max(matches))
    is_enough = 2 * matches[best] > min(len(schema.attributes) + 1, sum(map(bool, rows[best])))
    return best if is_enough or (matches[best] and best + 1 == _stated_row(schema)) else None


def _start(rows: Sequence[Row], filled: Sequence[int]) -> tuple[int, bool]:
    """Find the table's first row, and whether it holds names. Titles and notes are narrower."""
    cells = {index: {at for at, cell in enumerate(rows[index]) if cell} for index in filled}
    body = filled[len(filled) // 2 :]
    width = sorted(len(rows[index]) for index in body)[len(body) // 2]
    used = {at for index in body for at in cells[index] if at < width}
    wide = [index for index in filled if 2 * len(cells[index] & used) > len(used)] or [filled[0]]
    for index, after in zip(wide, [*wide[1:], None], strict=True):
        if _is_data(rows[index], rows[index + 1 :]):
            break
        is_set_apart = after is not None and not all(map(any, rows[index:after]))
        is_set_apart |= rows[index][0].startswith("#")
        if after is not None and is_set_apart and _heads_numbers(rows[after], rows[after + 1 :]):
            continue
        # An index column often has no name.
        if cells[index] >= used - {0}:
            if index == wide[0] or not _heads_numbers(rows[wide[0]], rows[index : index + 1]):
                return index, True
            break
    first = wide[0]
    if not _is_data(rows[first], rows[first + 1 :]):
        return first, True
    # Rows of data may be as sparse as a title.
    while first and len(rows[first - 1]) == width and _fits(rows[first - 1], rows[first:]):
        first -= 1
    return first, False


def _fits(row: Row, below: Sequence[Row]) -> bool:
    """Whether each of its cells is like those under it."""
    return all(
        cell in under or (QUANTITY.fullmatch(cell) and are_quantities(under))
        for cell, under in columns_under(row, below)
    )


def _heads_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether there are columns of numbers, and this row has a word above most of them."""
    over = [cell for cell, under in columns_under(row, below) if are_quantities(under)]
    return bool(over) and not are_quantities(over)


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    columns = [(cell, under) for cell, under in columns_under(row, below) if under]
    over_numbers = [cell for cell, under in columns if are_quantities(under)]
    is_counting = len(row) > 2 and list(row) == [str(at) for at in range(len(row))]
    are_years = bool(over_numbers) and all(
        YEAR.fullmatch(cell) and not any(map(YEAR.fullmatch, under))
        for cell, under in columns
        if are_quantities(under)
    )
    if is_counting or are_years or not all(map(QUANTITY.fullmatch, over_numbers)):
        return False
    recurs = [
        cell in under
        for cell, under in columns
        if not are_quantities(under) and 2 * len(set(under)) <= len(under) + 1
    ]
    if not over_numbers:
        return 2 * sum(recurs) > len(columns) > 0
    # Numbers may be names, such as years, but then the words beside them do not recur.
    are_whole = all(cell.isdigit() for cell in over_numbers)
    return not (recurs and are_whole) or any(recurs)


def tidied(table: Table) -> Table:
    """Drop empty rows, nameless empty columns, repeats of the header, and a row of totals."""
    table = table.where(~empty_rows(table))
    nameless = [
        name
        for index, name in enumerate(table.frame.columns, 1)
        if name == made_up_name(index) and not _has_content(table.frame[name])
    ]
    if nameless:
        table = replace(table, frame=table.frame.drop(nameless))
    return _without_totals(without_repeated_header(table))


def without_repeated_header(table: Table) -> Table:
    """Drop the repeats of the header that files joined end to end have."""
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
    others = [cell for cell in table.frame.row(-1) if isinstance(cell, str) and cell != first[-1]]
    if not all(may_be_number(cell) or is_gap(cell) for cell in others):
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
