"""How much each column adds to each row's probabilities, and the reasons that follow from it."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gainratio._runtime.jit import read_only
from gainratio._runtime.threads import Workers, heed_stop
from gainratio.data.cases import Rows
from gainratio.model.answers import Answers
from gainratio.model.fitted import Model
from gainratio.model.numeric import Floats, Ints
from gainratio.model.tree import NONE, Tree
from gainratio.predict.contributions_kernels import Game, LeafPath, add_contributions
from gainratio.predict.explain import ROUNDING, trees_of
from gainratio.predict.probabilities import router_with_twins
from gainratio.predict.routing import Shares

PATH_VALUES = 1 << 15
"""A batch has about this many values in each table of its path, which then stays in the cache."""
FEWEST_ROWS, MOST_ROWS = 16, 4096
STEPS_PER_CALL = 50_000_000
"""The kernel returns after about this many, to heed Ctrl-C."""
_EVERY_CLASS = read_only(np.empty(0, np.int32))

_games: WeakKeyDictionary[Model, list[tuple[Tree, Game]]] = WeakKeyDictionary()


class RankedContributions(NamedTuple):
    """The columns that raised the probability of each row's class, by row and then rank."""

    attribute: Ints
    """NONE where a row has no more."""
    contribution: Floats


def baseline(model: Model) -> Floats:
    """The probabilities of a case that every test divides by the training shares."""
    total = np.zeros(len(model.schema.classes))
    for tree, voter in zip(trees_of(model, "contributions"), model.voters, strict=True):
        weight, cells = tree.share.copy(), voter.probabilities
        for level in tree.levels[1:]:
            weight[level] *= weight[tree.parent[level]]
        weight[tree.tests.attribute != NONE] = 0
        total += voter.vote * np.bincount(cells.label, weight[cells.row] * cells.value, len(total))
    return total


def contributions(model: Model, rows: Rows, workers: Workers) -> Floats:
    """The Shapley values by row, attribute and class."""
    found = np.zeros((rows.n_rows, len(model.schema.attributes), len(model.schema.classes)))
    used = list(model.predictor.used_attributes)

    def keep(batch: slice, sums: Floats) -> None:
        found[batch, used] = sums.transpose(2, 0, 1)

    _in_batches(model, rows, _EVERY_CLASS, workers, keep)
    return found


def strongest_contributions(
    model: Model, rows: Rows, labels: Ints, most: int, workers: Workers
) -> RankedContributions:
    """Each row's largest contributions to its class in `labels`. Equal ones go in column order."""
    used = np.array(model.predictor.used_attributes, np.int32)
    found = RankedContributions(
        np.full((rows.n_rows, most), NONE, np.int32), np.zeros((rows.n_rows, most))
    )

    def keep(batch: slice, sums: Floats) -> None:
        by_row = sums[:, 0].T
        rounded = np.rint(by_row / ROUNDING)
        order = np.argsort(-rounded, axis=1, kind="stable")[:, :most]
        is_reason = np.take_along_axis(rounded, order, axis=1) > 0
        found.attribute[batch, : len(used)] = np.where(is_reason, used[order], NONE)
        found.contribution[batch, : len(used)] = np.take_along_axis(by_row, order, axis=1)

    _in_batches(model, rows, read_only(labels), workers, keep)
    return found


def _in_batches(
    model: Model, rows: Rows, labels: Ints, workers: Workers, keep: Callable[[slice, Floats], None]
) -> None:
    """Hand each batch's sums to `keep`, by used attribute, class and row."""
    if model not in _games:
        pairs = zip(trees_of(model, "contributions"), model.voters, strict=True)
        _games[model] = [(tree, _game(model, tree, voter)) for tree, voter in pairs if tree.depth]
    games, used = _games[model], model.predictor.used_attributes
    n_classes = 1 if len(labels) else len(model.schema.classes)
    longest = max((tree.depth * len(game.points) for tree, game in games), default=1)
    steps = rows.n_rows * model.predictor.size * (longest + 10)
    size = min(max(FEWEST_ROWS, PATH_VALUES // longest), MOST_ROWS)
    add = add_contributions.for_steps(steps)

    def work(start: int) -> None:
        stop = min(start + size, rows.n_rows)
        values = rows.values(used, start, stop)
        sums = np.zeros((len(used), n_classes, stop - start))
        for tree, game in games:
            path = _path(tree.depth, len(game.points), *values.shape)
            n_nodes = 1 + STEPS_PER_CALL // (size * (longest + tree.depth * n_classes))
            node = depth = 1
            while depth:
                heed_stop()
                node, depth = add(
                    game, values, labels[start:stop], path, sums, (node, depth, n_nodes)
                )
        keep(slice(start, stop), sums)

    workers.map(work, range(0, rows.n_rows, size), steps)


def _game(model: Model, tree: Tree, voter: Answers) -> Game:
    """Make a tree ready to read the matrix of all the attributes that the model uses."""
    router, tested = router_with_twins(tree, model.schema), tree.tests.attribute
    lines = np.where(tested == NONE, NONE, np.searchsorted(model.predictor.used_attributes, tested))
    tests = router.tests._replace(attribute=read_only(lines.astype(np.int32)))
    cells = voter.probabilities
    answers = Shares(cells.start, cells.label, voter.vote * cells.value)
    most_factors = min(tree.depth, len(tree.used_attributes))
    points, _ = _quadrature((most_factors + 1) // 2)
    return Game(router._replace(tests=tests), tree.parent, answers, points)


@cache
def _quadrature(n_points: int) -> tuple[Floats, Floats]:
    """The points and weights that integrate, from 0 to 1, any degree below twice their number."""
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2


def _path(depth: int, n_points: int, n_lines: int, n_rows: int) -> LeafPath:
    """The path of the root, with room for the deepest leaf's."""
    inverse, product = np.empty((2, depth + 1, n_points, n_rows))
    present, absent = np.empty((depth + 1, n_rows)), np.ones(depth + 1)
    present[0], inverse[0], product[0] = 1, 1, _quadrature(n_points)[1][:, None]
    line, credited = np.empty(depth + 1, np.int32), np.full(n_lines, NONE, np.int32)
    return LeafPath(line, absent, present, inverse, product, credited, np.empty((2, n_rows)))
