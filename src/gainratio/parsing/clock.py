"""Times of day and durations as people write them: 17:00, 5:00 pm, 24:58:00, 1 day, 0:58:00."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gainratio.model.wording import duration_text
from gainratio.parsing.cells import distinct

if TYPE_CHECKING:
    import polars as pl

CLOCK = (
    r"^(?:(?<days>-?\d{1,6}) days?,? )?(?<sign>[-+])?(?<first>\d{1,7})[:h](?<second>[0-5]\d)"
    r"(?::(?<third>[0-5]\d))?(?:[.,](?<fraction>\d+))? ?(?:(?<half>[ap])\.? ?m\.?|z|utc|h|uhr)?$"
)
"""For text in lower case. It means the same to Polars and to JavaScript."""
PYTHON_CLOCK = CLOCK.replace("(?<", "(?P<")
_LIKE_A_CLOCK = re.compile(r"\s*((-?\d+ days?,? )?[-+]?\d+(:\d\d|[dhm] ?\d)|P(\d+D)?T\d)")
IN_UNITS = r"^p?(?:(\d{1,6})d ?)?t?(?:(\d{1,7})h ?)?(?:(\d{1,7})m(?:in)? ?)?(?:([\d.]{1,12})s)?$"
"""Days, hours, minutes and seconds, as in 1h 30m and ISO 8601's PT1H30M."""
UNIT_SECONDS = (86_400, 3600, 60, 1)
ZONE = r"(:\d\d:\d\d(?:\.\d+)?)[-+]\d\d(?::?\d\d)?$"
DAY_MICROSECONDS = 86_400_000_000


def may_be_clock(text: str) -> bool:
    """A quick test that spares most columns of words a full reading."""
    return bool(_LIKE_A_CLOCK.match(text))


def read_clock(text: pl.Series, short_unit: str | None) -> tuple[pl.Series, str]:
    """The durations, with a null for other text, and what the 45 of 45:30 counts.

    That is the `short_unit`, "hours" or "minutes"; by default, the one that the column shows.
    """
    import polars as pl

    cells = distinct(text)
    tidy = cells.texts.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    parts = tidy.str.replace(ZONE, "$1").str.extract_groups(CLOCK).struct.unnest()
    parts = parts.with_columns(pl.col("days", "first", "second", "third").cast(int, strict=False))
    short_unit = short_unit or _short_unit(parts)
    days, sign, first, second, third, fraction, half = map(pl.col, parts.columns)
    afternoon = pl.when(half == "p").then(12).otherwise(0)
    hours = pl.when(half.is_null()).then(first).when(first <= 12).then(first % 12 + afternoon)
    in_minutes = third.is_null() & (fraction.is_not_null() | (short_unit == "minutes"))
    seconds = (
        pl.when(in_minutes)
        .then(60 * first + second)
        .otherwise(3600 * hours + 60 * second + third.fill_null(0))
    )
    size = 1_000_000 * seconds + (fraction.fill_null("") + "000000").str.head(6).cast(int)
    signed = pl.when(sign == "-").then(-size).otherwise(size)
    total = parts.select(signed + days.fill_null(0) * DAY_MICROSECONDS).to_series()
    total = total.fill_null(_in_units(tidy))
    return cells.spread(total.cast(pl.Duration("us"))).alias(text.name), short_unit


def _in_units(texts: pl.Series) -> pl.Series:
    import polars as pl

    counts = texts.str.extract_groups(IN_UNITS).struct.unnest().cast(pl.Float64, strict=False)
    seconds = pl.DataFrame([count * size for count, size in zip(counts, UNIT_SECONDS, strict=True)])
    total = pl.when(pl.any_horizontal(pl.all().is_not_null())).then(pl.sum_horizontal(pl.all()))
    return seconds.select((1e6 * total).round().cast(int)).to_series()


def _short_unit(parts: pl.DataFrame) -> str:
    """Hours, as in a spreadsheet, but for race times: 59:30 beside 1:02:15, or beside 58:10.5."""
    short = parts.filter(parts["third"].is_null())
    full_hours = parts["first"].filter(parts["third"].is_not_null())
    passes_an_hour = (
        len(full_hours) > 0
        and (full_hours < 10).all()
        and (short["first"] >= 24).any()
        and (short["first"] < 60).all()
    )
    return "minutes" if passes_an_hour or short["fraction"].count() else "hours"


def times_if_within_a_day(durations: pl.Series, text: pl.Series) -> pl.Series:
    """The durations as times of day, if every one could be."""
    import polars as pl

    microseconds = durations.dt.total_microseconds()
    has_units = text.str.contains(r"day|\d[dDmMsS]|PT").any()
    if has_units or not microseconds.is_between(0, DAY_MICROSECONDS - 1).all():
        return durations
    return (1000 * microseconds).cast(pl.Time)


def clock_texts(column: pl.Series) -> pl.Series:
    """A column of times of day or durations as text, with at least two digits for the hours."""
    import polars as pl

    if column.dtype == pl.Time:
        return column.dt.to_string("%T%.f")
    microseconds = column.dt.total_microseconds()
    texts = {each: duration_text(each).zfill(8) for each in microseconds.drop_nulls().unique()}
    return microseconds.replace_strict(texts, default=None, return_dtype=pl.String)
