"""Deciding what each column of a training table holds."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import polars as pl

from gainratio.errors import GainratioError
from gainratio.io import gaps
from gainratio.io.quantities import (
    Quantity,
    as_numbers,
    detect,
    is_code,
    require_read,
    settled,
)
from gainratio.io.reading import Reading
from gainratio.io.source import shown
from gainratio.io.spellings import Policy, as_categories
from gainratio.io.table import Table, counted, flag, listed
from gainratio.io.typed import Typed, whole_if_possible
from gainratio.model.schema import Kind


def typed_columns(table: Table, reading: Reading, target: str | None) -> dict[str, Typed]:
    """In the table's order. The target's text is never taken for dates, or for an id."""
    return _Typist(table, reading, target).columns()


class _Typist:
    def __init__(self, table: Table, reading: Reading, target: str | None) -> None:
        def named(option: str, names: Iterable[str]) -> set[str]:
            return {table.column_named(name, f"for --{option}") for name in names}

        self.table, self.reading, self.target = table, reading, target
        self.ignored = named("ignore", reading.ignore)
        self.categorical = named("categorical", reading.categorical)
        self.numeric = named("numeric", reading.numeric)
        self.merged = named("merge-spellings", reading.merge_spellings)
        self.kept = named("keep-spellings", reading.keep_spellings)
        for both, options in (
            (self.categorical & self.numeric, "--categorical and --numeric"),
            (self.merged & self.kept, "--merge-spellings and --keep-spellings"),
            (self.ignored & {target}, "--ignore and --target"),
        ):
            if both:
                raise GainratioError(f"{shown(min(both))} cannot be given to both {options}")

    def columns(self) -> dict[str, Typed]:
        frame = self.table.frame
        typed = {column.name: self._as_given(column) for column in frame}
        texts = [frame[name].cast(pl.String) for name in typed if typed[name] is None]
        found = {text.name: quantity for text in texts if (quantity := self._quantity(text))}
        codes = {name for name in found if name not in self.numeric and is_code(found[name])}
        quantities = [found[name] for name in found if name not in codes]
        marking_gaps = {text for quantity in found.values() for text in quantity.gap_spellings}
        proven = {quantity.proven_style or "" for quantity in quantities}
        if pl.Float64 in frame.dtypes and self.table.parsed_from_text:
            proven.add("point")
        for quantity in quantities:
            typed[quantity.text.name] = self._measured(quantity, proven)
        return {
            name: column or self._text(frame[name], marking_gaps, is_code=name in codes)
            for name, column in typed.items()
        }

    def _as_given(self, column: pl.Series) -> Typed | None:
        """A column that needs no inference, as the user or the format has settled its kind."""
        name, declared = column.name, self.table.declared.get(column.name)
        if name in self.ignored:
            return Typed(column, ("as asked",), is_left_out=True)
        is_asked_for = name in (*self.categorical, *self.numeric, self.target)
        if declared and declared.kind is Kind.IGNORED and not is_asked_for:
            return Typed(column, (declared.note,), is_left_out=True)
        if column.dtype == pl.String and declared and declared.kind is Kind.NUMBER:
            column = self._checked(column, pl.Float64(), "is not a number")
        elif column.dtype == pl.String and declared and declared.values:
            labels = pl.Enum(map(str, declared.values))
            column = self._checked(column, labels, "is not a declared value")
        if column.dtype in (pl.String, pl.Categorical, pl.Null):
            return None
        if isinstance(column.dtype, pl.Enum):
            if name in self.numeric:
                return None
            if unknown := list(self.reading.unknown):
                labels = pl.Enum(c for c in column.dtype.categories if c not in unknown)
                column = column.cast(pl.String).cast(labels, strict=False)
            return Typed(column, is_categorical=bool(declared) or name in self.categorical)
        if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date, pl.Datetime)):
            note = f"its type, {column.dtype.base_type()}, is not supported"
            return Typed(column, (note,), is_left_out=True)
        column = gaps.without(column, self.reading.unknown)
        if name == self.target or name in self.categorical:
            return Typed(whole_if_possible(column), is_categorical=name in self.categorical)
        return Typed(column, reading=self._remembered({}))

    def _checked(self, column: pl.Series, dtype: pl.DataType, cause: str) -> pl.Series:
        values = column.cast(dtype, strict=False)
        faulty = values.is_null() & ~column.is_in(list(self.reading.unknown)).fill_null(True)
        if faulty.any() and column.name not in self.numeric:
            raise self.table.fault(column.name, faulty, cause)
        return values

    def _quantity(self, text: pl.Series) -> Quantity | None:
        name, reading = text.name, self.reading
        if name in self.numeric:
            return as_numbers(text, reading.unknown, reading.decimal)
        if name in self.table.declared or self.table.frame[name].dtype == pl.Categorical:
            return None
        if name != self.target and name not in self.categorical:
            return detect(text, reading)
        # Labels are numbers only if they are written plainly, so that 2 and 2.0 are one value.
        if not text.drop_nulls().head(100).str.contains(r"\d").any():
            return None
        quantity = as_numbers(text, reading.unknown, reading.decimal, unit="")
        is_plain = not (quantity.unread.any() or quantity.text.str.contains(r"\d[-+,] *$|\(").any())
        if not is_plain or set(quantity.gap_spellings) & set(reading.known):
            return None
        return quantity.in_style(next(iter(quantity.readings)))

    def _measured(self, quantity: Quantity, proven: Collection[str]) -> Typed:
        name, is_number = quantity.text.name, quantity.kind is Kind.NUMBER
        stated = self.reading.decimal if is_number else self.reading.date_order
        notes: list[str] = []
        remembered: dict[str, str | list[str]] = {}
        if name in self.numeric:
            remembered["others"] = "unknown"
            if n_unread := int(quantity.unread.sum()):
                notes.append(f"{counted(n_unread, 'cell')} with no number taken as unknown")
        else:
            remedy = f", or {flag('categorical', name)} reads the column as text"
            require_read(self.table, quantity, stated, remedy)
        quantity = settled(self.table, quantity, proven)
        style, values = quantity.proven_style, quantity.values
        if not is_number:
            if style and quantity.text.str.contains(r"^\D*\d\d?[-/.]\d\d?[-/.]").any():
                remembered["date_order"] = style
                notes.append(f"dates are {style}")
            if (values == values.dt.truncate("1d")).all():
                values = values.dt.date()
        elif style:
            has_commas = quantity.text.str.contains(",", literal=True).any()
            if style == "comma" or has_commas or self.table.points_in_doubt:
                remembered["decimal"] = style
            if style == "comma" or has_commas:
                notes.append(f"read with a decimal {style}")
        if quantity.unit:
            remembered["unit"] = quantity.unit
            notes.append(f"in {quantity.unit}")
        if spellings := quantity.gap_spellings:
            notes.append(f"{listed(spellings)} read as unknown")
        if name == self.target or name in self.categorical:
            values = whole_if_possible(values)
        remembered = self._remembered(remembered)
        return Typed(values, tuple(notes), remembered, is_categorical=name in self.categorical)

    def _remembered(self, settings: dict[str, str | list[str]]) -> dict[str, str | list[str]]:
        unknown = list(self.reading.unknown)
        return {**settings, "unknown": unknown} if unknown else settings

    def _text(self, column: pl.Series, marking_gaps: Collection[str], *, is_code: bool) -> Typed:
        name = column.name
        policy: Policy = "merge" if name in self.merged else "keep" if name in self.kept else None
        is_categorical = name in self.categorical
        typed = as_categories(
            self.table,
            column.cast(pl.String),
            self.reading,
            marking_gaps,
            policy,
            may_be_id=not is_categorical,
        )
        notes = typed.notes
        if is_code and not is_categorical and name != self.target:
            why = "leading zeros or over 15 digits"
            notes += (f"text, as it has {why} ({flag('numeric', name)} reads numbers)",)
        return replace(typed, notes=notes, is_categorical=is_categorical)
