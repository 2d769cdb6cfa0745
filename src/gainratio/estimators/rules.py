"""The rule set estimator, and its rules as data in the user's own names and units."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.estimators.classifier import Classifier
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Model
from gainratio.model.numeric import Longs
from gainratio.model.options import Criterion
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.schema import Kind, Label
from gainratio.model.wording import EPOCH, condition_text, label_text

if TYPE_CHECKING:
    import polars as pl

Bound = float | date | datetime | None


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
        self._schema, self._rule_set = model.schema, cast(RuleSet, model.predictor)

    def __len__(self) -> int:
        return self._rule_set.size

    @overload
    def __getitem__(self, place: int) -> NamedRule: ...
    @overload
    def __getitem__(self, place: slice) -> list[NamedRule]: ...
    def __getitem__(self, place: int | slice) -> NamedRule | list[NamedRule]:
        if isinstance(place, slice):
            return [self._named(rule) for rule in self._rule_set.rules[place]]
        return self._named(self._rule_set.rules[place])

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, RuleList) and [*self, self.default] == [*other, other.default]

    def __repr__(self) -> str:
        return "\n".join([*(f"Rule {rule.number}: {rule}" for rule in self), str(self.default)])

    @property
    def default(self) -> NamedRule:
        """What decides a row that no rule covers. Its number is 0."""
        return self._named(self._rule_set.default)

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
    return EPOCH + timedelta(microseconds=round(bound))


class C45RulesClassifier(Classifier):
    """An ordered set of C4.5 rules, drawn from an unpruned tree.

    The first rule that covers a row decides it, else the default class does. A condition on an
    unknown value is false. `predict_proba` gives the class shares, smoothed, among the training
    rows that the same rule decides. The largest is the rule's class unless there are costs.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence level of the rules' error estimates. Lower gives shorter rules.
    redundancy : float, default=1.0
        About how many times more attributes there are than needed. Higher keeps more rules.
    fisher_level : float, default=None
        Also drop conditions that fail Fisher's exact test at this level, such as 0.05.
    annealing : bool, default=False
        Whether to search longer for each class's rules, by slow simulated annealing.
    min_cases, criterion, max_depth, group_values, trials, window, increment
        Those of the tree, as for `C45Classifier`.
    costs, categorical_features, class_weight, n_jobs, random_state
        As for `C45Classifier`.

    Attributes
    ----------
    rules_ : RuleList
        The rules in the order in which they are tried.
    classes_, feature_importances_, n_features_in_, feature_names_in_, model_
        As for `C45Classifier`.
    """

    _algorithm = "rules"

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        redundancy: float = 1.0,
        fisher_level: float | None = None,
        annealing: bool = False,
        min_cases: float = 2,
        criterion: Criterion = "gain_ratio",
        max_depth: int | None = None,
        group_values: bool = False,
        trials: int | None = None,
        window: int | None = None,
        increment: int | None = None,
        costs: Any = None,
        categorical_features: Any = None,
        class_weight: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    @property
    def rules_(self) -> RuleList:
        return RuleList(self._fitted())

    def deciding_rules(self, X: Any) -> Longs:
        """The number of the rule that decides each row, or 0 where the default class does."""
        from gainratio.predict.rules import deciding_rules

        rule_set = cast(RuleSet, self._fitted().predictor)
        numbers = np.array([rule.number for rule in (*rule_set.rules, rule_set.default)])
        return numbers[deciding_rules(rule_set, self._rows(X), Workers(self.n_jobs))]
