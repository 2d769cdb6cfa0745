"""The spellings that mean unknown."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import numpy as np

from gainratio.model.schema import Attribute
from gainratio.parsing.numbers import plain_number

if TYPE_CHECKING:
    import polars as pl

ALWAYS = frozenset(
    {"", "?", "NaN", "nan", "\\N", "<NA>", "NaT", "#N/A", "#DIV/0!", "#VALUE!", "#REF!"}
    | {"#NAME?", "#NUM!", "#NULL!"}
)
"""Unknown in any column."""
USUAL = frozenset(
    {"na", "n/a", "n.a.", "n.a", "nan", "#na", "#n/a", "null", "(null)", "<null>", "none", "nil"}
    | {"missing", "unknown", "(blank)", "not available", "n/d", "n.d.", "k.a.", "??", "???"}
    | {"-", "--", "---", "\u2013", "\u2014", ".", "..", "...", "0000-00-00", "0000-00-00 00:00:00"}
    | {":"}
)
"""In any case, unknown among numbers or dates. Among text, each may be a real answer."""
WORDS = frozenset({"none", "nil", "missing", "unknown", "not available"})
"""Those of the `USUAL` that people also choose as the name of a class."""


def in_text(unknown: Iterable[str], known: Iterable[str]) -> frozenset[str]:
    """The spellings that are unknown in a text column, given those that the user named."""
    return ALWAYS.difference(known).union(text.strip() for text in unknown)


def is_gap_among_quantities(text: str, also: Collection[str] = ()) -> bool:
    text = text.strip()
    return text in ALWAYS or text in also or text.lower() in USUAL


def is_gap_among_classes(text: str) -> bool:
    return is_gap_among_quantities(text) and text.strip().lower() not in WORDS


def among_quantities(texts: pl.Series, also: Collection[str]) -> pl.Series:
    """Which of these texts would mark a gap in a column of numbers or dates."""
    trimmed = texts.str.strip_chars()
    return trimmed.is_in([*ALWAYS, *also]) | trimmed.str.to_lowercase().is_in(list(USUAL))


def numbers_among(spellings: Iterable[str]) -> list[float]:
    """The spellings that are numbers, so that -999 stands for -999.0 too."""
    return sorted({number for number in map(plain_number, spellings) if number is not None})


def gap_numbers(attribute: Attribute) -> list[float]:
    """The numbers that the user named as unknown when the column was read for training."""
    return numbers_among(attribute.reading.get("unknown", ()))


def without(column: pl.Series, spellings: Collection[str]) -> pl.Series:
    """A column of typed numbers, with a null for NaN and for each of these spellings."""
    if column.dtype.is_float() and np.isnan(column.to_numpy()).sum() > column.null_count():
        column = column.fill_nan(None)
    if spellings and column.dtype.is_numeric():
        return column.set(column.cast(float).is_in(numbers_among(spellings)).fill_null(False), None)
    return column
