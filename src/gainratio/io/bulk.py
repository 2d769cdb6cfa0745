"""Polars' parser and its threads, as the readers use them."""

from collections.abc import Sequence

import polars as pl

from gainratio._runtime.threads import Workers


def split_cells(
    block: str, names: Sequence[str], separator: str, quote: str | None
) -> pl.DataFrame | None:
    """Split lines into columns of text. None unless each line has a cell for every name."""
    empty_row = separator * (len(names) - 1) + "\n"
    # Polars takes a first x for the start of zlib data, so an empty row goes first.
    content = (empty_row + block).encode()
    # It pads a short row without a word, so the separators and line ends are checked here.
    marks = f"{separator}\n{quote or ''}".encode()
    outline = content.translate(None, bytes(set(range(256)).difference(marks)))
    if quote:
        outline = b"".join(outline.replace(2 * quote.encode(), b"").split(quote.encode())[::2])
    if outline != empty_row.encode() * (len(outline) // len(empty_row)):
        return None
    types = dict.fromkeys(names, pl.String)
    return pl.read_csv(
        content, has_header=False, schema=types, separator=separator, quote_char=quote
    )[1:]


def has_match(block: str, pattern: str) -> bool:
    """Search a block with Polars' regular expressions, which are far faster than Python's."""
    return bool(pl.Series([block]).str.contains(pattern).item())


def reading_workers() -> Workers:
    """Make as many workers as Polars has, so that POLARS_MAX_THREADS limits all reading."""
    return Workers(pl.thread_pool_size())
