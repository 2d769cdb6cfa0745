"""Deciding what each column of a training table holds."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial

import polars as pl

from gainratio.errors import GainratioError
from gainratio.io.bulk import reading_workers
from gainratio.io.inference.quantities import (
    Quantity,
    as_numbers,
    detect,
    in_century,
    is_code,
    require_read,
    settled,
)
from gainratio.io.inference.spellings import Policy, as_categories
from gainratio.io.inference.typed import Typed, whole_if_possible
from gainratio.io.reading import Reading
from gainratio.io.source import shown
from gainratio.io.table import SAVED_INDEX, Table, flag, listed
from gainratio.model.schema import Kind
from gainratio.model.wording import counted
from gainratio.parsing import missing
from gainratio.parsing.cells import sample_of
from gainratio.parsing.missing import numbers_among
from gainratio.parsing.numbers import may_be_number

_SHORT_ROWS = 20_000
"""Shorter columns are mostly work for Python, which threads do not share."""
_NO_LABEL_NUMBER = r"\d[-+,] *$|\(|\d[eE]\d"
_BARE_NUMBER = re.compile(r" *[-+]?\d[\d.,]* *")
_LAST_ZERO = r"[.,]\d*[1-9]0+ *$"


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
        frame, parsed = self.table.frame, self.table.parsed
        typed = {column.name: self._as_given(column) for column in frame}
        texts = [frame[name].cast(pl.String) for name in typed if typed[name] is None]
        each = partial(reading_workers().map, steps=(frame.height - _SHORT_ROWS) * len(texts))
        found = {q.text.name: q for q in each(self._quantity, texts) if q}
        codes = {name for name in found if name not in self.numeric and is_code(found[name])}
        quantities = [found[name] for name in found if name not in codes]
        marking_gaps = {text for quantity in found.values() for text in quantity.gap_spellings}
        marking_gaps.update(*(column.gap_spellings for column in parsed.values()))
        proven = {quantity.proven_style or "" for quantity in quantities}
        proven.update(column.mark or "" for column in parsed.values())

        def finished(text: pl.Series) -> Typed:
            if text.name in found and text.name not in codes:
                return self._measured(found[text.name], proven)
            return self._text(text, marking_gaps, is_code=text.name in codes)

        inferred = {column.values.name: column for column in each(finished, texts)}
        return {name: column or inferred[name] for name, column in typed.items()}

    def _as_given(self, column: pl.Series) -> Typed | None:
        """A column that needs no inference, as the user or the format has settled its kind."""
        name, declared = column.name, self.table.declared.get(column.name)
        if name in self.ignored:
            return Typed(column, ("as asked",), is_left_out=True)
        is_asked_for = name in (*self.categorical, *self.numeric, self.target)
        if SAVED_INDEX.fullmatch(name) and not is_asked_for:
            return Typed(column, ("it is a data frame's index",), is_left_out=True)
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
        n_known = column.count()
        if self.reading.unknown or is_asked_for:
            column = missing.without(column, self.reading.unknown)
        mark, spellings = self.table.parsed.get(name, (None, frozenset[str]()))
        if self.reading.unknown and column.count() < n_known:
            spellings |= {text for text in self.reading.unknown if numbers_among([text])}
        notes, remembered = [], {}
        if mark == "comma":
            notes.append("read with a decimal comma")
        if mark == "comma" or (mark and self.table.points_in_doubt):
            remembered["decimal"] = mark
        return self._on_a_scale(column, notes, remembered, spellings)

    def _checked(self, column: pl.Series, dtype: pl.DataType, cause: str) -> pl.Series:
        values = column.cast(dtype, strict=False)
        faulty = values.is_null() & ~column.is_in(list(self.reading.unknown)).fill_null(True)
        if faulty.any() and column.name not in self.numeric:
            raise self.table.fault(column.name, faulty, cause)
        return values

    def _quantity(self, text: pl.Series) -> Quantity | None:
        name, reading = text.name, self.reading
        is_gap = partial(missing.is_gap_among_quantities, also=reading.unknown)
        if name in self.numeric:
            return as_numbers(text, reading.unknown, reading.decimal)
        if name in self.table.declared or self.table.frame[name].dtype == pl.Categorical:
            return None
        if name != self.target and name not in self.categorical:
            return detect(text, reading)
        # Labels are numbers only if they are written plainly, so that 2 and 2.0 are one value.
        if not all(may_be_number(cell) or is_gap(cell) for cell in sample_of(text)):
            return None
        quantity = as_numbers(text, reading.unknown, reading.decimal, unit="")
        # Versions 1.1 and 1.10 are two values.
        telling = (
            f"{_NO_LABEL_NUMBER}|{_LAST_ZERO}" if name in self.categorical else _NO_LABEL_NUMBER
        )
        is_plain = quantity.values.count() and not (
            quantity.unread.any() or quantity.text.str.contains(telling).any()
        )
        if not is_plain or set(quantity.gap_spellings) & set(reading.known):
            return None
        return quantity.in_style(next(iter(quantity.readings)))

    def _measured(self, quantity: Quantity, proven: Collection[str]) -> Typed:
        name, is_number = quantity.text.name, quantity.kind is Kind.NUMBER
        stated = self.reading.decimal if is_number else self.reading.date_order
        notes: list[str] = []
        remembered: dict[str, str] = {}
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
            values = in_century(self.table, quantity, self.reading.first_year)
            if self.reading.first_year:
                remembered["first_year"] = str(self.reading.first_year)
            if style and quantity.text.str.contains(r"^\D*\d\d?[-/.]\d\d?[-/.]").any():
                remembered["date_order"] = style
                notes.append(f"dates are {style}")
            if (values == values.dt.truncate("1d")).all():
                values = values.dt.date()
        elif style:
            if style == "comma" or quantity.has_commas:
                remembered["decimal"] = style
                notes.append(f"read with a decimal {style}")
                if not (self.table.points_in_doubt or quantity.has_commas):
                    remembered["thousands"] = "point"
            elif self.table.points_in_doubt:
                remembered["decimal"] = style
        if self.reading.unknown:
            values = missing.without(values, self.reading.unknown)
        if quantity.unit:
            remembered["unit"] = quantity.unit
            notes.append(
                "percentages, read as shares of 1"
                if quantity.unit == "%"
                else f"in {quantity.unit}"
            )
        return self._on_a_scale(values, notes, remembered, quantity.gap_spellings)

    def _on_a_scale(
        self,
        values: pl.Series,
        notes: list[str],
        remembered: Mapping[str, str],
        gap_spellings: Collection[str],
    ) -> Typed:
        if gap_spellings:
            notes = [*notes, f"{listed(sorted(gap_spellings))} read as unknown"]
        is_categorical = values.name in self.categorical
        if is_categorical or values.name == self.target:
            values = whole_if_possible(values)
        unknown = {"unknown": list(self.reading.unknown)} if self.reading.unknown else {}
        return Typed(values, tuple(notes), {**remembered, **unknown}, is_categorical=is_categorical)

    def _text(self, column: pl.Series, marking_gaps: Collection[str], *, is_code: bool) -> Typed:
        name = column.name
        policy: Policy = "merge" if name in self.merged else "keep" if name in self.kept else None
        is_categorical = name in self.categorical
        typed = as_categories(
            self.table,
            column,
            self.reading,
            marking_gaps,
            policy,
            may_be_id=not is_categorical,
        )
        notes = typed.notes
        if is_code and not is_categorical and name != self.target:
            why = "leading zeros or over 15 digits"
            notes += (f"text, as it has {why} ({flag('numeric', name)} reads numbers)",)
        elif not is_categorical and name != self.target and name not in self.table.declared:
            notes += _about_numbers_among(column)
        return replace(typed, notes=notes, is_categorical=is_categorical)


def _about_numbers_among(text: pl.Series) -> tuple[str, ...]:
    """A column that is largely numbers, with too much else for typos, may be meant as numbers."""
    sample = {cell for cell in sample_of(text) if not missing.is_gap_among_quantities(cell)}
    others = [cell for cell in sample if not _BARE_NUMBER.fullmatch(cell)]
    if not 0 < 2 * len(others) < len(sample):
        return ()
    remedy = f"{flag('numeric', text.name)} takes such cells as unknown"
    return (f"text, as it has cells like {shown(min(others))} ({remedy})",)
