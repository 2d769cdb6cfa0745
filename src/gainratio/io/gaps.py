"""The spellings that mean unknown."""

from collections.abc import Collection

import polars as pl

from gainratio.data.gap_numbers import numbers_among
from gainratio.io.reading import Reading

ALWAYS = frozenset(
    {"", "?", "NaN", "nan", "\\N", "<NA>", "NaT", "#N/A", "#DIV/0!", "#VALUE!", "#REF!"}
    | {"#NAME?", "#NUM!", "#NULL!"}
)
"""Unknown in any column."""
USUAL = frozenset(
    {"na", "n/a", "n.a.", "n.a", "nan", "#na", "#n/a", "null", "(null)", "<null>", "none", "nil"}
    | {"missing", "unknown", "(blank)", "not available", "n/d", "n.d.", "k.a.", "??", "???"}
    | {"-", "--", "---", "\u2013", "\u2014", ".", "..", "...", "0000-00-00", "0000-00-00 00:00:00"}
)
"""In any case, unknown among numbers or dates. Among text, each may be a real answer."""


def certain(reading: Reading) -> frozenset[str]:
    """The spellings that are unknown in a text column, whatever the other columns hold."""
    return ALWAYS.difference(reading.known).union(text.strip() for text in reading.unknown)


def is_gap_among_quantities(text: str, also: Collection[str] = ()) -> bool:
    text = text.strip()
    return text in ALWAYS or text in also or text.lower() in USUAL


def among_quantities(texts: pl.Series, also: Collection[str]) -> pl.Series:
    """Which of these texts would mark a gap in a column of numbers or dates."""
    trimmed = texts.str.strip_chars()
    return trimmed.is_in([*ALWAYS, *also]) | trimmed.str.to_lowercase().is_in(list(USUAL))


def without(column: pl.Series, spellings: Collection[str]) -> pl.Series:
    """A column of typed numbers, with a null for NaN and for each of these spellings."""
    if column.dtype.is_float() and column.is_nan().any():
        column = column.fill_nan(None)
    if spellings and column.dtype.is_numeric():
        return column.set(
            column.cast(pl.Float64).is_in(numbers_among(spellings)).fill_null(False), None
        )
    return column
