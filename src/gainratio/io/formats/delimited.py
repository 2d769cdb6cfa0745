"""CSV, TSV and the like, as columns of text.

Polars splits the text a block at a time. It knows only standard CSV, so the `csv` module takes a
block with blank lines, notes or stray quotes, and names the row of any fault.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
import polars as pl

from gainratio.errors import GainratioError, Setting
from gainratio.io.bulk import has_match, split_cells
from gainratio.io.formats.header import HEAD_ROWS, Header, find_header, lacks_row_names
from gainratio.io.reading import Reading
from gainratio.io.source import MAX_LINE_CHARACTERS, Source, shown
from gainratio.io.table import Table, block_characters
from gainratio.model.schema import Schema
from gainratio.model.wording import counted

SEPARATORS = ",;\t|"
_SNIFFED_LINES, _SNIFFED_CHARACTERS = 60, 20_000
_MOST_NOTES = 30
_MOST_LINES_IN_A_CELL = 1000
"""A block that ends within a longer cell is still read, but slowly."""
_SEPARATOR_LINE = re.compile(r"sep=(.)", re.IGNORECASE)
"""Excel's way to state the separator, in the first line."""
_SPACED_NAMES = re.compile(r'"[^"]*"( "[^"]*")+')
"""The header that R's `write.table` writes by default."""
_ONE_VALUE = re.compile(r"[-+.\w\x80-\U0010ffff]+")


def delimited_batches(source: Source, reading: Reading, schema: Schema | None) -> Iterator[Table]:
    """Read at least one batch, with every cell as the file has it."""
    separator = _separator(source, reading.separator)
    header, lines_above = _header(source, separator, reading.header_row, schema)
    names, number = header.names, header.rows_above_data + 1
    table = Table(
        source.name,
        pl.DataFrame(schema=dict.fromkeys(names, pl.String)),
        np.arange(0),
        points_in_doubt=separator == ";",
        is_untyped=True,
        headings=header.headings,
        notices=header.notices,
    )
    with source.text() as text:
        lines = iter(partial(source.next_lines, text), "")
        list(islice(lines, lines_above))
        while block := source.next_lines(text, block_characters(len(names))):
            is_standard = True
            if '"' in block:
                block += _rest_of_cell(block, lines)
                is_standard = has_match(block, _standard_quoting(separator))
            frame = split_cells(block, names, separator, '"') if is_standard else None
            if frame is not None:
                yield replace(table, frame=frame, numbers=np.arange(frame.height) + number)
                number += frame.height
                continue
            rows, is_last = _block_rows(block, lines, separator, source.name, number)
            if is_last and len(names) > 1 and (notes := _popped_notes(rows)):
                skipped = f"skipped {counted(len(notes), 'line')} below the table"
                notice = f"{source.name}: {skipped}, from {shown(notes[0])}"
                table = replace(table, notices=(*table.notices, notice))
            yield _with_rows(table, rows, number, separator)
            number += len(rows)
    yield table


def _separator(source: Source, stated: str | None) -> str:
    lines = list(islice(source.lines(), _SNIFFED_LINES)) or [""]
    if stated is None and (line := _SEPARATOR_LINE.fullmatch(lines[0])):
        stated = line[1]
    if stated is not None:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(stated, stated)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            cause = f" must be one character or 'tab', not {stated!r}"
            raise GainratioError(Setting("separator"), cause)
        return separator
    # Whole lines, where they are short enough, show the pattern best.
    sample = "\n".join(lines).replace("\0", "")[:_SNIFFED_CHARACTERS]
    if len(sample) == _SNIFFED_CHARACTERS:
        sample = sample.rsplit("\n", 1)[0]
    possible = " " if _SPACED_NAMES.fullmatch(lines[0]) else SEPARATORS
    candidates = [separator for separator in possible if separator in sample]
    if len(candidates) < 2:  # nothing to choose, and CleverCSV takes as long to import as Polars
        return candidates[0] if candidates else ","
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    if dialect is None or not dialect.delimiter:
        raise GainratioError(
            f"cannot tell what separates the cells of {source.name}; give ", Setting("separator")
        )
    return dialect.delimiter


def _header(
    source: Source, separator: str, stated: int | None, schema: Schema | None
) -> tuple[Header, int]:
    """Find the header, and count the lines above the data."""
    rows = _rows((line + "\n" for line in source.lines()), separator, source.name)
    head = list(islice(rows, HEAD_ROWS + (stated or 0)))
    cells = [[cell.lstrip(" ") for cell in row] for row, _ in head]
    if cells and _SEPARATOR_LINE.fullmatch(separator.join(cells[0])):
        cells[0] = []
    header = find_header(source.name, cells, stated, schema)
    above = header.rows_above_data
    # With commas, a cell too many is more likely to come from a number like 1,5.
    is_plausible = separator != "," or all(text[0] in '"\n' for _, text in head)
    if is_plausible and lacks_row_names(header, cells[above:]):
        cells[above - 1].insert(0, "")
        notice = f"{source.name}: the header is one cell short, so the first column names rows"
        notices = (*header.notices, notice)
        header = replace(find_header(source.name, cells, above, schema), notices=notices)
    return header, sum(text.count("\n") for _, text in head[:above])


def _rest_of_cell(block: str, lines: Iterator[str]) -> str:
    """Read on to the line that closes the quoted cell in which a block ends, if it does."""
    rest = []
    if block.count('"') % 2:
        for line in islice(lines, _MOST_LINES_IN_A_CELL):
            rest.append(line)
            if line.count('"') % 2:
                break
    return "".join(rest)


def _standard_quoting(separator: str) -> str:
    """Make a pattern for text in which each quote is around a cell, or doubled within one."""
    edge = rf"\x{ord(separator):02x}\n"
    # A cell of several lines that starts with an edge may be two ditto marks.
    quoted = rf'''"(?:[^"\n]|"")*"|"(?:[^"{edge}]|"")(?:[^"]|"")*"'''
    return rf'^(?:(?:[^"]*[{edge}])?(?:{quoted})[{edge}])*[^"]*$'


def _block_rows(
    block: str, later_lines: Iterator[str], separator: str, file: str, number: int
) -> tuple[list[list[str]], bool]:
    """Split a block into rows, and tell whether they end the file."""
    lines = [line + "\n" for line in block.split("\n")[:-1]]
    rows, lines_left = [], len(lines)
    for row, text in _rows(chain(lines, later_lines), separator, file, number):
        rows.append(row)
        lines_left -= text.count("\n")
        # Notes may go on below the block.
        if lines_left <= (0 if len(row) > 1 else -_MOST_NOTES):
            return rows, False
    return rows, True


def _popped_notes(rows: list[list[str]]) -> list[str]:
    """Remove the last lines of one cell, such as a source or a count: they are not short rows."""
    notes: list[str] = []
    while rows and len(rows[-1]) < 2 and len(notes) < _MOST_NOTES:
        note = "".join(rows[-1])
        is_set_apart = len(rows) > 1 and not ",".join(rows[-2]).strip()
        if "\n" in note or (_ONE_VALUE.fullmatch(note) and not is_set_apart):
            break
        rows.pop()
        if note.strip():
            notes.insert(0, note)
    return notes


def _with_rows(table: Table, rows: list[list[str]], first_number: int, separator: str) -> Table:
    """Fill the table with the rows that are not blank, and refuse one of another length."""
    names = table.frame.columns
    width = len(names)
    # A separator may end the header alone, or the rows alone.
    least = width - bool(table.headings and names[-1] not in table.headings)
    kept, numbers = [], []
    for number, row in enumerate(rows, first_number):
        is_row = len(row) >= least or width == 1
        if "".join(row[width:] if is_row else row).strip():
            advice = "complete or remove the row"
            if len(row) > width:
                advice = f"a cell that holds {separator!r} needs double quotes"
            raise GainratioError(
                f"{table.file}, row {number} has {counted(len(row), 'cell')} "
                f"where the table has {width}; {advice} (or give the ",
                *(Setting("separator"), " or ", Setting("header_row"), ")"),
            )
        if is_row:
            kept.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
            numbers.append(number)
    frame = pl.DataFrame(kept, table.frame.schema, orient="row")
    return replace(table, frame=frame, numbers=np.array(numbers, np.int64))


def _rows(
    lines: Iterable[str], separator: str, file: str, number: int = 1
) -> Iterator[tuple[list[str], str]]:
    """Yield each row's cells, and its text. `number` is that of the first row."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    read = partial(csv.reader, delimiter=separator)
    spaced_quote = re.compile(f'(^|{re.escape(separator)}) +"')
    taken: list[str] = []

    def taking() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line
        if taken:
            raise csv.Error

    try:
        for cells in read(taking(), skipinitialspace=True):
            text = "".join(taken)
            if len(taken) > 1:
                # A stray quote takes in every row up to the next one, which then ends no cell.
                next(read(taken, skipinitialspace=True, strict=True))
                if _is_joined_by_dittos(cells, separator):
                    raise GainratioError(
                        f'{file}, row {number}: a cell that is just " opens a quote, which joins '
                        "this row to a later one; reindex each ditto mark with its value"
                    )
            # Spaces must be skipped for a quote after them to open a cell. Others are the user's.
            is_padded = separator != " " and (text[0] == " " or f"{separator} " in text)
            yield next(read(taken)) if is_padded and not spaced_quote.search(text) else cells, text
            taken.clear()
            number += 1
    except csv.Error:
        raise GainratioError(
            f"{file}, row {number}: a quote is opened and never closed; "
            'remove it, or double it in a quoted cell ("5"" disk")'
        ) from None


def _is_joined_by_dittos(cells: list[str], separator: str) -> bool:
    """Tell whether a cell holds just the end of one row and the start of a later one."""
    for index, cell in enumerate(cells):
        lines = cell.split("\n")
        end, start = lines[0].split(separator), lines[-1].split(separator)
        fits = (len(end), len(start)) == (len(cells) - index, index + 1)
        if fits and len(lines) > 1 and len(cells) > 1 and not (end[0] + start[-1]).strip():
            return True
    return False
