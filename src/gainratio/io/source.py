"""A file or standard input, as bytes or as UTF-8 text in blocks of whole lines."""

import codecs
import gzip
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, dropwhile, islice
from pathlib import Path

import numpy as np

from gainratio.errors import GainratioError, Message, Setting
from gainratio.model.numeric import Longs

STANDARD_INPUT = "-"
BLOCK_BYTES = 1 << 22
SAMPLE_BYTES = 1 << 16
MAX_LINE_BYTES = 1 << 26
MAX_COLUMNS = 100_000
GZIP_MAGIC = b"\x1f\x8b"
# What spreadsheets and Windows save. With more candidates, short files get unlikely ones.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp949"),
)


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """What messages call it."""
    stated_encoding: str | None = None

    @property
    def suffix(self) -> str:
        """In lower case, and without `.gz`."""
        return Path(self.name.lower().removesuffix(".gz")).suffix

    def error(self, *parts: str | Setting) -> GainratioError:
        """An error whose message starts with the file's name."""
        return GainratioError(self.name, *parts)

    def chunks(self, size: int) -> Iterator[bytes]:
        """The content, decompressed."""
        try:
            with self.path.open("rb") as file:
                stream = gzip.open(file) if file.peek(2).startswith(GZIP_MAGIC) else file  # noqa: SIM115
                while chunk := stream.read(size):
                    yield chunk
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise GainratioError(f"{self.name}: the gzip file is damaged or cut short") from None
        except OSError as error:
            raise GainratioError(f"cannot read {self.name}: {error.strerror}") from None

    def head(self) -> bytes:
        return next(self.chunks(SAMPLE_BYTES), b"")

    @cached_property
    def encoding(self) -> str:
        if self.stated_encoding:
            try:
                "".encode(self.stated_encoding)
            except (LookupError, ValueError):
                raise GainratioError(
                    "unknown ", Setting("encoding", self.stated_encoding)
                ) from None
            return codecs.lookup(self.stated_encoding).name
        # Two chunks, as the first may end in the middle of its only accented letter.
        telling = dropwhile(_is_plain, self.chunks(SAMPLE_BYTES))
        sample = b"".join(islice(telling, 2))
        import chardet

        found = chardet.detect(sample, include_encodings=ENCODINGS, prefer_superset=True)
        if not found["encoding"]:
            raise self.error(" is not text; if it is, give its ", Setting("encoding"))
        return codecs.lookup(found["encoding"]).name

    @property
    def notices(self) -> tuple[str, ...]:
        """Once it has been read: a code page can only be inferred, so the user is told which."""
        inferred = "" if self.stated_encoding else vars(self).get("encoding", "")
        if not inferred or inferred.startswith("utf"):
            return ()
        return (
            Message(
                f"{self.name}: read as {inferred} text (", Setting("encoding"), " changes that)"
            ),
        )

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """UTF-8, in which every line ends with a line feed alone."""
        rest = b""
        for chunk in self._utf8(size):
            # A last carriage return may be the first half of a line end.
            if end := (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1):
                yield _with_line_feeds(b"".join((rest, memoryview(chunk)[:end])))
                rest = b""
            rest += chunk[end:]
            if len(rest) > MAX_LINE_BYTES:
                raise GainratioError(f"{self.name} has a line of over {MAX_LINE_BYTES >> 20} MB")
        if rest:
            yield _with_line_feeds(rest + b"\n")

    def lines(self) -> Iterator[str]:
        for block in self.blocks(SAMPLE_BYTES):
            yield from lines_of(block)

    def _utf8(self, size: int) -> Iterator[bytes]:
        chunks = self.chunks(size)
        for chunk in chunks:
            if not self.stated_encoding and _is_plain(chunk):
                yield chunk
                continue
            encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
            try:
                yield from map(str.encode, codecs.iterdecode(chain([chunk], chunks), encoding))
            except UnicodeError:
                raise self.error(
                    f" is not all {self.encoding} text; give its ", Setting("encoding")
                ) from None


def _is_plain(chunk: bytes) -> bool:
    """Whether it is ASCII, which says nothing about the encoding of the rest."""
    return chunk.isascii() and b"\0" not in chunk[:2]


def _with_line_feeds(text: bytes) -> bytes:
    if b"\r" not in text:
        return text
    # Dropping one byte is several times as fast as replacing two.
    codes = np.frombuffer(text, np.uint8)
    if text.endswith(b"\n") and (codes[positions_of(text, "\r") + 1] == ord("\n")).all():
        return text.replace(b"\r", b"")
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def positions_of(block: bytes, character: str) -> Longs:
    return np.flatnonzero(np.frombuffer(block, np.uint8) == ord(character))


def count_of(block: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    if character.encode() not in block:
        return 0
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def lines_of(block: bytes) -> list[str]:
    # Not `splitlines`, which also breaks at characters that values may hold.
    return block.decode().split("\n")[:-1]


@contextmanager
def opened(path: str | Path, encoding: str | None = None) -> Iterator[Source]:
    """A source that can be read more than once: a pipe is first copied to a temporary file."""
    path = Path(path)
    is_standard_input = str(path) == STANDARD_INPUT
    if not is_standard_input and not path.is_fifo():
        yield Source(path, str(path), encoding)
        return
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="gainratio-") as folder:
        copy = Path(folder, "input")
        with copy.open("wb") as file:
            if is_standard_input:
                shutil.copyfileobj(sys.stdin.buffer, file)
            else:
                with path.open("rb") as pipe:
                    shutil.copyfileobj(pipe, file)
        yield Source(copy, "standard input" if is_standard_input else str(path), encoding)


def shown(text: object) -> str:
    """A cell or a name, quoted and short enough for a one-line message."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")
