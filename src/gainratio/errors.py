"""What gainratio raises and warns with, and how a message names the option that settles it."""

import shlex
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self


class Setting(NamedTuple):
    """An option as a message names it: alone, or with a value. Each front end spells it its way."""

    name: str
    value: object = ...

    def as_keyword(self) -> str:
        return f"`{self.name}`" if self.value is ... else f"{self.name}={self.value!r}"

    def as_flag(self) -> str:
        flag = f"--{self.name.replace('_', '-')}"
        if self.value is ... or isinstance(self.value, bool):
            return flag
        text = "none" if self.value is None else str(self.value)
        return f"{flag} {shlex.quote(text) if text.isprintable() else '$' + repr(text)}"


class Message(str):
    """A line of text that may name settings. As a string, it spells them as Python's keywords.

    Formatting it into another string loses the settings, so nest it in another `Message` instead.
    """

    parts: tuple[str | Setting, ...]

    def __new__(cls, *parts: str | Setting) -> Self:
        flat = tuple(p for part in parts for p in getattr(part, "parts", [part]))
        message = super().__new__(cls, _joined(flat, lambda it: it.as_keyword()))
        message.parts = flat
        return message

    def spelled(self) -> str:
        """The text with its settings as flags."""
        return _joined(self.parts, lambda it: it.as_flag())


def _joined(parts: Iterable[str | Setting], spell: Callable[[Setting], str]) -> str:
    return "".join(spell(part) if isinstance(part, Setting) else part for part in parts)


class GainratioError(ValueError):
    """Input that cannot be used. The message is one line, fit to show to the user."""

    def __init__(self, *parts: str | Setting) -> None:
        self.message = Message(*parts)
        super().__init__(self.message)

    @property
    def settings(self) -> list[Setting]:
        """The options that the message names."""
        return [part for part in self.message.parts if isinstance(part, Setting)]


class UsageError(GainratioError):
    """The options are at fault, not the data."""


class CheckFailed(GainratioError):
    """A command worked, and found what the user asked it to fail on."""


class GainratioWarning(UserWarning):
    """Something the user should know about how their input was used."""


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that was most likely meant, in any letter case."""
    from difflib import get_close_matches

    by_folded = {text.casefold(): text for text in known}
    return next((by_folded[it] for it in get_close_matches(word.casefold(), by_folded, 1)), None)


def did_you_mean(word: str, known: Iterable[str], spell: Callable[[str], str] = str) -> str:
    """The end of a message about a misspelt word; empty if nothing is close."""
    match = closest(word, known)
    return "" if match is None else f"; did you mean {spell(match)}?"
