"""A flag for each option of the file readers, and which kind of reading has a use for it."""

import re
from argparse import SUPPRESS, ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any, Literal

from gainratio.cli.parser import whole_from

if TYPE_CHECKING:
    from gainratio.io.reading import Reading

Purpose = Literal["training", "labelled", "rows"]
"""A table to learn from; one with classes, for a model that exists; one to predict."""


def _names(text: str) -> list[str]:
    """`a,b` is two names, but `Revenue, net` and `a\\,b` are one each."""
    return [name.replace("\\,", ",") for name in re.split(r"(?<!\\),(?! )", text)]


_COLUMN = {"metavar": "COLUMN"}
_COLUMNS = {"metavar": "COLUMNS", "type": _names, "action": "extend"}
_SPELLING = {"metavar": "TEXT", "action": "append"}
_TRAINING, _LABELLED, _ALL = "training", "training labelled", "training labelled rows"

# fmt: off
_FLAGS: dict[str, list[tuple[str, str, str, dict[str, Any]]]] = {
    "columns": [
        ("target", _LABELLED, "the column of classes (default: the last, or the model's)", _COLUMN),
        ("ignore", _TRAINING, "leave these out; give a,b or repeat the flag", _COLUMNS),
        ("categorical", _TRAINING, "categories, though they look like numbers or ids", _COLUMNS),
        ("numeric", _ALL, "numbers; any other cell in them is unknown", _COLUMNS),
        ("count", _LABELLED, "how many cases each row stands for", _COLUMN),
        ("weight", _LABELLED, "relative weights, which are scaled to a mean of 1", _COLUMN),
        ("class_weight", _TRAINING, "give every class the same total weight",
         {"metavar": "balanced", "choices": ["balanced"]}),
    ],
    "reading the file (found by itself, unless a message asks)": [
        ("sheet", _ALL, "a workbook's sheet, by name or by number from 1", {"metavar": "NAME"}),
        ("header_row", _ALL, "the row that names the columns; 0 if none does",
         {"metavar": "N", "type": whole_from(0)}),
        ("separator", _ALL, "the character between cells, or tab or space", {"metavar": "CHAR"}),
        ("encoding", _ALL, "such as utf-8 or cp1252", {"metavar": "NAME"}),
        ("decimal", _ALL, "point or comma", {"metavar": "MARK", "choices": ["point", "comma"]}),
        ("date_order", _ALL, "day-first, month-first or year-first",
         {"metavar": "ORDER", "choices": ["day-first", "month-first", "year-first"]}),
        ("first_year", _ALL, "the earliest year that a two-digit year stands for",
         {"metavar": "YEAR", "type": whole_from(0)}),
        ("unknown", _ALL, "another spelling of unknown, such as -999; may be repeated", _SPELLING),
        ("known", _TRAINING, "a spelling that is a real value, such as NA; may be repeated",
         _SPELLING),
        ("merge_spellings", _TRAINING, "case and spaces never tell their values apart", _COLUMNS),
        ("keep_spellings", _TRAINING, "case and spaces always tell their values apart", _COLUMNS),
    ],
}
# fmt: on


def add_reading_flags(parser: ArgumentParser, purpose: Purpose) -> None:
    for title, flags in _FLAGS.items():
        group = parser.add_argument_group(title)
        for field, purposes, text, parsing in flags:
            if purpose in purposes.split():
                flag = f"--{field.replace('_', '-')}"
                group.add_argument(flag, default=SUPPRESS, help=text, **parsing)


def reading_given(args: Namespace) -> dict[str, Any]:
    fields = {field for flags in _FLAGS.values() for field, *_ in flags}
    given = {field: value for field, value in vars(args).items() if field in fields}
    return {field: tuple(v) if isinstance(v, list) else v for field, v in given.items()}


def reading_from(args: Namespace) -> "Reading":
    from gainratio.io.reading import Reading

    return Reading(**reading_given(args))
