"""Deciding what each column of a training table holds."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

import polars as pl

from gainratio.errors import GainratioError, Message, Setting
from gainratio.io.bulk import reading_workers
from gainratio.io.inference import Typed, locating_errors, whole_if_possible, with_remedy
from gainratio.io.inference.spellings import Policy, as_categories
from gainratio.io.reading import Reading
from gainratio.io.source import shown
from gainratio.io.table import SAVED_INDEX, Table, listed
from gainratio.model.schema import Kind
from gainratio.model.wording import counted
from gainratio.parsing import missing
from gainratio.parsing.cells import sample_of
from gainratio.parsing.dates import days_if_midnight
from gainratio.parsing.numbers import are_codes, may_be_number
from gainratio.parsing.quantities import (
    Quantity,
    as_numbers,
    detect,
    in_century,
    require_read,
    settled,
)

_SHORT_ROWS = 20_000
"""Shorter columns are mostly work for Python, which threads do not share."""
_NO_LABEL_NUMBER = r"\d[-+,] *$|\(|\d[eE]\d"
_BARE_NUMBER = re.compile(r" *[-+]?\d[\d.,]* *")
_LAST_ZERO = r"[.,]\d*[1-9]0+ *$"


def typed_columns(table: Table, reading: Reading, target: str | None) -> dict[str, Typed]:
    """Decide each column's kind. The target's text is never taken for dates, or for an id."""
    with locating_errors(table):
        return _KindInference(table, reading, target).columns()


class _KindInference:
    def __init__(self, table: Table, reading: Reading, target: str | None) -> None:
        def named(option: str) -> set[str]:
            names = getattr(reading, option)
            return {table.column_named(name, "for ", Setting(option)) for name in names}

        self.table, self.reading, self.target = table, reading, target
        self.ignored, self.numeric = named("ignore"), named("numeric")
        self.categorical = named("categorical")
        self.merged, self.kept = named("merge_spellings"), named("keep_spellings")
        for both, one, other in (
            (self.categorical & self.numeric, "categorical", "numeric"),
            (self.merged & self.kept, "merge_spellings", "keep_spellings"),
            (self.ignored & {target}, "ignore", "target"),
        ):
            if both:
                cause = f"{shown(min(both))} cannot be given to both "
                raise GainratioError(cause, Setting(one), " and ", Setting(other))

    def columns(self) -> dict[str, Typed]:
        frame = self.table.frame
        typed = {column.name: self._as_given(column) for column in frame}
        texts = [frame[name].cast(pl.String) for name in typed if typed[name] is None]
        each = partial(reading_workers().map, steps=(frame.height - _SHORT_ROWS) * len(texts))
        found = {q.text.name: q for q in each(self._quantity, texts) if q}
        numbers = {name for name in found if found[name].kind is Kind.NUMBER}
        codes = {name for name in numbers - self.numeric if are_codes(found[name].text)}
        marking_gaps = {text for quantity in found.values() for text in quantity.gap_spellings}
        proven = {found[name].proven_style or "" for name in found.keys() - codes}

        def finished(text: pl.Series) -> Typed:
            if text.name in found and text.name not in codes:
                return self._continuous(found[text.name], proven)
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
        spellings = {text for text in self.reading.unknown if missing.numbers_among([text])}
        return self._with_notes(column, [], {}, spellings if column.count() < n_known else ())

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
            return detect(text, reading.unknown, reading.decimal, reading.date_order)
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
        return quantity.in_style(quantity.best_style)

    def _continuous(self, quantity: Quantity, proven: Collection[str]) -> Typed:
        name, is_number = quantity.text.name, quantity.kind is Kind.NUMBER
        stated = self.reading.decimal if is_number else self.reading.date_order
        if name not in self.numeric:
            remedy = Message(", or ", Setting("categorical", name), " reads the column as text")
            require_read(quantity, stated, remedy)
        quantity = settled(quantity, proven, self.table.points_in_doubt)
        style, values = quantity.proven_style, quantity.values
        notes, remembered = self._decimal_style(quantity) if is_number else ([], {})
        if name in self.numeric:
            remembered = {"others": "unknown", **remembered}
            if n_unread := int(quantity.unread.sum()):
                notes.insert(0, f"{counted(n_unread, 'cell')} with no number taken as unknown")
        if not is_number:
            values = days_if_midnight(in_century(quantity, self.reading.first_year))
            if self.reading.first_year:
                remembered["first_year"] = str(self.reading.first_year)
            if style and quantity.text.str.contains(r"^\D*\d\d?[-/.]\d\d?[-/.]").any():
                remembered["date_order"] = style
                notes.append(f"dates are {style}")
        if self.reading.unknown:
            values = missing.without(values, self.reading.unknown)
        if unit := quantity.unit:
            remembered["unit"] = unit
            notes.append("percentages, read as shares of 1" if unit == "%" else f"in {unit}")
        return self._with_notes(values, notes, remembered, quantity.gap_spellings)

    def _decimal_style(self, quantity: Quantity) -> tuple[list[str], dict[str, str]]:
        """The notes about a column's decimal mark, and what prediction must know of it."""
        if not (mark := quantity.proven_style):
            return [], {}
        in_doubt, has_commas = self.table.points_in_doubt, quantity.has_commas
        if mark == "point" and not has_commas:
            return [], {"decimal": mark} if in_doubt else {}
        thousands = {} if in_doubt or has_commas else {"thousands": "point"}
        return [f"read with a decimal {mark}"], {"decimal": mark, **thousands}

    def _with_notes(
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
            self.table, column, self.reading, marking_gaps, policy, may_be_id=not is_categorical
        )
        notes = typed.notes
        if is_code and not is_categorical and name != self.target:
            finding = "text, as it has leading zeros or over 15 digits"
            notes += (with_remedy(finding, "numeric", name, "reads numbers"),)
        elif not is_categorical and name != self.target and name not in self.table.declared:
            notes += _about_numbers_among(column)
        return replace(typed, notes=notes, is_categorical=is_categorical)


def _about_numbers_among(text: pl.Series) -> tuple[str, ...]:
    """A note for a column that is largely numbers, but has too much else for typos."""
    sample = {cell for cell in sample_of(text) if not missing.is_gap_among_quantities(cell)}
    others = [cell for cell in sample if not _BARE_NUMBER.fullmatch(cell)]
    if not 0 < 2 * len(others) < len(sample):
        return ()
    finding = f"text, as it has cells like {shown(min(others))}"
    return (with_remedy(finding, "numeric", text.name, "takes such cells as unknown"),)
