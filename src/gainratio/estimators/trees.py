"""The estimators whose model is a tree, or several."""

from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np

from gainratio.data.tables import as_table
from gainratio.data.weights import case_weights
from gainratio.errors import GainratioError
from gainratio.estimators.classifier import Classifier
from gainratio.model.fitted import Ensemble
from gainratio.model.numeric import Flags
from gainratio.model.options import Criterion, Pruning
from gainratio.model.tree import Tree

if TYPE_CHECKING:
    from gainratio.learn.folds import Cv


class FoldingClassifier(Classifier):
    cv: Any

    def _inner_folds(self, X: Any, y: Any, sample_weight: Any, counted: Flags) -> "Cv":
        if self.cv is None or (isinstance(self.cv, Integral) and int(self.cv) >= 2):
            return None if self.cv is None else int(self.cv)
        from sklearn.model_selection import check_cv

        from gainratio.learn.folds import Fold

        n_rows = as_table(X).n_rows
        kept = np.flatnonzero(case_weights(sample_weight, n_rows))[counted]

        def marks(rows: Any) -> Any:
            marked = np.zeros(n_rows)
            marked[rows] = 1
            return marked[kept]

        try:
            splits = check_cv(self.cv).split(np.empty((n_rows, 0)), np.ravel(y))
            folds = [Fold(marks(train), marks(test)) for train, test in splits]
        except (ValueError, TypeError, IndexError) as error:
            raise GainratioError(f"cv cannot divide these rows: {error}") from None
        if not (usable := [fold for fold in folds if fold.grown.any() and fold.held_out.any()]):
            raise GainratioError("cv has no fold with rows both to learn from and to judge by")
        return usable


class TreeClassifier(Classifier):
    """An estimator whose model is one tree."""

    def get_depth(self) -> int:
        """The most tests on a path."""
        return cast(Tree, self._fitted().predictor).depth


class C45Classifier(TreeClassifier):
    """A C4.5 Release 8 decision tree.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence level of pessimistic pruning. Lower prunes more.
    min_cases : float, default=2
        A test needs two branches with at least this weight of cases.
    criterion : {"gain_ratio", "gain"}, default="gain_ratio"
        What tests are chosen by.
    pruning : {"pessimistic", "reduced_error", "chi_square"} or None, default="pessimistic"
        How the grown tree is cut back.
    subtree_raising : bool, default=True
        Whether pessimistic pruning may put a test's largest branch in its place.
    max_depth : int, default=None
        The most tests on a path.
    group_values : bool, default=False
        Whether the branches of a categorical test take groups of values.
    soft_thresholds : bool, default=False
        Whether a value near a threshold is shared between both branches in prediction.
    trials, window, increment : int, default=None
        Windowing, which any of them turns on: the number of trees to choose from, the cases in
        the first window, and the most that a cycle adds.
    validation_fraction : float, default=0.25
        The share of the cases that reduced-error pruning holds out, unless `fit` is given some.
    significance : float, default=0.05
        The level of chi-square pruning. Lower prunes more.
    costs : dict, default=None
        `{(true class, predicted class): cost}`; any other error costs 1. They steer learning, and
        `predict` gives the class with the lowest expected cost.
    categorical_features : list of str, int or bool, default=None
        Columns to take as categories whatever they hold, by name, position or mask.
    class_weight : dict or "balanced", default=None
        A factor for each class's cases. The total weight is kept.
    n_jobs : int, default=None
        Threads; None for every core. The tree is the same for any number.
    random_state : int, RandomState or None, default=0
        The seed of windowing and of the held-out share.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    feature_importances_ : ndarray
        Each column's share of the information that the tree gains.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray
        The column names, if the table had any.
    model_ : Model
        The schema, the tree and the options that it was learned with.
    """

    _algorithm = "c45"

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        min_cases: float = 2,
        criterion: Criterion = "gain_ratio",
        pruning: Pruning | None = "pessimistic",
        subtree_raising: bool = True,
        max_depth: int | None = None,
        group_values: bool = False,
        soft_thresholds: bool = False,
        trials: int | None = None,
        window: int | None = None,
        increment: int | None = None,
        validation_fraction: float = 0.25,
        significance: float = 0.05,
        costs: Any = None,
        categorical_features: Any = None,
        class_weight: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())


class ID3Classifier(TreeClassifier):
    """An ID3 decision tree: grown by information gain until nothing divides the cases.

    It is not pruned unless asked. The parameters and attributes are those of `C45Classifier`.
    It has no `class_weight`, since a fully grown tree fits every row whatever its weight.
    """

    _algorithm = "id3"
    _fixed_options: ClassVar[dict[str, Any]] = {"criterion": "gain"}

    def __init__(
        self,
        *,
        pruning: Pruning | None = None,
        confidence: float = 0.25,
        subtree_raising: bool = True,
        max_depth: int | None = None,
        trials: int | None = None,
        window: int | None = None,
        increment: int | None = None,
        validation_fraction: float = 0.25,
        significance: float = 0.05,
        costs: Any = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())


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
