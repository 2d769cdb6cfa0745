"""Deciding what each column of a training table holds."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import polars as pl

from gainratio.data.categories import looks_like_id
from gainratio.data.frames import periods_as_dates
from gainratio.errors import GainratioError, Message, Setting
from gainratio.io.bulk import reading_workers
from gainratio.io.inference import Typed, as_text, locating_errors, whole_if_possible, with_remedy
from gainratio.io.inference.plain import PlainNumbers, plain_columns
from gainratio.io.inference.spellings import Policy, as_categories
from gainratio.io.reading import Reading
from gainratio.io.table import Table, listed
from gainratio.model.schema import Kind
from gainratio.model.wording import counted, shown
from gainratio.parsing import missing
from gainratio.parsing.cells import sample_of
from gainratio.parsing.clock import times_if_within_a_day
from gainratio.parsing.dates import days_if_midnight, has_offsets
from gainratio.parsing.numbers import are_codes, are_long_codes, may_be_number
from gainratio.parsing.quantities import (
    FEW_VALUES,
    Quantity,
    as_dates,
    as_flagged_numbers,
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
_CLOCK_TYPES = (pl.Time, pl.Duration)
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
        # Only commas between cells are a sign that the numbers have no decimal commas.
        self.points_in_doubt = table.points_in_doubt or table.layout.get("separator") in ("\t", "|")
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
        plain_numbers, words = plain_columns(frame[:, self._unsettled(typed)])
        typed |= {column.name: Typed(column) for column in words}
        typed |= {plain.values.name: self._plain_numbers(plain) for plain in plain_numbers}
        texts = [as_text(frame[name]) for name in typed if typed[name] is None]
        each = partial(reading_workers().map, steps=(frame.height - _SHORT_ROWS) * len(texts))
        found = {q.text.name: q for q in each(self._quantity, texts) if q}
        numbers = {name for name in found if found[name].kind is Kind.NUMBER}
        padded = {name for name in numbers - self.numeric if are_codes(found[name].text)}
        codes = {name for name in padded if not self._are_padded_counts(found[name])}
        marking_gaps = self._marking_gaps(found.values())
        proven = {found[name].proven_style or "" for name in found.keys() - codes}
        for plain in plain_numbers:
            proven.add("point" if plain.has_points else "")
            for text, count in plain.gaps.items():
                marking_gaps[text.strip()] += count

        def finished(text: pl.Series) -> Typed:
            if text.name in found and text.name not in codes:
                return self._continuous(found[text.name], proven, is_padded=text.name in padded)
            return self._text(text, marking_gaps, is_code=text.name in codes)

        inferred = {column.values.name: column for column in each(finished, texts)}
        return {name: column or inferred[name] for name, column in typed.items()}

    def _unsettled(self, typed: Mapping[str, Typed | None]) -> list[str]:
        """The short columns of text of which neither the user nor the file says anything."""
        table, reading = self.table, self.reading
        if table.frame.height > _SHORT_ROWS or table.tallies or reading.unknown or reading.decimal:
            return []
        spoken_of = {self.target, *self.numeric, *self.categorical, *self.kept, *table.declared}
        texts = (name for name, dtype in table.frame.schema.items() if dtype == pl.String)
        return [name for name in texts if typed[name] is None and name not in spoken_of]

    def _plain_numbers(self, plain: PlainNumbers) -> Typed:
        remembered = {"decimal": "point"} if plain.has_points and self.table.points_in_doubt else {}
        spellings = {text.strip() for text in plain.gaps} - missing.ALWAYS
        return self._with_notes(plain.values, [], remembered, spellings)

    def _are_padded_counts(self, quantity: Quantity) -> bool:
        """Whether leading zeros only line numbers up, as in 06 to 51."""
        text, n_values = quantity.text, quantity.values.n_unique()
        if text.name in (self.target, *self.categorical) or n_values <= FEW_VALUES:
            return False
        if are_long_codes(text) or quantity.unread.any():
            return False
        # Four digits are a postcode, unless they are too varied to be of use as one.
        return bool((quantity.values < 1000).all()) or looks_like_id(n_values, text.count())

    def _marking_gaps(self, quantities: Iterable[Quantity]) -> Counter[str]:
        """How many cells among numbers and dates have each spelling of unknown."""
        counts = Counter[str]()
        for quantity in quantities:
            if quantity.gap_spellings:
                name = quantity.text.name
                gaps = self.table.frame[name].filter(quantity.text.is_null()).drop_nulls()
                tally = self.table.tallies.get(name, {})
                for text, count in gaps.alias("text").value_counts().iter_rows():
                    counts[text.strip()] += tally.get(text, count)
        return counts

    def _as_given(self, column: pl.Series) -> Typed | None:
        """A column that needs no inference, as the user or the format has settled its kind."""
        name, declared = column.name, self.table.declared.get(column.name)
        if name in self.ignored:
            return Typed(column, ("as asked",), is_left_out=True)
        is_asked_for = name == self.target or name in self.categorical or name in self.numeric
        if name in self.table.left_out and not is_asked_for:
            return Typed(column, (self.table.left_out[name],), is_left_out=True)
        if not declared and isinstance(column.dtype, pl.String):
            return None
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
        with suppress(GainratioError):  # periods of another length are left out below
            column = periods_as_dates(column)
        if column.dtype in _CLOCK_TYPES:
            return None if name in (self.target, *self.categorical) else Typed(column)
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
            flagged = as_flagged_numbers(text, reading.unknown, reading.decimal)
            return flagged or as_numbers(text, reading.unknown, reading.decimal)
        declared = self.table.declared.get(name)
        if declared and declared.kind is Kind.TIMESTAMP and name not in self.categorical:
            return as_dates(text, reading.unknown, "day-first")
        if declared or self.table.frame[name].dtype == pl.Categorical:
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
        gaps = set(quantity.gap_spellings).difference(reading.unknown)
        has_word_class = name == self.target and not all(map(missing.is_gap_among_classes, gaps))
        if not is_plain or has_word_class or gaps & set(reading.known):
            return None
        return quantity.in_style(quantity.best_style)

    def _continuous(self, quantity: Quantity, proven: Collection[str], *, is_padded: bool) -> Typed:
        name, is_number = quantity.text.name, quantity.kind is Kind.NUMBER
        stated = self.reading.decimal if is_number else self.reading.date_order
        if name not in self.numeric:
            remedy = Message(", or ", Setting("categorical", name), " reads the column as text")
            require_read(quantity, stated, remedy)
        quantity = settled(quantity, proven, self.points_in_doubt)
        if is_number:
            values, (notes, remembered) = quantity.values, self._decimal_style(quantity)
        else:
            values, notes, remembered = (
                _clock(quantity) if quantity.kind is Kind.DURATION else self._dates(quantity)
            )
        if is_padded:
            finding = "numbers, despite leading zeros"
            notes.append(with_remedy(finding, "categorical", name, "reads codes"))
        if quantity.had_flags:
            remembered["flags"] = "dropped"
            notes.append("flags after its numbers are dropped")
        if name in self.numeric:
            remembered = {"others": "unknown", **remembered}
            if n_unread := int(quantity.unread.sum()):
                notes.insert(0, f"{counted(n_unread, 'cell')} with no number taken as unknown")
        if self.reading.unknown:
            values = missing.without(values, self.reading.unknown)
        if unit := quantity.unit:
            remembered["unit"] = unit
            notes.append("percentages, read as shares of 1" if unit == "%" else f"in {unit}")
        return self._with_notes(values, notes, remembered, quantity.gap_spellings)

    def _dates(self, quantity: Quantity) -> tuple[pl.Series, list[str], dict[str, str]]:
        """The dates or timestamps, the notes about them, and what prediction must know."""
        first_year, order, text = self.reading.first_year, quantity.proven_style, quantity.text
        values = days_if_midnight(in_century(quantity, first_year))
        notes = []
        if has_offsets(text):
            local = in_century(as_dates(text, (), quantity.best_style, local=True), first_year)
            if pl.Date in (values.dtype, days_if_midnight(local).dtype):
                values = local.dt.date()
            else:
                notes.append("its times are shown in UTC")
        remembered = {"first_year": str(first_year)} if first_year else {}
        if order and text.str.contains(r"^\D*\d\d?[-/.]\d\d?[-/.]").any():
            remembered["date_order"] = order
            notes.append(f"dates are {order}")
        return values, notes, remembered

    def _decimal_style(self, quantity: Quantity) -> tuple[list[str], dict[str, str]]:
        """The notes about a column's decimal mark, and what prediction must know of it."""
        if not (mark := quantity.proven_style):
            return [], {}
        in_doubt, has_commas = self.table.points_in_doubt, quantity.has_commas
        if mark == "point" and not has_commas:
            return [], {"decimal": mark} if in_doubt or self.reading.decimal else {}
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

    def _text(self, column: pl.Series, marking_gaps: Counter[str], *, is_code: bool) -> Typed:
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
            is_target=name == self.target,
        )
        notes = typed.notes
        if is_code and not is_categorical and name != self.target:
            finding = "text, as it has leading zeros or over 15 digits"
            notes += (with_remedy(finding, "numeric", name, "reads numbers"),)
        elif not is_categorical and name != self.target and name not in self.table.declared:
            notes += _about_numbers_among(column, may_quote=not typed.is_left_out)
        return replace(typed, notes=notes, is_categorical=is_categorical)


def _clock(quantity: Quantity) -> tuple[pl.Series, list[str], dict[str, str]]:
    """The times of day or durations, the notes about them, and what prediction must know."""
    if quantity.best_style == "minutes":
        return quantity.values, ["read as minutes and seconds"], {"short_times": "minutes"}
    values = times_if_within_a_day(quantity.values, quantity.text)
    is_in_doubt = values.dtype != pl.Time and quantity.text.str.contains(r"^[^:]*:[^:]*$").all()
    return values, ["read as hours and minutes"] if is_in_doubt else [], {}


def _about_numbers_among(text: pl.Series, *, may_quote: bool) -> tuple[str, ...]:
    """A note for a column that is largely numbers, but has too much else for typos."""
    counts = sample_of(text)
    known = [cell for cell in counts if not missing.is_gap_among_quantities(cell)]
    others = [cell for cell in known if not _BARE_NUMBER.fullmatch(cell)]
    n_known, n_others = (sum(counts[cell] for cell in cells) for cells in (known, others))
    if not 0 < 4 * n_others < 3 * n_known or len(known) - len(others) < 2:
        return ()
    example = f"like {shown(min(others))}" if may_quote else "that are not numbers"
    finding = f"text, as it has cells {example}"
    return (with_remedy(finding, "numeric", text.name, "takes such cells as unknown"),)
