"""Growing under monotone constraints, for two classes and tests with two branches.

A cut of a constrained attribute must move the classes' shares the right way. A point
between its branches' shares is then a limit for all the nodes below, from one side or the other.
"""

import math

from gainratio._runtime.jit import inline_kernel, kernel
from gainratio.learn.tree.layout import Record
from gainratio.learn.tree.splits.counting import Node
from gainratio.model.numeric import Longs

WHOLE = 1 << 40
"""A share of 1, as a limit is counted."""


@inline_kernel
def is_constrained(direction: int, node: Node) -> bool:
    return direction != 0 or node.least_first != 0 or node.least_second != 0


@kernel
def is_allowed(left: Longs, known: Longs, direction: int, node: Node) -> bool:
    """Whether a test may send these of the known class counts down its first branch."""
    if not is_constrained(direction, node):
        return True
    low = _second_share(left[0], left[1], known, node)
    high = _second_share(known[0] - left[0], known[1] - left[1], known, node)
    is_within = node.least_second <= min(low, high) and max(low, high) <= WHOLE - node.least_first
    return is_within and direction * (high - low) >= 0


@inline_kernel
def _second_share(first: int, second: int, known: Longs, node: Node) -> int:
    """That of a branch with these known counts, and its part of the cases that are divided."""
    among_known = second / max(1, first + second) * (known[0] + known[1])
    return int((among_known + (node.class_counts[1] - known[1])) / node.weight * WHOLE + 0.5)


@kernel
def narrow_limits(child: Record, own: Longs, sibling: Longs, is_higher: bool) -> None:
    """Keep the nodes below a child of a constrained cut on their own side of a limit.

    The heavier child will have more tests, and so it gets more of the room between the two.
    """
    own_root, sibling_root = math.sqrt(own[0] + own[1]), math.sqrt(sibling[0] + sibling[1])
    shares = own[1] / own_root**2 * sibling_root + sibling[1] / sibling_root**2 * own_root
    limit = int(shares / (own_root + sibling_root) * WHOLE + 0.5)
    if is_higher:
        child["least_second"] = limit
    else:
        child["least_first"] = WHOLE - limit
