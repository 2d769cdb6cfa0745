"""Weka's ARFF: dense and sparse rows, quoted values, dates and row weights."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import polars as pl

from gainratio.errors import GainratioError
from gainratio.io.source import MAX_COLUMNS, Source
from gainratio.io.table import Table, batch_rows, require_plain_names
from gainratio.model.schema import Attribute, Kind
from gainratio.model.wording import shown
from gainratio.parsing.numbers import plain_number

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""[^\s{{}},%'"][^\s{{}},%]*|{_QUOTED}|%.*|[{{}}'"]""")
"""A value, a comment, a brace or a stray quote. Commas and spaces both separate values."""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_ISO_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"
_JAVA_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d"},
    **{"d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S"},
    **{"SSS": "%3f", "a": "%p", "EEE": "%a", "EEEE": "%A", "Z": "%z", "XXX": "%#z", "X": "%#z"},
}


class _Malformed(Exception):
    """What is wrong with a line."""


def arff_batches(source: Source) -> Iterator[Table]:
    """Read the rows. Dates are parsed; other columns are text, to be checked by `declared`."""
    lines = (
        (number, text)
        for number, line in enumerate(source.lines(), 1)
        if (text := line.strip()) and not text.startswith("%")
    )
    declared, formats, roles = _header(source.name, lines)
    outputs, inputs = roles.get("@output", []), roles.get("@input", declared)
    target = next(iter(outputs), None)
    left_out = dict.fromkeys(declared.keys() - {*inputs, target}, "it is not among the @inputs")
    require_plain_names(source.name, declared)
    size = batch_rows(len(declared))
    zeros = [_zero(attribute) for attribute in declared.values()]
    while True:
        batch = list(islice(lines, size))
        tokens, weights = [], np.ones(len(batch))
        for index, (number, line) in enumerate(batch):
            try:
                row, weights[index] = _row(line, zeros)
            except _Malformed as fault:
                raise source.error(f", line {number}: {fault}") from None
            tokens += row
        cells = _cells(tokens)
        if roles:
            cells = cells.replace("<null>", None)
        frame = pl.DataFrame(
            {n: cells.gather_every(len(zeros), at) for at, n in enumerate(declared)}
        )
        numbers = np.array([number for number, _ in batch], np.int64)
        table = Table(
            source.name, frame, numbers, "line", declared, target, weights, left_out=left_out
        )
        for name, pattern in formats.items():
            frame.replace_column(frame.get_column_index(name), _times(table, name, pattern))
        yield table
        if len(batch) < size:
            return


def _zero(attribute: Attribute) -> str:
    """Write the token that a sparse row leaves out: 0, or the first of the values."""
    if attribute.values:
        return "'" + re.sub(r"['\\]", r"\\\g<0>", str(attribute.values[0])) + "'"
    return "0" if attribute.kind is Kind.NUMBER else "?"


def _cells(tokens: list[str]) -> pl.Series:
    cells = pl.Series(tokens, dtype=pl.String).replace("?", None)
    quoted = cells.filter(cells.str.contains("^['\"]")).unique()
    return cells.replace(quoted, [_unquoted(token) for token in quoted]) if len(quoted) else cells


def _header(
    file: str, lines: Iterator[tuple[int, str]]
) -> tuple[dict[str, Attribute], dict[str, str], dict[str, list[str]]]:
    """Read the attributes, the `strptime` format of each date, and KEEL's inputs and outputs."""
    roles: dict[str, list[str]] = {}
    declared: dict[str, Attribute] = {}
    formats: dict[str, str] = {}
    for number, line in lines:
        try:
            if line.lower().startswith("@relation"):
                continue
            keyword, *tokens = _tokens(line) or [line]
            if keyword.lower() == "@data" and declared and not tokens:
                return declared, formats, roles
            if (role := keyword.lower().removesuffix("s")) in ("@input", "@output"):
                roles[role] = list(map(_unquoted, tokens))
                if strange := set(roles[role]) - declared.keys():
                    raise _Malformed(f"{shown(min(strange))} is not a declared attribute")
                continue
            if keyword.lower() != "@attribute" or len(tokens) < 2:
                raise _Malformed(f"expected '@attribute name type', not {shown(line)}")
            name = _unquoted(tokens[0])
            if name in declared:
                raise _Malformed(f"attribute {shown(name)} is declared twice")
            if len(declared) == MAX_COLUMNS:
                raise _Malformed(f"there are over {MAX_COLUMNS:,} attributes")
            if tokens[1].lower() == "date":
                formats[name] = _strptime(" ".join(map(_unquoted, tokens[2:])) or _ISO_PATTERN)
                declared[name] = Attribute(name, Kind.TIMESTAMP)
            else:
                declared[name] = _attribute(name, tokens[1:])
        except _Malformed as fault:
            raise GainratioError(f"{file}, line {number}: {fault}") from None
    raise GainratioError(f"{file} has no @data line")


def _attribute(name: str, tokens: list[str]) -> Attribute:
    kind = tokens[0].lower().partition("[")[0]  # KEEL adds a range
    if kind in ("numeric", "real", "integer"):
        return Attribute(name, Kind.NUMBER)
    if kind == "string":
        return Attribute(name, Kind.CATEGORY)
    if kind != "{":
        raise _Malformed(f"attributes of type {shown(kind)} are not supported")
    values = tuple(map(_unquoted, _within_braces(tokens)))
    if len(set(values)) < len(values):
        raise _Malformed(f"{shown(name)} lists a value twice")
    return Attribute(name, Kind.CATEGORY, values)


def _row(line: str, zeros: list[str]) -> tuple[list[str], float]:
    tokens, weight = _tokens(line), 1.0
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        tokens, weight = tokens[:-3], _weight(tokens[-2])
    is_sparse = tokens[:1] == ["{"]
    row = _sparse(_within_braces(tokens), zeros) if is_sparse else _without_braces(tokens)
    if len(row) != len(zeros):
        raise _Malformed(f"the row has {len(row)} values, not {len(zeros)}")
    return row, weight


def _sparse(pairs: Sequence[str], zeros: list[str]) -> list[str]:
    if len(pairs) % 2:
        raise _Malformed("a sparse row needs a value after each index")
    row, last = list(zeros), -1
    for index, value in zip(pairs[::2], pairs[1::2], strict=True):
        if not (index.isdecimal() and len(index) < 10 and last < int(index) < len(row)):
            raise _Malformed(f"index {shown(index)} is out of order or above {len(row) - 1}")
        last = int(index)
        row[last] = value
    return row


def _weight(token: str) -> float:
    weight = plain_number(token)
    if weight is None or not 0 <= weight < math.inf:
        raise _Malformed(f"the weight {shown(token)} is not a number of 0 or more")
    return weight


def _tokens(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise _Malformed("a quote is opened and never closed")
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _within_braces(tokens: list[str]) -> list[str]:
    if "}" not in tokens:
        raise _Malformed("a brace is opened and never closed")
    if tokens[-1] != "}":
        raise _Malformed("there is text after the closing brace")
    return _without_braces(tokens[1:-1])


def _without_braces(tokens: list[str]) -> list[str]:
    if "{" in tokens or "}" in tokens:
        raise _Malformed("a value that holds a brace needs quotes")
    return tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _strptime(java_pattern: str) -> str:
    def translated(part: re.Match[str]) -> str:
        if not part[2]:
            return (part[1] or part[0]).replace("%", "%%")
        if part[0] not in _JAVA_FIELDS:
            raise _Malformed(f"{shown(part[0])} in a date format is not supported")
        return _JAVA_FIELDS[part[0]]

    return re.sub(r"'([^']*)'|([A-Za-z])\2*|%", translated, java_pattern)


def _times(table: Table, name: str, pattern: str) -> pl.Series:
    text = table.frame[name]
    # Polars wants a whole date, and minutes with an hour; Java fills in what a format lacks.
    lacking = [
        (default, fields[0])
        for default, *fields in (
            ("1970", "%Y", "%y"),
            ("01", "%m", "%b", "%B"),
            ("01", "%d"),
            ("00", "%H", "%I"),
            ("00", "%M"),
        )
        if not any(field in pattern for field in fields)
    ]
    whole = text + "".join(f" {default}" for default, _ in lacking)
    whole_pattern = pattern + "".join(f" {field}" for _, field in lacking)
    try:
        times = whole.str.to_datetime(whole_pattern, time_unit="us", strict=False)
    except pl.exceptions.PolarsError:
        raise GainratioError(f"{table.file}: cannot use the date format of {shown(name)}") from None
    times = times.dt.replace_time_zone(None)
    if (unread := text.is_not_null() & ~times.dt.year().is_between(1, 9999).fill_null(False)).any():
        raise table.fault(name, unread, "is not a date in the declared format")
    has_hours = re.search("%[HI]", pattern)
    if "%y" in pattern:  # as text, its century is settled as in any other file
        return times.dt.to_string("%d-%b-%y %T%.f" if has_hours else "%d-%b-%y")
    if has_hours and not re.search("%[YmbBd]", pattern):
        return times.dt.time()
    return times if has_hours else times.dt.date()
