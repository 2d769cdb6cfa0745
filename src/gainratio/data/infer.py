"""Deciding from a training column what kind of attribute it is, and what its values are."""

from typing import Any

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.categories import in_order, looks_like_id
from gainratio.data.columns import FLAGS, Cell, Coded, Raw, as_coded, as_label, plain, sort_of
from gainratio.data.continuous import moment_kind, require_exact
from gainratio.data.identifiers import ID_NOTE, names_the_rows
from gainratio.errors import GainratioError
from gainratio.model.schema import Attribute, Kind

BYTES_LABELS = {"labels": "bytes"}
"""The `reading` of a target whose labels were bytes, which the model holds as text."""
EMPTY_NOTE = "it has no known values"


class UnsuitableTarget(GainratioError):
    """The target does not hold classes."""


def infer_attribute(name: str, raw: Raw) -> Attribute:
    if isinstance(raw, Coded):
        return _of_values(name, raw)
    if raw.dtype.kind == "M":
        return Attribute(name, moment_kind(raw))
    require_exact(raw)
    return Attribute(name, Kind.NUMBER)


def categorical_attribute(name: str, coded: Coded) -> Attribute:
    if coded.declared:
        labels = dict.fromkeys(map(as_label, coded.values))
        values: tuple[Any, ...] = tuple(label for label in labels if label is not None)
    elif coded.texts:
        values = tuple(sorted(coded.values if coded.all_occur else _known_cells(coded)))
    else:
        values = in_order(map(as_label, _known_cells(coded)))
    if not values:
        return Attribute(name, Kind.IGNORED, note=EMPTY_NOTE)
    if all(isinstance(value, bool) for value in values):
        return Attribute(name, Kind.BOOLEAN, FLAGS)
    return Attribute(name, Kind.CATEGORY, values, is_ordered=coded.ordered)


def infer_target(name: str, labels: Raw) -> Attribute:
    """Find the classes: those that occur, sorted, as scikit-learn's scorers assume."""
    coded = as_coded(labels)
    cells = _known_cells(coded)
    examples = _examples_by_sort(cells)
    if len(examples) > 1 or examples.keys() - {"text", "numbers", "booleans"}:
        raise UnsuitableTarget(f"holds {_listed(examples)}, not classes (Unknown label type)")
    classes = in_order(cell if isinstance(cell, float) else as_label(cell) for cell in cells)
    for label in classes:
        if isinstance(label, float) and not label.is_integer():
            raise UnsuitableTarget(f"is continuous, with values such as {label}, not classes")
    if looks_like_id(len(classes), len(coded.codes)):
        raise UnsuitableTarget(
            f"has {len(classes):,} distinct values in {len(coded.codes):,} rows, "
            "so it is an id or continuous, not classes"
        )
    are_bytes = any(isinstance(value, bytes) for value in coded.values)
    return Attribute(name, Kind.CATEGORY, classes, reading=BYTES_LABELS if are_bytes else {})


def _of_values(name: str, coded: Coded) -> Attribute:
    if coded.values is FLAGS and coded.codes.max() != UNKNOWN_CODE:
        return Attribute(name, Kind.BOOLEAN, FLAGS)
    if not (coded.declared or coded.texts):
        cells = _known_cells(coded)
        examples = _examples_by_sort(cells)
        if len(examples) > 1:
            raise GainratioError(
                f"mixes {_listed(examples)}: convert it to one type, or declare it categorical"
            )
        if "numbers" in examples:
            require_exact(coded)
            return Attribute(name, Kind.NUMBER)
        if "dates" in examples:
            return Attribute(name, moment_kind(np.array(cells, "M8[us]")))
        if "times of day" in examples:
            return Attribute(name, Kind.TIME)
        if "durations" in examples:
            return Attribute(name, Kind.DURATION)
    if not coded.ordered and _is_id(name, coded):
        return Attribute(name, Kind.IGNORED, note=ID_NOTE)
    return categorical_attribute(name, coded)


def _is_id(name: str, coded: Coded) -> bool:
    n_known = int(np.count_nonzero(coded.codes != UNKNOWN_CODE))
    if coded.texts and coded.all_occur:
        return names_the_rows(name, len(coded.values), n_known)
    gaps = [
        code
        for code, cell in enumerate(coded.values)
        if type(cell) is not str and plain(cell) is None
    ]
    if gaps:
        n_known -= int(np.count_nonzero(np.isin(coded.codes, gaps)))
    if 2 * len(coded.values) < n_known:  # so far from an id that they need not be counted
        return False
    return names_the_rows(name, len(set(_known_cells(coded))), n_known)


def _known_cells(coded: Coded) -> list[Any]:
    values = list(coded.values)
    if not coded.all_occur:
        values = [values[code] for code in coded.occurring()]
    if coded.texts:
        return values
    cells = [value if type(value) is str else plain(value) for value in values]
    return [cell for cell in cells if cell is not None]


def _examples_by_sort(cells: list[Cell]) -> dict[str, Cell]:
    by_type = {type(cell): cell for cell in reversed(cells)}
    return {sort_of(cell): cell for cell in by_type.values()}


def _listed(examples: dict[str, Cell]) -> str:
    return " and ".join(f"{sort} ({as_label(cell)!r})" for sort, cell in sorted(examples.items()))
