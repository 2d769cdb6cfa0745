"""Choosing the cut-off at which a model finds a given part of the class of interest."""

import math

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.errors import GainratioError
from gainratio.model.fitted import Cutoff, Model
from gainratio.model.numeric import TIE, Floats
from gainratio.model.options import OptionSetting
from gainratio.model.wording import class_names
from gainratio.predict.evaluation import in_batches
from gainratio.predict.ranking import Scores


def cutoff_scores(model: Model, cases: Cases, positive: int, workers: Workers) -> Scores:
    """What a cut-off is compared with: the class's probability against its likeliest rival's."""

    def score(answers: Floats, part: Cases) -> Scores:
        own, rival = answers[:, positive], np.delete(answers, positive, 1).max(axis=1, initial=0)
        positives = part.weights * (part.classes == positive)
        return Scores.of(own / (own + rival), part.weights, positives)

    return Scores.pooled(in_batches(model, cases, workers, score))


def choose_cutoff(model: Model, own: Scores, folds: list[Scores], *, strict: bool) -> Cutoff:
    """The highest cut-off that gives the recall on the held-out folds and on the model's own cases.

    With `strict`, one that would give the class to every case is refused.
    """
    wanted, name = model.options.min_recall, class_names(model.schema)[model.positive]
    assert wanted is not None
    asked = OptionSetting("min_recall", wanted)
    if not any(scores.positives.any() for scores in folds):
        raise GainratioError(asked, f" cannot be measured, as no fold holds out a row of {name}")
    held_out = Scores.pooled(folds)
    needed = min(_score_for(scores, wanted) for scores in (held_out, own))
    if strict and len(own.values) == 1:
        raise GainratioError(asked, " cannot be reached, as the model gives every row one answer")
    if strict and needed <= own.values[-1]:
        most = min(_found(scores, own.values[-1])[0] for scores in (held_out, own))
        raise GainratioError(
            asked,
            f" cannot be reached unless every row is predicted to be {name}; "
            f"short of that, the recall is at most {math.floor(most * 1000) / 10}%",
        )
    # Halfway to the next score, so that no rounding decides on which side a leaf falls.
    values = np.concatenate((held_out.values, own.values))
    probability = max((needed + values[values < needed].max(initial=0)) / 2, TIE)
    figures = float(probability), *_found(held_out, probability)
    return Cutoff(model.positive, *(round(figure, 12) for figure in figures))


def _score_for(scores: Scores, recall: float) -> float:
    """The lowest score that must be taken for this recall."""
    found = scores.positives.cumsum()
    return float(scores.values[np.searchsorted(found, recall * found[-1] * (1 - TIE))])


def _found(scores: Scores, cutoff: float) -> tuple[float, float]:
    """The recall and precision of the cases that score above a cut-off."""
    above = scores.values > cutoff
    positives, rows = float(scores.positives[above].sum()), float(scores.rows[above].sum())
    return positives / float(scores.positives.sum()), positives / (rows or 1)
