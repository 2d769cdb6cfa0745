"""Bit counts of 64-bit words. The compiler replaces each by one machine instruction."""

from typing import SupportsInt

WORD_MASK = 2**64 - 1


def count_bits(word: SupportsInt) -> int:
    return (int(word) & WORD_MASK).bit_count()


def lowest_bit(word: SupportsInt) -> int:
    """The place of the lowest bit that is set in a word that is not zero."""
    return (int(word) & -int(word)).bit_length() - 1
