"""Writing a file so that a reader sees either the old one or the whole new one."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gainratio.errors import GainratioError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` if the block succeeds."""
    given = Path(path)
    target = Path(os.path.realpath(given))  # a link stays a link
    # The suffix is kept for writers that choose their format by it.
    temporary = target.parent / f".{target.stem[:40]}.{os.urandom(6).hex()}{target.suffix}"
    try:
        if given.is_dir():
            raise GainratioError(f"cannot write {path}: it is a folder")
        if given.exists() and not given.is_file():  # a pipe or a device cannot be replaced
            yield given
            return
        temporary.touch(exist_ok=False)
        if target.exists():
            temporary.chmod(stat.S_IMODE(target.stat().st_mode))
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        ours = error.filename is None or str(error.filename) in (str(temporary), str(given))
        if isinstance(error, BrokenPipeError) or not ours:
            raise
        raise GainratioError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            temporary.unlink()
