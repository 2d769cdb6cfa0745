"""Delimited text a row at a time, for the head of a file and whatever is irregular."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from gainratio.errors import GainratioError
from gainratio.io.source import MAX_LINE_BYTES


def rows_of(
    lines: Iterable[str], separator: str, file: str, first_number: int = 1
) -> Iterator[tuple[list[str], list[str]]]:
    """Each row's cells, and the lines that it was written on."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    lines = iter(lines)
    for number, line in enumerate(lines, first_number):
        if '"' not in line and separator != " ":
            yield line.split(separator) if line else [], [line]
            continue
        try:
            yield _row(line, lines, separator)
        except csv.Error:
            raise GainratioError(
                f"{file}, row {number}: a quote is opened and never closed; "
                'remove it, or double it in a quoted cell ("5"" disk")'
            ) from None


def _row(first: str, later: Iterator[str], separator: str) -> tuple[list[str], list[str]]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in chain([first], later):
            taken.append(line + "\n")
            yield taken[-1]
        raise csv.Error

    # A quote after a space opens a cell only if spaces are skipped. Else they are the user's.
    is_spaced = separator == " " or bool(re.search(f'(^|{re.escape(separator)}) +"', first))
    cells = next(csv.reader(lines(), delimiter=separator, skipinitialspace=is_spaced))
    if len(taken) > 1:
        # A stray quote takes in every row up to the next one, which then ends no cell.
        next(csv.reader(taken, delimiter=separator, skipinitialspace=is_spaced, strict=True))
    return cells, taken
