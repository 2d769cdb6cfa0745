"""The columns that need no judgement, found all at once, since each call to Polars has a cost.

Whatever is the least in doubt is left to the inference of one column at a time.
"""

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from gainratio.model.numeric import Flags
from gainratio.parsing.clock import may_be_clock
from gainratio.parsing.dates import may_be_date
from gainratio.parsing.folding import folded, visible
from gainratio.parsing.missing import is_gap_among_quantities
from gainratio.parsing.numbers import WHOLE, may_be_number

LEAST_COLUMNS = 16
"""Fewer are read sooner one at a time."""
_HEAD_ROWS = 20
_DECIMAL = r"^-?(\d+\.(\d\d?|\d{4,})|0\.\d+)$"


class PlainNumbers(NamedTuple):
    values: pl.Series
    has_points: bool
    """Whether it proves that the decimal mark is a point."""
    gaps: dict[str, int]
    """How many cells have each spelling of unknown."""


def plain_columns(frame: pl.DataFrame) -> tuple[list[PlainNumbers], list[pl.Series]]:
    """Among columns of text: numbers as programs write them, and clean words, as `Enum`s."""
    if not frame.height or frame.width < LEAST_COLUMNS:
        return [], []
    names, shape = frame.columns, (frame.width, frame.height)
    cells = pl.concat(frame.get_columns(), rechunk=True)
    numbers = cells.cast(pl.Float64, strict=False).fill_nan(None)
    is_number = numbers.is_not_null().to_numpy().reshape(shape)
    others = _other_texts(cells, ~is_number)

    def matching(pattern: str, columns: Flags, n_rows: int) -> Flags:
        places = np.flatnonzero(columns)[:, None] * frame.height + np.arange(n_rows)
        matches = cells.gather(places.ravel()).str.contains(pattern).fill_null(False)
        return matches.to_numpy().reshape(places.shape)

    has_numbers = np.asarray(is_number.any(axis=1))
    has_points, is_whole = np.zeros((2, frame.width), bool)
    has_points[has_numbers] = matching(_DECIMAL, has_numbers, min(_HEAD_ROWS, frame.height)).any(1)
    rest = has_numbers & ~has_points
    is_whole[rest] = (matching(WHOLE, rest, frame.height) == is_number[rest]).all(axis=1)

    found, enums = [], {}
    enum_of = cache(lambda texts: pl.Enum(texts) if _are_clean_words(texts) else None)
    for at, name in enumerate(names):
        if (texts := others.get(at, {})) is None:
            continue
        if (has_points[at] or is_whole[at]) and all(map(is_gap_among_quantities, texts)):
            values = numbers.slice(at * frame.height, frame.height).alias(name)
            found.append(PlainNumbers(values, bool(has_points[at]), texts))
        elif not has_numbers[at] and 2 * len(texts) < sum(texts.values()):
            enums[name] = enum_of(tuple(sorted(texts)))
    casts = [pl.col(name).cast(enum) for name, enum in enums.items() if enum is not None]
    return found, frame.select(casts).get_columns()


def _other_texts(cells: pl.Series, is_other: Flags) -> dict[int, dict[str, int] | None]:
    """By column, how many of the marked cells have each text; None if they mostly differ."""
    n_rows = is_other.shape[1]
    places = np.flatnonzero(is_other)
    marked = pl.DataFrame({"column": places // n_rows, "text": cells.gather(places)})
    counts = marked.drop_nulls().group_by("column", "text").len()
    columns = counts["column"].to_numpy()
    is_varied = 2 * np.bincount(columns) > n_rows
    texts = defaultdict[int, dict[str, int]](dict)
    for column, text, count in counts.filter(~is_varied[columns]).iter_rows():
        texts[column][text] = count
    return {**texts, **dict.fromkeys(np.flatnonzero(is_varied).tolist())}


def _are_clean_words(texts: Collection[str]) -> bool:
    """Whether each text is a value as it stands, with no rival spelling and no other meaning."""
    forms = {folded(text).removesuffix(".") for text in texts}
    doubts = (is_gap_among_quantities, may_be_number, may_be_date, may_be_clock)
    return (
        len(forms) == len(texts)
        and forms.isdisjoint(("true", "false"))
        and all(text == visible(text) for text in texts)
        and not any(doubt(text) for text in texts for doubt in doubts)
    )
