"""What the classic commands share: the banner, the flags and their echo.

A command imports its work inside its job, so that `-h` is quick and an early Ctrl-C is clean.
"""

import getopt
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gainratio.errors import UsageError
from gainratio.version import __version__
from gainratio.workflow.exit_codes import exit_status

DEFAULT_STEM = "DF"

Given = dict[str, Any]
"""Each given flag's value (True if it takes none) by its letter, in the order of last mention."""


@dataclass(frozen=True)
class Value:
    """What follows a flag."""

    name: str
    wanted: str
    convert: Callable[[str], Any]
    accepts: Callable[[Any], bool]


STEM = Value("stem", "a file stem", str, bool)
COUNT = Value("n", "a whole number from 1 up", int, lambda n: n >= 1)
LEVEL = Value("level", "a whole number from 0 up", int, lambda n: n >= 0)
POSITIVE = Value("x", "a number above 0", float, lambda x: 0 < x < math.inf)
PERCENTAGE = Value("percent", "above 0 and at most 100", float, lambda x: 0 < x <= 100)


@dataclass(frozen=True)
class Flag:
    letter: str
    help: str
    echo: str
    """Its line under `Options:`, as a format for the value."""
    value: Value | None = None

    def read(self, text: str) -> Any:
        if self.value is None:
            return True
        try:
            value = self.value.convert(text)
        except ValueError:
            value = None
        if value is None or not self.value.accepts(value):
            raise getopt.GetoptError(f"-{self.letter} must be {self.value.wanted}, not {text!r}")
        return value


FILE_STEM = Flag("f", f"the files' common name (default {DEFAULT_STEM})", "File stem <{}>", STEM)
CONFIDENCE = Flag(
    "c", "pruning confidence level (default 25)", "Pruning confidence level {:g}%", PERCENTAGE
)


@dataclass(frozen=True)
class ClassicCommand:
    name: str
    title: str
    flags: Sequence[Flag]
    echoes: bool = True

    def run(self, job: Callable[[Given], None], argv: Sequence[str] | None = None) -> int:
        """Do the job with the flags given (always with `f`), and return the exit code."""

        def start() -> None:
            try:
                self._start(job, sys.argv[1:] if argv is None else argv)
            except getopt.GetoptError as error:
                raise UsageError(f"{error}; {self.name} -h lists the options") from None

        return exit_status(start, self._complain)

    def _start(self, job: Callable[[Given], None], argv: Sequence[str]) -> None:
        flags = {f"-{flag.letter}": flag for flag in self.flags}
        letters = "".join(flag.letter + (":" if flag.value else "") for flag in self.flags)
        pairs, others = getopt.getopt(list(argv), f"{letters}h", ["help"])
        if any(option not in flags for option, _ in pairs):
            print(self._help())
            return
        if others:
            raise getopt.GetoptError(f"unexpected {others[0]!r} (a file stem goes after -f)")
        values = [(flags[option], flags[option].read(text)) for option, text in pairs]
        banner = f"C4.5 {self.title} [gainratio {__version__}]"
        print(f"\n{banner}\n{'-' * len(banner)}")
        if values and self.echoes:
            print("\n    Options:", *(flag.echo.format(v) for flag, v in values), sep="\n\t")
        given: Given = {"f": DEFAULT_STEM}
        for flag, value in values:
            given.pop(flag.letter, None)
            given[flag.letter] = value
        job(given)

    def _help(self) -> str:
        forms = [f"-{f.letter} {f.value.name}" if f.value else f"-{f.letter}" for f in self.flags]
        usage = " ".join(f"[{form}]" for form in forms)
        lines = (f"  {form:<12}{flag.help}" for form, flag in zip(forms, self.flags, strict=True))
        return "\n".join((f"usage: {self.name} {usage}", f"\nThe C4.5 {self.title}.\n", *lines))

    def _complain(self, message: str) -> None:
        from gainratio.export.text import printable

        print(f"{self.name}: {printable(message)}", file=sys.stderr)
