"""Parquet files to cases in partitions, read as the commands would read them as one file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pandas.util import hash_array

from gainratio.cluster.census import Census, distinct_range, smallest
from gainratio.cluster.partitions import Partitions
from gainratio.cluster.parts import Part, about_folders, find_files, find_parts
from gainratio.cluster.tasks import each, merged, shared
from gainratio.data import from_polars
from gainratio.data.cases import UNKNOWN_CODE, Cases
from gainratio.data.columns import Coded, as_coded
from gainratio.errors import GainratioError
from gainratio.io import labelled
from gainratio.io.inference.by_schema import SchemaReader
from gainratio.io.reading import Reading
from gainratio.io.source import shown
from gainratio.io.table import Table
from gainratio.model.numeric import Floats
from gainratio.model.schema import Schema

_TEXT = (pl.String, pl.Categorical, pl.Enum)


@dataclass(frozen=True)
class _Plan:
    """How every part is read."""

    types: pl.Schema
    reading: Reading
    target: str
    weighing: dict[str, str]
    not_classes: tuple[Any, ...] = ()
    """Labels that only the whole table shows to be gaps."""


class _Survey(NamedTuple):
    n_unlabelled: int
    sizes: list[int]
    """Each part's rows that have a class and a weight."""
    counted: float
    weighed: float
    """Their total by --count alone, and by --count and --weight."""
    columns: dict[str, Census]
    first_hashes: NDArray[np.uint64]
    """Of the first column, which is left out if it only numbers the rows."""


class _StandIn(Table):
    def fault(self, column: str, faulty: pl.Series, cause: str) -> GainratioError:
        """Its rows are no file's, so the value must do for finding the cell."""
        cell = self.frame[column][faulty.arg_true()[0]]
        return GainratioError(f"{self.file}, column {shown(column)}: {shown(cell)} {cause}")


def training_partitions(pattern: Path, reading: Reading) -> tuple[Partitions, list[str]]:
    """The cases, without class weights, and the notices."""
    files = find_files(pattern)
    types, parts = find_parts(files)
    header = Table(str(pattern), pl.DataFrame(schema=types), np.empty(0, np.int64))
    weighing = labelled.weighing_columns(header, reading)
    target = labelled.target_column(header, reading, list(weighing.values()))
    plan = _Plan(types, replace(reading, class_weight=None), target, weighing)
    while True:
        survey = merged(_merged_survey, each(_survey, map(shared, parts), plan))
        table = _stand_in(header.file, survey, plan)
        cases, notices = labelled.cases_to_learn(table, plan.reading)
        is_gap = SchemaReader(cases.schema, reading).classes(table, target) == UNKNOWN_CODE
        if not is_gap.any():
            break
        gaps = table.frame[target].filter(is_gap).unique()
        plan = replace(plan, not_classes=(*plan.not_classes, *gaps))
    for attribute in cases.schema.attributes:
        subject = f"{pattern}: column {shown(attribute.name)}"
        survey.columns[attribute.name].require_settled(attribute, subject)
    filled = [shared(part) for part, size in zip(parts, survey.sizes, strict=True) if size]
    encoded = each(_encoded, filled, plan, cases.schema, survey.counted / survey.weighed)
    notices += labelled.about_unlabelled(header, survey.n_unlabelled, target)
    return Partitions.of(encoded), [*about_folders(files), *notices]


def _counting_rows(part: Part, plan: _Plan) -> tuple[Table, dict[str, Floats], int]:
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


def _survey(part: Part, plan: _Plan) -> _Survey:
    table, factors, n_unlabelled = _counting_rows(part, plan)
    coded = {plan.target, *map(table.find, plan.reading.categorical)}
    unread = {*plan.weighing.values(), *map(table.find, plan.reading.ignore)} - {plan.target}

    def census(column: pl.Series) -> Census:
        if column.name in unread or not _is_read(column.dtype):
            return Census()
        raw = from_polars.read(column)
        return Census.of(as_coded(raw) if column.name in coded else raw)

    first = table.frame.to_series(0)
    numbers = (
        first.drop_nulls().cast(pl.Float64)
        if first.dtype.is_numeric()
        else pl.Series(dtype=pl.Float64)
    )
    return _Survey(
        n_unlabelled,
        [table.frame.height],
        factors["count"].sum(),
        float(factors["count"] @ factors["weight"]),
        {column.name: census(column) for column in table.frame},
        smallest(hash_array(numbers.to_numpy())),
    )


def _is_read(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype in (*_TEXT, pl.Boolean, pl.Date, pl.Datetime)


def _merged_survey(parts: list[_Survey]) -> _Survey:
    return _Survey(
        sum(part.n_unlabelled for part in parts),
        [size for part in parts for size in part.sizes],
        sum(part.counted for part in parts),
        sum(part.weighed for part in parts),
        {name: Census.merged([p.columns[name] for p in parts]) for name in parts[0].columns},
        smallest(np.concatenate([part.first_hashes for part in parts])),
    )


def _stand_in(name: str, survey: _Survey, plan: _Plan) -> Table:
    n_rows, target = sum(survey.sizes), plan.target
    if not n_rows:
        raise GainratioError(f"{name}: no row has both a class in {target!r} and a weight above 0")
    survey.columns[target].require_classes(f"{name}: the target {target!r}")
    columns = {
        column: _as_series(census, plan.types[column]) for column, census in survey.columns.items()
    }
    height = max(map(len, columns.values()))
    if not len(columns[target]):
        raise GainratioError(f"{name}: the target {target!r} is {plan.types[target]}, not classes")
    first = plan.types.names()[0]
    is_plain = survey.columns[first].extremes is not None
    if is_plain and distinct_range(survey.first_hashes)[1] >= n_rows:
        known = columns[first].cast(pl.Float64)
        if (known == known.floor()).all() and known.abs().lt(2**53).all():
            columns[first] = pl.Series(range(height))
    columns |= dict.fromkeys(plan.weighing.values(), pl.repeat(1, height, eager=True))
    frame = pl.DataFrame(
        {
            column: own.extend_constant(own[0] if column == target else None, height - len(own))
            for column, own in columns.items()
        }
    )
    tallies = {
        column: {**census.rows, None: n_rows - census.n_known}
        for column, census in survey.columns.items()
        if plan.types[column] in _TEXT and census.hashes is None
    }
    return _StandIn(name, frame, np.arange(height), tallies=tallies)


def _as_series(census: Census, dtype: pl.DataType) -> pl.Series:
    raw = census.stand_in()
    if not isinstance(raw, Coded):
        return pl.Series(raw).cast(dtype)
    if not raw.values:
        return pl.Series(dtype=dtype)
    return pl.Series(raw.values, strict=False).cast(dtype).gather(raw.codes)


def _encoded(part: Part, plan: _Plan, schema: Schema, scale: float) -> Cases:
    """`scale` brings the relative weights to a mean of 1."""
    table, factors, _ = _counting_rows(part, plan)
    unweighted = replace(plan.reading, count=None, weight=None)
    cases, *_ = labelled.cases_by_schema(table, schema, unweighted, None)
    return replace(cases, weights=factors["count"] * (factors["weight"] * scale))
