"""C4.5 files as a table, so that every option and command applies to them too."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from gainratio.data.cases import UNKNOWN_CODE, Column
from gainratio.errors import GainratioError, Setting
from gainratio.io.bulk import read_block, reading_workers
from gainratio.io.formats.c45.data import MORE_THAN_COMMAS, UNKNOWN, Parser
from gainratio.io.formats.c45.names import Names, parse_names
from gainratio.io.source import Source, count_of
from gainratio.io.table import Table, require_plain_names
from gainratio.model.schema import Attribute, Kind


def c45_batches(declarations: Source, cases: Source, *, parse: bool) -> Iterator[Table]:
    """Checked and typed if `parse`; else each value as text, whether it is declared or not."""
    try:
        names = parse_names(declarations)
    except GainratioError as error:
        # Many published .names files are only prose.
        raise GainratioError(
            error.message, " (", Setting("separator", ","), f" reads {cases.name} as CSV)"
        ) from None
    declared = {column.name: column for column in names.columns}
    require_plain_names(declarations.name, declared)
    start = 1
    for frame in [_typed(cases, names)] if parse else _texts(cases, names):
        numbers = np.arange(start, start + frame.height)
        yield Table(cases.name, frame, numbers, "case", declared, names.schema.target.name)
        start += frame.height


def _typed(cases: Source, names: Names) -> pl.DataFrame:
    as_text = {column.name for column in names.columns if column.kind is Kind.IGNORED}
    parser = _parser(cases, names, as_text)
    return _frame(parser, list(parser.batches()), as_text)


def _texts(cases: Source, names: Names) -> Iterator[pl.DataFrame]:
    types = {column.name: pl.String for column in names.columns}
    first_line = 1
    for block in cases.blocks():
        frame = read_block(block, types, ",", quote_char=None)
        if frame is None or (frame := _if_plain(frame)) is None:
            parser = _parser(cases, names, set(types))
            frame = _frame(parser, [parser.by_line(block, first_line)], set(types))
        yield frame
        first_line += count_of(block, "\n")
    yield pl.DataFrame(schema=types)


def _if_plain(frame: pl.DataFrame) -> pl.DataFrame | None:
    """The values, unless some need the full syntax or are missing."""
    frame = frame.filter(~pl.all_horizontal(pl.all().is_null())).select(pl.all().str.strip_chars())
    frame = frame.with_columns(pl.nth(-1).str.strip_suffix("."))
    not_plain = rf"{MORE_THAN_COMMAS.pattern}|^$|\s\s|\s$|[^\S ]"
    if any(frame.select(pl.all().str.contains(not_plain).fill_null(True).any()).row(0)):
        return None
    return frame.select(pl.all().replace(UNKNOWN, None))


def _parser(cases: Source, names: Names, as_text: set[str]) -> Parser:
    """Text is read as a category that takes any number of values."""
    columns = tuple(
        Attribute(column.name, Kind.CATEGORY) if column.name in as_text else column
        for column in names.columns
    )
    limits = {**names.limits, **dict.fromkeys(as_text, math.inf)}
    return Parser(cases, Names(columns, names.target, limits), needs_class=False)


def _frame(parser: Parser, batches: list[list[Column]], as_text: set[str]) -> pl.DataFrame:
    def series(pair: tuple[Attribute, tuple[Column, ...]]) -> pl.Series:
        attribute, column = pair[0], np.concatenate(pair[1])
        if attribute.is_continuous:
            values = pl.Series(attribute.name, column, nan_to_null=attribute.kind is Kind.DATE)
            return values.cast(pl.Int32).cast(pl.Date) if attribute.kind is Kind.DATE else values
        labels = [str(value) for value in attribute.values]
        dtype = pl.String if attribute.name in as_text else pl.Enum(labels)
        column[column == UNKNOWN_CODE] = len(labels)
        return pl.Series(attribute.name, [*labels, None], dtype).gather(column.view(np.uint32))

    columns = zip(parser.attributes(), zip(*batches, strict=True), strict=True)
    n_rows = sum(len(batch[0]) for batch in batches)
    return pl.DataFrame(reading_workers().map(series, columns, n_rows))
