"""The forms in which two spellings of a name or a value are compared."""

import re
import unicodedata

_INVISIBLE = re.compile("[\x00\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")


def folded(text: str) -> str:
    """Fold a name, so that differences of case, spaces and Unicode form are lost."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", visible(text))
    return " ".join(text.casefold().split())


def visible(text: str) -> str:
    """Remove the differences that nobody can see."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text).strip())


def class_form(text: str) -> str:
    """Fold a class, without the period that ends a row in C4.5's files and their copies."""
    form = folded(text)
    return form.removesuffix(".") if form[-2:-1].isalnum() else form
