"""CSV, TSV and the like, as columns of text.

Polars splits the text a block at a time. It knows only standard CSV, so the `csv` module takes a
block with blank lines, notes or stray quotes, and names the row of any fault.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
import polars as pl

from gainratio.errors import GainratioError, Setting
from gainratio.io.bulk import has_match, split_cells
from gainratio.io.formats.header import (
    HEAD_ROWS,
    Header,
    find_header,
    head_rows,
    lacks_row_names,
    matcher,
)
from gainratio.io.reading import Reading
from gainratio.io.source import MAX_COLUMNS, MAX_LINE_CHARACTERS, Source
from gainratio.io.table import Table, block_characters
from gainratio.model.schema import Schema
from gainratio.model.wording import counted, shown

SEPARATORS = ",;\t|"
_SNIFFED_LINES, _SNIFFED_CHARACTERS = 60, 20_000
_WIDE_ROW, _ENOUGH_WIDE_ROWS = 200, 24
"""Such rows are slow to split here, and a few of them show where the header is."""
_MOST_TITLES, _MOST_NOTES = 50, 30
_MOST_LINES_IN_A_CELL = 1000
"""A block that ends within a longer cell is still read, but slowly."""
_SEPARATOR_LINE = re.compile(r"sep=(.)", re.IGNORECASE)
"""Excel's way to state the separator, in the first line."""
_SPACED_NAMES = re.compile(r'"[^"]*"( "[^"]*")+')
"""The header that R's `write.table` writes by default."""
_LINE_END = re.compile(r"\r\n?|\n")
_ONE_VALUE = re.compile(r"[-+.\w\x80-\U0010ffff]+")


def delimited_batches(source: Source, reading: Reading, schema: Schema | None) -> Iterator[Table]:
    """Read at least one batch, with every cell as the file has it."""
    separator = _separator(source, reading, schema)
    header, lines_above = _header(source, separator, reading, schema)
    names, number = header.names, header.rows_above_data + 1
    table = replace(
        header.table(
            source.name, pl.DataFrame(schema=dict.fromkeys(names, pl.String)), np.arange(0)
        ),
        points_in_doubt=separator == ";",
        is_untyped=True,
        layout={"separator": separator, **header.layout},
    )
    with source.text(keep_ends=True) as text:
        lines = iter(partial(source.next_lines, text), "")
        list(islice(lines, lines_above))
        while block := source.next_lines(text, block_characters(len(names))):
            if '"' in block:
                block += _rest_of_cell(block, lines)
            if (frame := _standard_cells(block, names, separator)) is not None:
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


def _standard_cells(block: str, names: list[str], separator: str) -> pl.DataFrame | None:
    """Split a block of standard CSV. None if it is anything else."""
    plain = _with_line_feeds(block)
    if '"' in block and not has_match(plain, _standard_quoting(separator)):
        return None
    frame = split_cells(plain, names, separator, '"')
    if frame is not None and "\r" in block and frame.height < plain.count("\n"):
        # A line end within quotes is part of its cell.
        parts = block.split('"')
        parts[::2] = map(_with_line_feeds, parts[::2])
        return split_cells('"'.join(parts), names, separator, '"')
    return frame


def _with_line_feeds(text: str) -> str:
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def _separator(source: Source, reading: Reading, schema: Schema | None) -> str:
    head = islice(source.lines(), head_rows(reading, schema) - HEAD_ROWS + _SNIFFED_LINES)
    lines = [line[:_SNIFFED_CHARACTERS] for line in head] or [""]
    stated = reading.separator
    if stated is None and (line := _SEPARATOR_LINE.fullmatch(lines[0])):
        stated = line[1]
    if stated is not None:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(stated, stated)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            cause = f" must be one character or 'tab', not {stated!r}"
            raise GainratioError(Setting("separator"), cause)
        return separator
    if schema and (remembered := _remembered_separator(lines, schema)):
        return remembered
    lines = lines[(reading.header_row or 1) - 1 :] or lines
    # Whole lines, where they are short enough, show the pattern best.
    sample = "\n".join(lines).replace("\0", "")[:_SNIFFED_CHARACTERS]
    if len(sample) == _SNIFFED_CHARACTERS:
        sample = sample.rsplit("\n", 1)[0]
    possible = " " if _SPACED_NAMES.fullmatch(lines[0]) else SEPARATORS
    candidates = [separator for separator in possible if separator in sample]
    if len(candidates) < 2:  # nothing to choose, and CleverCSV takes as long to import as Polars
        return candidates[0] if candidates else ","
    sampled = sample.split("\n")
    # Below many titles, only the last lines are the table's.
    for part in (sampled, sampled[_MOST_TITLES:]):
        even = [each for each in candidates if _is_even(part, each)]
        if len(even) == 1 and (part is sampled or len(sampled) >= _SNIFFED_LINES):
            return even[0]
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    if dialect is None or not dialect.delimiter:
        raise GainratioError(
            f"cannot tell what separates the cells of {source.name}; give ", Setting("separator")
        )
    return dialect.delimiter


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return [
        next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        for line in lines
        if line
    ]


def _is_even(lines: list[str], separator: str) -> bool:
    """Tell whether a separator splits every line, and into as many cells."""
    widths = set(map(len, _split(lines, separator)))
    return len(widths) == 1 and widths != {1}


def _remembered_separator(lines: list[str], schema: Schema) -> str | None:
    """Keep to the training file's separator, unless another shows more of the model's names."""
    if not (remembered := schema.layout.get("separator")):
        return None
    n_names = matcher(schema)
    matches = {
        each: max(map(n_names, _split(lines, each)), default=0)
        for each in dict.fromkeys(remembered + SEPARATORS)
        if each == remembered or any(each in line for line in lines)
    }
    if any(matches.values()):
        return max(matches, key=matches.__getitem__)
    # With no names to go by, commas may just as well be decimal marks.
    width = len(schema.attributes)
    fits = all(len(row) in (width, width + 1) for row in _split(lines, remembered))
    return remembered if fits and remembered != "," else None


def _header(
    source: Source, separator: str, reading: Reading, schema: Schema | None
) -> tuple[Header, int]:
    """Find the header, and count the lines above the data."""
    with source.text(keep_ends=True) as text:
        rows = _rows(iter(partial(source.next_lines, text), ""), separator, source.name)
        head, n_wide = list(islice(rows, head_rows(reading, schema) - HEAD_ROWS)), 0
        for row, lines in islice(rows, HEAD_ROWS):
            head.append((row, lines))
            n_wide += len(row) - row.count("") > _WIDE_ROW
            if n_wide == _ENOUGH_WIDE_ROWS:
                break
    cells = [[cell.lstrip(" ") for cell in row] for row, _ in head]
    if cells and _SEPARATOR_LINE.fullmatch(separator.join(cells[0])):
        cells[0] = []
    if separator == " ":  # a commented header would have a cell too many
        width = len(cells[-1]) if cells else 0
        cells = [row[1:] if row[:1] == ["#"] and len(row) == width + 1 else row for row in cells]
    header = find_header(source.name, cells, reading, schema)
    above = header.rows_above_data
    # With commas, a cell too many is more likely to come from a number like 1,5.
    is_plausible = separator != "," or all(lines[0][0] in '"\r\n' for _, lines in head)
    if is_plausible and lacks_row_names(header, cells[above:]):
        cells[above - 1].insert(0, "")
        notice = f"{source.name}: the header is one cell short, so the first column names rows"
        notices = (*header.notices, notice)
        reading = replace(reading, header_row=above)
        header = replace(find_header(source.name, cells, reading, schema), notices=notices)
    return header, sum(len(lines) for _, lines in head[:above])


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
    lines = list(io.StringIO(block, newline=""))
    rows, lines_left = [], len(lines)
    for row, taken in _rows(chain(lines, later_lines), separator, file, number):
        rows.append(row)
        lines_left -= len(taken)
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
        if _LINE_END.search(note) or (_ONE_VALUE.fullmatch(note) and not is_set_apart):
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
) -> Iterator[tuple[list[str], list[str]]]:
    """Yield each row's cells, and its lines. `number` is that of the first row."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    read = partial(csv.reader, delimiter=separator)
    spaced_quote = re.compile(f'(^|{re.escape(separator)}) +"')
    taken: list[str] = []

    def taking() -> Iterator[str]:
        for line in lines:
            if len(line) > MAX_COLUMNS and not taken and _is_too_wide(line, separator):
                raise GainratioError(f"{file} has over {MAX_COLUMNS:,} columns, in row {number}")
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
                        "this row to a later one; replace each ditto mark with its value"
                    )
            # Spaces must be skipped for a quote after them to open a cell. Others are the user's.
            is_padded = separator != " " and (text[0] == " " or f"{separator} " in text)
            keeps_spaces = is_padded and not spaced_quote.search(text)
            yield next(read(taken)) if keeps_spaces else cells, taken.copy()
            taken.clear()
            number += 1
    except csv.Error:
        raise GainratioError(
            f"{file}, row {number}: a quote is opened and never closed; "
            'remove it, or double it in a quoted cell ("5"" disk")'
        ) from None


def _is_too_wide(line: str, separator: str) -> bool:
    """Count a line's cells without making them, which would take seconds and gigabytes."""
    if line.count(separator) < MAX_COLUMNS or separator == " ":
        return False
    if '"' in line:
        line = pl.Series([line]).str.replace_all('"[^"]*"?', "q").item()
    return line.rstrip("\r\n").removesuffix(separator).count(separator) >= MAX_COLUMNS


def _is_joined_by_dittos(cells: list[str], separator: str) -> bool:
    """Tell whether a cell holds just the end of one row and the start of a later one."""
    for index, cell in enumerate(cells):
        lines = _LINE_END.split(cell)
        end, start = lines[0].split(separator), lines[-1].split(separator)
        fits = (len(end), len(start)) == (len(cells) - index, index + 1)
        if fits and len(lines) > 1 and len(cells) > 1 and not (end[0] + start[-1]).strip():
            return True
    return False
