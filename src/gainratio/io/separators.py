"""What separates the cells of a text file."""

import re
from itertools import islice

from gainratio.errors import GainratioError
from gainratio.io.source import Source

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
            raise GainratioError(f"--separator must be one character or 'tab', not {stated!r}")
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
            f"cannot tell what separates the cells of {source.name}; give --separator"
        )
    return dialect.delimiter
