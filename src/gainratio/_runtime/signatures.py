"""The types of a call to an entry point, told without Numba."""

import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np


class ArrayType(NamedTuple):
    dtype: np.dtype[Any]
    ndim: int
    layout: str
    """C or F for an array that is contiguous in that order, and else A."""
    is_read_only: bool


class TupleType(NamedTuple):
    python_class: type
    items: tuple["ArrayType | TupleType | type", ...]
    """A number is a `bool`, an `int` or a `float`, and travels in 64 bits."""


Signature = TupleType
"""The type of the tuple of all arguments."""


def signature_of(arguments: tuple[Any, ...]) -> Signature:
    return TupleType(type(arguments), tuple(map(_type_of, arguments)))


def _type_of(value: object) -> ArrayType | TupleType | type:
    if isinstance(value, np.ndarray):
        flags = value.flags
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
        return ArrayType(value.dtype, value.ndim, layout, not flags.writeable)
    if isinstance(value, tuple):
        return signature_of(value)
    if isinstance(value, bool | np.bool_):
        return bool
    if isinstance(value, int | np.integer):
        return int
    if isinstance(value, float | np.floating):
        return float
    raise TypeError(f"a kernel takes numbers, arrays and tuples, not {type(value)}")


def classes_in(value: object) -> Iterator[object]:
    """The class of each value, depth first, and after an array's class its dtype."""
    yield type(value)
    if isinstance(value, np.ndarray):
        yield value.dtype
    elif isinstance(value, tuple):
        for item in value:
            yield from classes_in(item)


def digest_of(signature: Signature) -> str:
    """The same in every process, and with every version of Python and NumPy."""
    return hashlib.sha256(repr(_spelled(signature)).encode()).hexdigest()[:12]


def _spelled(value_type: ArrayType | TupleType | type) -> object:
    if isinstance(value_type, ArrayType):
        return value_type.dtype.descr, *value_type[1:]
    if isinstance(value_type, TupleType):
        fields = getattr(value_type.python_class, "_fields", None)
        return fields, list(map(_spelled, value_type.items))
    return value_type.__name__
