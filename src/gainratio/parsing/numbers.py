"""Numbers as people write them: decimal commas, thousands separators, signs and units.

The patterns mean the same to Polars and to JavaScript with its `u` flag.
"""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from gainratio.parsing.cells import distinct

if TYPE_CHECKING:
    import polars as pl

_MEASURE = r"°?\p{L}{2,}[\p{L}/]*[23]?|\p{L}/\p{L}+|°\p{L}?"
UNIT = rf"^[-(]?(\p{{Sc}})|[\d)] ?(\p{{Sc}}|%|{_MEASURE})\)?$|\d (\p{{L}})$"
"""The one group that matches is the unit."""
NOT_UNITS = ("st", "nd", "rd", "th", "am", "pm")
NEGATIVE = r"^\( ?(.*?) ?\)$|^(.*\d)-$|^- (.*)$"
"""The one group that matches is the number without its sign."""
THOUSANDS = {"point": "[, '\u2019]", "comma": "[. '\u2019]"}
NUMBER = {
    # Pairs of digits come before the last three in India.
    mark: rf"^[-+]?([1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}}|\d*)"
    rf"({decimal}\d*)?([eE][-+]?\d+)?$"
    for (mark, group), decimal in zip(THOUSANDS.items(), (r"\.", ","), strict=True)
}
"""By decimal mark, a number without its unit."""
WHOLE = r"^-?(0|[1-9][0-9]{0,14})$"
"""A whole number that no rule for codes, marks or units has a say in."""
_FRACTION = r"[.,]\d"
_CODE = r"^\s*(0\d+|[-+]?\d{16,})\s*$"
_LONG_CODE = r"^\s*(0\d{4,}|[-+]?\d{16,})\s*$"
FLAGGED = (
    r"^(.*\d)(?: [bcdefnprsuz]{1,3}| ?\([a-z]{1,3}\))\s*$"
    r"|^(.*[.,]\d+) ?(?:[*†‡]+|[bepruE])\s*$|^\s*(:) ?[a-z]{1,3}\s*$"
)
"""A statistician's flag, as in 26.5 p for provisional. The one group that matches is the rest."""
# Digits with signs and separators, and then perhaps a unit.
_LIKE_A_NUMBER = re.compile(
    r"[^\w]*\d[\d\s.,'\u2019\uff0c\uff0e]*+([eE][-+]?\d+)?(\W*|\W*[^\W\d_][\w/]*\)?\s*)"
)


def plain_number(text: str) -> float | None:
    """A number as programs write it, such as -1.5e3, or None. It needs no Polars."""
    try:
        number = float(text)
    except ValueError:
        return None
    return None if "_" in text or math.isnan(number) else number


def may_be_number(text: str) -> bool:
    """A quick test that spares most columns of words a full reading."""
    return len(text) < 100 and bool(_LIKE_A_NUMBER.fullmatch(text))


def read_numbers(text: pl.Series, mark: str, unit: str | None = None) -> tuple[pl.Series, str]:
    """A column's numbers, with a null for any other text, and their unit.

    A number may have the `unit` beside it; by default, the one that most of them have.
    """
    with_point = text if mark == "point" else text.str.replace_many([".", ","], ["!", "."])
    values = with_point.cast(float, strict=False)
    if values.null_count() == text.null_count():
        return (_as_shares(values), unit) if unit == "%" else (values, "")
    rest = (values.is_null() & text.is_not_null()).arg_true()
    cells = distinct(text.gather(rest))
    texts = cells.texts.str.normalize("NFKC").str.strip_chars().str.replace("\u2212", "-")
    if unit is None:
        units = texts.str.extract_groups(UNIT).struct.unnest().fold(lambda a, b: a.fill_null(b))
        unit = _usual_unit(cells.spread(units), text.count())
    bare = texts.str.replace(unit, "", literal=True).str.strip_chars() if unit else texts
    if unit != "%":
        return values.scatter(rest, cells.spread(_formatted(bare, mark))), unit
    shares = _formatted(bare, mark, "e-2").set(bare == texts, None)
    return _as_shares(values).scatter(rest, cells.spread(shares)), unit


def _as_shares(bare: pl.Series) -> pl.Series:
    """Keep the numbers up to 1. In a column where 45% is 0.45, a bare 45 could be either."""
    return bare.set((bare.abs() > 1).fill_null(False), None)


def _usual_unit(units: pl.Series, n_known: int) -> str:
    commonest = units.drop_nulls().mode().sort()
    if commonest.is_empty() or commonest[0].lower() in NOT_UNITS:
        return ""
    return commonest[0] if 2 * (units == commonest[0]).sum() > n_known else ""


def _formatted(texts: pl.Series, mark: str, exponent: str = "") -> pl.Series:
    """Read numbers that have thousands separators or an accountant's minus."""
    signed = texts.str.replace(NEGATIVE, "-${1}${2}${3}")
    plain = signed.str.replace_all(THOUSANDS[mark], "").str.replace(",", ".", literal=True)
    numbers = (plain + exponent).cast(float, strict=False)
    return numbers.set(~signed.str.contains(NUMBER[mark]), None)


def without_flags(text: pl.Series) -> pl.Series:
    return text.str.replace(FLAGGED, "${1}${2}${3}")


def are_long_codes(text: pl.Series) -> bool:
    """Whether any is too long for a padded count, as a ZIP code or a card number is."""
    return bool(text.str.contains(_LONG_CODE).any())


def are_codes(text: pl.Series) -> bool:
    """Whether digits would be lost as numbers: leading zeros, or more than a float holds."""
    if text.head(50).str.contains(_FRACTION).any():  # spares most measurements a full search
        return False
    # Comparing is far faster than a pattern, and most numbers start with a digit from 1 to 9.
    suspects = text.filter((text < "1") | (text > ":") | (text.str.len_bytes() > 15))
    return bool(suspects.str.contains(_CODE).any()) and not text.str.contains(_FRACTION).any()
