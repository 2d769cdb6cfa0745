"""Delimited text a row at a time, and what separates its cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from gainratio.errors import GainratioError, Setting
from gainratio.io.source import MAX_LINE_BYTES, Source

SEPARATORS = ",;\t|"
DIALECT_LINES, DIALECT_CHARACTERS = 60, 20_000
SEPARATOR_LINE = re.compile(r"sep=(.)", re.IGNORECASE)
"""Excel's way to state the separator, in the first line."""
_SPACED_NAMES = re.compile(r'"[^"]*"( "[^"]*")+')
"""The header that R's `write.table` writes by default."""


def separator_of(source: Source, stated: str | None) -> str:
    if stated is not None:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(stated, stated)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise GainratioError(
                Setting("separator"), f" must be one character or 'tab', not {stated!r}"
            )
        return separator
    lines = list(islice(source.lines(), DIALECT_LINES))
    if lines and (line := SEPARATOR_LINE.fullmatch(lines[0])):
        return separator_of(source, line[1])
    if lines and _SPACED_NAMES.fullmatch(lines[0]):
        return " "
    # Whole lines, where they are short enough, show the pattern best.
    sample = "\n".join(lines).replace("\0", "")[:DIALECT_CHARACTERS]
    if len(sample) == DIALECT_CHARACTERS:
        sample = sample.rsplit("\n", 1)[0]
    candidates = [separator for separator in SEPARATORS if separator in sample]
    if len(candidates) < 2:  # nothing to choose, and CleverCSV takes as long to import as Polars
        return candidates[0] if candidates else ","
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    if dialect is None or not dialect.delimiter:
        raise GainratioError(
            f"cannot tell what separates the cells of {source.name}; give ", Setting("separator")
        )
    return dialect.delimiter


def rows_of(
    lines: Iterable[str], separator: str, file: str, number: int = 1
) -> Iterator[tuple[list[str], str]]:
    """Each row's cells, and its text. `number` is that of the first row."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    read = partial(csv.reader, delimiter=separator)
    spaced_quote = re.compile(f'(^|{re.escape(separator)}) +"')
    taken: list[str] = []

    def taking() -> Iterator[str]:
        for line in lines:
            taken.append(line + "\n")
            yield taken[-1]
        if taken:
            raise csv.Error

    try:
        for cells in read(taking(), skipinitialspace=True):
            text = "".join(taken)
            if len(taken) > 1:
                # A stray quote takes in every row up to the next one, which then ends no cell.
                next(read(taken, skipinitialspace=True, strict=True))
                if _is_joined_by_dittos(cells, separator):
                    raise GainratioError(
                        f'{file}, row {number}: a cell that is just " opens a quote, which joins '
                        "this row to a later one; replace each ditto mark with its value"
                    )
            # Spaces must be skipped for a quote after them to open a cell. Others are the user's.
            is_padded = separator != " " and (text[0] == " " or f"{separator} " in text)
            yield next(read(taken)) if is_padded and not spaced_quote.search(text) else cells, text
            taken.clear()
            number += 1
    except csv.Error:
        raise GainratioError(
            f"{file}, row {number}: a quote is opened and never closed; "
            'remove it, or double it in a quoted cell ("5"" disk")'
        ) from None


def _is_joined_by_dittos(cells: list[str], separator: str) -> bool:
    """Whether a cell holds just the end of one row and the start of another, and any between."""
    for place, cell in enumerate(cells):
        lines = cell.split("\n")
        end, start = lines[0].split(separator), lines[-1].split(separator)
        fits = (len(end), len(start)) == (len(cells) - place, place + 1)
        if fits and len(lines) > 1 and len(cells) > 1 and not (end[0] + start[-1]).strip():
            return True
    return False
