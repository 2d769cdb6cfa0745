"""Sorting in place, for kernels, which cannot allocate."""

from gainratio.kernels.jit import kernel
from gainratio.model.arrays import Floats, Longs


@kernel
def sort_by_key(words: Longs, keys: Floats, mask: int) -> None:
    """Shell sort by `keys[word & mask]`."""
    gap = len(words)
    while gap > 1:
        gap = max(1, gap * 5 // 11) | 1
        for end in range(gap, len(words)):
            word, place = words[end], end
            while place >= gap and keys[words[place - gap] & mask] > keys[word & mask]:
                words[place] = words[place - gap]
                place -= gap
            words[place] = word
