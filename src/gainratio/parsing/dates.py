"""Dates and times as people write them.

The patterns apply to text in lower case, after each of the `RESPELLINGS` in turn.
"""

from __future__ import annotations

import re
import unicodedata
from datetime import datetime
from typing import TYPE_CHECKING

from gainratio.parsing.cells import distinct

if TYPE_CHECKING:
    import polars as pl

_LANGUAGES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
)
MONTH_NUMBERS = {
    month[:length]: number
    for months in _LANGUAGES
    for number, month in enumerate(months.split(), 1)
    for length in (3, 4, len(month))
    if month[:length] != "jui"  # June or July
} | {"mrz": 3, "mrt": 3}
_PART = r"\d{1,4}|[^\W\d]{3,10}"
RESPELLINGS = (
    (r"\s\s+| de ", " "),
    (r"^(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]", "$1-$2-$3"),
    (r"^(\d\d?)([a-z]{3})(\d{4}|\d\d)(?:[: ]|$)", "$1 $2 $3 "),  # SAS: 05jan2024:10:30:00
    (r"^[a-z]{3} ([a-z]{3} \d\d?) ([\d:]{8})(?: utc| gmt)? (\d{4})$", "$1 $3 $2"),  # C's ctime
    (r" $", ""),
)
DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?<a>{_PART})(?:st|nd|rd|th)?(?<mark>[-/.]|\.? )(?<b>{_PART})(?:st|nd|rd|th)?"
    r"(?:[-/.]|[.,]? )(?<c>\d{1,4})"
    r"(?:(?:t|,? )(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?"
    r" ?(?<half>[ap]m)? ?(?:z|utc|gmt|(?<sign>[-+])(?<zone_hour>\d\d):?(?<zone_minute>\d\d)?)?)?$"
)
_LIKE_A_DATE = re.compile(
    "|".join(
        [DATE.replace("(?<", "(?P<"), r".* de .* de \d", *(old for old, _ in RESPELLINGS[1:-1])]
    )
)
_PLAIN_DAY = re.compile(r"(\d{4})[/-](\d\d?)[/-](\d\d?)")
_ISO_FORMATS = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
FIRST_YEAR = 1969
"""Of the hundred that a two-digit year stands for, as in POSIX."""
OLD_LAST_SURE_YEAR = 2039
"""Up to this year, a model of release 0.1.0 takes two digits as they come."""


def plain_day(text: str) -> datetime | None:
    """A day with its year first, as 2024-01-31 or 2024/1/31, or None. It needs no Polars."""
    parts = _PLAIN_DAY.fullmatch(text)
    try:
        return parts and datetime(int(parts[1]), int(parts[2]), int(parts[3]))
    except ValueError:
        return None


def may_be_date(text: str) -> bool:
    """A quick test that spares most columns of words a full reading."""
    return bool(_LIKE_A_DATE.match(" ".join(unicodedata.normalize("NFKC", text).lower().split())))


def _iso_times(text: pl.Series) -> pl.Series | None:
    """The times, if the whole column is in one form of ISO 8601 without a zone."""
    if text.str.contains(r"^[1-9]\d{3}-\d\d-\d\d").all():
        for iso in _ISO_FORMATS:
            times = text.str.to_datetime(iso, time_unit="us", strict=False, cache=False)
            if times.null_count() == text.null_count():
                return times
    return None


def days_if_midnight(times: pl.Series) -> pl.Series:
    """The times as dates, if none has a time of day."""
    return times.dt.date() if (times == times.dt.truncate("1d")).all() else times


def has_offsets(text: pl.Series) -> bool:
    """Whether any time has a zone such as +01:00."""
    return bool(text.str.contains(r":\d\d[^-+]*[-+]\d\d").any())


def read_dates(
    text: pl.Series, orders: tuple[str, ...], *, local: bool = False
) -> dict[str, pl.Series]:
    """The times under each order, in UTC unless `local`; null where the text is no such date."""
    if (times := _iso_times(text)) is not None:
        return dict.fromkeys(orders, times)
    cells = distinct(text)
    tidy = cells.texts.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    for old, new in RESPELLINGS:
        tidy = tidy.str.replace_all(old, new)
    parts = tidy.str.extract_groups(DATE).struct.unnest()
    if local:
        parts = parts.with_columns(zone_hour=None, zone_minute=None)
    return {order: cells.spread(_times(parts, order)).alias(text.name) for order in orders}


def _times(parts: pl.DataFrame, order: str) -> pl.Series:
    import polars as pl

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False)

    def width(name: str) -> pl.Expr:
        return pl.col(name).str.len_bytes()

    def month_name(name: str) -> pl.Expr:
        return pl.col(name).replace_strict(MONTH_NUMBERS, default=None, return_dtype=pl.Int64)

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
        .then(year + pl.when(year < FIRST_YEAR % 100).then(2000).otherwise(1900))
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


def possible_orders(text: pl.Series) -> tuple[str, ...]:
    """The orders to try. A two-digit year comes first only between hyphens, as in 24-01-31."""
    if text.str.contains(r"^\s*\d\d-\d\d-\d\d(\D|$)").any():
        return ("day-first", "month-first", "year-first")
    return ("day-first", "month-first")


def has_short_year(text: pl.Series) -> pl.Series:
    """Which dates have a year of two digits. Four after a time are a fraction or a zone."""
    return ~text.str.contains(r"^[^:]*\d{4}| \d{4}\s*$").fill_null(True)
