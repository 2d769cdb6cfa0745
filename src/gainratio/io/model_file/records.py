"""The JSON of a model file: laying it out, and reading it without trusting it."""

import json
import math
from collections.abc import Iterator, Mapping
from itertools import chain, pairwise
from typing import Any

import numpy as np

from gainratio.errors import GainratioError
from gainratio.model.by_class import ByClass
from gainratio.model.numeric import Floats, Ints

Record = dict[str, Any]
NUMBER = (int, float)
REQUIRED: Any = object()
MOST_LISTED_CLASSES = 10

_INFINITIES = {"inf": math.inf, "-inf": -math.inf}
_TYPE_NAMES = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}
_one_line = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


class JsonBlock(dict[str, Any]):
    """An object that is written a field to a line."""


class Lines(list[Any]):
    """A list that is written an item to a line."""


def lay_out(value: Any, indent: str = "") -> Iterator[str]:
    """JSON text in pieces. It nests only as deep as the format does, whatever the tree's depth."""
    if not isinstance(value, JsonBlock | Lines) or not value:
        yield _one_line(value)
        return
    inner, brackets = indent + "  ", "{}" if isinstance(value, JsonBlock) else "[]"
    before = f"{brackets[0]}\n{inner}"
    for item in value:
        if isinstance(value, JsonBlock):
            yield f"{before}{_one_line(item)}: "
            yield from lay_out(value[item], inner)
        elif isinstance(item, JsonBlock):
            yield before
            yield from lay_out(item, inner)
        else:
            yield before + _one_line(item)
        before = f",\n{inner}"
    yield f"\n{indent}{brackets[1]}"


def written(number: float) -> float | str:
    """JSON has no infinity, so that goes as text. Whole numbers lose their `.0`."""
    if math.isinf(number):
        return str(float(number))
    is_whole = abs(number) < 1e15 and number == int(number)
    is_minus_zero = number == 0 and math.copysign(1, number) < 0
    return int(number) if is_whole and not is_minus_zero else float(number)


def written_amounts(array: Floats) -> list[Any]:
    """Finite numbers as nested lists, without their `.0` if all of them are whole."""
    whole = array.max(initial=0) < 1e15 and (array == np.floor(array)).all()
    return (array.astype(np.int64) if whole else array).tolist()


def written_rows(table: ByClass) -> list[Any]:
    """Each row as a list or, with many classes, as an object of its cells by the class's index."""
    if table.n_classes <= MOST_LISTED_CLASSES:
        return written_amounts(np.asarray(table))
    labels, values = table.label.tolist(), written_amounts(table.value)
    cells = (slice(*ends) for ends in pairwise(table.start.tolist()))
    return [dict(zip(labels[own], values[own], strict=True)) for own in cells]


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise GainratioError(fault)


def field(record: Record, key: str, *types: type, default: Any = REQUIRED) -> Any:
    """A field of one of these types. A null is the same as no field."""
    value = record.get(key)
    if value is None:
        require(default is not REQUIRED, f"{key!r} is missing")
        return default
    require_types([value], key, *types)
    return value


def items(record: Record, key: str, *types: type, default: Any = REQUIRED) -> Any:
    """A list whose items are of these types."""
    values = field(record, key, list, default=default)
    require_types(values or (), key, *types)
    return values


def require_types(values: Any, key: str, *types: type) -> None:
    if not set(map(type, values)).issubset(types):
        raise GainratioError(f"{key!r} has something that is not {_TYPE_NAMES[types[-1]]}")


def whole_numbers(values: list[Any], key: str) -> Ints:
    require_types(values, key, int)
    require(
        -1 <= min(values, default=0) <= max(values, default=0) < 2**31, f"{key!r} is out of range"
    )
    return np.array(values, np.int32)


def numbers(values: list[Any], key: str) -> Floats:
    """With NaN for a null."""
    values = [_INFINITIES.get(v, v) if type(v) is str else v for v in values]
    require_types(values, key, type(None), *NUMBER)
    return np.array(values, np.float64)


def amounts(values: list[Any], key: str) -> Floats:
    """Weights, rates or costs."""
    require_types(values, key, *NUMBER)
    array = np.array(values, np.float64)
    require(((array >= 0) & (array < 1e200)).all(), f"{key!r} has a negative or endless number")
    return array


def by_class(rows: list[Any], key: str, n_classes: int) -> Floats:
    """A matrix of amounts, with a column for each class."""
    require_types(rows, key, list)
    require(set(map(len, rows)) <= {n_classes}, f"{key!r} needs a number for each class")
    return amounts(list(chain.from_iterable(rows)), key).reshape(len(rows), n_classes)


def sparse_by_class(rows: list[Any], key: str, n_classes: int) -> ByClass:
    """Read what `written_rows` writes, in either form."""
    if not rows or type(rows[0]) is not dict:
        return ByClass.of(by_class(rows, key, n_classes))
    require_types(rows, key, dict)
    indices = {str(label): label for label in range(n_classes)}
    label = np.array(looked_up(list(chain.from_iterable(rows)), key, indices), np.int32)
    value = amounts([amount for row in rows for amount in row.values()], key)
    row, held = np.arange(len(rows)).repeat(list(map(len, rows))), value > 0
    return ByClass.of_cells(row[held], label[held], value[held], (len(rows), n_classes))


def looked_up(values: list[Any], key: str, indices_of: Mapping[Any, int]) -> list[int]:
    """The indices of some names of classes, attributes or values."""
    require_types(values, key, type(None), bool, *NUMBER, str)
    try:
        return [indices_of[value] for value in values]
    except KeyError as error:
        raise GainratioError(f"{key!r} has {error.args[0]!r}, which the schema lacks") from None
