"""The estimators: each names its algorithm, and has the options that the table gives it."""

import os
from dataclasses import asdict, dataclass
from typing import Any, cast

from gainratio.data.costs import costs_by_name
from gainratio.estimators.classifier import Classifier
from gainratio.estimators.rule_list import RuleList
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.numeric import Longs
from gainratio.model.options import ALGORITHMS, Criterion, Options, Pruning
from gainratio.model.schema import Kind
from gainratio.model.tree import Tree


class TreeClassifier(Classifier):
    """An estimator whose model is one tree."""

    def get_depth(self) -> int:
        """The most tests on a path."""
        return cast(Tree, self._fitted().predictor).depth


@dataclass(kw_only=True, eq=False, repr=False)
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
    smoothing : bool, default=True
        Whether a leaf's probabilities are drawn toward those of the nodes above it, as far as its
        few cases call for. The tree and each leaf's class are the same either way.
    costs : dict, default=None
        `{(true class, predicted class): cost}`; any other error costs 1. They steer learning, and
        `predict` gives the class with the lowest expected cost.
    positive : class label, default=None
        The class of interest, for `min_recall` and `evaluate`. By default the rarest.
    min_recall : float, default=None
        Sets the cut-off at which `predict` finds this share of that class in held-out folds.
    group, time : str or int, default=None
        A column that inner folds obey and that is not learned from. Rows of one group stay
        together, and the rows that are held out are the later ones. Every estimator has these four.
    categorical_features : list of str, int or bool, default=None
        Columns to take as categories whatever they hold, by name, position or mask.
    numeric_features : list of str, int or bool, default=None
        Columns to take as numbers though they look like ids. Any other text in them is unknown.
    ordered_features : dict or list, default=None
        Categories to cut by their order, as `{"size": ["S", "M", "L"]}`. A column in a list keeps
        the order that it has. An ordered pandas or Arrow column needs no mention.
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

    confidence: float = Options.confidence
    min_cases: float = Options.min_cases
    criterion: Criterion = Options.criterion
    pruning: Pruning | None = Options.pruning
    subtree_raising: bool = Options.subtree_raising
    group_values: bool = Options.group_values
    soft_thresholds: bool = Options.soft_thresholds
    trials: int | None = None
    window: int | None = None
    increment: int | None = None
    validation_fraction: float = Options.validation_fraction
    significance: float = Options.significance
    smoothing: bool = Options.smoothing
    class_weight: Any = None


@dataclass(kw_only=True, eq=False, repr=False)
class ID3Classifier(TreeClassifier):
    """An ID3 decision tree: grown by information gain until nothing divides the cases.

    It is not pruned unless asked. The parameters and attributes are those of `C45Classifier`.
    It has no `class_weight`, since a fully grown tree fits every row whatever its weight.
    """

    _algorithm = "id3"

    pruning: Pruning | None = None
    confidence: float = Options.confidence
    subtree_raising: bool = Options.subtree_raising
    trials: int | None = None
    window: int | None = None
    increment: int | None = None
    validation_fraction: float = Options.validation_fraction
    significance: float = Options.significance


@dataclass(kw_only=True, eq=False, repr=False)
class CompactTreeClassifier(TreeClassifier):
    """A small, accurate tree with nothing to tune.

    Every test has two branches, and where a column's gaps say something about the class, they get
    a branch. The tree is grown in full, and pruned as hard as cross-validation says it can be.

    Parameters
    ----------
    max_leaves : int, default=None
        Asks for the most accurate tree with at most this many leaves. By default a tree is larger
        only where that makes it clearly more accurate.
    min_cases : float, default=1
        The least weight in each leaf.
    max_depth : int, default=None
        The most tests on a path.
    cv : int, cross-validation splitter or list of (train, test), default=None
        The inner folds that judge each size. By default 5, or one fifth of the rows above 10,000.
    monotonic_cst : array or dict of 1, 0 and -1, default=None
        By column: 1 if higher values may never lower the probability of `classes_[1]`, and -1 if
        they may never raise it. It needs two classes, and holds for every row.
    increasing, decreasing : list of str or int, default=None
        The same by lists of columns, for the class that `positive` names: by default the rarest.
    smoothing, costs, categorical_features, numeric_features, ordered_features, class_weight, n_jobs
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

    max_leaves: int | None = None
    min_cases: float = 1
    cv: Any = None
    monotonic_cst: Any = None
    increasing: Any = None
    decreasing: Any = None
    smoothing: bool = Options.smoothing
    class_weight: Any = None

    @property
    def size_curve_(self) -> dict[int, float]:
        return dict(self._fitted().size_curve)


@dataclass(kw_only=True, eq=False, repr=False)
class RiskTreeClassifier(TreeClassifier):
    """A small tree that ranks rows by risk, with probabilities that can be believed.

    It has a compact tree's two-way tests, but is chosen by log loss, not by errors. So it keeps a
    test whose branches have the same class at different rates, as a rare class needs.

    Parameters
    ----------
    max_leaves : int, default=None
        Asks for the best tree with at most this many leaves. By default each leaf must also add a
        noticeable part to what the tree says, so a high limit can give a larger tree.
    min_cases : float, default=5
        The least weight in each leaf.
    max_depth : int, default=None
        The most tests on a path.
    cv : int, cross-validation splitter or list of (train, test), default=None
        Inner folds, which cut the tree back further if held-out rows call for it. By default there
        are none. They are needed where rows are not independent, such as visits of one patient.
    costs : dict, default=None
        As for `C45Classifier`, but they choose only the leaves' classes, never the tests.
    monotonic_cst, increasing, decreasing
        As for `CompactTreeClassifier`.
    smoothing, categorical_features, numeric_features, ordered_features, class_weight, n_jobs
        As for `C45Classifier`.
    random_state : int, RandomState or None, default=0
        The seed of the inner folds.

    Attributes
    ----------
    classes_, feature_importances_, n_features_in_, feature_names_in_, model_
        As for `C45Classifier`.
    """

    _algorithm = "risk"

    max_leaves: int | None = None
    min_cases: float = 5
    cv: Any = None
    monotonic_cst: Any = None
    increasing: Any = None
    decreasing: Any = None
    smoothing: bool = Options.smoothing
    class_weight: Any = None


@dataclass(kw_only=True, eq=False, repr=False)
class BoostedC45Classifier(Classifier):
    """Boosted trees: each is grown with more weight on the cases that the last one got wrong.

    The trees are grown and pruned as C4.5's, but have the two-way tests of a compact tree.
    `predict_proba` is the mean of their probabilities, each weighted by its vote. It is calibrated.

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
    costs, categorical_features, numeric_features, ordered_features, class_weight, n_jobs
        As for `C45Classifier`.

    Attributes
    ----------
    estimator_weights_ : tuple of float
        Each tree's vote. The votes sum to 1.
    classes_, feature_importances_, n_features_in_, feature_names_in_, model_
        As for `C45Classifier`.
    """

    _algorithm = "boost"

    n_estimators: int = Options.n_estimators
    confidence: float = Options.confidence
    min_cases: float = Options.min_cases
    criterion: Criterion = Options.criterion
    cv: Any = None
    class_weight: Any = None

    @property
    def estimator_weights_(self) -> tuple[float, ...]:
        return cast(Ensemble, self._fitted().predictor).votes


@dataclass(kw_only=True, eq=False, repr=False)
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
    costs, categorical_features, numeric_features, ordered_features, class_weight, n_jobs
        As for `C45Classifier`.
    random_state
        As for `C45Classifier`.

    Attributes
    ----------
    rules_ : RuleList
        The rules in the order in which they are tried.
    classes_, feature_importances_, n_features_in_, feature_names_in_, model_
        As for `C45Classifier`.
    """

    _algorithm = "rules"

    confidence: float = Options.confidence
    redundancy: float = Options.redundancy
    fisher_level: float | None = None
    annealing: bool = Options.annealing
    min_cases: float = Options.min_cases
    criterion: Criterion = Options.criterion
    group_values: bool = Options.group_values
    trials: int | None = None
    window: int | None = None
    increment: int | None = None
    class_weight: Any = None

    @property
    def rules_(self) -> RuleList:
        return RuleList(self._fitted())

    def deciding_rules(self, X: Any) -> Longs:
        """The number of the rule that decides each row, or 0 where the default class does."""
        return self.apply(X)


def load(path: str | os.PathLike[str]) -> Classifier:
    """Open a model that an estimator or a command saved. Nothing in the file is executed."""
    from gainratio.io.model_file import load_model

    model = load_model(path)
    estimator = globals()[ALGORITHMS[model.options.algorithm].estimator]()
    settings = asdict(model.options) | {
        "categorical_features": _chosen_columns(model, Kind.CATEGORY),
        "numeric_features": _chosen_columns(model, Kind.NUMBER),
    }
    if orders := {it.name: list(it.values) for it in model.schema.attributes if it.is_ordered}:
        settings["ordered_features"] = orders
    if model.costs is not None:
        learned = slice(len(model.learned_schema.classes))
        settings["costs"] = costs_by_name(model.learned_schema, model.costs[learned, learned])
    known = settings.keys() & estimator.get_params().keys()
    estimator.set_params(**{name: settings[name] for name in known})
    return estimator._adopt(model)


def _chosen_columns(model: Model, kind: Kind) -> list[str] | None:
    """The columns that a refit would otherwise take for another kind, or for ids."""
    attributes = model.schema.attributes
    return [each.name for each in attributes if each.kind is kind and each.needs_choosing] or None
