"""Whether a column of text holds numbers or dates, and in which style. Nothing is guessed."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import get_args

import polars as pl

from gainratio.errors import GainratioError
from gainratio.io.reading import Reading
from gainratio.io.table import Table, flag
from gainratio.model.schema import Kind
from gainratio.parsing import missing
from gainratio.parsing.cells import sample_of
from gainratio.parsing.dates import (
    DateOrder,
    has_short_year,
    may_be_date,
    possible_orders,
    read_dates,
)
from gainratio.parsing.missing import numbers_among
from gainratio.parsing.numbers import DecimalMark, are_codes, may_be_number, read_numbers

TYPO_SHARE = 0.2
"""With more text than this among its numbers, a column is of another sort, such as tickets."""
FEW_VALUES, REPEATED = 10, 3
LAST_SURE_YEAR = 2039
"""A two-digit year that would be later is as likely a birth in the century before."""
MARKS: tuple[DecimalMark, ...] = get_args(DecimalMark)
_POINT_IS_DECIMAL = re.compile(r"\.(?!\d{3}$)|^-?(0|\d{4,})?\.")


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

    @property
    def values(self) -> pl.Series:
        return next(iter(self.readings.values()))

    @property
    def unread(self) -> pl.Series:
        return self.values.is_null() & self.text.is_not_null()

    @property
    def has_commas(self) -> bool:
        return bool(self.text.str.contains(",", literal=True).any())

    @property
    def proven_style(self) -> str | None:
        return next(iter(self.readings)) if len(self.readings) == 1 else None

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
    marks = [each for each in MARKS if mark in (None, each)]
    plain = column.cast(pl.Float64, strict=False)
    text, spellings = _without_gaps(column, plain, unknown)
    if text is not column:
        plain = plain.set(text.is_null(), None)
    if plain.null_count() == text.null_count() and unit != "%":
        # The usual cases, which need not be read once for each mark.
        if "point" in marks and any(map(_POINT_IS_DECIMAL.search, text.head(50).drop_nulls())):
            return Quantity(Kind.NUMBER, text, spellings, {"point": plain})
        if not text.str.contains(".", literal=True).any():
            return Quantity(Kind.NUMBER, text, spellings, dict.fromkeys(marks, plain))
    results = {each: read_numbers(text, each, unit) for each in marks}
    readings = _best({mark: values for mark, (values, _) in results.items()})
    unit = next(unit for mark, (_, unit) in results.items() if mark in readings)
    return Quantity(Kind.NUMBER, text, spellings, readings, unit)


def as_dates(column: pl.Series, unknown: Collection[str], order: str | None) -> Quantity:
    text, spellings = _without_gaps(column, column.cast(pl.Float64, strict=False), unknown)
    orders: tuple[DateOrder, ...] = tuple(each for each in get_args(DateOrder) if each == order)
    readings = read_dates(text, orders or possible_orders(text))
    return Quantity(
        Kind.TIMESTAMP, text, spellings, _best({str(k): v for k, v in readings.items()})
    )


def _best(readings: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    most = max(values.count() for values in readings.values())
    return {style: values for style, values in readings.items() if values.count() == most}


def _without_gaps(
    column: pl.Series, numbers: pl.Series, unknown: Collection[str]
) -> tuple[pl.Series, list[str]]:
    """`numbers` is the column cast to floats, which clears most cells of suspicion."""
    if not unknown and numbers.null_count() == column.null_count() and not numbers.is_nan().any():
        return column, []
    suspect = numbers.fill_nan(None).is_null()
    if unknown:
        suspect |= numbers.is_in(numbers_among(unknown)).fill_null(False)
    suspects = column.filter(suspect).drop_nulls().unique()
    is_gap = missing.among_quantities(suspects, unknown)
    found = suspects.filter(is_gap | suspects.cast(pl.Float64, strict=False).is_not_null())
    if found.is_empty():
        return column, []
    spellings = sorted(set(found.str.strip_chars()) - missing.ALWAYS)
    return column.set(column.is_in(found.to_list()).fill_null(False), None), spellings


def detect(column: pl.Series, reading: Reading) -> Quantity | None:
    """The column as numbers or dates, if all but a few of its cells are."""
    counts = sample_of(column)
    known = [text for text in counts if not missing.is_gap_among_quantities(text, reading.unknown)]
    n_known = sum(map(counts.__getitem__, known))
    # Every style is tried, so that a wrong --decimal or --date-order is an error, not a category.
    for may_be, read, style in (
        (may_be_number, as_numbers, reading.decimal),
        (may_be_date, as_dates, reading.date_order),
    ):
        # Well below the least share, so that the sample never decides.
        if 5 * sum(counts[text] for text in known if may_be(text)) >= n_known:
            quantity = read(column, reading.unknown, None)
            if _is_mostly_read(quantity):
                return read(column, reading.unknown, style) if style else quantity
    return None


def _is_mostly_read(quantity: Quantity) -> bool:
    n_read = quantity.values.count()
    if n_read in (0, quantity.text.count()):
        return n_read > 0
    odd = quantity.text.filter(quantity.unread)
    if 2 * n_read < len(odd):
        return False
    read = as_numbers if quantity.kind is Kind.NUMBER else as_dates
    if read(odd, (), None, *([quantity.unit] if read is as_numbers else [])).values.count():
        return True  # two styles in one column
    is_varied = quantity.values.n_unique() > FEW_VALUES
    if not is_varied and odd.unique_counts().ge(REPEATED).all():
        return False  # such as 0, 1, 2 and 3+
    are_few = len(odd) <= max(1, TYPO_SHARE * quantity.text.count()) and n_read > 1
    return are_few or (is_varied and odd.n_unique() <= REPEATED)


def is_code(quantity: Quantity) -> bool:
    return quantity.kind is Kind.NUMBER and are_codes(quantity.text)


def require_read(table: Table, quantity: Quantity, style: str | None, remedy: str = "") -> None:
    """Refuse a cell that is no number or date. `style` is the one that was insisted on."""
    if quantity.values.null_count() == quantity.text.null_count():
        return
    unread = quantity.unread
    name, cell = quantity.text.name, quantity.text.filter(unread)[0].strip()
    alone, usual = pl.Series([cell]), style or next(iter(quantity.readings))
    if quantity.kind is Kind.NUMBER:
        cause, lenient = "is not a number", flag("numeric", name)
        if quantity.unit:
            cause += f" in {quantity.unit}"
        elif as_numbers(alone, (), None, "").values.count():
            cause += f" with a decimal {usual} (see --decimal)"
    else:
        cause, lenient = "is not a date", flag("unknown", cell)
        if as_dates(alone, (), None).values.count():
            cause = f"is not a {usual} date (see --date-order)"
    raise table.fault(
        name, unread, f"{cause}; correct it, or {lenient} takes it as unknown{remedy}"
    )


def settled(table: Table, quantity: Quantity, proven: Collection[str]) -> Quantity:
    """In its only style, or in the one that the file's other columns have `proven`."""
    if all(other is quantity.values for other in quantity.readings.values()):
        return quantity
    if not (doubtful := quantity.doubtful).any():
        return quantity
    shared = [style for style in quantity.readings if style in proven]
    if len(shared) == 1:
        return quantity.in_style(shared[0])
    if quantity.kind is not Kind.NUMBER:
        choices = " or ".join(f"--date-order {order}" for order in quantity.readings)
        raise table.fault(quantity.text.name, doubtful, f"is an ambiguous date; give {choices}")
    if not (shared or table.points_in_doubt or quantity.has_commas):
        return quantity.in_style("point")
    raise ambiguous_number(table, quantity)


def ambiguous_number(table: Table, quantity: Quantity) -> GainratioError:
    doubtful = quantity.doubtful
    point, comma = (values.filter(doubtful)[0] for values in quantity.readings.values())
    cause = f"is ambiguous: {point:.15g} with --decimal point, {comma:.15g} with --decimal comma"
    return table.fault(quantity.text.name, doubtful, cause)


def in_century(table: Table, dates: Quantity, first_year: int | None) -> pl.Series:
    """The times, with each two-digit year among the hundred from `first_year`."""
    times, years = dates.values, dates.values.dt.year()
    if first_year is None:
        is_late = (years > LAST_SURE_YEAR).fill_null(False)
        if is_late.any() and (is_late := is_late & has_short_year(dates.text)).any():
            year = years.filter(is_late)[0]
            cause = (
                f"is in {year - 100} or {year}; give the earliest year that two digits stand for, "
                "such as --first-year 1930 or --first-year 2000"
            )
            raise table.fault(dates.text.name, is_late, cause)
        return times
    shift = (first_year + (years - first_year) % 100 - years) * has_short_year(dates.text)
    return times.dt.offset_by(shift.cast(pl.String) + "y")
