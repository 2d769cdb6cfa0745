"""CSV, TSV and the like. Polars reads regular text; the `csv` module reads or faults the rest."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

import numpy as np
import polars as pl

from gainratio.errors import GainratioError
from gainratio.io.header import HEAD_ROWS, Header, find_header
from gainratio.io.reading import Reading
from gainratio.io.source import MAX_LINE_BYTES, Source, lines_of
from gainratio.io.table import BATCH_CELLS, Table, folded
from gainratio.io.tidying import without_empty_rows
from gainratio.model.schema import Schema

SEPARATORS = ",;\t|"
DIALECT_LINES, DIALECT_CHARACTERS = 60, 20_000
_WHOLE = re.compile(r" *-?(0|[1-9]\d{0,14})")
_FRACTION = re.compile(r" *-?(0|[1-9]\d*)?\.\d+([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r" *-?[1-9]\d{0,2}\.\d{3}")

Types = Mapping[str, type[pl.DataType]]


class NotAllNumbers(Exception):
    """A column that began with plain numbers holds something else further down."""


class Delimited:
    def __init__(self, source: Source, reading: Reading, schema: Schema | None) -> None:
        self.source = source
        self.separator = _separator(source, reading.separator)
        rows = self._rows(source.lines(), 1)
        head = list(islice(rows, HEAD_ROWS + (reading.header_row or 0)))
        cells = [row for row, _ in head]
        if cells and _SEPARATOR_LINE.fullmatch(self.separator.join(cells[0])):
            cells[0] = []
        self.header: Header = find_header(source.name, cells, reading.header_row, schema)
        above = self.header.rows_above_data
        self.lines_above = head[above - 1][1] if above else 0
        self.sample = cells[above:]

    def number_types(self, reading: Reading) -> Types:
        """The columns that can be parsed as they are read, which takes half the time."""
        as_text = {folded(name) for name in (*reading.categorical, *reading.ignore)}
        as_text.add(folded(reading.target or self.header.names[-1]))
        if reading.decimal == "comma" or len(self.sample) < HEAD_ROWS // 2:
            return {}
        types: dict[str, type[pl.DataType]] = {}
        for at, name in enumerate(self.header.names):
            cells = [row[at] for row in self.sample if at < len(row) and row[at]]
            others = [cell for cell in cells if not _WHOLE.fullmatch(cell)]
            if not cells or folded(name) in as_text or not all(map(_FRACTION.fullmatch, others)):
                continue
            if not all(map(_MAYBE_THOUSANDS.fullmatch, others)):
                types[name] = pl.Float64
            # Digits of one width may be postcodes, with leading zeros further down.
            elif not others and (len(set(map(len, cells))) > 1 or len(cells[0].strip()) == 1):
                types[name] = pl.Int64
        return types

    def batches(self, types: Types) -> Iterator[Table]:
        """At least one. Rows without any content are left out."""
        schema = {name: types.get(name, pl.String) for name in self.header.names}
        number = self.header.rows_above_data + 1
        for frame in self._frames(schema):
            numbers = np.arange(number, number + frame.height)
            number += frame.height
            table = Table(
                self.source.name,
                frame,
                numbers,
                points_in_doubt=self.separator == ";",
                parsed_from_text=True,
                notices=self.header.notices,
            )
            yield without_empty_rows(table)

    def _frames(self, schema: Types) -> Iterator[pl.DataFrame]:
        yield pl.DataFrame(schema=schema)
        number = self.header.rows_above_data + 1
        blocks = self._blocks_of_rows()
        for block in blocks:
            if (frame := self._regular(block, schema)) is None:
                if any(dtype != pl.String for dtype in schema.values()):
                    raise NotAllNumbers
                lines = chain.from_iterable(map(lines_of, chain([block], blocks)))
                yield from self._irregular(lines, number)
                return
            yield frame
            number += frame.height

    def _blocks_of_rows(self) -> Iterator[bytes]:
        """The text below the header, not cut inside a quoted cell."""
        to_skip, held = self.lines_above, b""
        for block in self.source.blocks():
            if to_skip:
                *skipped, block = block.split(b"\n", to_skip)
                to_skip -= len(skipped)
            held += block
            is_open = b'"' in held and held.count(b'"') % 2
            if held and (not is_open or len(held) > MAX_LINE_BYTES):
                yield held
                held = b""
        if held:
            yield held

    def _regular(self, block: bytes, schema: Types) -> pl.DataFrame | None:
        separator = self.separator
        if b'"' in block and f'{separator} "'.encode() in block:
            return None
        try:
            frame = pl.read_csv(block, has_header=False, schema=schema, separator=separator)
        except pl.exceptions.PolarsError:
            return None
        # Polars pads a short row without a word, and only a null at the end can hide one.
        padded = frame.to_series(-1).is_null()
        if not padded.any() and b'"' not in block:
            return frame
        if b'"' in block:
            # It also pairs up quotes inside cells, as in 5" disk, and joins the lines between.
            cell = rf'(^|[\x{ord(separator):02x}\n])"(?:[^"]|"")*"'
            unquoted = pl.Series([block.decode()]).str.replace_all(cell, "${1}x")
            block = unquoted[0].encode()
            if b'"' in block:
                return None
        lines = pl.read_lines(block).to_series()
        if len(lines) != frame.height:
            return None
        lines = lines.filter(padded).str.strip_chars(" ")
        is_short = lines.str.count_matches(separator, literal=True) < len(schema) - 1
        return None if (is_short & (lines != "")).any() else frame

    def _irregular(self, lines: Iterable[str], number: int) -> Iterator[pl.DataFrame]:
        names = self.header.names
        width = len(names)
        least = width - (names[-1] in self.header.unnamed and len(self.header.unnamed) < width)
        rows = (row for row, _ in self._rows(lines, number))
        while batch := list(islice(rows, max(1, BATCH_CELLS // width))):
            for place, row in enumerate(batch):
                if len(row) != width:
                    if "".join(row[width:] if len(row) >= least else row).strip():
                        raise self._ragged(number + place, row)
                    batch[place] = row[:width] + [""] * (width - len(row))
            frame = pl.DataFrame(batch, dict.fromkeys(names, pl.String), orient="row")
            yield frame.select(column.replace("", None) for column in frame)
            number += len(batch)

    def _ragged(self, number: int, row: Sequence[str]) -> GainratioError:
        width = len(self.header.names)
        advice = "complete or remove the row"
        if len(row) > width:
            advice = f"a cell that holds {self.separator!r} needs double quotes"
        return GainratioError(
            f"{self.source.name}, row {number} has {len(row)} cells where the table has {width}; "
            f"{advice} (or give the --separator or --header-row)"
        )

    def _rows(self, lines: Iterable[str], number: int) -> Iterator[tuple[list[str], int]]:
        """Each row, with the number of lines read so far."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        ended = False

        def ended_lines() -> Iterator[str]:
            nonlocal ended
            yield from (line + "\n" for line in lines)
            ended = True

        reader = csv.reader(ended_lines(), delimiter=self.separator, skipinitialspace=True)
        try:
            for row in reader:
                if ended:
                    raise csv.Error
                yield row, reader.line_num
                number += 1
        except csv.Error:
            raise GainratioError(
                f"{self.source.name}, row {number}: a quote is opened and never closed"
            ) from None


_SEPARATOR_LINE = re.compile(r"sep=(.)", re.IGNORECASE)
"""Excel's way to state the separator, in the first line."""


def _separator(source: Source, stated: str | None) -> str:
    if stated is not None:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(stated, stated)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise GainratioError(f"--separator must be one character or 'tab', not {stated!r}")
        return separator
    lines = list(islice(source.lines(), DIALECT_LINES))
    if lines and (line := _SEPARATOR_LINE.fullmatch(lines[0])):
        return _separator(source, line[1])
    # Whole lines, where they are short enough, show the pattern best.
    sample = "\n".join(lines)[:DIALECT_CHARACTERS]
    if len(sample) == DIALECT_CHARACTERS:
        sample = sample.rsplit("\n", 1)[0]
    candidates = [separator for separator in SEPARATORS if separator in sample]
    if len(candidates) < 2:  # nothing to choose, and CleverCSV takes as long to import as Polars
        return candidates[0] if candidates else ","
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    if dialect is None or not dialect.delimiter:
        raise GainratioError(
            f"cannot tell what separates the cells of {source.name}; give --separator"
        )
    return dialect.delimiter
