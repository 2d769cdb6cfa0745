"""The options that say how a file is to be read."""

# ruff: noqa: RUF009 (`_option` returns a field)

import re
from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args

from gainratio.errors import GainratioError, Setting
from gainratio.parsing import DateOrder, DecimalMark

Purpose = Literal["training", "labelled", "rows", "sample"]
"""A table to learn from; or, for a model, one with classes, one to predict or one to count."""
_ANY, _LABELLED, _TRAINING = get_args(Purpose), ("training", "labelled"), ("training",)
_WEIGHED = (*_LABELLED, "sample")


_LISTS = ("COLUMNS", "TEXT", "COLUMN=A,B")


def split_names(text: str) -> list[str]:
    """Split a list of names. `a,b` is two, but `Revenue, net` and `a\\,b` are one each."""
    return [name.replace("\\,", ",") for name in re.split(r"(?<!\\),(?! )", text)]


def _option(
    metavar: str, text: str, purposes: tuple[str, ...] = _ANY, choices: object = None
) -> Any:
    """A field, with what its flag needs. The metavars N and YEAR stand for whole numbers."""
    about = {"metavar": metavar, "help": text, "purposes": purposes, "choices": get_args(choices)}
    return field(default=() if metavar in _LISTS else None, metadata=about)


@dataclass(frozen=True)
class Reading:
    """Each field is a flag of the commands, and most are keywords of `read_table`."""

    target: str | None = _option(
        "COLUMN", "the column of classes (default: the last, or the model's)", _LABELLED
    )
    ignore: tuple[str, ...] = _option(
        "COLUMNS", "leave these out; give a,b or repeat the flag", _TRAINING
    )
    categorical: tuple[str, ...] = _option(
        "COLUMNS", "categories, though they look like numbers or ids", _TRAINING
    )
    ordered: tuple[str, ...] = _option(
        "COLUMN=A,B", "a category's values from the lowest up; may be repeated", _TRAINING
    )
    numeric: tuple[str, ...] = _option("COLUMNS", "numbers; any other cell in them is unknown")
    count: str | None = _option("COLUMN", "how many cases each row stands for", _WEIGHED)
    weight: str | None = _option(
        "COLUMN", "relative weights, which are scaled to a mean of 1", _WEIGHED
    )
    sheet: str | None = _option("NAME", "a workbook's sheet, by name or by number from 1")
    header_row: int | None = _option("N", "the row that names the columns; 0 if none does")
    data_row: int | None = _option("N", "the first row of data, below a header of several rows")
    separator: str | None = _option("CHAR", "the character between cells, or tab or space")
    encoding: str | None = _option("NAME", "such as utf-8 or cp1252")
    decimal: DecimalMark | None = _option("MARK", "point or comma", choices=DecimalMark)
    date_order: DateOrder | None = _option(
        "ORDER", "day-first, month-first or year-first", choices=DateOrder
    )
    first_year: int | None = _option("YEAR", "the earliest year that a two-digit year stands for")
    unknown: tuple[str, ...] = _option(
        "TEXT", "another spelling of unknown, such as -999; may be repeated"
    )
    known: tuple[str, ...] = _option(
        "TEXT", "a spelling that is a real value, such as NA; may be repeated", _TRAINING
    )
    merge_spellings: tuple[str, ...] = _option(
        "COLUMNS", "case and spaces never tell their values apart", _TRAINING
    )
    keep_spellings: tuple[str, ...] = _option(
        "COLUMNS", "case and spaces always tell their values apart", _TRAINING
    )

    def __post_init__(self) -> None:
        for option in fields(self):
            value, choices = getattr(self, option.name), option.metadata["choices"]
            if choices and value not in (None, *choices):
                cause = f" must be {' or '.join(choices)}, not {value!r}"
                raise GainratioError(Setting(option.name), cause)
        if self.header_row is not None and self.header_row < 0:
            cause = " must be a row number from 1, or 0 for no header"
            raise GainratioError(Setting("header_row"), cause)
        if self.data_row is not None and self.data_row <= (self.header_row or 0):
            raise GainratioError(
                Setting("data_row"), " must be the number of a row below the header"
            )
        if self.first_year is not None and not 1000 <= self.first_year <= 9900:
            cause = " must be a year of four digits, such as 1930"
            raise GainratioError(Setting("first_year"), cause)
