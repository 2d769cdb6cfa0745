"""A condition on one attribute: what a branch or a rule asks of a case."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Condition:
    """`above < value <= up_to` for a continuous attribute, `code in values` for a categorical one.

    A value that was never seen in training counts as unknown.
    """

    attribute: int
    above: float | None = None
    up_to: float | None = None
    values: tuple[int, ...] | None = None
    grouped: bool = False
    """Whether it comes from a test on value groups."""
    or_unknown: bool = False
    """Whether an unknown value meets it too."""

    @property
    def can_hold(self) -> bool:
        """Whether any value meets it, which none does for an empty group."""
        return self.values != () or self.or_unknown

    def holds(self, value: float) -> bool:
        """Whether an encoded value (NaN if unknown) meets the condition."""
        if math.isnan(value):
            return self.or_unknown
        if self.values is not None:
            return value in self.values
        return (self.above is None or value > self.above) and (
            self.up_to is None or value <= self.up_to
        )

    def __and__(self, other: "Condition") -> "Condition":
        or_unknown = self.or_unknown and other.or_unknown
        if self.values is not None:
            allowed = set(other.values or ())
            values = tuple(code for code in self.values if code in allowed)
            return replace(self, values=values, or_unknown=or_unknown)
        above = max((c.above for c in (self, other) if c.above is not None), default=None)
        up_to = min((c.up_to for c in (self, other) if c.up_to is not None), default=None)
        return replace(self, above=above, up_to=up_to, or_unknown=or_unknown)


def merged(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The same conjunction with one condition an attribute, in order of first mention."""
    by_attribute: dict[int, Condition] = {}
    for condition in conditions:
        earlier = by_attribute.get(condition.attribute)
        by_attribute[condition.attribute] = condition if earlier is None else earlier & condition
    return tuple(by_attribute.values())
