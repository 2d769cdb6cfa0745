"""From a user's table to cases and rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from gainratio.data.attributes import (
    UnsuitableTarget,
    categorical_attribute,
    infer_attribute,
    infer_target,
)
from gainratio.data.cases import UNKNOWN_CODE, Cases, Column, Rows
from gainratio.data.categories import recode, unseen_rows
from gainratio.data.cells import as_label
from gainratio.data.columns import Coded, Raw, as_coded, length, take
from gainratio.data.continuous import as_floats
from gainratio.data.matching import chosen_places, places_of, require_distinct
from gainratio.data.tables import Table, as_table, default_name, read_column
from gainratio.data.weights import case_weights
from gainratio.errors import GainratioError
from gainratio.kernels.threads import Workers
from gainratio.model.arrays import Flags, Floats, Ints
from gainratio.model.schema import Attribute, Kind, Schema

__all__ = ["UnsuitableTarget", "count_unseen", "encode_cases", "encode_rows", "training_cases"]

T = TypeVar("T")

_ONE_THREAD = Workers(1)
_STEPS_PER_VALUE = 0.25


def training_cases(
    table: Any,
    labels: Any,
    weights: Any = None,
    *,
    categorical: Any = (),
    ignored: Any = (),
    declared: Mapping[str, Attribute] = {},
    target_name: str = "class",
    workers: Workers = _ONE_THREAD,
) -> Cases:
    """Find a table's schema and encode its rows, leaving out those of weight 0.

    `categorical` and `ignored` pick columns by name or position. `declared` holds attributes,
    the target too, that a file has fixed; a category without values gets them from the rows.
    """
    table = as_table(table)
    if table.n_rows and not table.n_columns:
        raise GainratioError(
            f"the table has 0 feature(s) (shape=({table.n_rows}, 0)) "
            "while a minimum of 1 is required."
        )
    coded, kept_weights, kept = _labelled(table, labels, weights, target_name)
    target = declared.get(target_name)
    if target is None or not target.values:
        found = _about(f"the target {target_name!r}", infer_target, target_name, coded)
        target = _completed(target, found)
    classes = _classes(target, coded)

    names = table.names or [default_name(place) for place in range(table.n_columns)]
    require_distinct(names, names)
    as_categories, left_out = chosen_places(categorical, names), chosen_places(ignored, names)

    def encode(place: int) -> tuple[Attribute, Column | None]:
        name = names[place]
        attribute = Attribute(name, Kind.IGNORED) if place in left_out else declared.get(name)
        if attribute and attribute.kind is Kind.IGNORED:
            return attribute, None
        raw = take(table.read(place), kept)
        if not (attribute and (attribute.is_continuous or attribute.values)):
            if place in as_categories:
                raw = as_coded(raw)
                attribute = _completed(attribute, categorical_attribute(name, raw))
            else:
                attribute = _completed(attribute, infer_attribute(name, raw))
        return attribute, _encoded(attribute, raw)

    encoded = workers.map(
        lambda place: _about(f"column {names[place]!r}", encode, place),
        range(len(names)),
        table.n_rows * len(names) * _STEPS_PER_VALUE,
    )
    attributes, columns = zip(*encoded, strict=True)
    schema = Schema(attributes, target, table.named)
    return Cases(schema, list(columns), len(classes), classes, kept_weights)


def encode_rows(
    schema: Schema,
    table: Any,
    attributes: Sequence[int] | None = None,
    workers: Workers = _ONE_THREAD,
) -> Rows:
    """Encode some attributes, or all. The table needs no others. Unseen values are unknown."""
    table = as_table(table)
    wanted = _not_ignored(schema, attributes)
    columns: list[Column | None] = [None] * len(schema.attributes)
    places = dict(zip(wanted, places_of(schema, table, wanted), strict=True))

    def encode(index: int) -> None:
        attribute = schema.attributes[index]
        read = table.read if attribute.is_continuous else table.read_to_match
        columns[index] = _encoded(attribute, read(places[index]))

    workers.map(
        lambda index: _about(f"column {schema.attributes[index].name!r}", encode, index),
        wanted,
        table.n_rows * len(wanted) * _STEPS_PER_VALUE,
    )
    return Rows(schema, columns, table.n_rows)


def encode_cases(
    schema: Schema,
    table: Any,
    labels: Any,
    weights: Any = None,
    *,
    attributes: Sequence[int] | None = None,
    workers: Workers = _ONE_THREAD,
) -> Cases:
    """Labelled rows by an existing schema, leaving out those of weight 0."""
    table = as_table(table)
    coded, kept_weights, kept = _labelled(table, labels, weights, schema.target.name)
    classes = _classes(schema.target, coded)
    columns = encode_rows(schema, table, attributes, workers).columns
    if kept is not None:
        columns = [None if column is None else column[kept] for column in columns]
    return Cases(schema, columns, len(classes), classes, kept_weights)


def count_unseen(
    schema: Schema, table: Any, attributes: Sequence[int] | None = None
) -> dict[str, int]:
    """For each column that has any, how many rows hold a value that training never saw."""
    table = as_table(table)
    wanted = [a for a in _not_ignored(schema, attributes) if schema.attributes[a].is_categorical]
    counts = {}
    for index, place in zip(wanted, places_of(schema, table, wanted), strict=True):
        attribute = schema.attributes[index]
        if count := int(unseen_rows(attribute, table.read_to_match(place)).sum()):
            counts[attribute.name] = count
    return counts


def _about(subject: str, function: Callable[..., T], *arguments: Any) -> T:
    """The code that reads a column does not know its name, so its errors get their subject here."""
    try:
        return function(*arguments)
    except GainratioError as error:
        raise type(error)(f"{subject} {error}") from None


def _not_ignored(schema: Schema, attributes: Sequence[int] | None) -> list[int]:
    asked = range(len(schema.attributes)) if attributes is None else attributes
    return [a for a in asked if schema.attributes[a].kind is not Kind.IGNORED]


def _completed(declared: Attribute | None, found: Attribute) -> Attribute:
    if declared is None:
        return found
    return replace(found, reading=declared.reading, note=found.note or declared.note)


def _encoded(attribute: Attribute, raw: Raw) -> Column | None:
    if attribute.is_categorical:
        return recode(attribute, as_coded(raw))
    return as_floats(attribute.kind, raw) if attribute.is_continuous else None


def _labelled(
    table: Table, labels: Any, weights: Any, target_name: str
) -> tuple[Coded, Floats, Flags | None]:
    """The labels and weights of the rows that count, and which those are (None for all)."""
    if not table.n_rows:
        raise GainratioError("the table has no rows")
    raw = _about(f"the target {target_name!r}", read_column, labels)
    if length(raw) != table.n_rows:
        raise GainratioError(f"there are {length(raw):,} labels for {table.n_rows:,} rows")
    floats = _about("the weight", case_weights, weights, table.n_rows)
    if weights is None or floats.all():
        return as_coded(raw), floats, None
    kept = floats > 0
    return as_coded(take(raw, kept)), floats[kept], kept


def _classes(target: Attribute, labels: Coded) -> Ints:
    classes = _about(f"the target {target.name!r}", recode, target, labels)
    if classes.min() == UNKNOWN_CODE:
        if len(strange := labels.codes[unseen_rows(target, labels)]):
            label = as_label(labels.values[strange[0]])
            raise GainratioError(f"the class {label!r} is not one that the model was trained on")
        raise GainratioError(
            f"the target {target.name!r} is unknown in {np.count_nonzero(classes < 0):,} "
            f"of {len(classes):,} rows: drop them or fill them in"
        )
    return classes.astype(np.int32)
