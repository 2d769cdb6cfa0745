"""Reading a file's columns as a model's schema says, rather than by a fresh guess."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import cast

import numpy as np
import polars as pl

from gainratio.data.cases import UNKNOWN_CODE, Column, Rows
from gainratio.data.categories import codes_of
from gainratio.data.encode import about, encoded
from gainratio.data.frames import periods_as_dates
from gainratio.data.mismatches import Mismatches
from gainratio.data.tables import read_column
from gainratio.data.times import read_local, typed_clock
from gainratio.errors import GainratioError
from gainratio.io.formats.header import made_up_name, nameless_width
from gainratio.io.inference import as_text, locating_errors
from gainratio.io.reading import Reading
from gainratio.io.table import Table
from gainratio.model.numeric import Floats
from gainratio.model.schema import CLOCK_KINDS, DATE_KINDS, Attribute, Kind, Schema
from gainratio.model.wording import EPOCH, counted, label_text, shown
from gainratio.parsing import missing
from gainratio.parsing.cells import distinct
from gainratio.parsing.clock import read_clock
from gainratio.parsing.folding import class_form, folded, visible
from gainratio.parsing.quantities import TrainedReader, as_numbers

MOST_NEW_CLASSES = 1000
_TEXT = (pl.String, pl.Categorical, pl.Enum, pl.Null)
_UNSEEN, _SHARED = -2, -3
_SHEET_DAY_ZERO = datetime(1899, 12, 31)
_WHOLE_FLOAT = re.compile(r"^(-?\d+)\.0$")


def _with_options(attribute: Attribute, reading: Reading) -> Attribute:
    """The attribute, with this run's reading options added to those that it remembers."""
    options = {**attribute.reading}
    if reading.unknown:
        options["unknown"] = [*options.get("unknown", ()), *reading.unknown]
    if reading.first_year:
        options["first_year"] = str(reading.first_year)
    if folded(attribute.name) in map(folded, reading.numeric):
        options["others"] = "unknown"
    return replace(attribute, reading=options)


class ContinuousReader:
    """Encodes a file's columns of numbers and dates, which may prove each other's style."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._readers: dict[str, TrainedReader] = {}

    def read(self, table: Table, columns: Iterable[tuple[pl.Series, Attribute]]) -> list[Floats]:
        pairs = [
            (_as_first_read(column, attribute), _with_options(attribute, self.reading))
            for column, attribute in columns
        ]
        mark = self.reading.decimal or ("point" if table.declared else None)
        parsed, floats = {}, []
        with locating_errors(table):
            for column, attribute in pairs:
                if column.dtype in _TEXT:
                    reader = self._readers.setdefault(attribute.name, TrainedReader(attribute))
                    style = mark if reader.is_number else self.reading.date_order
                    parsed[attribute.name] = reader.parse(column.cast(pl.String), style)
            for column, attribute in pairs:
                if quantity := parsed.get(attribute.name):
                    proven = {reader.style or "" for reader in self._readers.values()}
                    reader = self._readers[attribute.name]
                    column = reader.values(quantity, proven, table.points_in_doubt)
                floats.append(_floats(table, column, attribute))
        return floats


def _as_first_read(column: pl.Series, attribute: Attribute) -> pl.Series:
    """For a model of 0.1.0, a sheet's durations and ARFF's times of day as the times it learned."""
    if not attribute.has_old_dates or column.dtype not in (pl.String, pl.Time, pl.Duration):
        return column
    durations, _ = read_clock(as_text(column), "hours")
    if not 0 < durations.count() == column.count():
        return column
    day_zero = EPOCH if column.dtype == pl.Time else _SHEET_DAY_ZERO
    return durations.to_frame().select(pl.first() + day_zero).to_series()


def _floats(table: Table, column: pl.Series, attribute: Attribute) -> Floats:
    if attribute.kind in CLOCK_KINDS and (clock := typed_clock(column)):
        return clock[1]
    column = about(f"column {shown(column.name)}", periods_as_dates, column)
    if attribute.kind is Kind.NUMBER and column.dtype.is_numeric():
        column = column.cast(pl.Float64)
    elif attribute.kind not in DATE_KINDS or column.dtype not in (pl.Date, pl.Datetime):
        if column.count():
            raise table.fault(column.name, column.is_not_null(), f"is not a {attribute.kind}")
        return np.full(len(column), np.nan)
    read = read_local if attribute.takes_local_day else read_column
    return cast(Floats, encoded(attribute, read(column)))


class SchemaReader:
    """Encodes one file, a batch at a time, and keeps count of what training never saw."""

    def __init__(self, schema: Schema, reading: Reading) -> None:
        self.schema, self.reading = schema, reading
        self._continuous = ContinuousReader(reading)
        self.mismatches, self._respelled = Mismatches(), _Tally()

    def notices(self) -> list[str]:
        return [notice for _, notice in self.notices_by_attribute()]

    def notices_by_attribute(self) -> list[tuple[str, str]]:
        """Each notice, after the name that the schema has for its column."""
        return [
            *self.mismatches.notices(),
            *self._respelled.notices(
                "in a new spelling",
                "matched apart from case and spaces (exported SQL and Python would not match them)",
            ),
        ]

    def by_name(self, table: Table) -> Table:
        """Give the schema's names to columns that go by position, if there are as many."""
        names, target = [each.name for each in self.schema.attributes], self.schema.target.name
        present = table.frame.columns
        is_nameless = present == [made_up_name(at) for at in range(1, len(present) + 1)]
        if is_nameless and (width := nameless_width(self.schema)):
            if len(present) >= width:
                return table
            if len(present) < width - 1:
                raise GainratioError(
                    f"{table.file} has {counted(len(present), 'column')}, and the model goes by "
                    f"the position of {width - 1}"
                )
            # Those after the class have moved up.
            names = [name for at in range(1, width + 1) if (name := made_up_name(at)) != target]
        elif (self.schema.named and not is_nameless) or any(map(table.find, names)):
            return table
        elif len(present) == len(names) + 1 and self._ends_with_classes(table):
            names.append(target)
        if len(present) != len(names):
            return table
        renamed = dict(zip(present, names, strict=True))
        padded = {renamed[name]: rows for name, rows in table.padded.items() if name in renamed}
        return replace(table, frame=table.frame.rename(renamed), padded=padded)

    def _ends_with_classes(self, table: Table) -> bool:
        """Whether the last column holds the classes. Elsewhere, they would shift the others."""
        cells = table.frame.to_series(-1).cast(pl.String).drop_nulls().unique()
        texts = cells.filter(~missing.among_quantities(cells, self.reading.unknown)).to_list()
        target = self.schema.target
        return all(
            max(pair) >= 0
            for pair in zip(
                codes_of(target, texts), codes_alike(target, texts, is_target=True), strict=True
            )
        )

    def rows(self, table: Table, attributes: Sequence[int]) -> Rows:
        columns: list[Column | None] = [None] * len(self.schema.attributes)
        continuous: dict[int, tuple[pl.Series, Attribute]] = {}
        for index in attributes:
            attribute = self.schema.attributes[index]
            column = table.frame[table.column_named(attribute.name, "for the model to read")]
            if attribute.is_continuous:
                continuous[index] = column, attribute
            else:
                codes = self._codes(column, attribute)
                if len(unseen := np.flatnonzero(codes == _UNSEEN)):
                    self.mismatches.add_unseen(attribute, len(unseen), column[int(unseen[0])])
                columns[index] = np.maximum(codes, UNKNOWN_CODE)
        for index, floats in zip(
            continuous, self._continuous.read(table, continuous.values()), strict=True
        ):
            columns[index] = floats
        rows = Rows(self.schema, columns, table.frame.height)
        self.mismatches.add_columns(rows, attributes)
        return rows

    def classes(self, table: Table, name: str) -> tuple[Column, list[str]]:
        """Each row's class, and the new classes, whose codes follow those of the model's."""
        column, target = table.frame[name], self.schema.target
        codes = self._codes(column, target)
        rows = np.flatnonzero(codes == _UNSEEN)
        cells = distinct(as_text(column.gather(rows)).str.strip_chars())
        new = [text for text in cells.texts if not missing.is_gap_among_classes(text)]
        numbered = {text: code for code, text in enumerate(new, len(target.values))}
        new_codes = np.array([numbered.get(text, UNKNOWN_CODE) for text in cells.texts], np.int32)
        codes[rows] = new_codes[cells.indices]
        is_new = codes >= len(target.values)
        # Another column, or another coding of the classes, would only be all errors.
        if new and (len(new) > MOST_NEW_CLASSES or not (~is_new & (codes >= 0)).any()):
            cause = "is not a class that the model was trained on"
            raise table.fault(name, pl.Series(is_new), cause)
        return np.maximum(codes, UNKNOWN_CODE), new

    def _codes(self, column: pl.Series, attribute: Attribute) -> Column:
        """Encode each cell by an exact match, else as a gap, else by a value spelled alike."""
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
            raise GainratioError(f"column {shown(column.name)} has the wrong type, {column.dtype}")
        cells = distinct(as_text(column))
        values = texts = cells.texts.to_list()
        if column.dtype.is_float() or column.dtype.is_temporal():
            # Training names such values in its own way, which is not that of Polars.
            first_rows = np.unique(cells.indices, return_index=True)[1][: len(texts)]
            values = column.gather(first_rows).to_list()
        codes = np.array([*codes_of(attribute, values), UNKNOWN_CODE], np.int32)
        unknown = missing.ALWAYS.union(attribute.reading.get("unknown", ()), self.reading.unknown)
        missed = np.flatnonzero(codes[:-1] == UNKNOWN_CODE).tolist()
        if strange := [at for at in missed if texts[at].strip() not in unknown]:
            is_target = attribute is self.schema.target
            codes[strange] = codes_alike(
                attribute, [texts[at] for at in strange], is_target=is_target
            )
            if any(isinstance(value, str) for value in attribute.values):
                is_respelled = np.zeros(len(codes), bool)
                is_respelled[strange] = codes[strange] >= 0
                self._respelled.add(attribute, column, is_respelled[cells.indices])
        if self.reading.unknown:
            codes[:-1][cells.texts.is_in(list(self.reading.unknown)).to_numpy()] = UNKNOWN_CODE
        return codes[cells.indices]


def codes_alike(attribute: Attribute, texts: Sequence[str], *, is_target: bool) -> list[int]:
    """For each text, the one value that it spells in another way."""
    if not any(isinstance(value, str) for value in attribute.values):
        flags = {"true": "1", "false": "0"}
        digits = pl.Series(
            [flags.get(folded(text), folded(text)) for text in texts], dtype=pl.String
        )
        by_number = {float(value): code for code, value in enumerate(attribute.values)}
        numbers = as_numbers(digits, (), str(attribute.reading.get("decimal", "point")), "")
        return [
            UNKNOWN_CODE if text is None else by_number.get(number, _UNSEEN)
            for text, number in zip(numbers.text, numbers.values, strict=True)
        ]
    # Spaces around a value are passed over even where its case matters.
    found = [_UNSEEN] * len(texts)
    loose = (class_form, folded) if is_target else (folded,)
    for form in (visible,) if "spellings" in attribute.reading else (*loose, visible):
        by_form: dict[str, int] = {}
        for code, value in enumerate(attribute.values):
            key = form(label_text(value))
            by_form[key] = _SHARED if key in by_form else code
        # Once a column of whole numbers has a gap, pandas writes 2 as 2.0.
        matches = (
            by_form.get(key, by_form.get(_WHOLE_FLOAT.sub(r"\1", key), _UNSEEN))
            for key in map(form, texts)
        )
        found = [max(pair) for pair in zip(found, matches, strict=True)]
    return found


class _Tally:
    """For each attribute, a count of rows, and the column and cell of the first."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._firsts: dict[str, tuple[str, object]] = {}

    def add(self, attribute: Attribute, column: pl.Series, marked: Column) -> None:
        if marked.any():
            self._counts[attribute.name] += int(marked.sum())
            self._firsts.setdefault(attribute.name, (column.name, column[int(marked.argmax())]))

    def notices(self, finding: str, outcome: str) -> Iterator[tuple[str, str]]:
        for name, (column, cell) in self._firsts.items():
            values = counted(self._counts[name], "value")
            yield name, f"{shown(column)}: {values} {finding}, such as {shown(cell)}, {outcome}"
