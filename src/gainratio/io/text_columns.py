"""A frame's text as numbers, times, gaps or merged words, read by the code that reads files.

Polars is imported only once a column's first values call for it.
"""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from gainratio.data.categories import codes_of, in_order, looks_like_id
from gainratio.data.columns import Coded, Raw, as_coded, plain
from gainratio.data.infer import infer_attribute
from gainratio.data.tables import read_column
from gainratio.errors import GainratioError, Setting
from gainratio.model.schema import Attribute, Kind, Schema
from gainratio.parsing.clock import may_be_clock
from gainratio.parsing.dates import may_be_date
from gainratio.parsing.folding import folded
from gainratio.parsing.missing import ALWAYS, is_gap_among_quantities
from gainratio.parsing.numbers import WHOLE, may_be_number

_FIRST_VALUES = 12
_DIGIT = re.compile(r"\d")
_WHOLE = re.compile(WHOLE)
_BOUNDS = ("<", ">")
_CATEGORY_TYPE = re.compile("categor|dictionary", re.IGNORECASE)
_PARAMETERS = {"numeric": "numeric_features", "categorical": "categorical_features"}


def read_as_in_file(
    name: str, column: Any, coded: Coded, is_numeric: bool
) -> tuple[Attribute | None, Raw]:
    """The column's values, after its attribute if the values alone would not give it."""
    if not (is_numeric or _may_be_quantities(coded)):
        return _as_words(name, coded)
    dtype = getattr(column, "dtype", getattr(column, "type", ""))
    if not is_numeric and _CATEGORY_TYPE.match(str(dtype)):
        return None, coded
    cells = coded.values if coded.texts else list(map(plain, coded.values))
    if not (coded.texts or is_numeric or str in map(type, cells)):
        return None, coded
    if coded.texts and coded.all_occur and all(map(_WHOLE.fullmatch, coded.values)):
        return Attribute(name, Kind.NUMBER), np.array([*cells, "nan"], float).take(coded.codes)
    try:
        return _typed(name, cells, coded, is_numeric) or _as_words(name, coded)
    except UnicodeEncodeError:  # a stray surrogate, which no file holds and no number has
        return None, coded


def _as_words(name: str, coded: Coded) -> tuple[Attribute | None, Raw]:
    """Take `?` and the like for gaps, and `male` and `MALE ` for one value."""
    if coded.declared or looks_like_id(len(coded.values), len(coded.codes)):
        return None, coded
    cells = coded.values if coded.texts else list(map(plain, coded.values))
    texts = [cell for cell in cells if isinstance(cell, str)]
    gaps = {text for text in texts if text.strip() in ALWAYS}
    # In a column of ticks, the blank is the other answer, and C4.5 could test nothing without it.
    if gaps and len(set(cells) - gaps - {None}) != 1:
        known = [None if cell in gaps else cell for cell in cells]
        coded = coded._replace(values=known, texts=False)
    have_rivals = len(set(map(folded, texts))) < len(texts)
    return _with_words_merged(name, coded) if have_rivals else None, coded


def _with_words_merged(name: str, coded: Coded) -> Attribute | None:
    from gainratio.io.inference.spellings import merged_words

    counts = Counter[str]()
    for code, count in enumerate(np.bincount(coded.codes[coded.codes >= 0]).tolist()):
        if count and isinstance(text := plain(coded.values[code]), str):
            counts[text] += count
    apart = infer_attribute(name, coded)
    if not (apart.values and (labels := merged_words(counts))):
        return None
    values = in_order(labels.get(str(value), value) for value in apart.values)
    codes = {value: code for code, value in enumerate(values)}
    aliases = {text: codes[label] for text, label in labels.items() if text != label}
    return replace(apart, values=values, aliases=aliases)


def with_classes_alike(schema: Schema, labels: Any) -> Schema:
    """The schema, taking such labels as `Low` and `low.` for the class `low`, as a file's are."""
    target, coded = schema.target, as_coded(read_column(labels))
    texts = [value for value in coded.values if isinstance(value, str)]
    pairs = zip(texts, codes_of(target, texts), strict=True)
    if not (strange := [text for text, code in pairs if code < 0]):
        return schema
    from gainratio.io.inference.by_schema import codes_alike

    found = zip(strange, codes_alike(target, strange, is_target=True), strict=True)
    aliases = {**target.aliases, **{text: code for text, code in found if code >= 0}}
    return replace(schema, target=replace(target, aliases=aliases))


def _may_be_quantities(coded: Coded) -> bool:
    if coded.declared:
        return False
    first = coded.values[:_FIRST_VALUES]
    if not coded.texts:
        first = [str(cell) for cell in map(plain, first) if cell is not None]
    if not _DIGIT.search("".join(first)):
        return False
    # A bound such as <5 is no quantity, but may well stand among them.
    known = [it for it in first if not (is_gap_among_quantities(it) or it.startswith(_BOUNDS))]
    if not known:
        return len(coded.values) > len(first)
    alike = sum(may_be_number(text) or may_be_date(text) or may_be_clock(text) for text in known)
    return 5 * alike >= len(known)


def _typed(name: str, cells: Any, coded: Coded, is_numeric: bool) -> tuple[Attribute, Raw] | None:
    import polars as pl

    from gainratio.io.inference.kinds import typed_columns
    from gainratio.io.reading import Reading
    from gainratio.io.table import Table

    class FrameColumn(Table):
        def fault(self, column: str, faulty: pl.Series, *cause: str | Setting) -> GainratioError:
            cell = self.frame[column].filter(faulty)[0]
            return GainratioError(f"has {cell!r}, which ", *_for_estimators(name, cause))

    texts = list(cells) if coded.texts else [None if c is None else str(c) for c in cells]
    # UNKNOWN_CODE counts from the end.
    column = pl.Series("column", [*texts, None], pl.String).gather(coded.codes.astype(np.int64))
    table = FrameColumn("the table", column.to_frame(), np.arange(len(column)))
    reading = Reading(numeric=("column",) if is_numeric else (), keep_spellings=("column",))
    typed = typed_columns(table, reading, None)["column"]
    if not (typed.values.dtype.is_numeric() or typed.values.dtype.is_temporal()):
        return None
    raw = read_column(typed.values)
    return Attribute(name, infer_attribute(name, raw).kind, reading=typed.reading), raw


def _for_estimators(name: str, cause: tuple[str | Setting, ...]) -> list[str | Setting]:
    """Respell a file reader's hints as parameters, or else say whose options they are."""
    parts = list(GainratioError(*cause).message.parts)
    settings = [part for part in parts if isinstance(part, Setting)]
    if others := [setting for setting in settings if setting.name not in _PARAMETERS]:
        parts += [" (", Setting(others[0].name), " is an option of gainratio.read_table; "]
        parts += ["or convert the column)"]
    return [
        Setting(_PARAMETERS[part.name], [name])
        if isinstance(part, Setting) and part.name in _PARAMETERS
        else part
        for part in parts
    ]
