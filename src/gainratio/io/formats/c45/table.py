"""C4.5 files as a table, so that every option and command applies to them too."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from gainratio.data.cases import UNKNOWN_CODE, Column
from gainratio.errors import GainratioError, Setting
from gainratio.io.formats.c45 import (
    EMPTY_VALUE,
    UNKNOWN,
    blocks,
    encoded_columns,
    split_in_bulk,
    split_lines,
)
from gainratio.io.formats.c45.names import Names, name_of, names_below_prose, parse_names
from gainratio.io.source import Source
from gainratio.io.table import Table, require_plain_names
from gainratio.model.schema import Attribute, Kind
from gainratio.model.wording import shown


def c45_batches(declarations: Source, cases: Source, *, typed: bool) -> Iterator[Table]:
    """Read the cases checked and `typed`, or else as text, whether it is declared or not."""
    names, notices = _names(declarations, cases)
    declared = {column.name: column for column in names.columns}
    require_plain_names(declarations.name, declared)
    start = 1
    for frame in [_typed(cases, names)] if typed else _texts(cases, names):
        numbers = np.arange(start, start + frame.height)
        target, layout = names.schema.target.name, {**declarations.layout, **cases.layout}
        yield Table(
            cases.name, frame, numbers, "case", declared, target, layout=layout, notices=notices
        )
        start += frame.height


def _names(declarations: Source, cases: Source) -> tuple[Names, tuple[str, ...]]:
    """Read the declarations. Many published files have prose above them, or nothing else."""
    try:
        return parse_names(declarations), ()
    except GainratioError as error:
        head = "\n".join(islice(cases.lines(), 100)) if cases.path.exists() else ""
        _, first_case = next(split_lines(head, 1), (0, []))
        if names := names_below_prose(declarations, len(first_case)):
            return names, (f"{declarations.name}: skipped the text above the list of classes",)
        raise GainratioError(
            error.message, " (", Setting("separator", ","), f" reads {cases.name} as CSV)"
        ) from None


def _typed(cases: Source, names: Names) -> pl.DataFrame:
    # The user may still ask for an ignored column, so it is read as a category of any size.
    ignored = {column.name for column in names.columns if column.kind is Kind.IGNORED}
    declared = tuple(
        Attribute(column.name, Kind.CATEGORY) if column.name in ignored else column
        for column in names.columns
    )
    names = Names(declared, names.target, {**names.limits, **dict.fromkeys(ignored, math.inf)})
    columns, attributes = encoded_columns(cases, names, needs_class=False)
    frame = pl.DataFrame(list(map(_series, attributes, columns)))
    return frame.cast(dict.fromkeys(ignored, pl.String))


def _series(attribute: Attribute, column: Column) -> pl.Series:
    if attribute.is_continuous:
        values = pl.Series(attribute.name, column, nan_to_null=attribute.kind is Kind.DATE)
        return values.cast(pl.Int32).cast(pl.Date) if attribute.kind is Kind.DATE else values
    labels = [str(value) for value in attribute.values]
    column[column == UNKNOWN_CODE] = len(labels)
    return pl.Series(attribute.name, [*labels, None], pl.Enum(labels)).gather(
        column.view(np.uint32)
    )


def _texts(cases: Source, names: Names) -> Iterator[pl.DataFrame]:
    types = {column.name: pl.String for column in names.columns}
    for first_line, block in blocks(cases):
        if (frame := split_in_bulk(block, names)) is not None:
            yield frame.select(pl.all().replace(UNKNOWN, None))
            continue
        rows = []
        for number, texts in split_lines(block, first_line):
            if len(texts) != len(types):
                count = f"the line has {len(texts)} values, not {len(types)}"
                raise cases.error(f", line {number}: {count}")
            for name, text in zip(types, texts, strict=True):
                if not text.strip():
                    raise cases.error(f", line {number}, attribute {shown(name)}: {EMPTY_VALUE}")
            rows.append([None if text.strip() == UNKNOWN else name_of(text) for text in texts])
        yield pl.DataFrame(rows, types, orient="row")
    yield pl.DataFrame(schema=types)
