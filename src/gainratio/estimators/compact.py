"""The compact tree estimator."""

from typing import Any

from gainratio.estimators.folding import FoldingClassifier
from gainratio.estimators.trees import TreeClassifier


class CompactTreeClassifier(FoldingClassifier, TreeClassifier):
    """A small, accurate tree with nothing to tune.

    Every test has two branches, and where a column's gaps say something about the class, they get
    a branch. The tree is grown in full, and pruned as hard as cross-validation says it can be.

    Parameters
    ----------
    max_leaves : int, default=None
        Asks for the most accurate tree with at most this many leaves. By default a tree is larger
        only where that makes it clearly more accurate.
    max_depth : int, default=None
        The most tests on a path.
    cv : int, cross-validation splitter or list of (train, test), default=None
        The inner folds that judge each size. By default 5, or one fifth of the rows above 10,000.
    costs, categorical_features, class_weight, n_jobs
        As for `C45Classifier`.
    random_state : int, RandomState or None, default=0
        The seed of the inner folds.

    Attributes
    ----------
    size_curve_ : dict
        The cross-validated error for each number of leaves that was tried.
    classes_, feature_importances_, n_features_in_, feature_names_in_, model_
        As for `C45Classifier`.
    """

    _algorithm = "compact"

    def __init__(
        self,
        *,
        max_leaves: int | None = None,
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
    def size_curve_(self) -> dict[int, float]:
        return dict(self._fitted().size_curve)
