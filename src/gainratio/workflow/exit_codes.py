"""How every command ends: with one line and a fitting exit status, never with a traceback."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from gainratio.errors import CheckFailed, GainratioError, UsageError

FAILED, MISUSED, FOUND = 1, 2, 3
INTERRUPTED, PIPE_CLOSED = 130, 141
"""What a shell reports for a program that SIGINT or SIGPIPE has ended."""
OBJECTS_BETWEEN_COLLECTIONS = 300_000


class _Stopped(KeyboardInterrupt):
    """A request to stop, which unwinds as Ctrl-C does, so that no partial file stays."""


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    def stop(number: int, _: object) -> None:
        for each in numbers:  # a second signal must not cut the clearing up short
            signal.signal(each, signal.SIG_IGN)
        raise _Stopped(number)

    numbers = []
    if threading.current_thread() is threading.main_thread():
        # Windows has no SIGHUP, and under nohup it stays ignored.
        known = (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP"))
        numbers = [each for each in known if signal.getsignal(each) is signal.SIG_DFL]
    try:
        for number in numbers:
            signal.signal(number, stop)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def exit_status(job: Callable[[], None], complain: Callable[[str], None]) -> int:
    """Run a command's job. `complain` gets the one line that says why it failed."""
    # NumPy's BLAS starts spinning threads on import, and no command has work for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching the libraries' objects for cycles, while they load and again at exit, would take
    # much of a short command.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Files and pipes get UTF-8, as every written file does; a terminal shows what it can.
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        with _stopping_on_signals():
            job()
        sys.stdout.flush()
        return 0
    except CheckFailed as error:
        message, status = error.message.spelled(), FOUND
    except GainratioError as error:
        message = error.message.spelled()
        status = MISUSED if isinstance(error, UsageError) else FAILED
    except BrokenPipeError:
        message, status = "", PIPE_CLOSED
    except OSError as error:
        cause = error.strerror or str(error)
        message, status = f"{error.filename}: {cause}" if error.filename else cause, FAILED
    except UnicodeEncodeError as error:
        # Python's text may hold half of a surrogate pair, and so may a model that it saved.
        text = error.object[max(0, error.start - 20) : error.end]
        message, status = f"{text!a} ends in a character that {error.encoding} cannot hold", FAILED
    except MemoryError:
        message, status = "out of memory", FAILED
    except _Stopped as stopped:
        message, status = (
            f"stopped by {signal.Signals(stopped.args[0]).name}",
            128 + stopped.args[0],
        )
    except KeyboardInterrupt:
        message, status = "interrupted", INTERRUPTED
    try:
        sys.stdout.flush()
    except OSError:  # Python's own last flush would fail too, and say so
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if message:
        with suppress(OSError):  # the terminal may be gone, or its disk full
            complain(message)
    return status
