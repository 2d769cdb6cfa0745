"""Finding columns in a table: by name wherever there are names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from gainratio.data.tables import Table
from gainratio.errors import GainratioError
from gainratio.model.schema import Schema

_MOST_LISTED = 5


def matches_by_name(schema: Schema, table: Table) -> bool:
    if table.names is None:
        return False
    if schema.named and table.named:
        return True
    return {attribute.name for attribute in schema.attributes}.issubset(table.names)


def places_of(schema: Schema, table: Table, attributes: Sequence[int]) -> Sequence[int]:
    """Where the table has each of these attributes."""
    if table.names is not None and matches_by_name(schema, table):
        return _find([schema.attributes[a].name for a in attributes], table.names)
    if table.n_columns != len(schema.attributes):
        raise GainratioError(
            f"X has {table.n_columns} features, but gainratio is expecting "
            f"{len(schema.attributes)} features as input, matched by position"
        )
    return attributes


def chosen_places(chosen: Any, names: list[str]) -> set[int]:
    """The columns that a user picked: by names, by positions or with a flag for each."""
    items = (
        list(chosen) if isinstance(chosen, Iterable) and not isinstance(chosen, str) else [chosen]
    )
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise GainratioError(f"there are {len(items)} flags for {len(names)} columns")
        return set(np.flatnonzero(items).tolist())
    places = {int(item) for item in items if isinstance(item, Integral)}
    for place in places:
        if not 0 <= place < len(names):
            raise GainratioError(f"there is no column {place}: they are 0 to {len(names) - 1}")
    return places.union(_find([str(i) for i in items if not isinstance(i, Integral)], names))


def require_distinct(wanted: Iterable[str], names: list[str]) -> None:
    counts = Counter(names)
    for name in wanted:
        if counts[name] > 1:
            raise GainratioError(f"{counts[name]} columns are named {name!r}: rename or drop one")


def _find(wanted: list[str], names: list[str]) -> list[int]:
    places = dict(zip(names, range(len(names)), strict=True))
    if len(places) < len(names):
        require_distinct(wanted, names)
    missing = [name for name in wanted if name not in places]
    if missing:
        from difflib import get_close_matches

        text = ", ".join(map(repr, missing[:_MOST_LISTED]))
        if len(missing) > _MOST_LISTED:
            text += f" and {len(missing) - _MOST_LISTED} more"
        close = get_close_matches(missing[0], places.keys() - wanted, n=1)
        hint = f" (it has {close[0]!r})" if close else ""
        raise GainratioError(f"the table has no column {text}{hint}")
    return [places[name] for name in wanted]
