"""From a user's table to cases to learn from and rows to predict."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np

from gainratio._runtime.threads import ONE_THREAD, Workers
from gainratio.data.cases import UNKNOWN_CODE, Cases, Column, Rows
from gainratio.data.categories import (
    code_of,
    in_order,
    in_own_order,
    lookup_of,
    recode,
    unseen_rows,
)
from gainratio.data.columns import (
    LARGEST_EXACT,
    Coded,
    Raw,
    as_coded,
    as_label,
    from_list,
    holds_float32,
    length,
    plain,
    take,
)
from gainratio.data.continuous import as_floats
from gainratio.data.identifiers import NUMBERING_NOTE, is_row_number
from gainratio.data.infer import (
    UnsuitableTarget,
    categorical_attribute,
    infer_attribute,
    infer_target,
)
from gainratio.data.mismatches import Mismatches
from gainratio.data.tables import (
    TableView,
    as_table,
    by_columns,
    chosen_indices,
    column_indices,
    default_name,
    read_column,
    require_distinct,
)
from gainratio.data.times import read_local, typed_clock, without_zone
from gainratio.data.weights import case_weights
from gainratio.errors import GainratioError
from gainratio.model.numeric import Flags, Floats, Ints
from gainratio.model.schema import CLOCK_KINDS, DATE_KINDS, Attribute, Kind, Schema
from gainratio.parsing.missing import gap_numbers
from gainratio.parsing.numbers import plain_number

T = TypeVar("T")

MOST_CLASSES = 5000
"""A matrix of costs has a cell for each pair, and a row's probabilities one for each class."""
_STEPS_PER_VALUE = 0.25
_PYTHON_ROWS = 10_000
"""A column costs Python about as much as these rows cost NumPy, and threads do not share that."""

TextReader = Callable[[str, Any, Coded, bool], tuple[Attribute | None, Raw]]
"""From a name, a column, its values and whether it must be numbers, to the values as a file would
have them, after their attribute if that is settled."""


def training_cases(
    table: Any,
    labels: Any,
    weights: Any = None,
    *,
    categorical: Any = (),
    numeric: Any = (),
    ignored: Any = (),
    declared: Mapping[str, Attribute] = {},
    target_name: str = "class",
    workers: Workers = ONE_THREAD,
    read_text: TextReader | None = None,
) -> Cases:
    """Find a table's schema and encode its rows, leaving out those of weight 0.

    `categorical`, `numeric` and `ignored` pick columns by name or position. `declared` holds
    attributes, the target too, that a file has fixed; a category without values gets them from
    the rows. Without `read_text`, all text is categories.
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
        found = about(f"the target {target_name!r}", infer_target, target_name, coded)
        target = _completed(target, found)
    if len(target.values) > MOST_CLASSES:
        raise UnsuitableTarget(
            f"the target {target_name!r} has {len(target.values):,} classes, "
            f"and the limit is {MOST_CLASSES:,}"
        )
    classes = _classes(target, coded)

    is_float32 = table.matrix is not None and table.matrix.dtype == np.float32
    if table.matrix is not None:
        table = by_columns(table.matrix, workers)
    names = table.names or [default_name(index) for index in range(table.n_columns)]
    require_distinct(names, names)
    as_categories, left_out = chosen_indices(categorical, names), chosen_indices(ignored, names)
    as_numbers = chosen_indices(numeric, names)
    if both := as_categories & as_numbers:
        raise GainratioError(f"column {names[min(both)]!r} cannot be both categorical and numeric")

    def encode(index: int) -> tuple[Attribute, Column | None]:
        name = names[index]
        attribute = Attribute(name, Kind.IGNORED) if index in left_out else declared.get(name)
        if attribute and attribute.kind is Kind.IGNORED:
            return attribute, None
        column = table.column_at(index)
        if not (attribute or index in as_categories) and (clock := typed_clock(column)):
            return Attribute(name, clock[0]), clock[1] if kept is None else clock[1][kept]
        raw = take(read_column(column), kept)
        is_open = not (attribute or index in as_categories)
        if read_text and is_open and isinstance(raw, Coded):
            attribute, raw = read_text(name, column, raw, index in as_numbers)
        is_inferred = not (attribute and (attribute.is_continuous or attribute.values))
        if attribute is None or is_inferred:
            if index in as_categories:
                raw = as_coded(raw)
                attribute = _completed(attribute, categorical_attribute(name, raw))
            else:
                attribute = _completed(attribute, infer_attribute(name, raw))
            if attribute.values and isinstance(raw, Coded) and raw.texts and raw.all_occur:
                return attribute, in_own_order(attribute, raw)
        if attribute.kind in DATE_KINDS and is_inferred:
            local = take(read_local(column), kept)
            attribute = infer_attribute(name, local)
            raw = local if attribute.takes_local_day else raw
        if attribute.kind is Kind.NUMBER and (is_float32 or holds_float32(raw)):
            attribute = replace(attribute, is_float32=True)
        return attribute, encoded(attribute, raw)

    def encode_unless_id(index: int) -> tuple[Attribute, Column | None]:
        attribute, column = about(f"column {names[index]!r}", encode, index)
        if index in as_categories or index in as_numbers:
            return replace(attribute, is_chosen=True), column
        is_number = attribute.kind is Kind.NUMBER and attribute.name not in declared
        if table.named and is_number and is_row_number(names, index, cast(Floats, column)):
            return Attribute(attribute.name, Kind.IGNORED, note=NUMBERING_NOTE), None
        return attribute, column

    steps = (table.n_rows - _PYTHON_ROWS) * len(names) * _STEPS_PER_VALUE
    attributes, columns = zip(*workers.map(encode_unless_id, range(len(names)), steps), strict=True)
    schema = Schema(attributes, target, table.named)
    return Cases(schema, list(columns), len(classes), classes, kept_weights)


def encode_rows(
    schema: Schema,
    table: Any,
    attributes: Sequence[int] | None = None,
    workers: Workers = ONE_THREAD,
    *,
    widen: bool = True,
    mismatches: Mismatches | None = None,
) -> Rows:
    """Encode some attributes, or all. The table needs no others. Unseen values are unknown.

    Without `widen`, numbers keep their own type, and only `Rows.values` may read them.
    """
    table = as_table(table)
    wanted = _not_ignored(schema, attributes)
    columns: list[Column | None] = [None] * len(schema.attributes)
    indices = dict(zip(wanted, column_indices(schema, table, wanted), strict=True))

    def encode(number: int) -> None:
        attribute = schema.attributes[number]
        read = table.read if attribute.is_continuous else table.read_to_match
        index = indices[number]
        if attribute.kind in CLOCK_KINDS and (clock := typed_clock(table.column_at(index))):
            columns[number] = clock[1]
            return
        raw = read_local(table.column_at(index)) if attribute.takes_local_day else read(index)
        as_it_is = not (widen or isinstance(raw, Coded) or raw.dtype.kind == "M")
        if as_it_is and is_plain_number(attribute):
            columns[number] = cast(Column, raw)
        else:
            columns[number] = encoded(attribute, raw)
        if mismatches and attribute.is_categorical:
            mismatches.add_values(attribute, cast(Coded, raw), cast(Column, columns[number]))

    workers.map(
        lambda number: about(f"column {schema.attributes[number].name!r}", encode, number),
        wanted,
        table.n_rows * len(wanted) * _STEPS_PER_VALUE,
    )
    rows = Rows(schema, columns, table.n_rows)
    if mismatches:
        mismatches.add_columns(rows, wanted)
    return rows


def encode_cases(
    schema: Schema,
    table: Any,
    labels: Any,
    weights: Any = None,
    *,
    attributes: Sequence[int] | None = None,
    workers: Workers = ONE_THREAD,
    new_classes: bool = False,
    mismatches: Mismatches | None = None,
) -> Cases:
    """Labelled rows by an existing schema, leaving out those of weight 0.

    A class that the schema lacks is refused or, with `new_classes`, added after its own.
    """
    table = as_table(table)
    coded, kept_weights, kept = _labelled(table, labels, weights, schema.target.name)
    # With no known class at all, these are other labels, or the same ones in another coding.
    if new_classes and not (is_new := unseen_rows(schema.target, coded)).all() and is_new.any():
        new = in_order(as_label(coded.values[code]) for code in np.unique(coded.codes[is_new]))
        schema = schema.with_classes(new)
    classes = _classes(schema.target, coded)
    columns = encode_rows(schema, table, attributes, workers, mismatches=mismatches).columns
    if kept is not None:
        columns = [None if column is None else column[kept] for column in columns]
    return Cases(schema, columns, len(classes), classes, kept_weights)


def about(subject: str, function: Callable[..., T], *arguments: Any) -> T:
    """Call a function that does not know its column's name, and give its errors that subject."""
    try:
        return function(*arguments)
    except GainratioError as error:
        raise type(error)(f"{subject} ", error.message) from None


def _not_ignored(schema: Schema, attributes: Sequence[int] | None) -> list[int]:
    asked = range(len(schema.attributes)) if attributes is None else attributes
    return [a for a in asked if schema.attributes[a].kind is not Kind.IGNORED]


def _completed(declared: Attribute | None, found: Attribute) -> Attribute:
    if declared is None:
        return found
    return replace(found, reading=declared.reading, note=found.note or declared.note)


def is_plain_number(attribute: Attribute) -> bool:
    """Whether every number in the column is its own encoding."""
    return attribute.kind is Kind.NUMBER and not (attribute.reading and gap_numbers(attribute))


def encoded(attribute: Attribute, raw: Raw) -> Column | None:
    if attribute.is_categorical:
        return recode(attribute, as_coded(raw))
    if not attribute.is_continuous:
        return None
    floats = as_floats(attribute.kind, raw, attribute.reading)
    if attribute.kind is Kind.NUMBER and not is_plain_number(attribute):
        return np.where(np.isin(floats, gap_numbers(attribute)), np.nan, floats)
    return floats


def _labelled(
    table: TableView, labels: Any, weights: Any, target_name: str
) -> tuple[Coded, Floats, Flags | None]:
    """The labels and weights of the rows that count, and which those are (None for all)."""
    if not table.n_rows:
        raise GainratioError("the table has no rows")
    raw = about(f"the target {target_name!r}", read_column, labels)
    if length(raw) != table.n_rows:
        raise GainratioError(f"there are {length(raw):,} labels for {table.n_rows:,} rows")
    floats = about("the weight", case_weights, weights, table.n_rows)
    if weights is None or floats.all():
        return as_coded(raw), floats, None
    kept = floats > 0
    return as_coded(take(raw, kept)), floats[kept], kept


def _classes(target: Attribute, labels: Coded) -> Ints:
    classes = about(f"the target {target.name!r}", recode, target, labels)
    if classes.min() == UNKNOWN_CODE:
        if len(strange := labels.codes[unseen_rows(target, labels)]):
            label = as_label(labels.values[strange[0]])
            raise GainratioError(f"the class {label!r} is not one that the model was trained on")
        raise GainratioError(
            f"the target {target.name!r} is unknown in {np.count_nonzero(classes < 0):,} "
            f"of {len(classes):,} rows: drop them or fill them in"
        )
    return classes.astype(np.int32)


_FEW_ROWS = 256


@dataclass(frozen=True, eq=False)
class MatrixRows(Rows):
    """Rows that are one matrix of numbers, with NaN for every unknown. Read them by `values`."""

    columns: Any
    """The matrix: by attribute, then row, in any layout and of any numeric type."""

    def values(self, attributes: Sequence[int], start: int, stop: int) -> Floats:
        if stop - start > _FEW_ROWS:
            return super().values(attributes, start, stop)
        return np.ascontiguousarray(self.columns[list(attributes), start:stop], np.float64)


def rows_to_predict(
    schema: Schema,
    table: TableView,
    attributes: Sequence[int],
    workers: Workers,
    mismatches: Mismatches | None = None,
) -> Rows:
    """Encode rows to predict. Numbers are neither copied nor widened until a batch is wanted."""
    declared, matrix = schema.attributes, table.matrix
    if matrix is not None and all(is_plain_number(declared[a]) for a in attributes):
        column_indices(schema, table, attributes)
        rows = MatrixRows(schema, matrix.T, table.n_rows)
        if mismatches and table.n_rows > 1 and np.isnan(matrix[0]).any():
            mismatches.add_columns(rows, attributes)
        return rows
    if table.n_rows != 1 or table.first_cells is None:
        return encode_rows(schema, table, attributes, workers, widen=False, mismatches=mismatches)
    values = [math.nan] * len(declared)
    cells = table.first_cells(column_indices(schema, table, attributes))
    for a, cell in zip(attributes, cells, strict=True):
        attribute = declared[a]
        if isinstance(cell, float) and is_plain_number(attribute):
            values[a] = cell
        elif type(cell) is str and attribute.values:
            values[a] = lookup_of(attribute).get(cell, math.nan)
        else:
            values[a] = about(f"column {attribute.name!r}", _value_of, attribute, cell)
        if mismatches and values[a] != values[a] and attribute.is_categorical:
            mismatches.add_lost(attribute, cell, 1)
    return MatrixRows(schema, np.array(values, np.float64)[:, None], 1)


def _value_of(attribute: Attribute, cell: Any) -> float:
    if attribute.is_categorical:
        code = code_of(lookup_of(attribute), cell)
        return math.nan if code == UNKNOWN_CODE else code
    cell = plain(without_zone(cell) if attribute.takes_local_day else cell)
    if cell is None:
        return math.nan
    if type(cell) is int and is_plain_number(attribute) and abs(cell) <= LARGEST_EXACT:
        return cell
    is_plain_text = type(cell) is str and attribute.kind is Kind.NUMBER and not attribute.reading
    if is_plain_text and (number := plain_number(cell)) is not None:
        return number
    return cast(Floats, encoded(attribute, from_list([cell])))[0]
