"""The cases in a C4.5 data or test file, checked against the declarations and encoded.

`Parser.by_line` defines the format and words every error. In a large file, Polars gives the same
columns far faster for the blocks that can be vouched for.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain, repeat
from typing import Any

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Column
from gainratio.errors import GainratioError
from gainratio.io.formats.c45.names import Names, fields, name_of
from gainratio.io.source import Source, count_of, lines_of, shown
from gainratio.model.schema import Attribute, Kind
from gainratio.model.wording import EPOCH, label_text

BULK_BYTES = 1 << 19
"""A smaller file is read line by line in less time than Polars takes to import."""
_BLOCK_BYTES = 12 << 20
UNKNOWN = "?"
MORE_THAN_COMMAS = re.compile(r"[\\|:]|\.(?:\s|$)")
_MARK_IN_COMMENT = re.compile(rb"\|[^|\n?]*+\?")
_DATE = re.compile(r"(\d{4})[/-](\d\d?)[/-](\d\d?)")

_Loose = list[tuple[list[str] | None, Column]]
"""For each attribute its encoded values, or its distinct texts and each case's place in them."""


class _Unfit(Exception):
    """A value that its attribute cannot take. The message says why."""


class _Encoder(dict[str, float]):
    """One attribute's encoded value for each spelling, worked out when first asked for."""

    def __init__(self, attribute: Attribute, limit: float | None, is_class: bool) -> None:
        self.attribute, self.limit, self.is_class = attribute, limit, is_class
        self.codes = {label_text(value): code for code, value in enumerate(attribute.values)}
        self.dtype = np.float64 if attribute.is_continuous else np.int32

    def __missing__(self, text: str) -> float:
        kind = self.attribute.kind
        if kind is Kind.IGNORED:
            return UNKNOWN_CODE
        if text.strip() == UNKNOWN:
            if self.is_class:
                raise _Unfit("the class must be known")
            return math.nan if self.attribute.is_continuous else UNKNOWN_CODE
        if kind is Kind.NUMBER:
            return _number(text)
        self[text] = _day(name_of(text)) if kind is Kind.DATE else self._code(name_of(text))
        return self[text]

    def _code(self, name: str) -> int:
        if name in self.codes:
            return self.codes[name]
        if not name:
            raise _Unfit(f"the value is empty; write {UNKNOWN} for an unknown one")
        if self.limit is None:
            raise _Unfit(_not_a("declared value", name))
        if not self.limit and not self.is_class:
            return UNKNOWN_CODE
        if len(self.codes) >= self.limit:
            raise _Unfit(f"{shown(name)} is one value more than the {len(self.codes)} allowed")
        return self.codes.setdefault(name, len(self.codes))


def _number(text: str) -> float:
    try:
        if "_" not in text and not math.isnan(number := float(text)):
            return number
    except ValueError:
        pass
    raise _Unfit(_not_a("number", text.strip()))


def _day(name: str) -> int:
    try:
        if parts := _DATE.fullmatch(name):
            return (datetime(int(parts[1]), int(parts[2]), int(parts[3])) - EPOCH).days
    except ValueError:
        pass
    raise _Unfit(_not_a("date like 2024/01/31", name))


def _not_a(thing: str, name: str) -> str:
    if name == "N/A":
        return f"C5.0's N/A (not applicable) is not supported; write {UNKNOWN} for unknown"
    return f"{shown(name)} is not a {thing}"


class Parser:
    """Reads one file. In `names.limits`, 0 means that a new value counts as unknown."""

    def __init__(self, source: Source, names: Names, *, needs_class: bool) -> None:
        self.source = source
        self._spellings: dict[str, Any] = {}
        self.encoders = [
            _Encoder(column, names.limits.get(column.name), needs_class and place == names.target)
            for place, column in enumerate(names.columns)
        ]

    def attributes(self) -> tuple[Attribute, ...]:
        """As declared, with the values that `discrete n` attributes have had so far."""
        return tuple(
            replace(encoder.attribute, values=tuple(encoder.codes))
            if encoder.limit
            else encoder.attribute
            for encoder in self.encoders
        )

    def batches(self) -> Iterator[list[Column]]:
        blocks = self.source.blocks(_BLOCK_BYTES)
        first = next(blocks, b"")
        read: Iterable[tuple[bytes, _Loose | None]] = zip(chain([first], blocks), repeat(None))
        if len(first) >= BULK_BYTES:
            from gainratio.io.bulk import ahead

            read = ahead(self._loosely, chain([first], blocks))
        first_line = 1
        for block, loose in read:
            yield (loose and self._checked(loose)) or self.by_line(block, first_line)
            first_line += count_of(block, "\n")

    def by_line(self, block: bytes, first_line: int) -> list[Column]:
        cases = []
        for number, line in enumerate(lines_of(block), first_line):
            if MORE_THAN_COMMAS.search(line):
                texts = [text for text, _ in fields(line)]
            else:
                texts = line.rstrip().removesuffix(",").split(",")
            if any(map(str.strip, texts)):
                try:
                    cases.append([e[text] for e, text in zip(self.encoders, texts, strict=True)])
                except (_Unfit, ValueError):
                    fault = self._fault(texts)
                    raise GainratioError(f"{self.source.name}, line {number}{fault}") from None
        table = np.array(cases, np.float64).reshape(len(cases), len(self.encoders))
        return [
            values.astype(encoder.dtype)
            for values, encoder in zip(table.T, self.encoders, strict=True)
        ]

    def _fault(self, texts: Sequence[str]) -> str:
        wanted = len(self.encoders)
        count = "" if len(texts) == wanted else f"the line has {len(texts)} values, not {wanted}"
        for encoder, text in zip(self.encoders, texts, strict=False):
            try:
                encoder[text]
            except _Unfit as unfit:
                cause = f"{unfit} ({count})" if count else unfit
                return f", attribute {shown(encoder.attribute.name)}: {cause}"
        if len(texts) > wanted:
            return f": {count}"
        return f", attribute {shown(self.encoders[len(texts)].attribute.name)}: no value ({count})"

    def _loosely(self, block: bytes) -> _Loose | None:
        """The work that needs no other block, and so can be done on any thread."""
        import polars as pl

        from gainratio.io.bulk import read_block
        from gainratio.io.cells import distinct

        types = {
            str(place): pl.Float64 if encoder.attribute.kind is Kind.NUMBER else pl.String
            for place, encoder in enumerate(self.encoders)
        }
        frame = read_block(
            block,
            types,
            ",",
            quote_char=None,
            comment_prefix="|" if b"|" in block else None,
            null_values=[UNKNOWN, f" {UNKNOWN}"] if UNKNOWN.encode() in block else None,
        )
        if frame is None:
            return None
        if all(column.has_nulls() for column in frame):
            frame = frame.filter(~pl.all_horizontal(pl.all().is_null()))
        # Polars also makes a null of an empty or missing value, so each must have its own mark,
        # and none of the marks may be in a comment or, as is checked below, in another value.
        if sum(frame.null_count().row(0)) != count_of(block, UNKNOWN):
            return None
        if b"|" in block and _MARK_IN_COMMENT.search(block):
            return None
        loose: _Loose = []
        for encoder, column in zip(self.encoders, frame, strict=True):
            if column.dtype == pl.Float64:
                numbers = column.to_numpy()
                if np.count_nonzero(np.isnan(numbers)) > column.null_count():
                    return None
                loose.append((None, numbers))
            elif encoder.attribute.kind is Kind.IGNORED and encoder is not self.encoders[-1]:
                if column.str.contains(rf"{MORE_THAN_COMMAS.pattern}|\?").any():
                    return None
                loose.append((None, np.full(len(column), UNKNOWN_CODE, np.int32)))
            else:
                cells = distinct(column, self._spellings.get(column.name))
                if cells.texts.str.contains(UNKNOWN, literal=True).any():
                    return None
                # Where the data gives the values, they must stay in order of appearance.
                if encoder.limit is None and isinstance(cells.coded.dtype, pl.Enum):
                    self._spellings[column.name] = cells.coded.dtype
                unknown = [UNKNOWN] if column.has_nulls() else []
                loose.append(([*cells.texts.to_list(), *unknown], cells.places))
        return loose

    def _checked(self, loose: _Loose) -> list[Column] | None:
        def encoded(encoder: _Encoder, texts: list[str] | None, column: Column) -> Column:
            if texts is None:
                return column
            is_last = encoder is self.encoders[-1]
            values = [encoder[_one_name(text, is_last)] for text in texts]
            return np.array(values, encoder.dtype).take(column)

        seen = [(encoder, dict(encoder.codes)) for encoder in self.encoders if encoder.limit]
        try:
            return [encoded(e, *column) for e, column in zip(self.encoders, loose, strict=True)]
        except _Unfit:
            for encoder, codes in seen:
                encoder.clear()
                encoder.codes = codes
            return None


def _one_name(text: str, is_last: bool) -> str:
    """The text between two commas, provided that the full syntax reads it as one name too."""
    if not MORE_THAN_COMMAS.search(text):
        return text
    found = list(fields(text if is_last else text + ","))
    if len(found) != 1 or not (is_last or found[0][1] == ","):
        raise _Unfit
    return found[0][0]
