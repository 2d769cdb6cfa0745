"""Runs the kernels interpreted while the work is small, and compiled once it is not.

Kernels run without Numba's reference counting, which would cost more than their own work on
small nodes. So they allocate nothing: every array comes from the caller.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from gainratio._runtime.signatures import Signature, classes_in, signature_of

if TYPE_CHECKING:
    from gainratio._runtime.machine_code import LoadedCode

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])
Form = Literal["interpreted", "compiled"]

SHIPPED = Path(__file__).with_name("compiled")
"""Building a wheel puts the machine code of every entry point here."""
KERNELS: dict[Callable[..., Any], dict[str, Any]] = {}
"""The functions that kernels may call, with their options for Numba."""


class _Patience(NamedTuple):
    """How much is interpreted before machine code is worth getting."""

    steps: int
    """The inner-loop steps of one job, while no machine code is loaded."""
    later_steps: int
    """The same once some is, when one more entry point costs far less."""
    seconds: float
    """A process that has interpreted for this long is running a loop of small jobs."""

    def lasts_for(self, steps: float) -> bool:
        limit = self.later_steps if EntryPoint.any_is_loaded else self.steps
        return steps <= limit and EntryPoint.seconds_interpreted < self.seconds


_BEFORE_LOADING = _Patience(20_000, 1_000, 0.1)
_BEFORE_COMPILING = _Patience(150_000, 5_000, 0.5)
_MOST_SECONDS_A_CALL = _BEFORE_COMPILING.seconds / 8
"""The machine's speed must not decide whether a single small job waits for the compiler."""
_IS_COMPILER_OFF = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")
_HEADER_BYTES = object.__basicsize__

_lock = threading.Lock()


def kernel(function: F) -> F:
    """Mark a function that other kernels may call. From Python it stays a plain function."""
    KERNELS[function] = {}
    return function


def inline_kernel(function: F) -> F:
    """A kernel that is small and hot enough to be copied into its callers."""
    KERNELS[function] = {"forceinline": True}
    return function


def view_kernel(function: F) -> F:
    """A kernel that returns part of an array, which Numba allows only with reference counting.

    Give it one `return`, or the counting stays in the machine code, which then needs Numba to load.
    """
    KERNELS[function] = {"forceinline": True, "_nrt": True}
    return function


class EntryPoint(Generic[P, R]):
    """A kernel that Python calls. Keep to one set of argument types for each.

    It takes numbers, arrays and tuples of these, by position. It returns nothing, a number, or a
    plain tuple of numbers.
    """

    seconds_interpreted = 0.0
    any_is_loaded = False
    forced_form: Form | None = "interpreted" if _IS_COMPILER_OFF else None

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self._loaded: dict[Signature, LoadedCode] = {}
        self._last_call: tuple[Callable[..., Any], tuple[object, ...]] = (_never_matches, ())

    def for_steps(self, steps: float) -> Callable[P, R]:
        """The form to call for a job of about this many inner-loop steps in all."""
        if EntryPoint.forced_form:
            is_compiled = EntryPoint.forced_form == "compiled"
        else:
            is_compiled = bool(self._loaded) or _is_worth_loading(steps)
        return self._run_compiled if is_compiled else self._interpret

    def _interpret(self, *args: P.args, **kwargs: P.kwargs) -> R:
        start = time.thread_time()
        with np.errstate(all="ignore"):  # compiled arithmetic is silent too
            result = self.function(*args, **kwargs)
        EntryPoint.seconds_interpreted += min(time.thread_time() - start, _MOST_SECONDS_A_CALL)
        return result

    def _run_compiled(self, *args: P.args, **kwargs: P.kwargs) -> R:
        assert not kwargs, "a kernel takes its arguments by position"
        entry, classes = self._last_call
        result = entry(args, classes, _HEADER_BYTES)
        if result is args:  # the machine code checks types far faster than Python can find them
            entry, classes = self._load(signature_of(args)).entry, tuple(classes_in(args))
            self._last_call = entry, classes
            result = entry(args, classes, _HEADER_BYTES)
        if result is classes or result is args:
            raise RuntimeError(f"{self.function.__name__} failed; interpreted, it would say why")
        return result

    def _load(self, signature: Signature) -> "LoadedCode":
        from gainratio._runtime import store

        if loaded := self._loaded.get(signature):  # the lock may be held for a compilation
            return loaded
        with _lock:
            if signature not in self._loaded:
                self._loaded[signature] = store.load(self.function, signature)
                EntryPoint.any_is_loaded = True
        return self._loaded[signature]


def _never_matches(arguments: object, _classes: object, _header_bytes: int) -> object:
    return arguments


def _is_worth_loading(steps: float) -> bool:
    if _BEFORE_LOADING.lasts_for(steps):
        return False
    return not _BEFORE_COMPILING.lasts_for(steps) or _has_shipped_code()


@cache
def _has_shipped_code() -> bool:
    if not SHIPPED.is_dir():
        return False
    from gainratio._runtime import store

    return store.shipped_code_fits()


@contextmanager
def forced(form: Form) -> Iterator[None]:
    """Make every entry point take this form, on all threads, whatever the size of its job."""
    before = EntryPoint.forced_form, EntryPoint.seconds_interpreted
    EntryPoint.forced_form = form
    try:
        yield
    finally:
        EntryPoint.forced_form, EntryPoint.seconds_interpreted = before


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous, read-only view, so that users' arrays all have one type in a kernel."""
    view = np.ascontiguousarray(array)
    if view.flags.writeable:
        view = view.view()
        view.setflags(write=False)
    return view


def prefetch(array: NDArray[Any], place: int) -> None:
    """Compiled, this starts loading an element of a one-dimensional array into the cache."""


def unsigned(index: int) -> int:
    """An index that is not negative. Compiled, this drops the check for counting from the end."""
    return index
