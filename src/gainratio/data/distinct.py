"""Numbering the distinct values of a column in order of appearance, by open hashing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio._runtime.jit import EntryPoint, inline_kernel, unsigned
from gainratio.model.numeric import Ints, Longs

Words = NDArray[np.uint64]

FULL = -1
GAP = -1
WORD_BYTES = 8
HEAD_BYTES = 32
KEY_WORDS = 5
"""A text's key is its length and its head."""

_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_HALF, _QUARTER = np.uint64(32), np.uint64(16)
_HEAD_MASKS = (np.tri(HEAD_BYTES + 1, HEAD_BYTES, -1, np.uint8) * np.uint8(255)).view("<u8")
"""For each length, the bits of the head's words that belong to the text."""


class Seen(NamedTuple):
    """The values found so far."""

    buckets: Ints
    """A power of two of them, each with a value's number plus 1, or 0."""
    keys: Words
    """By value, then word."""
    first_row: Longs


class Texts(NamedTuple):
    """Runs of bytes as Arrow lays them out."""

    words: Words
    """The eight bytes from each byte on, so these overlap."""
    offsets: Longs
    valid: NDArray[np.uint8]
    """A bit for each row, or empty if there are no gaps."""
    first_bit: int


@inline_kernel
def _mixed(state: np.uint64, word: np.uint64) -> np.uint64:
    """A product mixes only upwards, so the top is turned round to the bottom."""
    state *= _SPREAD
    return (state << _QUARTER | state >> (_HALF + _QUARTER)) + word


@inline_kernel
def _bucket(seen: Seen, state: np.uint64) -> int:
    return int(np.int64(((state ^ state >> _HALF) * _SPREAD) >> _HALF)) & (len(seen.buckets) - 1)


@EntryPoint
def number_words(words: Words, seen: Seen, codes: Longs) -> int:
    """Give each row its value's number. Returns how many values there are, or FULL."""
    found = 0
    for row in range(len(codes)):
        word = words[row]
        bucket = _bucket(seen, word)
        while True:
            code = seen.buckets[unsigned(bucket)] - 1
            if code < 0:
                if found == len(seen.first_row):
                    return FULL
                code, found = found, found + 1
                seen.buckets[bucket], seen.keys[code, 0], seen.first_row[code] = found, word, row
            if seen.keys[unsigned(code), 0] == word:
                break
            bucket = (bucket + 1) & (len(seen.buckets) - 1)
        codes[row] = code
    return found


@inline_kernel
def _word_at(words: Words, at: int) -> np.uint64:
    """Near the end of the buffer, the bytes past it are arbitrary."""
    if at < len(words):
        return words[unsigned(at)]
    return words[len(words) - 1] >> np.uint64(8 * (at - len(words) + 1) & 63)


@inline_kernel
def _same_ending(words: Words, start: int, other: int, length: int) -> bool:
    place = length - WORD_BYTES
    while place > HEAD_BYTES - WORD_BYTES:
        if words[unsigned(start + place)] != words[unsigned(other + place)]:
            return False
        place -= WORD_BYTES
    return True


@EntryPoint
def number_texts(texts: Texts, seen: Seen, codes: Longs) -> int:
    """As `number_words`. Texts of mixed lengths take the same path, so it is well predicted."""
    found, keys, words, offsets = 0, seen.keys, texts.words, texts.offsets
    for row in range(len(codes)):
        bit = texts.first_bit + row
        if len(texts.valid) and not texts.valid[unsigned(bit >> 3)] >> (bit & 7) & 1:
            codes[row] = GAP
            continue
        start = offsets[row]
        length = offsets[unsigned(row + 1)] - start
        size, head = np.uint64(length), unsigned(min(length, HEAD_BYTES))
        a = _word_at(words, start) & _HEAD_MASKS[head, 0]
        b = _word_at(words, start + WORD_BYTES) & _HEAD_MASKS[head, 1]
        c = _word_at(words, start + 2 * WORD_BYTES) & _HEAD_MASKS[head, 2]
        d = _word_at(words, start + 3 * WORD_BYTES) & _HEAD_MASKS[head, 3]
        state = _mixed(_mixed(_mixed(size + d, c), b), a)
        place = length - WORD_BYTES
        while place > HEAD_BYTES - WORD_BYTES:
            state = _mixed(state, words[unsigned(start + place)])
            place -= WORD_BYTES
        bucket = _bucket(seen, state)
        while True:
            code = seen.buckets[unsigned(bucket)] - 1
            if code < 0:
                if found == len(seen.first_row):
                    return FULL
                code, found = found, found + 1
                seen.buckets[bucket], seen.first_row[code] = found, row
                keys[code, 0], keys[code, 1], keys[code, 2] = size, a, b
                keys[code, 3], keys[code, 4] = c, d
                break
            key = unsigned(code)
            differences = (keys[key, 0] ^ size) | (keys[key, 1] ^ a) | (keys[key, 2] ^ b)
            differences |= (keys[key, 3] ^ c) | (keys[key, 4] ^ d)
            if not differences and (
                length <= HEAD_BYTES
                or _same_ending(words, start, offsets[seen.first_row[key]], length)
            ):
                break
            bucket = (bucket + 1) & (len(seen.buckets) - 1)
        codes[row] = code
    return found
