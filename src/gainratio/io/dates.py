"""Dates and times as people write them."""

import re

import polars as pl

from gainratio.io.cells import distinct
from gainratio.io.reading import DateOrder
from gainratio.io.table import folded

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {
    name: number for number, month in enumerate(_MONTHS, 1) for name in (month, month[:3])
} | {"sept": 9}
_PART = r"\d{1,4}|[a-z]{3,9}"
_DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?<a>{_PART})(?:st|nd|rd|th)?(?<mark>[-/.]|\.? )(?<b>{_PART})(?:st|nd|rd|th)?"
    r"(?:[-/.]|[.,]? )(?<c>\d{1,4})"
    r"(?:(?:t|,? )(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?"
    r" ?(?<half>[ap]m)? ?(?:z|utc|gmt|(?<sign>[-+])(?<zone_hour>\d\d):?(?<zone_minute>\d\d)?)?)?$"
)
_LIKE_A_DATE = re.compile(_DATE.replace("(?<", "(?P<"))
_ISO_FORMATS = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
_FIRST_YEAR_OF_1900S = 69  # as in POSIX


def may_be_date(text: str) -> bool:
    """A quick test that spares most columns of words a full reading."""
    return bool(_LIKE_A_DATE.match(folded(text)))


def read_dates(text: pl.Series, orders: tuple[DateOrder, ...]) -> dict[DateOrder, pl.Series]:
    """The times, in UTC, under each order; null where the text is no date in that order."""
    if text.str.contains(r"^[1-9]\d{3}-\d\d-\d\d").all():
        for iso in _ISO_FORMATS:
            times = text.str.to_datetime(iso, time_unit="us", strict=False, cache=False)
            if times.null_count() == text.null_count():
                return dict.fromkeys(orders, times)
    cells = distinct(text)
    tidy = cells.texts.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    parts = tidy.str.replace_all(r"\s\s+", " ").str.extract_groups(_DATE).struct.unnest()
    return {order: cells.spread(_times(parts, order)).alias(text.name) for order in orders}


def _times(parts: pl.DataFrame, order: DateOrder) -> pl.Series:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False)

    def width(name: str) -> pl.Expr:
        return pl.col(name).str.len_bytes()

    def month_name(name: str) -> pl.Expr:
        return pl.col(name).replace_strict(_MONTH_NUMBERS, default=None, return_dtype=pl.Int64)

    a, b, c = number("a"), number("b"), number("c")
    is_numeric = a.is_not_null() & b.is_not_null()
    year_first = a.is_not_null() & (width("a") == 4)
    if order == "year-first":
        year_first |= is_numeric & (width("c") <= 2)
    month_first = a.is_null() | (is_numeric & ~year_first & (order == "month-first"))
    year = pl.when(year_first).then(a).otherwise(c)
    year_width = pl.when(year_first).then(width("a")).otherwise(width("c"))
    year = (
        pl.when(year_width == 4)
        .then(year)
        .when(year_width == 2)
        .then(year + pl.when(year < _FIRST_YEAR_OF_1900S).then(2000).otherwise(1900))
    )
    month = pl.when(month_first).then(a.fill_null(month_name("a")))
    month_number = month.otherwise(b.fill_null(month_name("b")))
    day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)

    # Such as version 1.2.10, or three numbers with spaces between.
    is_short = (year_width == 2) & (width("a") + width("b") < 4)
    is_other = is_numeric & ((pl.col("mark") == " ") | ((pl.col("mark") == ".") & is_short))
    if order == "year-first":
        is_other |= is_numeric & ~year_first
    hour = number("hour").fill_null(0)
    afternoon = pl.when(pl.col("half") == "pm").then(12).otherwise(0)
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + afternoon)
    iso = pl.format(
        "{}-{}-{} {}:{}:{}.{}",
        *(year, month_number, day, hour),
        *(pl.col(name).fill_null("00") for name in ("minute", "second", "fraction")),
    )
    times = iso.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    east = 60 * number("zone_hour").fill_null(0) + number("zone_minute").fill_null(0)
    offset = pl.duration(minutes=pl.when(pl.col("sign") == "-").then(-east).otherwise(east))
    return parts.select(pl.when(~is_other & (year >= 1000)).then(times - offset)).to_series()


def possible_orders(text: pl.Series) -> tuple[DateOrder, ...]:
    """A two-digit year comes first only between hyphens, as in 24-01-31."""
    if text.str.contains(r"^\s*\d\d-\d\d-\d\d(\D|$)").any():
        return ("day-first", "month-first", "year-first")
    return ("day-first", "month-first")
