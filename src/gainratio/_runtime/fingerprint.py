"""A digest of all that a kernel is compiled from: the code, constants and types that it reaches.

Comments, docstrings, line numbers, the names of locals and the place of a file are left out.
"""

import hashlib
from collections.abc import Callable
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from gainratio._runtime.jit import KERNELS

_PLAIN = (int, float, complex, str, bytes, slice, Enum, np.generic, np.dtype)
"""Values whose `repr` says all."""


def fingerprint(function: Callable[..., Any]) -> bytes:
    return hashlib.sha256(repr(_Description(function).kernels).encode()).digest()


def _names_in(code: CodeType) -> list[str]:
    """Those of globals and of attributes alike, as telling them apart would be slow."""
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


class _Description:
    """Plain values for each kernel that is reached. A kernel names another by its place."""

    def __init__(self, entry: Callable[..., Any]) -> None:
        self._reached = [entry]
        # The list grows as it is read.
        self.kernels = [self._of_kernel(function) for function in self._reached]

    def _of_kernel(self, function: Callable[..., Any]) -> object:
        names = _names_in(function.__code__)
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        return (
            self._of_code(function.__code__, function.__doc__),
            KERNELS.get(function),
            self._of_value((*cells, function.__defaults__), names),
            self._of_members(function.__globals__, names),
        )

    def _of_code(self, code: CodeType, docstring: str | None = None) -> object:
        constants = list(code.co_consts)
        if docstring is not None and constants[:1] == [docstring]:
            constants[0] = None
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        return code.co_code, code.co_names, parameters, self._of_value(tuple(constants), [])

    def _of_members(self, namespace: dict[str, Any], names: list[str]) -> object:
        return [
            (name, self._of_value(namespace[name], [other for other in names if other != name]))
            for name in names
            if name in namespace
        ]

    def _of_value(self, value: Any, names: list[str]) -> object:
        """`names` are those by which the kernel may look into a module."""
        if value is None or isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, tuple):
            return getattr(value, "_fields", ()), [self._of_value(item, names) for item in value]
        if isinstance(value, frozenset):
            return sorted(map(repr, value))
        if isinstance(value, np.ndarray):
            return value.dtype.descr, value.shape, hashlib.sha256(value.tobytes()).digest()
        if isinstance(value, CodeType):
            return self._of_code(value)
        if isinstance(value, ModuleType):
            return self._of_members(vars(value), names)
        if isinstance(value, type) and issubclass(value, Enum):
            return repr(list(value))
        if isinstance(value, type) and hasattr(value, "_fields"):
            return value._fields, repr(getattr(value, "_field_defaults", None))
        if isinstance(value, FunctionType) and value in KERNELS:
            if value not in self._reached:
                self._reached.append(value)
            return self._reached.index(value)
        return getattr(value, "__name__", type(value).__name__)  # such as a library's function
