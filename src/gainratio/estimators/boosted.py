"""The boosted trees estimator."""

from typing import Any, cast

from gainratio.estimators.folding import FoldingClassifier
from gainratio.model.ensemble import Ensemble
from gainratio.model.options import Criterion


class BoostedC45Classifier(FoldingClassifier):
    """Boosted trees: each is grown with more weight on the cases that the last one got wrong.

    The trees are grown and pruned as C4.5's, but have the two-way tests of a compact tree.
    `predict_proba` is the mean of their probabilities, each weighted by its vote.

    Parameters
    ----------
    n_estimators : int, default=10
        The most trees. Boosting stops at a tree that makes no error, or is no better than chance.
    min_cases : float, default=2
        The least weight in each branch. It is raised as far as the inner folds find the data noisy.
    confidence, criterion, max_depth
        Those of each tree, as for `C45Classifier`.
    cv, random_state
        The inner folds and their seed, as for `CompactTreeClassifier`.
    costs, categorical_features, class_weight, n_jobs
        As for `C45Classifier`.

    Attributes
    ----------
    estimator_weights_ : tuple of float
        Each tree's vote. The votes sum to 1.
    classes_, feature_importances_, n_features_in_, feature_names_in_, model_
        As for `C45Classifier`.
    """

    _algorithm = "boost"

    def __init__(
        self,
        *,
        n_estimators: int = 10,
        confidence: float = 0.25,
        min_cases: float = 2,
        criterion: Criterion = "gain_ratio",
        max_depth: int | None = None,
        cv: Any = None,
        costs: Any = None,
        categorical_features: Any = None,
        class_weight: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    @property
    def estimator_weights_(self) -> tuple[float, ...]:
        return cast(Ensemble, self._fitted().predictor).votes
