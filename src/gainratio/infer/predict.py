"""Class probabilities and decisions, for every kind of model."""

import numpy as np

from gainratio.data.cases import Rows
from gainratio.infer.routes import tree_probabilities
from gainratio.kernels.jit import read_only
from gainratio.kernels.measures import first_best_by_row
from gainratio.kernels.threads import Workers
from gainratio.model.arrays import Floats, Ints
from gainratio.model.ensemble import Ensemble
from gainratio.model.fitted import Predictor
from gainratio.model.ties import TIE
from gainratio.model.tree import Tree


def probabilities(predictor: Predictor, rows: Rows, workers: Workers) -> Floats:
    """By row, then class."""
    if isinstance(predictor, Tree):
        return tree_probabilities(predictor, rows, workers)
    if isinstance(predictor, Ensemble):
        sums = np.zeros((rows.n_rows, len(rows.schema.classes)))
        for tree, vote in zip(predictor.trees, predictor.votes, strict=True):
            sums += vote * tree_probabilities(tree, rows, workers)
        return sums
    from gainratio.infer.covering import rule_probabilities

    return rule_probabilities(predictor, rows, workers)


def decide(probabilities: Floats, costs: Floats | None = None) -> Ints:
    """Each row's class: the first best by probability or, with costs, by lowest expected cost."""
    scores = probabilities if costs is None else -(probabilities @ costs)
    best = np.empty(len(scores), np.int32)
    first_best_by_row.for_steps(scores.size)(read_only(scores), TIE, best)
    return best
