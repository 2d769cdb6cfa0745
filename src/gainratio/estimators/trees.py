"""The decision tree estimators."""

from typing import Any, ClassVar, cast

from gainratio.estimators.classifier import Classifier
from gainratio.model.options import Criterion, Pruning
from gainratio.model.tree import Tree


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
