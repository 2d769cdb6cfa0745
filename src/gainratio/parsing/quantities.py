"""Columns of text as numbers or dates, in the style that their cells prove. Nothing is guessed.

A style is a decimal mark or a date order. A column is read in each, and the best ones are kept.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import get_args

import polars as pl

from gainratio.errors import GainratioError, Message, Setting
from gainratio.model.schema import CLOCK_KINDS, Attribute, Kind
from gainratio.parsing import DecimalMark, missing
from gainratio.parsing.cells import sample_of
from gainratio.parsing.clock import may_be_clock, read_clock
from gainratio.parsing.dates import (
    OLD_LAST_SURE_YEAR,
    has_short_year,
    may_be_date,
    possible_orders,
    read_dates,
)
from gainratio.parsing.numbers import may_be_number, read_numbers, without_flags

TYPO_SHARE = 0.2
"""With more text than this among its numbers, a column is of another sort, such as tickets."""
FEW_VALUES, REPEATED = 10, 3
SLIP_SHARE, MOST_SLIPS = 0.05, 20
"""More cells than either are no typing slips, if they are also 1% of the column."""
_TELLING_ROWS = 300
_MOST_NUMBERED_THINGS = 30
_CODE_LIKE = r"^\s*[-/ \d]*[A-Z]{0,2}[-/ \d]*[A-Za-z]?\s*$"
_ZIP_PLUS_FOUR = r"^\s*\d{5}-\d{4}\s*$"
_COMMA_IS_DECIMAL = r",(\d\d?|\d{4,})$"
_POINT_IS_DECIMAL = re.compile(r"\.(?!\d{3}$)|^-?(0|\d{4,})?\.")


class CellError(GainratioError):
    """Why the first `faulty` cell cannot be read. The caller says where that cell is."""

    def __init__(self, text: pl.Series, faulty: pl.Series, *cause: str | Setting) -> None:
        super().__init__(*cause)
        self.column, self.faulty, self.cell = text.name, faulty, text.filter(faulty)[0]


class AmbiguousMark(CellError):
    """A number such as 1,234, which has a value with either decimal mark."""


@dataclass(frozen=True, eq=False)
class Quantity:
    """A column of numbers or dates, with the one or more ways to read it that fit best."""

    kind: Kind
    text: pl.Series
    """With a null for each gap."""
    gap_spellings: list[str]
    readings: Mapping[str, pl.Series]
    """By decimal mark or date order."""
    unit: str = ""
    is_plain: bool = False
    """Whether every cell is known to be a number as programs write it."""
    had_flags: bool = False

    @property
    def best_style(self) -> str:
        return next(iter(self.readings))

    @property
    def values(self) -> pl.Series:
        return self.readings[self.best_style]

    @property
    def unread(self) -> pl.Series:
        return self.values.is_null() & self.text.is_not_null()

    @property
    def has_commas(self) -> bool:
        return not self.is_plain and bool(self.text.str.contains(",", literal=True).any())

    @property
    def proven_style(self) -> str | None:
        return self.best_style if len(self.readings) == 1 else None

    @property
    def doubtful(self) -> pl.Series:
        """The rows on which the readings disagree."""
        differs = pl.repeat(False, len(self.text), eager=True)
        for other in list(self.readings.values())[1:]:
            differs |= other.ne_missing(self.values)
        return differs

    def in_style(self, style: str) -> "Quantity":
        return replace(self, readings={style: self.readings[style]})


def as_numbers(
    column: pl.Series, unknown: Collection[str], mark: str | None, unit: str | None = None
) -> Quantity:
    marks = (mark,) if mark else get_args(DecimalMark)
    plain = column.cast(pl.Float64, strict=False)
    may_be_plain = "comma" in marks and unit != "%" and not unknown
    if may_be_plain and column.head(50).str.contains(_COMMA_IS_DECIMAL).any():
        # Plain decimal commas need not be read with a point too, which is slow to fail.
        values = column.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        text, spellings = _without_gaps(column, values, unknown)
        values = values if text is column else values.set(text.is_null(), None)
        has_points = text.filter(plain.is_not_null()).str.contains(".", literal=True).any()
        if values.count() == text.count() and not has_points:
            return Quantity(Kind.NUMBER, text, spellings, {"comma": values})
    text, spellings = _without_gaps(column, plain, unknown)
    if text is not column:
        plain = plain.set(text.is_null(), None)
    if plain.null_count() == text.null_count() and unit != "%":
        # The usual cases, which need not be read once for each mark.
        if "point" in marks and any(map(_POINT_IS_DECIMAL.search, text.head(50).drop_nulls())):
            return Quantity(Kind.NUMBER, text, spellings, {"point": plain}, is_plain=True)
        if not text.str.contains(".", literal=True).any():
            return Quantity(Kind.NUMBER, text, spellings, dict.fromkeys(marks, plain))
    results = {each: read_numbers(text, each, unit) for each in marks}
    readings = _best({mark: values for mark, (values, _) in results.items()})
    unit = next(unit for mark, (_, unit) in results.items() if mark in readings)
    return Quantity(Kind.NUMBER, text, spellings, readings, unit)


def as_dates(
    column: pl.Series, unknown: Collection[str], order: str | None, *, local: bool = False
) -> Quantity:
    text, spellings = _without_gaps(column, column.cast(pl.Float64, strict=False), unknown)
    readings = read_dates(text, (order,) if order else possible_orders(text), local=local)
    return Quantity(Kind.TIMESTAMP, text, spellings, _best(readings))


def as_durations(column: pl.Series, unknown: Collection[str], short_unit: str | None) -> Quantity:
    text, spellings = _without_gaps(column, column.cast(pl.Float64, strict=False), unknown)
    durations, short_unit = read_clock(text, short_unit)
    return Quantity(Kind.DURATION, text, spellings, {short_unit: durations})


def as_flagged_numbers(
    column: pl.Series, unknown: Collection[str], mark: str | None
) -> Quantity | None:
    """The column as measurements, if it is that once flags are taken off some of its cells."""
    bare = without_flags(column)
    if (bare == column).all():
        return None
    quantity = as_numbers(bare, unknown, mark, "")
    # A few whole numbers with letters name things, as 1 b and 2 b do.
    is_measured = _is_varied(quantity) or not _are_whole(quantity)
    # Where most have letters such as those of 5 d and 30 s, or all have the same, they are units.
    endings = column.filter(quantity.values.is_not_null()).str.extract(r"(\D*?)\s*$")
    are_units = 2 * endings.str.contains("^ [cdfnrsz]").sum() > len(endings)
    is_one_unit = endings.n_unique() == 1 and endings.str.contains(r"^ \w+$").all()
    if are_units or is_one_unit or not (is_measured and _is_mostly_read(quantity)):
        return None
    return replace(quantity, had_flags=True)


def _best(readings: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    most = max(values.count() for values in readings.values())
    return {style: values for style, values in readings.items() if values.count() == most}


def _without_gaps(
    column: pl.Series, numbers: pl.Series, unknown: Collection[str]
) -> tuple[pl.Series, list[str]]:
    """The column with nulls for gaps, and their spellings. `numbers` is it cast to floats."""
    if not unknown and numbers.null_count() == column.null_count() and not numbers.is_nan().any():
        return column, []
    suspect = numbers.fill_nan(None).is_null()
    if unknown:
        suspect |= numbers.is_in(missing.numbers_among(unknown)).fill_null(False)
    suspects = column.filter(suspect).drop_nulls().unique()
    is_gap = missing.among_quantities(suspects, unknown)
    found = suspects.filter(is_gap | suspects.cast(pl.Float64, strict=False).is_not_null())
    if found.is_empty():
        return column, []
    spellings = sorted(set(found.str.strip_chars()) - missing.ALWAYS)
    if len(found) < len(suspects):
        suspect = column.is_in(found.to_list()).fill_null(False)
    return column.set(suspect, None), spellings


def detect(
    column: pl.Series, unknown: Collection[str], mark: str | None, order: str | None
) -> Quantity | None:
    """The column as numbers, dates or times, if all but a few of its cells are."""
    counts = sample_of(column, _TELLING_ROWS)
    known = [text for text in counts if not missing.is_gap_among_quantities(text, unknown)]
    n_known = sum(map(counts.__getitem__, known))
    # Every style is tried, so that a wrong --decimal or --date-order is an error, not a category.
    for may_be, read, style in (
        (may_be_number, as_numbers, mark),
        (may_be_date, as_dates, order),
        (may_be_clock, as_durations, None),
    ):
        # Well below the least share, so that the sample never decides.
        if 5 * sum(counts[text] for text in known if may_be(text)) >= n_known:
            quantity = read(column, unknown, None)
            may_have_flags = read is as_numbers and (
                quantity.unit or quantity.values.count() < quantity.text.count()
            )
            if may_have_flags and (flagged := as_flagged_numbers(column, unknown, style)):
                return flagged
            if _is_mostly_read(quantity):
                return read(column, unknown, style) if style else quantity
    return None


def _is_mostly_read(quantity: Quantity) -> bool:
    n_read = quantity.values.count()
    if n_read in (0, quantity.text.count()):
        return n_read > 0
    odd = quantity.text.filter(quantity.unread)
    if 2 * n_read < len(odd):
        return False
    is_number, is_varied = quantity.kind is Kind.NUMBER, _is_varied(quantity)
    apart = as_numbers(odd, (), None, quantity.unit) if is_number else as_dates(odd, (), None)
    if apart.values.count():
        return True  # two styles in one column
    if not is_varied and (quantity.kind is Kind.DURATION or odd.unique_counts().ge(REPEATED).all()):
        return False  # such as 0, 1, 2 and 3+, or the dilutions 1:40 and 1:160
    if is_number and not quantity.unit and _are_mixed_codes(quantity, odd):
        return False
    are_few = len(odd) <= max(1, TYPO_SHARE * quantity.text.count()) and n_read > 1
    return are_few or (is_varied and odd.n_unique() <= REPEATED)


def _is_varied(quantity: Quantity) -> bool:
    return quantity.values.n_unique() > FEW_VALUES


def _are_whole(quantity: Quantity) -> bool:
    return bool((quantity.values == quantity.values.floor()).all())


def _are_mixed_codes(quantity: Quantity, odd: pl.Series) -> bool:
    """Whether the `odd` cells are too many for slips, and the numbers beside them name things."""
    if odd.str.contains(_ZIP_PLUS_FOUR).all():
        return True
    share = len(odd) / quantity.text.count()
    are_many = share >= SLIP_SHARE or (len(odd) > MOST_SLIPS and share >= 0.01)
    if len(odd) < REPEATED or not are_many:
        return False
    n_values = quantity.values.n_unique()
    if n_values <= _MOST_NUMBERED_THINGS and REPEATED * n_values <= quantity.values.count():
        return True
    if not _are_whole(quantity):
        return bool(odd.str.contains(r"^[A-Z]\d").all())  # diagnoses: 250.01 and V45
    # Ages with "refused" among them are still amounts, and would be ruined as categories.
    return 2 * odd.str.contains(_CODE_LIKE).sum() > len(odd)


def require_read(quantity: Quantity, style: str | None, remedy: str = "") -> None:
    """Refuse a cell that is no number or date. `style` is the one that was insisted on."""
    if quantity.values.null_count() == quantity.text.null_count():
        return
    text, unread = quantity.text, quantity.unread
    cell, style = text.filter(unread).head(1).str.strip_chars(), style or quantity.best_style
    if quantity.kind is Kind.NUMBER:
        cause, lenient = "is not a number", Setting("numeric", text.name)
        if quantity.unit:
            cause += f" in {quantity.unit}"
        elif as_numbers(cell, (), None, "").values.count():
            cause = Message(f"{cause} with a decimal {style} (see ", Setting("decimal"), ")")
    elif quantity.kind is Kind.DURATION:
        cause, lenient = "is not a time", Setting("unknown", cell[0])
    else:
        cause, lenient = "is not a date", Setting("unknown", cell[0])
        if as_dates(cell, (), None).values.count():
            cause = Message(f"is not a {style} date (see ", Setting("date_order"), ")")
    raise CellError(
        text, unread, cause, "; correct it, or ", lenient, " takes it as unknown", remedy
    )


def settled(quantity: Quantity, proven: Collection[str], points_in_doubt: bool) -> Quantity:
    """Choose the column's only style, or the one that the file's other columns have `proven`."""
    if all(other is quantity.values for other in quantity.readings.values()):
        return quantity
    if not (doubtful := quantity.doubtful).any():
        return quantity
    shared = [style for style in quantity.readings if style in proven]
    if len(shared) == 1:
        return quantity.in_style(shared[0])
    if quantity.kind is not Kind.NUMBER:
        choices = any_of("date_order", quantity.readings)
        raise CellError(quantity.text, doubtful, "is an ambiguous date; give ", choices)
    if not (shared or points_in_doubt or quantity.has_commas or _seem_grouped(quantity.text)):
        return quantity.in_style("point")
    raise _ambiguous_mark(quantity)


def _seem_grouped(text: pl.Series) -> bool:
    """Whether 950 is beside 1.200. A program writes either 950.000 or 1.2 for decimals."""
    return all(text.str.contains(form).any() for form in (r"^\D*[1-9]\d*\D*$", r"\.\d\d0"))


def any_of(option: str, values: Iterable[object]) -> Message:
    """The option with each of these values, joined by "or"."""
    return Message(*[part for value in values for part in (" or ", Setting(option, value))][1:])


def _ambiguous_mark(quantity: Quantity) -> AmbiguousMark:
    doubtful = quantity.doubtful
    point, comma = (
        Message(f"{values.filter(doubtful)[0]:.15g} with ", Setting("decimal", mark))
        for mark, values in quantity.readings.items()
    )
    return AmbiguousMark(quantity.text, doubtful, "is ambiguous: ", point, ", ", comma)


def in_century(dates: Quantity, first_year: int | None, last_sure_year: int = 0) -> pl.Series:
    """The times, with each two-digit year among the hundred from `first_year`.

    Without that, a year still to come is refused, as it may be a birth in the century before.
    """
    times, years = dates.values, dates.values.dt.year()
    if first_year:
        shift = (first_year + (years - first_year) % 100 - years) * has_short_year(dates.text)
        return times.dt.offset_by(shift.cast(pl.String) + "y")
    last_sure_year = last_sure_year or date.today().year
    is_late = (years > last_sure_year).fill_null(False)
    if is_late.any() and (is_late := is_late & has_short_year(dates.text)).any():
        year = years.filter(is_late)[0]
        cause = f"is in {year - 100} or {year}; give the earliest year that two digits stand for"
        choices = any_of("first_year", (min(1930, *years.filter(is_late) - 100), 2000))
        raise CellError(dates.text, is_late, cause, ", such as ", choices)
    return times


class TrainedReader:
    """Reads the text of one continuous attribute as training did, a batch of rows at a time.

    Dates keep the order of training. So does the decimal mark, unless the text proves another.
    """

    def __init__(self, attribute: Attribute) -> None:
        self.is_number, self.trained = attribute.kind is Kind.NUMBER, attribute.reading
        self.attribute = attribute
        self.style: str | None = None
        """What the batches so far were read in, which later ones must keep to."""

    def parse(self, text: pl.Series, stated_style: str | None = None) -> Quantity:
        """Read a batch in each style that is still possible, and refuse what fits none."""
        unknown = self.trained.get("unknown", ())
        if self.is_number:
            style, unit = stated_style or self.style, self._setting("unit")
            text = without_flags(text) if "flags" in self.trained else text
            quantity = as_numbers(text, unknown, style, unit)
            # A currency sign leaves a number as it is. Any other new unit may change its scale.
            if not unit and quantity.unit and unicodedata.category(quantity.unit[0]) != "Sc":
                quantity = as_numbers(text, unknown, style, "")
        elif self.attribute.kind in CLOCK_KINDS:
            style = self._setting("short_times") or "hours"
            quantity = as_durations(text, unknown, style)
        else:
            style = stated_style or self._setting("date_order") or self.style
            quantity = as_dates(text, unknown, style, local=self.attribute.takes_local_day)
        if not (self.is_number and "others" in self.trained):
            require_read(quantity, style)
        self.style = quantity.proven_style or self.style
        return quantity

    def values(
        self, quantity: Quantity, proven: Collection[str] = (), points_in_doubt: bool = False
    ) -> pl.Series:
        """Settle the style of a parsed batch, and give its numbers or times."""
        mark = self._setting("decimal")
        if mark and quantity.readings.keys().isdisjoint(proven) and quantity.doubtful.any():
            # Without the semicolons or commas that training saw, the text may be in another style.
            is_plain = not (points_in_doubt or quantity.has_commas)
            if mark == "comma" and is_plain and "thousands" not in self.trained:
                raise _ambiguous_mark(quantity)
            proven = [mark]
        quantity = settled(quantity, proven, points_in_doubt)
        self.style = quantity.proven_style or self.style
        if quantity.kind is not Kind.TIMESTAMP:
            return quantity.values
        last_sure_year = OLD_LAST_SURE_YEAR if self.attribute.has_old_dates else 0
        return in_century(quantity, int(self._setting("first_year") or 0), last_sure_year)

    def _setting(self, key: str) -> str | None:
        return str(self.trained.get(key, "")) or None
