"""The cases in a C4.5 data or test file, checked against the names file and encoded."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Cases, Column
from gainratio.errors import GainratioError
from gainratio.io.formats.c45.names import Names, fields, name_of, parse_names
from gainratio.io.source import BLOCK_CHARACTERS, Source
from gainratio.model.schema import Attribute, Kind, Schema
from gainratio.model.wording import EPOCH, label_text, shown
from gainratio.parsing.cells import distinct
from gainratio.parsing.dates import plain_day
from gainratio.parsing.numbers import plain_number

if TYPE_CHECKING:
    import polars as pl

BULK_CHARACTERS = 1 << 19
"""Python splits a shorter file in less time than Polars takes to import."""
UNKNOWN = "?"
EMPTY_VALUE = f"the value is empty; write {UNKNOWN} for an unknown one"
_MORE_THAN_COMMAS = re.compile(r"[\\|:]|\.(?:\s|$)")
_NOT_PLAIN = r"[\\|:]|\.\s|[\s\x1c-\x1f&&[^ \n]]|  | ,|, |\n | \n|^ "
"""What only the full syntax reads rightly: its marks, and spaces other than one within a name."""


def stem_file(stem: str | Path, suffix: str, encoding: str | None = None) -> Source:
    """Find `stem.suffix` or, failing that, the same in capitals or with `.gz`."""
    paths = [Path(f"{stem}{ending}") for ending in (suffix, f"{suffix}.gz", suffix.upper())]
    path = next(filter(Path.exists, paths), paths[0])
    return Source(path, str(path), encoding)


def read_cases(stem: str | Path, suffix: str = ".data", schema: Schema | None = None) -> Cases:
    """Read a stem's cases. With training's `schema`, a new `discrete n` value is unknown."""
    declarations = stem_file(stem, ".names")
    names = parse_names(declarations)
    if schema is not None:
        names = _as_trained(names, schema, declarations.name)
    source = stem_file(stem, suffix)
    columns, attributes = encoded_columns(source, names, needs_class=True)
    classes = columns.pop(names.target)
    if not len(classes):
        raise source.error(" has no cases")
    schema = schema or replace(names, columns=attributes).schema
    used = [
        None if attribute.kind is Kind.IGNORED else column
        for attribute, column in zip(schema.attributes, columns, strict=True)
    ]
    return Cases(schema, used, len(classes), classes, np.ones(len(classes)))


def _as_trained(names: Names, schema: Schema, file: str) -> Names:
    columns = list(schema.attributes)
    columns.insert(names.target, schema.target)
    if len(columns) != len(names.columns):
        raise GainratioError(
            f"{file} declares {len(names.columns) - 1} attributes, "
            f"but the model was trained on {len(columns) - 1}"
        )
    for declared, trained in zip(names.columns, columns, strict=True):
        same_kind = trained.kind in (declared.kind, Kind.IGNORED)
        if not same_kind or (trained is not schema.target and declared.name != trained.name):
            raise GainratioError(
                f"{file} does not declare {shown(trained.name)} as it did for training"
            )
    return Names(tuple(columns), names.target, dict.fromkeys(names.limits, 0))


class _Unfit(Exception):
    """A value that its attribute cannot take. The message says why."""


class _Encoder(dict[str, float]):
    """One attribute's encoded value for each spelling, worked out when first asked for.

    `limit` is the most values that the data may give it. At 0, a new value counts as unknown.
    """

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
            if (number := plain_number(text)) is None:
                raise _Unfit(_not_a("number", text.strip()))
            return number
        if kind is not Kind.DATE:
            self[text] = self._code(name_of(text))
        elif day := plain_day(name_of(text)):
            self[text] = (day - EPOCH).days
        else:
            raise _Unfit(_not_a("date like 2024/01/31", name_of(text)))
        return self[text]

    def column(self, texts: pl.Series) -> Column:
        """Encode a column of text, working out each spelling once."""
        if self.attribute.kind is Kind.IGNORED:
            return np.full(len(texts), UNKNOWN_CODE, self.dtype)
        if self.attribute.kind is Kind.NUMBER:
            numbers = texts.cast(float, strict=False).to_numpy(writable=True)
            unread = np.isnan(numbers)
            if unread.any():
                numbers[unread] = self._looked_up(texts.filter(unread))
            return numbers
        return self._looked_up(texts)

    def _looked_up(self, texts: pl.Series) -> Column:
        cells = distinct(texts)
        values = np.array([self[text] for text in cells.texts.to_list()], self.dtype)
        return values.take(cells.coded.to_physical().to_numpy())

    def _code(self, name: str) -> int:
        if name in self.codes:
            return self.codes[name]
        if not name:
            raise _Unfit(EMPTY_VALUE)
        if self.limit is None:
            raise _Unfit(_not_a("declared value", name))
        if not self.limit and not self.is_class:
            return UNKNOWN_CODE
        if len(self.codes) >= self.limit:
            raise _Unfit(f"{shown(name)} is one value more than the {len(self.codes)} allowed")
        return self.codes.setdefault(name, len(self.codes))


def _not_a(thing: str, name: str) -> str:
    if name == "N/A":
        return f"C5.0's N/A (not applicable) is not supported; write {UNKNOWN} for unknown"
    return f"{shown(name)} is not a {thing}"


def encoded_columns(
    source: Source, names: Names, *, needs_class: bool
) -> tuple[list[Column], tuple[Attribute, ...]]:
    """Read and encode each column. The attributes get the values that the data gave them."""
    encoders = [
        _Encoder(column, names.limits.get(column.name), needs_class and index == names.target)
        for index, column in enumerate(names.columns)
    ]
    parts = [_encoded_lines(source, encoders, "", 1)]
    for first_line, block in blocks(source):
        is_long = first_line > 1 or len(block) >= BULK_CHARACTERS
        columns = _encoded_in_bulk(encoders, names, block) if is_long else None
        parts.append(columns or _encoded_lines(source, encoders, block, first_line))
    attributes = tuple(
        replace(each.attribute, values=tuple(each.codes)) if each.limit else each.attribute
        for each in encoders
    )
    return [np.concatenate(column) for column in zip(*parts, strict=True)], attributes


def blocks(source: Source) -> Iterator[tuple[int, str]]:
    """Yield blocks of whole lines, each after the number of its first line."""
    with source.text() as text:
        first_line = 1
        while block := source.next_lines(text, BLOCK_CHARACTERS):
            yield first_line, block
            first_line += block.count("\n")


def split_lines(block: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the values, as written, of each case."""
    for number, line in enumerate(block.split("\n"), first_line):
        if _MORE_THAN_COMMAS.search(line):
            texts = [text for text, _ in fields(line)]
        else:
            texts = line.rstrip().removesuffix(",").split(",")
        if any(map(str.strip, texts)):
            yield number, texts


def split_in_bulk(block: str, names: Names) -> pl.DataFrame | None:
    """Split a block at Polars' speed. None if it needs `split_lines`, or lacks a value."""
    from gainratio.io.bulk import has_match, split_cells

    # Published files often open with a comment, or end with a blank line.
    block = re.sub(r"\A(\|.*\n|\n)*", "", block, count=1).rstrip("\n") + "\n"
    if has_match(block, _NOT_PLAIN):
        block = block.replace(".\n", "\n").replace(", ", ",")
        if has_match(block, _NOT_PLAIN):
            return None
    frame = split_cells(block, [column.name for column in names.columns], ",", None)
    return None if frame is None or any(frame.null_count().row(0)) else frame


def _encoded_in_bulk(encoders: Sequence[_Encoder], names: Names, block: str) -> list[Column] | None:
    """Encode a block by columns. None leaves it to `_encoded_lines`, which words every fault."""
    from gainratio.io.bulk import reading_workers

    if (frame := split_in_bulk(block, names)) is None:
        return None
    pairs = zip(encoders, frame, strict=True)
    try:
        return reading_workers().map(lambda pair: pair[0].column(pair[1]), pairs, len(block))
    except _Unfit:
        return None


def _encoded_lines(
    source: Source, encoders: Sequence[_Encoder], block: str, first_line: int
) -> list[Column]:
    cases = []
    for number, texts in split_lines(block, first_line):
        try:
            cases.append([encoder[text] for encoder, text in zip(encoders, texts, strict=True)])
        except (_Unfit, ValueError):
            raise source.error(f", line {number}{_fault(encoders, texts)}") from None
    table = np.array(cases, np.float64).reshape(len(cases), len(encoders))
    return [values.astype(each.dtype) for values, each in zip(table.T, encoders, strict=True)]


def _fault(encoders: Sequence[_Encoder], texts: Sequence[str]) -> str:
    wanted = len(encoders)
    count = "" if len(texts) == wanted else f"the line has {len(texts)} values, not {wanted}"
    for encoder, text in zip(encoders, texts, strict=False):
        try:
            encoder[text]
        except _Unfit as unfit:
            cause = f"{unfit} ({count})" if count else unfit
            return f", attribute {shown(encoder.attribute.name)}: {cause}"
    if len(texts) > wanted:
        return f": {count}"
    return f", attribute {shown(encoders[len(texts)].attribute.name)}: no value ({count})"
