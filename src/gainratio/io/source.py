"""A file or standard input, as bytes or as text."""

import codecs
import gzip
import io
import shutil
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from gainratio.errors import GainratioError, Message, Setting

if TYPE_CHECKING:
    from gainratio.model.schema import Schema

STANDARD_INPUT = "-"
BLOCK_CHARACTERS = 1 << 22
SAMPLE_BYTES = 1 << 16
MAX_LINE_CHARACTERS = 1 << 26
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
    schema: "Schema | None" = field(default=None, compare=False)
    """That of the model which the file is read for."""
    folder_cells: Mapping[str, str | int | None] = field(default_factory=dict, compare=False)
    """What folders with names like `region=North` say of all its rows."""

    @property
    def suffix(self) -> str:
        """In lower case, and without `.gz`."""
        return Path(self.name.lower().removesuffix(".gz")).suffix

    def error(self, *parts: str | Setting) -> GainratioError:
        """An error whose message starts with the file's name."""
        return GainratioError(self.name, *parts)

    @contextmanager
    def binary(self) -> Iterator[Any]:
        """Open the content as a stream of bytes, decompressed."""
        try:
            with self.path.open("rb") as file:
                yield gzip.open(file) if file.peek(2).startswith(GZIP_MAGIC) else file  # noqa: SIM115
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise self.error(": the gzip file is damaged or cut short") from None
        except OSError as error:
            raise GainratioError(f"cannot read {self.name}: {error.strerror}") from None

    def read(self, size: int = -1) -> bytes:
        with self.binary() as stream:
            return bytes(stream.read(size))

    def head(self) -> bytes:
        return self.read(SAMPLE_BYTES)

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
        # ASCII tells the detector nothing. The first other chunk may end inside its only accent.
        with self.binary() as stream:
            chunks = iter(partial(stream.read, SAMPLE_BYTES), b"")
            telling = dropwhile(_is_ascii, chunks)
            sample = b"".join(islice(telling, 2))
        if not sample:
            return "utf-8"
        import chardet

        found = chardet.detect(sample, include_encodings=self._encodings(), prefer_superset=True)
        name = codecs.lookup(found["encoding"]).name if found["encoding"] else ""
        # Unicode shows itself, but a few letters cannot tell one code page from another.
        if self.schema and not name.startswith("utf"):
            name = self.schema.layout.get("encoding", name)
        if not name:
            raise self.error(" is not text; if it is, give its ", Setting("encoding"))
        return name

    def _encodings(self) -> list[str]:
        """List the encodings that can write the model's names and values."""
        columns = (*self.schema.attributes, self.schema.target) if self.schema else ()
        letters = "".join({*"".join(str(text) for c in columns for text in (c.name, *c.values))})
        able = [
            name for name in ENCODINGS if letters.encode(name, "ignore").decode(name) == letters
        ]
        return able if any(name.startswith("cp") for name in able) else list(ENCODINGS)

    @property
    def layout(self) -> dict[str, str]:
        """The code page that the text was read in, for a model to remember."""
        name = vars(self).get("encoding", "utf")
        return {} if name.startswith(("utf", "ascii")) else {"encoding": name}

    @property
    def notices(self) -> tuple[str, ...]:
        """Name the code page that the text was read in, since one can only be inferred."""
        inferred = "" if self.stated_encoding else vars(self).get("encoding", "")
        if not inferred or inferred.startswith("utf"):
            return ()
        return (
            Message(
                f"{self.name}: read as {inferred} text (", Setting("encoding"), " changes that)"
            ),
        )

    @contextmanager
    def text(self, *, keep_ends: bool = False) -> Iterator[TextIO]:
        """Open the content as text. Unless they are kept, all line ends become line feeds."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        ends = "" if keep_ends else None
        try:
            with self.binary() as stream, io.TextIOWrapper(stream, encoding, newline=ends) as text:
                yield text
        except UnicodeError:
            cause = f" is not all {self.encoding} text; give its "
            raise self.error(cause, Setting("encoding")) from None

    def next_lines(self, text: TextIO, size: int = 0) -> str:
        """Read `size` characters and on to the end of the line. Empty at the end of the file."""
        lines = text.read(size)
        last_line = len(lines) - lines.rfind("\n") - 1
        if "\r" in lines[len(lines) - last_line :]:
            last_line = len(lines) - lines.rfind("\r") - 1
        lines += text.readline(max(1, MAX_LINE_CHARACTERS - last_line))
        if not lines or lines.endswith(("\n", "\r")):
            return lines
        if text.read(1):
            raise self.error(f" has a line of over {MAX_LINE_CHARACTERS >> 20} MB")
        return lines + "\n"

    def lines(self) -> Iterator[str]:
        with self.text() as text:
            while line := self.next_lines(text):
                yield line[:-1]


def _is_ascii(chunk: bytes) -> bool:
    """Tell ASCII from other text. In UTF-16, the same letters come with zero bytes."""
    return chunk.isascii() and b"\0" not in chunk[:2]


@contextmanager
def opened(
    path: str | Path, encoding: str | None = None, schema: "Schema | None" = None
) -> Iterator[Source]:
    """Make a source that can be read more than once, by copying a pipe to a temporary file."""
    path = Path(path)
    is_standard_input = str(path) == STANDARD_INPUT
    if not is_standard_input and not path.is_fifo():
        yield Source(path, str(path), encoding, schema)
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
        yield Source(copy, "standard input" if is_standard_input else str(path), encoding, schema)
