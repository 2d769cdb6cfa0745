"""Numbers as people write them: decimal commas, thousands separators, signs and units."""

import re
from dataclasses import dataclass

import polars as pl

from gainratio.io.cells import distinct
from gainratio.io.reading import DecimalMark

_CURRENCY = r"\p{Sc}"
_MEASURE = r"°?\pL{2,}[\pL/]*[23]?|\pL/\pL+|°\pL?"
_UNIT = rf"^[-(]?({_CURRENCY})|[\d)] ?({_CURRENCY}|%|{_MEASURE})\)?$|\d (\pL)$"
_NO_UNITS = ("st", "nd", "rd", "th", "am", "pm")
_CODE = r"^\s*(0\d+|[-+]?\d{16,})\s*$"
# Digits with signs and separators, and then perhaps a unit.
_LIKE_A_NUMBER = re.compile(
    r"[^\w]*\d[\d\s.,'\u2019\uff0c\uff0e]*+([eE][-+]?\d+)?(\W*|\W*[^\W\d][\w/]*\)?\s*)"
)


@dataclass(frozen=True)
class Numbers:
    """A column of text read with one decimal mark."""

    values: pl.Series
    """Null where the text is null, or no number."""
    unit: str = ""


def may_be_number(text: str) -> bool:
    """A quick test that spares most columns of words a full reading."""
    return len(text) < 100 and bool(_LIKE_A_NUMBER.fullmatch(text))


def read_numbers(text: pl.Series, mark: DecimalMark, unit: str | None = None) -> Numbers:
    """A number may have the `unit` beside it; by default, the one that most of them have."""
    if mark == "point":
        values = text.cast(pl.Float64, strict=False)
    else:
        values = text.str.replace_many([".", ","], ["!", "."]).cast(pl.Float64, strict=False)
    if values.null_count() == text.null_count():
        return Numbers(_as_shares(values), unit) if unit == "%" else Numbers(values)
    rest = (values.is_null() & text.is_not_null()).arg_true()
    cells = distinct(text.gather(rest))
    texts = cells.texts.str.normalize("NFKC").str.strip_chars().str.replace("\u2212", "-")
    if unit is None:
        unit = _usual_unit(cells.spread(_units(texts)), text.count())
    bare = texts.str.replace(unit, "", literal=True).str.strip_chars() if unit else texts
    if unit != "%":
        return Numbers(values.scatter(rest, cells.spread(_dressed(bare, mark))), unit)
    shares = _dressed(bare, mark, "e-2").set(bare == texts, None)
    return Numbers(_as_shares(values).scatter(rest, cells.spread(shares)), unit)


def _as_shares(bare: pl.Series) -> pl.Series:
    """As in a spreadsheet, 45% is 0.45. In its column, a bare 45 could be either."""
    return bare.set((bare.abs() > 1).fill_null(False), None)


def _units(texts: pl.Series) -> pl.Series:
    parts = texts.str.extract_groups(_UNIT).struct.unnest()
    return parts.select(pl.coalesce(pl.all())).to_series()


def _usual_unit(units: pl.Series, n_known: int) -> str:
    commonest = units.drop_nulls().mode().sort()
    if commonest.is_empty():
        return ""
    is_usual = 2 * (units == commonest[0]).sum() > n_known and commonest[0].lower() not in _NO_UNITS
    return commonest[0] if is_usual else ""


def _dressed(texts: pl.Series, mark: DecimalMark, exponent: str = "") -> pl.Series:
    decimal, thousands = (".", ",") if mark == "point" else (",", ".")
    group = f"[{thousands} '\u2019]"
    # Pairs of digits come before the last three in India.
    whole = rf"[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}}|\d*"
    number = rf"^[-+]?({whole})({re.escape(decimal)}\d*)?([eE][-+]?\d+)?$"
    signed = texts.str.replace(r"^\( ?(.*?) ?\)$|^(.*\d)-$|^- (.*)$", "-${1}${2}${3}")
    plain = signed.str.replace_all(group, "").str.replace(",", ".", literal=True) + exponent
    return plain.cast(pl.Float64, strict=False).set(~signed.str.contains(number), None)


def are_codes(text: pl.Series) -> bool:
    """Whether digits would be lost as numbers: leading zeros, or more than a float holds."""
    return bool(text.str.contains(_CODE).any()) and not text.str.contains(r"[.,]\d").any()
