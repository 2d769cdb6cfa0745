"""Turns an entry point into machine code. Only this and `wrapper` import Numba."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable

from gainratio._runtime.intrinsics import count_bits, inline_log2, log2, lowest_bit
from gainratio._runtime.jit import KERNELS, prefetch, unsigned
from gainratio._runtime.machine_code import MachineCode, Processor
from gainratio._runtime.signatures import ArrayType, Signature, TupleType
from gainratio._runtime.wrapper import wrapper_module

_FLAGS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED = {"forceinline": True, **_FLAGS}
_NUMBERS = {bool: types.boolean, int: types.int64, float: types.float64}

_registered: set[Callable[..., Any]] = set()


def compile_entry(
    function: Callable[..., Any], signature: Signature, processor: Processor
) -> MachineCode:
    for kernel in KERNELS.copy().keys() - _registered:
        register_jitable(**(_FLAGS | KERNELS[kernel]))(kernel)
        _registered.add(kernel)
    argument_types = tuple(map(_numba_type, signature.items))
    dispatcher = numba.njit(no_cpython_wrapper=True, **_FLAGS)(function)
    dispatcher.compile(argument_types)
    compiled = dispatcher.overloads[argument_types]
    if compiled.library.has_dynamic_globals:
        raise TypeError(f"{function.__name__} reads a large global array: pass it as an argument")
    module = llvm.parse_assembly(dispatcher.inspect_llvm(argument_types))
    module.link_in(llvm.parse_assembly(str(wrapper_module(compiled))))
    object_file = processor.target_machine().emit_object(module)
    symbols = (*module.functions, *module.global_variables)
    declared = [each.name for each in symbols if each.is_declaration]
    return MachineCode(object_file, [it for it in declared if f"{it}\0".encode() in object_file])


def provide_helpers() -> None:
    """Let the loader find the functions in Numba's own library, by compiling the least thing."""
    numba.njit("void()")(lambda: None)


def _numba_type(value_type: ArrayType | TupleType | type) -> Any:
    if isinstance(value_type, ArrayType):
        dtype, ndim, layout, is_read_only = value_type
        return types.Array(numba.from_dtype(dtype), ndim, layout, readonly=is_read_only)
    if isinstance(value_type, TupleType):
        items = list(map(_numba_type, value_type.items))
        return types.BaseTuple.from_types(items, value_type.python_class)
    return _NUMBERS[value_type]


def _use_instruction(function: Callable[..., int], emit: Callable[[Any, Any], Any]) -> None:
    def typed(_context: Any, word: Any) -> Any:
        return numba.int64(word), lambda _c, builder, _s, args: emit(builder, args[0])

    instruction = intrinsic(typed)
    overload(function, jit_options=_INLINED)(lambda word: lambda word: instruction(word))


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_context: Any, array: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        parts = context.make_array(array)(context, builder, args[0])
        address = cgutils.get_item_pointer(context, builder, array, parts, args[1:])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        reading, every_cache, data = map(cgutils.int32_t, (0, 3, 1))
        address = builder.bitcast(address, cgutils.voidptr_t)
        builder.call(function, [address, reading, every_cache, data])

    return numba.void(array, numba.int64), emit


overload(log2, jit_options=_INLINED, strict=False)(lambda x: inline_log2)
overload(unsigned, inline="always")(lambda index: lambda index: numba.uint64(index))
overload(prefetch, jit_options=_INLINED, strict=False)(
    lambda array, place: lambda array, place: _prefetch(array, place)
)
_use_instruction(count_bits, lambda builder, word: builder.ctpop(word))
_use_instruction(lowest_bit, lambda builder, word: builder.cttz(word, cgutils.true_bit))
