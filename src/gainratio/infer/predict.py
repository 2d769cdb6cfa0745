"""Class probabilities and decisions, for every kind of model."""

import numpy as np

from gainratio.data.cases import Rows
from gainratio.infer.routes import tree_probabilities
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
    best = np.zeros(len(scores), np.int32)
    best_score = scores[:, 0]
    for label in range(1, scores.shape[1]):
        better = scores[:, label] > best_score + TIE
        best[better] = label
        best_score = np.where(better, scores[:, label], best_score)
    return best
