"""A digest of all that a kernel is compiled from: the code, constants and types that it reaches.

Comments, docstrings, line numbers, the names of locals and the place of a file are left out.
"""

import hashlib
from collections.abc import Callable
from enum import Enum
from functools import cache
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from gainratio._runtime.jit import KERNELS

_PLAIN = (int, float, complex, str, bytes, slice, Enum, np.generic, np.dtype)
"""Values whose `repr` says all."""


@cache
def fingerprint(function: Callable[..., Any]) -> bytes:
    """Kernels never recurse, so this ends."""
    code = function.__code__
    names = _names_in(code)
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    described = (
        _describe_code(code, function.__doc__),
        KERNELS.get(function),
        _describe((*cells, function.__defaults__), names),
        _describe_members(function.__globals__, names),
    )
    return hashlib.sha256(repr(described).encode()).digest()


def _names_in(code: CodeType) -> list[str]:
    """Those of globals and of attributes alike."""
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


def _describe_code(code: CodeType, docstring: str | None = None) -> object:
    constants = list(code.co_consts)
    if docstring is not None and constants[:1] == [docstring]:
        constants[0] = None
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return code.co_code, code.co_names, parameters, _describe(tuple(constants), [])


def _describe_members(namespace: dict[str, Any], names: list[str]) -> object:
    return [
        (name, _describe(namespace[name], [other for other in names if other != name]))
        for name in names
        if name in namespace
    ]


def _describe(value: Any, names: list[str]) -> object:
    """`names` are those by which the kernel may look into a module or an enumeration."""
    if value is None or isinstance(value, _PLAIN):
        return repr(value)
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_describe(item, names) for item in value]
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, np.ndarray):
        return value.dtype.descr, value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, CodeType):
        return _describe_code(value)
    if isinstance(value, ModuleType):
        return _describe_members(vars(value), names)
    if isinstance(value, type) and issubclass(value, Enum):
        return repr(list(value))
    if isinstance(value, type) and hasattr(value, "_fields"):
        return value._fields, _describe(tuple(vars(value)["_field_defaults"].values()), names)
    if callable(value) and value in KERNELS:
        return fingerprint(value)
    return getattr(value, "__name__", type(value).__name__)  # such as a library's function
