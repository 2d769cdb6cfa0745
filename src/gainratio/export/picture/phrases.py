"""A model's conditions and classes as every picture and page words them: whole, or made short."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from gainratio.export.picture.style import LEFT_TO_RIGHT
from gainratio.model.conditions import Condition, merged
from gainratio.model.fitted import Model
from gainratio.model.schema import Attribute, Schema
from gainratio.model.wording import class_names, condition_text, label_text, listed

NAME_LENGTH, CLASS_LENGTH, VALUE_LENGTH, GROUP_LENGTH = 48, 44, 120, 160
"""In characters. Longer texts are shortened on a card."""
LEAST_START = 12


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and any(unicodedata.bidirectional(c) in ("R", "AL") for c in text)


def set_apart(text: str) -> str:
    """Keep Hebrew or Arabic from drawing the sign and the number after it into its direction."""
    return text + LEFT_TO_RIGHT if is_right_to_left(text) else text


def abbreviations(texts: Sequence[str], length: int) -> list[str]:
    """Shorten each long text, keeping the words in which it differs from the one most like it."""
    if all(len(text) <= length for text in texts):
        return list(texts)
    ordered = sorted(set(texts))
    meanings: dict[str, list[str]] = {}
    for at, text in enumerate(ordered):
        neighbours = [other for other in ordered[max(0, at - 1) : at + 2] if other != text]
        shared = max((_shared_length(text, other) for other in neighbours), default=0)
        meanings.setdefault(_abbreviation(text, shared, length), []).append(text)
    unambiguous = {whole[0]: short for short, whole in meanings.items() if len(whole) == 1}
    return [unambiguous.get(text, text) for text in texts]


def _shared_length(text: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(text, other, strict=False)) if a != b)
    return next(differences, min(len(text), len(other)))


def _abbreviation(text: str, shared: int, length: int) -> str:
    """`shared` is the length of the start that another text has too."""
    if len(text) <= length:
        return text
    if shared < LEAST_START:
        return f"{_start(text, length // 2)}…{_end(text, length // 2)}"
    word = text.rfind(" ", max(0, shared - LEAST_START), shared) + 1 or shared - LEAST_START // 2
    if word <= LEAST_START:
        return f"{_start(text, length)}…"
    telling = _start(text[word:], length - LEAST_START)
    return f"{_start(text, LEAST_START)}…{telling}{'' if telling == text[word:] else '…'}"


def _start(text: str, length: int) -> str:
    """The first characters, up to the end of a word if one is near."""
    space = text.rfind(" ", length // 3, length + 1)
    return text[:length] if len(text) <= length or space < 0 else text[:space]


def _end(text: str, length: int) -> str:
    return _start(text[::-1], length)[::-1]


class Phrases:
    def __init__(self, model: Model) -> None:
        self._schema = model.without_untested_values().schema

    @cached_property
    def classes(self) -> list[str]:
        """The short names of the classes."""
        return list(map(set_apart, abbreviations(class_names(self._schema), CLASS_LENGTH)))

    def name(self, attribute: int) -> str:
        """The short name of a column."""
        return self._short.attributes[attribute].name

    def whole(self, condition: Condition) -> str:
        return condition_text(self._whole, condition)

    def short(self, condition: Condition) -> str:
        """A condition for a card. It has its sign and its threshold, and a group's first values."""
        text = condition_text(self._short, condition)
        values = self._short.attributes[condition.attribute].values
        group = [label_text(values[code]) for code in condition.values or ()]
        return text.replace(f"{{{', '.join(group)}}}", f"{{{listed(group, GROUP_LENGTH)}}}")

    def conjunction(self, conditions: Iterable[Condition], *, short: bool = False) -> list[str]:
        """A line for each column that the conditions test."""
        texts = list(map(self.short if short else self.whole, merged(conditions)))
        return [*texts[:1], *(f"and {text}" for text in texts[1:])]

    @cached_property
    def _whole(self) -> Schema:
        return self._reworded(short=False)

    @cached_property
    def _short(self) -> Schema:
        return self._reworded(short=True)

    def _reworded(self, *, short: bool) -> Schema:
        def worded(texts: list[str], length: int) -> Iterable[str]:
            return map(set_apart, abbreviations(texts, length) if short else texts)

        def reworded(attribute: Attribute, name: str) -> Attribute:
            values = worded(list(map(label_text, attribute.values)), VALUE_LENGTH)
            return replace(attribute, name=name, values=tuple(values))

        attributes = self._schema.attributes
        names = worded([attribute.name for attribute in attributes], NAME_LENGTH)
        return replace(self._schema, attributes=tuple(map(reworded, attributes, names)))
