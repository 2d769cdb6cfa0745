"""The rule set estimator."""

from typing import Any, cast

import numpy as np

from gainratio.estimators.classifier import Classifier
from gainratio.estimators.rule_list import RuleList
from gainratio.kernels.threads import Workers
from gainratio.model.arrays import Longs
from gainratio.model.options import Criterion
from gainratio.model.rules import RuleSet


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
        from gainratio.infer.covering import deciding_rules

        rule_set = cast(RuleSet, self._fitted().predictor)
        numbers = np.array([rule.number for rule in (*rule_set.rules, rule_set.default)])
        return numbers[deciding_rules(rule_set, self._rows(X), Workers(self.n_jobs))]
