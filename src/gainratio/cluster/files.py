"""Parquet files to cases in partitions, read as the commands would read them as one file.

Every worker must see the files under the same paths.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gainratio.cluster.connection import rows_per_task
from gainratio.cluster.partitions import Partitions
from gainratio.cluster.summaries import ColumnSummary, TableSummary, without_row_numbers
from gainratio.cluster.tasks import computed, each, shared
from gainratio.data.cases import UNKNOWN_CODE, Cases
from gainratio.data.columns import Coded, Raw, as_coded
from gainratio.data.frames import read_polars
from gainratio.data.times import read_local
from gainratio.errors import GainratioError, Setting
from gainratio.io import labelled
from gainratio.io.formats.parquet import parquet_header, parquet_rows, shape_of
from gainratio.io.inference.by_schema import SchemaReader
from gainratio.io.parts import find_files
from gainratio.io.reading import Reading
from gainratio.io.source import Source
from gainratio.io.table import Table
from gainratio.model.numeric import Floats
from gainratio.model.schema import Schema
from gainratio.model.wording import shown

_TEXT = (pl.String, pl.Categorical, pl.Enum)


class FileSlice(NamedTuple):
    """Some rows of a file."""

    source: Source
    start: int
    n_rows: int

    def read(self, types: pl.Schema) -> Table:
        frame = parquet_rows(self.source, types, self.start, self.n_rows)
        return Table(self.source.name, frame, np.arange(frame.height) + self.start + 1)


def find_parts(pattern: Path) -> tuple[Table, list[FileSlice]]:
    """A table of no rows that has the files' columns, and parts that each fit a task."""
    files = find_files(pattern)
    shapes = computed(each(shape_of, map(shared, files)))
    if not any(n_rows for _, n_rows in shapes):
        raise GainratioError(f"{files[0].name} has no rows of data, nor has any other part")
    header = parquet_header(str(pattern), files, shapes)
    size = rows_per_task(header.frame.width)
    return header, [
        FileSlice(file, start, size)
        for file, (_, n_rows) in zip(files, shapes, strict=True)
        for start in range(0, n_rows, size)
    ]


@dataclass(frozen=True)
class _ReadingPlan:
    """How every part is read."""

    types: pl.Schema
    reading: Reading
    target: str
    weighing: dict[str, str]
    not_classes: tuple[Any, ...] = ()
    """Labels that only the whole table shows to be gaps."""


class _StandInTable(Table):
    def fault(self, column: str, faulty: pl.Series, *cause: str | Setting) -> GainratioError:
        """Name a faulty cell by its value, since these rows are in no file."""
        cell = self.frame[column][faulty.arg_true()[0]]
        return GainratioError(f"{self.file}, column {shown(column)}: {shown(cell)} ", *cause)


def training_partitions(pattern: Path, reading: Reading) -> tuple[Partitions, list[str]]:
    """Read the files into cases, without class weights, and return the notices too."""
    header, parts = find_parts(pattern)
    types = header.frame.schema
    weighing = labelled.weighing_columns(header, reading)
    target = labelled.target_column(header, reading, list(weighing.values()))
    plan = _ReadingPlan(types, reading, target, weighing)
    while True:
        summary = TableSummary.of(_summary, [shared(part) for part in parts], plan)
        table = _stand_in(header.file, summary, plan)
        table = replace(
            table, index=header.index, lost_orders=header.lost_orders, left_out=header.left_out
        )
        cases, notices = labelled.cases_to_learn(table, plan.reading)
        is_gap = SchemaReader(cases.schema, reading).classes(table, target)[0] == UNKNOWN_CODE
        if not is_gap.any():
            break
        gaps = table.frame[target].filter(is_gap).unique()
        plan = replace(plan, not_classes=(*plan.not_classes, *gaps))
    by_name = dict(zip(types, summary.columns, strict=True))
    schema = without_row_numbers(cases.schema, [by_name[a.name] for a in cases.schema.attributes])
    schema = replace(schema, attributes=tuple(map(labelled.with_keeping_option, schema.attributes)))
    for attribute in schema.attributes:
        subject = f"{pattern}: column {shown(attribute.name)}"
        by_name[attribute.name].require_settled(attribute, subject)
    filled = [shared(part) for part, size in zip(parts, summary.sizes, strict=True) if size]
    scale = summary.totals["counted"] / summary.totals["weighted"]
    encoded = each(_encoded, filled, plan, schema, scale)
    notices += labelled.about_unlabelled(header, int(summary.totals["unlabelled"]), target)
    return Partitions.of(encoded), notices


def _counting_rows(part: FileSlice, plan: _ReadingPlan) -> tuple[Table, dict[str, Floats], int]:
    """The rows with a class and a weight, each option's factors, and the rows without a class."""
    table = part.read(plan.types)
    labels = table.frame[plan.target]
    has_class = labelled.marks_labelled(table, plan.target, plan.reading)
    if plan.not_classes:
        has_class &= ~labels.is_in(list(plan.not_classes)).fill_null(False)
    table = table.where(has_class)
    factors = dict.fromkeys(("count", "weight"), np.ones(table.frame.height))
    for option, name in plan.weighing.items():
        factors[option] = labelled.weight_factors(table, plan.reading, option, name)
    counts = factors["count"] * factors["weight"] > 0
    factors = {option: column[counts] for option, column in factors.items()}
    return table.where(pl.Series(counts)), factors, len(labels) - len(counts)


def _summary(part: FileSlice, plan: _ReadingPlan) -> TableSummary:
    table, factors, n_unlabelled = _counting_rows(part, plan)
    coded = {plan.target, *map(table.find, plan.reading.categorical)}
    coded.update(labelled.declared_orders(table, plan.reading))
    unread = {*plan.weighing.values(), *map(table.find, plan.reading.ignore)} - {plan.target}

    def summarise(column: pl.Series) -> ColumnSummary:
        if column.name in unread or not _is_read(column.dtype):
            return ColumnSummary()
        raw = read_polars(column) if column.name in coded else read_local(column)
        return ColumnSummary.of(as_coded(raw) if column.name in coded else raw)

    totals = {
        "unlabelled": n_unlabelled,
        "counted": factors["count"].sum(),
        "weighted": float(factors["count"] @ factors["weight"]),
    }
    columns = [summarise(column) for column in table.frame]
    return TableSummary([table.frame.height], columns, totals)


def _is_read(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype.is_temporal() or dtype in (*_TEXT, pl.Boolean)


def _stand_in(file: str, summary: TableSummary, plan: _ReadingPlan) -> Table:
    """The summary's stand-in, as a table of the files' own types."""
    n_rows, target, names = sum(summary.sizes), plan.target, plan.types.names()
    if not n_rows:
        raise GainratioError(f"{file}: no row has both a class in {target!r} and a weight above 0")
    subject = f"{file}: the target {target!r}"
    raws = zip(names, summary.stand_in(names.index(target), subject), strict=True)
    if not summary.columns[names.index(target)].n_known:
        raise GainratioError(f"{subject} is {plan.types[target]}, not classes")
    frame = pl.DataFrame({name: _as_series(raw, plan.types[name]) for name, raw in raws})
    frame = frame.with_columns(pl.lit(1).alias(name) for name in set(plan.weighing.values()))
    tallies = {
        name: {**column.rows, None: n_rows - column.n_known}
        for name, column in zip(names, summary.columns, strict=True)
        if plan.types[name] in _TEXT and column.hashes is None
    }
    return _StandInTable(file, frame, np.arange(frame.height), tallies=tallies)


def _as_series(raw: Raw, dtype: pl.DataType) -> pl.Series:
    if not isinstance(raw, Coded):
        # A summary has times as their own clocks show them, and so without a zone.
        column = pl.Series(raw, nan_to_null=True)
        return column if column.dtype == pl.Datetime else column.cast(dtype)
    if not raw.values:
        return pl.Series(dtype=dtype).extend_constant(None, len(raw.codes))
    values = pl.Series(raw.values, strict=False).cast(dtype)
    return values.extend_constant(None, 1).gather(raw.codes)  # UNKNOWN_CODE counts from the end


def _encoded(part: FileSlice, plan: _ReadingPlan, schema: Schema, scale: float) -> Cases:
    """Encode one part. `scale` brings the relative weights to a mean of 1."""
    table, factors, _ = _counting_rows(part, plan)
    unweighted = replace(plan.reading, count=None, weight=None)
    cases, *_ = labelled.cases_by_schema(table, schema, unweighted, None)
    return replace(cases, weights=factors["count"] * (factors["weight"] * scale))
