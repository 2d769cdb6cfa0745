"""Writes the function through which Python calls a compiled kernel.

Numba's own wrapper needs Numba at run time, and one version of Python. This one needs only
Python's stable interface and the fields of an array, which NumPy's C interface fixes.
`machine_code.ENTRY_SYMBOL` says what it takes and returns.
"""

from itertools import count
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from gainratio._runtime.machine_code import ENTRY_SYMBOL

_POINTER, _WORD, _INT = cgutils.voidptr_t, ir.IntType(64), ir.IntType(32)
_DATA, _NDIM, _SHAPE, _STRIDES, _DTYPE, _FLAGS = 0, 1, 2, 3, 5, 6
"""The places of an array's fields, in words after the header that every object has."""
_CLASS = -1
"""The last word of that header."""
_C_ORDER, _F_ORDER, _WRITEABLE = 0x1, 0x2, 0x400
_ORDER_FLAGS = {
    "C": (_C_ORDER, _C_ORDER),
    "F": (_C_ORDER | _F_ORDER, _F_ORDER),
    "A": (_C_ORDER | _F_ORDER, 0),
}
"""For each layout, the bits that tell it and their values."""


def wrapper_module(compiled: Any) -> Any:
    """An LLVM module that calls the kernel in one of Numba's compile results."""
    module = compiled.target_context.create_module("wrapper")
    _Wrapper(compiled.target_context, module).write(compiled)
    return module


class _Wrapper:
    def __init__(self, context: Any, module: Any) -> None:
        function_type = ir.FunctionType(_POINTER, [_POINTER, _POINTER, _WORD])
        function = ir.Function(module, function_type, ENTRY_SYMBOL)
        self._arguments, self._classes, self._header_bytes = function.args
        self._context, self._builder = context, ir.IRBuilder(function.append_basic_block())
        self._mismatch = function.append_basic_block()
        self._class_places = count()

    def write(self, compiled: Any) -> None:
        builder, signature = self._builder, compiled.signature
        with builder.goto_block(self._mismatch):
            builder.ret(self._build("O", self._arguments))
        arguments = self._read_items(self._arguments, signature.args)
        with cgutils.if_unlikely(
            builder, cgutils.is_not_null(builder, self._call("PyErr_Occurred"))
        ):
            builder.ret(_POINTER(None))
        kernel = self._context.declare_function(builder.module, compiled.fndesc)
        thread = self._call("PyEval_SaveThread")
        status, result = self._context.call_conv.call_function(
            builder, kernel, signature.return_type, signature.args, arguments
        )
        self._call("PyEval_RestoreThread", thread, returns=ir.VoidType())
        with cgutils.if_unlikely(builder, status.is_error):
            builder.ret(self._build("O", self._classes))
        builder.ret(self._object_of(result, signature.return_type))

    def _read(self, value: Any, value_type: Any) -> Any:
        if isinstance(value_type, types.BaseTuple):
            items = self._read_items(value, value_type)
            return self._context.make_tuple(self._builder, value_type, items)
        self._require_next_class(self._field(value, _CLASS))
        if isinstance(value_type, types.Array):
            return self._read_array(value, value_type)
        if value_type == types.boolean:
            is_true = self._call("PyObject_IsTrue", value, returns=_INT)
            return self._builder.trunc(is_true, cgutils.bool_t)
        if value_type == types.int64:
            return self._call("PyLong_AsLongLong", value, returns=_WORD)
        return self._call("PyFloat_AsDouble", value, returns=ir.DoubleType())

    def _read_items(self, value: Any, item_types: Any) -> list[Any]:
        self._require_next_class(self._field(value, _CLASS))
        self._require(self._call("PyTuple_Size", value, returns=_WORD), _WORD(len(item_types)))
        return [
            self._read(self._call("PyTuple_GetItem", value, _WORD(place)), item_type)
            for place, item_type in enumerate(item_types)
        ]

    def _read_array(self, value: Any, array_type: Any) -> Any:
        context, builder = self._context, self._builder
        self._require_next_class(self._field(value, _DTYPE))
        self._require(self._field(value, _NDIM, _INT), _INT(array_type.ndim))
        bits, order = _ORDER_FLAGS[array_type.layout]
        flags = builder.and_(self._field(value, _FLAGS, _INT), _INT(bits | _WRITEABLE))
        self._require(flags, _INT(order | _WRITEABLE if array_type.mutable else order))

        def by_axis(field: int) -> list[Any]:
            words = self._field(value, field, _WORD.as_pointer())
            axes = range(array_type.ndim)
            return [builder.load(builder.gep(words, [_WORD(axis)])) for axis in axes]

        array = context.make_array(array_type)(context, builder)
        context.populate_array(
            array,
            data=self._field(value, _DATA, array.data.type),
            shape=by_axis(_SHAPE),
            strides=by_axis(_STRIDES),
            itemsize=context.get_abi_sizeof(context.get_data_type(array_type.dtype)),
            meminfo=None,
        )
        return array._getvalue()

    def _field(self, value: Any, place: int, field_type: Any = _POINTER) -> Any:
        builder = self._builder
        address = builder.gep(value, [builder.add(self._header_bytes, _WORD(8 * place))])
        return builder.load(builder.bitcast(address, field_type.as_pointer()))

    def _require_next_class(self, found: Any) -> None:
        place = _WORD(next(self._class_places))
        self._require(found, self._call("PyTuple_GetItem", self._classes, place))

    def _require(self, found: Any, expected: Any) -> None:
        builder, matched = self._builder, self._builder.append_basic_block()
        builder.cbranch(builder.icmp_unsigned("==", found, expected), matched, self._mismatch)
        builder.position_at_end(matched)

    def _object_of(self, value: Any, value_type: Any) -> Any:
        if value_type == types.none:
            return self._build("")
        if isinstance(value_type, types.BaseTuple):
            items = map(self._object_of, cgutils.unpack_tuple(self._builder, value), value_type)
            return self._build(f"({'N' * len(value_type)})", *items)
        if isinstance(value_type, types.Boolean):
            return self._call("PyBool_FromLong", self._builder.zext(value, _WORD))
        if isinstance(value_type, types.Float):
            letter, wide_type = "d", types.float64
        elif isinstance(value_type, types.Integer):
            letter, wide_type = ("L", types.int64) if value_type.signed else ("K", types.uint64)
        else:
            raise TypeError(f"an entry point returns numbers, not {value_type}")
        return self._build(letter, self._context.cast(self._builder, value, value_type, wide_type))

    def _build(self, letters: str, *values: Any) -> Any:
        module, function_type = self._builder.module, ir.FunctionType(_POINTER, [_POINTER], True)
        build = cgutils.get_or_insert_function(module, function_type, "Py_BuildValue")
        text = self._context.insert_const_string(module, letters)
        return self._builder.call(build, [text, *values])

    def _call(self, name: str, *values: Any, returns: Any = _POINTER) -> Any:
        function_type = ir.FunctionType(returns, [value.type for value in values])
        function = cgutils.get_or_insert_function(self._builder.module, function_type, name)
        return self._builder.call(function, values)
