"""A rule set as data, in the user's own names and units."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, Any, overload

from gainratio.model.conditions import Condition
from gainratio.model.fitted import Model
from gainratio.model.rules import Rule
from gainratio.model.schema import Kind, Label
from gainratio.model.wording import EPOCH, condition_text, label_text

if TYPE_CHECKING:
    import polars as pl

Bound = float | date | datetime | time | timedelta | None


@dataclass(frozen=True)
class NamedCondition:
    """`above < value <= up_to`, or `value in values`. What does not apply is None."""

    column: str
    above: Bound
    up_to: Bound
    values: tuple[Label, ...] | None
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class NamedRule:
    """`cases` is the training weight that it covers, and `errors` the part of another class."""

    number: int
    conditions: tuple[NamedCondition, ...]
    prediction: Label
    confidence: float
    cases: float
    errors: float

    def __str__(self) -> str:
        premise = f"if {_all_of(self)} then" if self.conditions else "otherwise"
        return f"{premise} {label_text(self.prediction)} [{self.confidence:.1%}]"


class RuleList(Sequence[NamedRule]):
    """The rules in the order in which they are tried, without the default."""

    def __init__(self, model: Model) -> None:
        self._schema = model.schema
        *self._rules, self._default = model.answers.rules

    def __len__(self) -> int:
        return len(self._rules)

    @overload
    def __getitem__(self, index: int) -> NamedRule: ...
    @overload
    def __getitem__(self, index: slice) -> list[NamedRule]: ...
    def __getitem__(self, index: int | slice) -> NamedRule | list[NamedRule]:
        if isinstance(index, slice):
            return [self._named(rule) for rule in self._rules[index]]
        return self._named(self._rules[index])

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, RuleList) and [*self, self.default] == [*other, other.default]

    def __repr__(self) -> str:
        return "\n".join([*(f"Rule {rule.number}: {rule}" for rule in self), str(self.default)])

    @property
    def default(self) -> NamedRule:
        """What decides a row that no rule covers. Its number is 0."""
        return self._named(self._default)

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame with a row for each rule."""
        import polars as pl

        rules = list(self)
        label_type = pl.Series(self._schema.classes).dtype
        return pl.DataFrame(
            [
                pl.Series("rule", [rule.number for rule in rules], pl.Int64),
                pl.Series("conditions", [_all_of(rule) for rule in rules], pl.String),
                pl.Series("prediction", [rule.prediction for rule in rules], label_type),
                *(
                    pl.Series(name, [getattr(rule, name) for rule in rules], pl.Float64)
                    for name in ("confidence", "cases", "errors")
                ),
            ]
        )

    def _named(self, rule: Rule) -> NamedRule:
        conditions = tuple(map(self._named_condition, rule.conditions))
        label = self._schema.classes[rule.label]
        return NamedRule(rule.number, conditions, label, 1 - rule.error, rule.covered, rule.wrong)

    def _named_condition(self, condition: Condition) -> NamedCondition:
        attribute, codes = self._schema.attributes[condition.attribute], condition.values
        return NamedCondition(
            attribute.name,
            _in_own_units(attribute.kind, condition.above),
            _in_own_units(attribute.kind, condition.up_to),
            None if codes is None else tuple(attribute.values[code] for code in codes),
            condition_text(self._schema, condition),
        )


def _all_of(rule: NamedRule) -> str:
    return " and ".join(map(str, rule.conditions))


def _in_own_units(kind: Kind, bound: float | None) -> Bound:
    if bound is None or kind is Kind.NUMBER:
        return bound
    if kind is Kind.DATE:
        return (EPOCH + timedelta(days=bound)).date()
    since = timedelta(microseconds=round(bound))
    if kind is Kind.DURATION:
        return since
    return (EPOCH + since).time() if kind is Kind.TIME else EPOCH + since
