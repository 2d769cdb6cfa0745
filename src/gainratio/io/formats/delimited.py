"""CSV, TSV and the like. Polars reads regular text; the `csv` module reads or faults the rest."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
import polars as pl

from gainratio.errors import GainratioError, Setting
from gainratio.io.bulk import ahead, read_block
from gainratio.io.formats.header import HEAD_ROWS, Header, find_header, lacks_row_names
from gainratio.io.formats.layout import Layout
from gainratio.io.formats.plain_numbers import NotAllNumbers, PlainNumbers
from gainratio.io.formats.text_rows import SEPARATOR_LINE, rows_of, separator_of
from gainratio.io.reading import Reading
from gainratio.io.source import BLOCK_BYTES, MAX_LINE_BYTES, Source, count_of, lines_of, shown
from gainratio.io.table import LEAST_BATCH_ROWS, Table, batch_rows
from gainratio.model.numeric import Flags
from gainratio.model.schema import Schema
from gainratio.model.wording import counted

_CELL_BYTES = 8
_MOST_NOTES = 30
_TRIES_WITH_NUMBERS = 2
_ONE_VALUE = re.compile(rb"[-+.\w\x80-\xff]+")

Part = tuple[pl.DataFrame, Flags]
"""Some lines as rows, and which of them are rows indeed, not blank lines."""


class Delimited:
    def __init__(self, source: Source, reading: Reading, schema: Schema | None) -> None:
        self.source, self.reading = source, reading
        self.separator = separator_of(source, reading.separator)
        rows = rows_of(source.lines(), self.separator, source.name)
        head = list(islice(rows, HEAD_ROWS + (reading.header_row or 0)))
        cells = [[cell.lstrip(" ") for cell in row] for row, _ in head]
        if cells and SEPARATOR_LINE.fullmatch(self.separator.join(cells[0])):
            cells[0] = []
        self.header: Header = find_header(source.name, cells, reading.header_row, schema)
        above = self.header.rows_above_data
        self.lines_above = sum(text.count("\n") for _, text in head[:above])
        self.sample = cells[above:]
        # With commas, a cell too many is more likely to come from a number like 1,5.
        is_plausible = self.separator != "," or all(text[0] in '"\n' for _, text in head)
        if is_plausible and lacks_row_names(self.header, self.sample):
            cells[above - 1].insert(0, "")
            notice = f"{source.name}: the header is one cell short, so the first column names rows"
            header = find_header(source.name, cells, above, schema)
            self.header = replace(header, notices=(*self.header.notices, notice))
        self.about_notes: tuple[str, ...] = ()

    def text_batches(self) -> Iterator[Table]:
        """At least one, with every cell as the file has it."""
        numbers = self._numbers(as_text=set(self.header.names))
        read = partial(self._regular, numbers)
        return self._batches(numbers, ((block, read(block)) for block in self._blocks_of_rows()))

    def parsed_batches(self) -> list[Table]:
        """All of them, with the columns of plain numbers as numbers."""
        as_text: set[str] = set()
        tries = 0
        while True:
            numbers = self._numbers(as_text)
            blocks = ahead(partial(self._regular, numbers), self._blocks_of_rows())
            try:
                return list(self._batches(numbers, blocks))
            except NotAllNumbers as found:
                tries += 1
                as_text.update(found.names if tries < _TRIES_WITH_NUMBERS else self.header.names)

    def _numbers(self, as_text: Collection[str]) -> PlainNumbers:
        return PlainNumbers(self.header.names, self.sample, self.reading, as_text)

    def _batches(
        self, numbers: PlainNumbers, blocks: Iterator[tuple[bytes, Part | None]]
    ) -> Iterator[Table]:
        number = self.header.rows_above_data + 1

        def parts() -> Iterator[Part]:
            for block, part in blocks:
                if part is None:
                    rest = chain([block], (later for later, _ in blocks))
                    yield from self._irregular(chain.from_iterable(map(lines_of, rest)), number)
                else:
                    yield part
            yield pl.DataFrame(schema=numbers.types), np.ones(0, bool)

        for frame, is_row in parts():
            table = Table(
                self.source.name,
                numbers.completed(frame),
                np.arange(number, number + frame.height),
                points_in_doubt=self.separator == ";",
                is_untyped=True,
                headings=self.header.headings,
                parsed=numbers.parsed,
                notices=self.header.notices + self.about_notes,
            )
            number += frame.height
            yield table.where(pl.Series(is_row))

    def _blocks_of_rows(self) -> Iterator[bytes]:
        """The text below the header, not cut inside a quoted cell."""
        wide = len(self.header.names) * LEAST_BATCH_ROWS * _CELL_BYTES
        to_skip, held, is_open = self.lines_above, b"", False
        for block in self.source.blocks(min(max(BLOCK_BYTES, wide), MAX_LINE_BYTES)):
            if to_skip:
                *skipped, block = block.split(b"\n", to_skip)
                to_skip -= len(skipped)
            # Notes below the table may begin in one block and end in the next.
            has_rows = self.separator.encode() in block or len(block) > BLOCK_BYTES // 2
            if held and has_rows and (not is_open or len(held) > MAX_LINE_BYTES):
                yield held
                held = b""
            held += block
            is_open ^= bool(count_of(block, '"') % 2)
        if held := self._without_notes(held):
            yield held

    def _without_notes(self, block: bytes) -> bytes:
        """Last lines of one cell, such as a source or a count of rows, are not short rows."""
        if len(self.header.names) < 2:
            return block
        lines, notes = block.rsplit(b"\n", _MOST_NOTES), []
        while lines and self.separator.encode() not in (line := lines[-1]):
            is_set_apart = len(lines) > 1 and not lines[-2].strip()
            if line.count(b'"') % 2 or b"\n" in line:
                break
            if _ONE_VALUE.fullmatch(line) and not is_set_apart:
                break
            notes += [line.decode()] if lines.pop().strip() else []
        if notes:
            self.about_notes = (
                f"{self.source.name}: skipped {counted(len(notes), 'line')} below the table, "
                f"from {shown(notes[-1])}",
            )
        return b"\n".join([*lines, b""])

    def _regular(self, numbers: PlainNumbers, block: bytes) -> Part | None:
        """None if Polars might misread the block."""
        separator, width = self.separator, len(numbers.types)
        layout = Layout(block, separator)
        # Polars pairs up stray quotes too, and joins the lines between.
        if layout.has_stray_quotes or layout.may_have_dittos:
            return None
        options = {"null_values": numbers.null_values or None}
        frame = read_block(
            block, numbers.types, separator, decimal_comma=numbers.mark == "comma", **options
        )
        if frame is None or not numbers.is_sound(frame, block, layout):
            frame = read_block(block, numbers.text_types, separator)
        if frame is None:
            return None
        # Polars pads a short row without a word, and only a null at the end can hide one.
        if not frame.to_series(-1).has_nulls():
            return frame, np.ones(frame.height, bool)
        is_row = layout.widths == width
        is_even = len(is_row) == frame.height and (is_row | layout.is_blank).all()
        return (frame, is_row) if is_even else None

    def _irregular(self, lines: Iterable[str], number: int) -> Iterator[Part]:
        names = self.header.names
        width = len(names)
        least = width - bool(self.header.headings and names[-1] not in self.header.headings)
        rows = (row for row, _ in rows_of(lines, self.separator, self.source.name, number))
        while batch := list(islice(rows, batch_rows(width))):
            is_row = np.ones(len(batch), bool)
            for place, row in enumerate(batch):
                if len(row) != width:
                    if "".join(row[width:] if len(row) >= least else row).strip():
                        raise self._ragged(number + place, row)
                    is_row[place] = len(row) >= least or width == 1
                    batch[place] = row[:width] + [""] * (width - len(row))
            frame = pl.DataFrame(batch, dict.fromkeys(names, pl.String), orient="row")
            yield frame.select(pl.all().replace("", None)), is_row
            number += len(batch)

    def _ragged(self, number: int, row: Sequence[str]) -> GainratioError:
        width = len(self.header.names)
        advice = "complete or remove the row"
        if len(row) > width:
            advice = f"a cell that holds {self.separator!r} needs double quotes"
        return GainratioError(
            f"{self.source.name}, row {number} has {counted(len(row), 'cell')} "
            f"where the table has {width}; "
            f"{advice} (or give the ",
            Setting("separator"),
            " or ",
            Setting("header_row"),
            ")",
        )
