"""Everything that touches Numba, which is imported only when there is work for it."""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
from llvmlite import ir
from numba.core import caching, cgutils, event
from numba.core.runtime import rtsys
from numba.extending import intrinsic, overload, register_jitable
from platformdirs import user_cache_path

from gainratio._runtime.intrinsics import count_bits, inline_log2, log2, lowest_bit
from gainratio._runtime.jit import prefetch, unsigned

_PACKAGE = Path(__file__).parent.parent
_OWN_IMPORT = re.compile(r"^from gainratio\.([\w.]+) import", re.MULTILINE)
_FLAGS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED = {"forceinline": True, **_FLAGS}


def register(function: Callable[..., Any], options: dict[str, Any]) -> None:
    register_jitable(**(_FLAGS | options))(function)


def compile_entry(function: Callable[..., Any]) -> Any:
    """A dispatcher that compiles on its first call, or loads what an earlier process compiled."""
    dispatcher = numba.njit(nogil=True, **_FLAGS)(function)
    _Notice.dispatchers.append(dispatcher)
    root = os.environ.get("GAINRATIO_CACHE_DIR") or user_cache_path("gainratio")
    users_folder, source_hash = numba.config.CACHE_DIR, _source_hash(function.__module__)
    numba.config.CACHE_DIR = str(Path(root, source_hash))
    with suppress(RuntimeError):  # no writable folder: compile in each process
        dispatcher._cache = _Cache(function, source_hash)
    numba.config.CACHE_DIR = users_folder
    return dispatcher


class _Locator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    @classmethod
    def get_suitable_cache_subpath(cls, _file: str) -> str:
        """Every copy of the same source shares one cache, wherever it is installed."""
        return ""


class _Files(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator, *caching.CompileResultCacheImpl._locator_classes)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Files

    def __init__(self, function: Callable[..., Any], source_hash: str) -> None:
        super().__init__(function)
        self._source_hash = source_hash

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """If our folder cannot be written, Numba takes one of its own, which no hash names."""
        return super()._index_key(signature, codegen), self._source_hash

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that compiling needs, a third of a command's start-up."""
        rtsys.initialize(context)
        with self._emptied_on_failure():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with self._emptied_on_failure():
            self._save_overload(signature, compiled)

    @contextmanager
    def _emptied_on_failure(self) -> Iterator[None]:
        """A full disk, or a file that is unreadable or cut short, must cost only a compilation."""
        try:
            yield
        except (OSError, EOFError, UnpicklingError):
            with suppress(OSError):
                self.flush()


def _source_hash(module: str) -> str:
    """Numba stamps its cache by one file, but a kernel depends on all that this file imports."""
    sources: dict[str, str] = {}
    pending = [module.removeprefix("gainratio."), "_runtime.compiler"]
    while pending:
        name = pending.pop()
        path = _PACKAGE.joinpath(*name.split(".")).with_suffix(".py")
        if name not in sources and path.exists():
            sources[name] = path.read_text(encoding="utf-8")
            pending += _OWN_IMPORT.findall(sources[name])
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]


class _Notice(event.Listener):  # type: ignore[misc]
    """Says why the user is waiting, once, and only when the cache has nothing."""

    dispatchers: list[Any] = []  # noqa: RUF012
    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"] in self.dispatchers:
            self.given = True
            print(
                "gainratio: compiling for this machine; later runs start at once", file=sys.stderr
            )

    def on_end(self, ended: Any) -> None:
        pass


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


event.register("numba:compile", _Notice())
overload(log2, jit_options=_INLINED, strict=False)(lambda x: inline_log2)
overload(unsigned, inline="always")(lambda index: lambda index: numba.uint64(index))
overload(prefetch, jit_options=_INLINED, strict=False)(
    lambda array, place: lambda array, place: _prefetch(array, place)
)
_use_instruction(count_bits, lambda builder, word: builder.ctpop(word))
_use_instruction(lowest_bit, lambda builder, word: builder.cttz(word, cgutils.true_bit))
