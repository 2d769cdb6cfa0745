"""The public reader: any supported file as a typed Polars frame."""

import os
import warnings
from dataclasses import fields
from typing import Any

import polars as pl

from gainratio.errors import GainratioError, GainratioWarning, Message, Setting
from gainratio.io.formats import whole_table
from gainratio.io.inference import Typed, whole_if_possible
from gainratio.io.inference.kinds import typed_columns
from gainratio.io.reading import Reading
from gainratio.io.source import opened
from gainratio.parsing import missing

_FOR_TRAINING = ("count", "weight", "class_weight")
WEIGHT_COLUMN = "row_weight"


def read_table(path: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """Read CSV, TSV, Excel, Parquet, ARFF or C4.5 files as the `gainratio` command does.

    The columns are numbers, dates, booleans and categories, with a null for each unknown value,
    so that the estimators take them as they are. The keywords are the command's reading options,
    such as `sheet="2024"`, `decimal="comma"` or `categorical=["region"]`. What was merged, skipped
    or taken as unknown is reported as a `GainratioWarning`. A weighted ARFF file gets a last
    column, `row_weight`.
    """
    frame, notices = _read(os.fspath(path), _reading(options))
    for notice in notices:
        warnings.warn(notice, GainratioWarning, stacklevel=2)
    return frame


def _reading(options: dict[str, Any]) -> Reading:
    if unusable := [name for name in _FOR_TRAINING if name in options]:
        raise GainratioError(f"{unusable[0]} is no option of read_table: give weights to the model")
    if "ordered" in options:
        raise GainratioError("ordered is no option of read_table: give the model ordered_features")
    for name in options.keys() & {
        option.name for option in fields(Reading) if option.default == ()
    }:
        given = options[name]
        options[name] = tuple(map(str, [given] if isinstance(given, str | int | float) else given))
    if options.get("sheet") is not None:
        options["sheet"] = str(options["sheet"])
    return Reading(**options)


def _read(path: str, reading: Reading) -> tuple[pl.DataFrame, list[str]]:
    with opened(path, reading.encoding) as source:
        table = whole_table(source, reading)
    target = reading.target and table.column_named(reading.target, "for ", Setting("target"))
    ignored = {table.column_named(name, "for ", Setting("ignore")) for name in reading.ignore}
    asked_for = {target, *map(table.find, (*reading.categorical, *reading.numeric))}
    ignored |= {name for name, each in table.declared.items() if each.kind == "ignored"} - asked_for
    left_out = [name for name in table.left_out if name not in asked_for | ignored]
    ignored.update(left_out)
    typed = typed_columns(table, reading, target)
    kept = [column for name, column in typed.items() if name not in ignored]
    notes = [
        Message(f"column {column.values.name!r}: ", note)
        for column in kept
        for note in column.notes
        if column.is_changed
    ]
    notes += [
        Message(
            f"left out column {name!r}: {table.left_out[name]} (",
            Setting("categorical", name),
            " keeps it)",
        )
        for name in left_out
    ]
    notes += [
        Message(f"column {name!r} is ordered only for a model with ordered_features={[name]!r}")
        for name, each in table.declared.items()
        if each.is_ordered and name != (target or table.target) and name not in ignored
    ]
    frame = pl.DataFrame([_series(column) for column in kept])
    if not reading.known:
        frame = _without_false_orders(
            frame, asked_for | set(map(table.find, reading.keep_spellings))
        )
    if table.repeats is not None and (table.repeats != 1).any():
        if WEIGHT_COLUMN in frame.columns:
            raise GainratioError(f"{table.file} has row weights, and a column {WEIGHT_COLUMN!r}")
        frame = frame.with_columns(pl.Series(WEIGHT_COLUMN, table.repeats))
    return frame, [*table.notices, *notes]


def _without_false_orders(frame: pl.DataFrame, as_given: set[str | None]) -> pl.DataFrame:
    """Make a `Categorical` of each `Enum` that says no more than its cells do.

    Polars gives an `Enum` to pandas and Arrow as ordered, and it would be cut by the alphabet.
    """
    return frame.cast(
        {
            column.name: pl.Categorical(pl.Categories.random())
            for column in frame
            if isinstance(column.dtype, pl.Enum)
            and column.name not in as_given
            and column.dtype.categories.is_sorted()
            and column.n_unique() - column.has_nulls() == len(column.dtype.categories)
        }
    )


def _series(column: Typed) -> pl.Series:
    values = whole_if_possible(missing.without(column.values, ()))
    if not column.is_categorical or values.dtype in (pl.Enum, pl.Boolean):
        return values
    # Only the type can tell an estimator that these numbers or dates are categories.
    labels = values.drop_nulls().unique().sort().cast(pl.String)
    return values.cast(pl.String).cast(pl.Enum(labels))
