"""Runs the kernels interpreted while the work is small, and compiled once it is not.

Kernels run without Numba's reference counting, which would cost more than their own work on
small nodes. So they allocate nothing: every array comes from the caller.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, Literal, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])
Form = Literal["interpreted", "compiled"]

INTERPRETED_STEPS = 150_000
"""Inner-loop steps that take about as long to interpret as Numba takes to load."""
LOADED_STEPS = 5_000
"""The same for one more kernel, once Numba is loaded."""
INTERPRETED_SECONDS = 0.5
"""A process that has interpreted for this long is running a loop, and compiling pays."""

_unregistered: list[tuple[Callable[..., Any], dict[str, Any]]] = []
_lock = threading.Lock()


def kernel(function: F) -> F:
    """Mark a function that other kernels may call. From Python it stays a plain function."""
    _unregistered.append((function, {}))
    return function


def inline_kernel(function: F) -> F:
    """A kernel that is small and hot enough to be copied into its callers."""
    _unregistered.append((function, {"forceinline": True}))
    return function


def view_kernel(function: F) -> F:
    """A kernel that returns part of an array, which Numba allows only with reference counting."""
    _unregistered.append((function, {"forceinline": True, "_nrt": True}))
    return function


class EntryPoint(Generic[P, R]):
    """A kernel that Python calls. Keep to one set of argument types for each."""

    seconds_interpreted = 0.0
    numba_is_loaded = False
    forced_form: Form | None = None

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function
        self._compiled: Callable[P, R] | None = None

    def for_steps(self, steps: float) -> Callable[P, R]:
        """The form to call for a job of about this many inner-loop steps in all."""
        if EntryPoint.forced_form == "interpreted":
            return self._interpret
        if self._compiled is None:
            limit = LOADED_STEPS if EntryPoint.numba_is_loaded else INTERPRETED_STEPS
            is_small = steps <= limit and EntryPoint.seconds_interpreted < INTERPRETED_SECONDS
            if is_small and not EntryPoint.forced_form:
                return self._interpret
            from gainratio._runtime import compiler

            with _lock:
                while _unregistered:
                    compiler.register(*_unregistered.pop())
                self._compiled = self._compiled or compiler.compile_entry(self._function)
                EntryPoint.numba_is_loaded = True
        return self._compiled

    def _interpret(self, *args: P.args, **kwargs: P.kwargs) -> R:
        start = time.thread_time()
        with np.errstate(all="ignore"):  # compiled arithmetic is silent too
            result = self._function(*args, **kwargs)
        # The machine's speed must not decide whether a single small job waits for the compiler.
        EntryPoint.seconds_interpreted += min(time.thread_time() - start, INTERPRETED_SECONDS / 8)
        return result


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
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def prefetch(array: NDArray[Any], place: int) -> None:
    """Compiled, this starts loading an element of a one-dimensional array into the cache."""


def unsigned(index: int) -> int:
    """An index that is not negative. Compiled, this drops the check for counting from the end."""
    return index
