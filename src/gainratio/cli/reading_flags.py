"""A flag for each field of `Reading`."""

import re
from argparse import SUPPRESS, ArgumentParser, Namespace
from dataclasses import fields
from typing import Any

from gainratio.cli.parser import whole_from
from gainratio.errors import Setting
from gainratio.io.reading import Purpose, Reading


def _names(text: str) -> list[str]:
    """Split a list of names. `a,b` is two, but `Revenue, net` and `a\\,b` are one each."""
    return [name.replace("\\,", ",") for name in re.split(r"(?<!\\),(?! )", text)]


_PARSING_BY_METAVAR: dict[str, dict[str, Any]] = {
    "COLUMNS": {"type": _names, "action": "extend"},
    "TEXT": {"action": "append"},
    "N": {"type": whole_from(0)},
    "YEAR": {"type": whole_from(0)},
}


def add_reading_flags(parser: ArgumentParser, purpose: Purpose) -> None:
    group = parser.add_argument_group("columns")
    for option in fields(Reading):
        if option.name == "sheet":  # the first of those about the file itself
            title = "reading the file (found by itself, unless a message asks)"
            group = parser.add_argument_group(title)
        about = option.metadata
        if purpose in about["purposes"]:
            group.add_argument(
                Setting(option.name).as_flag(),
                default=SUPPRESS,
                help=about["help"],
                metavar=about["metavar"],
                choices=about["choices"] or None,
                **_PARSING_BY_METAVAR.get(about["metavar"], {}),
            )


def reading_given(args: Namespace) -> dict[str, Any]:
    names = {option.name for option in fields(Reading)}
    given = {name: value for name, value in vars(args).items() if name in names}
    return {name: tuple(v) if isinstance(v, list) else v for name, v in given.items()}


def reading_from(args: Namespace) -> Reading:
    return Reading(**reading_given(args))
