"""The options that say how a file is to be read."""

import re
import shlex
from dataclasses import dataclass, fields
from functools import partial
from typing import Literal, get_args

from gainratio.errors import GainratioError
from gainratio.parsing.dates import DateOrder
from gainratio.parsing.missing import ALWAYS
from gainratio.parsing.numbers import DecimalMark

_NAME = r"""(?:'[^']*'|"[^"]*")+|(?!and --)[\w@%+=:,./-]+"""
_CHOICE = r"(?:point|comma|\w+-first|\d+)\b|,"


@dataclass(frozen=True)
class Reading:
    """Each field is a flag of the commands, and a keyword of `read_table`."""

    target: str | None = None
    """The column to predict. By default the last, or the class that a names file declares."""
    ignore: tuple[str, ...] = ()
    """Columns to leave out."""
    categorical: tuple[str, ...] = ()
    """Columns to read as categories, even if they look like numbers, dates or ids."""
    numeric: tuple[str, ...] = ()
    """Columns to read as numbers. A cell that is not a number is then unknown."""
    count: str | None = None
    """A column that says how many cases each row stands for."""
    weight: str | None = None
    """A column of relative weights, such as survey weights. They are scaled to a mean of 1."""
    class_weight: Literal["balanced"] | None = None
    """`balanced` gives every class the same total weight."""
    sheet: str | None = None
    """The sheet of a workbook, by name or by number from 1. By default the first with a table."""
    header_row: int | None = None
    """The row, from 1, that names the columns; 0 if none does. By default it is found."""
    separator: str | None = None
    """The character between the cells of a text file, or `tab`. By default it is found."""
    encoding: str | None = None
    """The encoding of a text file, such as cp1252. By default it is found."""
    decimal: DecimalMark | None = None
    """The decimal mark, which settles whether 1,234 is above a thousand."""
    date_order: DateOrder | None = None
    """The order within dates such as 01/02/2024."""
    first_year: int | None = None
    """The earliest year that a two-digit year can stand for."""
    unknown: tuple[str, ...] = ()
    """More spellings that mean unknown in every column, such as -999."""
    known: tuple[str, ...] = ()
    """Spellings that stay values in text columns although they look unknown, such as NA."""
    merge_spellings: tuple[str, ...] = ()
    """Columns in which values that differ only in case or spaces are always one value."""
    keep_spellings: tuple[str, ...] = ()
    """Columns in which values that differ only in case or spaces are always different."""

    def __post_init__(self) -> None:
        for flag, value, choices in (
            ("--decimal", self.decimal, get_args(DecimalMark)),
            ("--date-order", self.date_order, get_args(DateOrder)),
            ("--class-weight", self.class_weight, ("balanced",)),
        ):
            if value is not None and value not in choices:
                raise GainratioError(f"{flag} must be {' or '.join(choices)}, not {value!r}")
        if self.header_row is not None and self.header_row < 0:
            raise GainratioError("--header-row must be a row number from 1, or 0 for no header")
        if self.first_year is not None and not 1000 <= self.first_year <= 9900:
            raise GainratioError("--first-year must be a year of four digits, such as 1930")

    @property
    def unknown_in_text(self) -> frozenset[str]:
        """The spellings that are unknown in a text column, whatever the other columns hold."""
        return ALWAYS.difference(self.known).union(text.strip() for text in self.unknown)


def in_keywords(message: str) -> str:
    """With each reading flag as its keyword: `--decimal comma` becomes `decimal='comma'`."""
    for option in fields(Reading):
        # Only what can be a value of the option is one; other words go on with the sentence.
        value = _NAME if option.default == () else _CHOICE
        flag = "(?<![^ (])--" + option.name.replace("_", "-")
        message = re.sub(f"{flag} ({value})", partial(_assignment, option.name), message)
        message = re.sub(rf"{flag}\b", f"`{option.name}`", message)
    return message


def _assignment(keyword: str, match: re.Match[str]) -> str:
    [value] = shlex.split(match[1])
    return f"{keyword}={value if keyword in ('header_row', 'first_year') else repr(value)}"
