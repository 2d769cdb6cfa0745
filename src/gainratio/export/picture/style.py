"""How a picture looks: users' text fitted into boxes, and the classes' colours.

A class is always named too, so colour is never the only clue.
"""

import re
import unicodedata
from bisect import bisect_right
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from gainratio.model.fitted import Model

FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"
"""These three have the same widths, and every desktop has one of them."""

_EMS = {
    character: width
    for characters, width in [
        (" ',./I\\ijl|", 0.28),
        ("!()-:;[]`ft", 0.34),
        ("*r{}", 0.39),
        ("#$0123456789J_aceksvxyz", 0.56),
        ("&ABCDEHKNPRSUVXY", 0.73),
        ("GOQw", 0.78),
        ("%Mm", 0.89),
        ("@W", 0.98),
    ]
    for character in characters
}
LEFT_TO_RIGHT = "\u200e"
"""An invisible mark that counts as a Latin letter in deciding the direction of text."""
_LAST_SIGN = re.compile("(?<= )(<=|[>=]) $")
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def showable(text: str) -> str:
    """Escape, as Python does, the characters that XML or UTF-8 cannot hold."""
    return _UNSHOWABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def text_width(text: str, size: float) -> float:
    """A text's width in pixels, for bold type, erring on the wide side."""
    return size * sum(map(_ems, text))


def wrapped(text: str, size: float, room: float) -> list[str]:
    """Lines of at most this width in pixels, which join up to the text again."""
    text = showable(text)
    edges = [0.0, *accumulate(size * _ems(character) for character in text)]
    lines: list[str] = []
    start = 0
    while edges[-1] - edges[start] > room:
        stop = max(start + 1, bisect_right(edges, edges[start] + room) - 1)
        breaks = (text.rfind(mark, start + (stop - start) // 4, stop) + 1 for mark in " -_/")
        stop = next(filter(None, breaks), stop)
        if sign := _LAST_SIGN.search(text, start + 1, stop):  # it belongs with its value
            stop = sign.start()
        lines.append(text[start:stop])
        start = stop
    return [*lines, text[start:]]


def shortened(text: str, size: float, room: float) -> str:
    if text_width(showable(text), size) <= room:
        return showable(text)
    return f"{wrapped(text, size, room - size)[0]}…"


@cache
def _ems(character: str) -> float:
    if character.isascii():
        return _EMS.get(character, 0.615)
    if unicodedata.combining(character) or character == LEFT_TO_RIGHT:
        return 0.0
    if character in "…\u2014":
        return 1.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.25 if unicodedata.category(character) == "So" else 1.0  # emoji are wider
    return 0.8 if character.isupper() else 0.68


COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#e0d224", "#555555")
"""Okabe and Ito's, which stay distinct with any colour blindness; its yellow is darkened."""
TEXTURES = ("plain", "striped", "lined", "dotted")


class Paint(NamedTuple):
    colour: str
    texture: str

    def tint(self, strength: float) -> str:
        """The colour mixed with white."""
        channels = bytes.fromhex(self.colour[1:])
        return "#" + bytes(round(255 - (255 - value) * strength) for value in channels).hex()


RISK_PAINT, DEEPEST_RISK_TINT = Paint("#d55e00", "plain"), 0.5
"""The riskiest leaf is tinted this strongly, which leaves its text readable."""


def class_paints(model: Model) -> list[Paint]:
    """Paint the classes, the largest in plain colours. Past 32 classes, paints are used again."""
    order = np.argsort(-np.asarray(model.class_weights), kind="stable")
    turns = (divmod(rank, len(COLOURS)) for rank in np.argsort(order).tolist())
    return [Paint(COLOURS[colour], TEXTURES[turn % len(TEXTURES)]) for turn, colour in turns]
