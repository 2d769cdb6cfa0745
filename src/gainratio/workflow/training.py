"""From files to a model and its errors."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases, Overview
from gainratio.io.costs import costs_beside, read_costs
from gainratio.learn.train import Training
from gainratio.model.fitted import Model
from gainratio.model.numeric import Floats
from gainratio.model.options import Options
from gainratio.predict.evaluation import Evaluation, evaluate
from gainratio.workflow.cross_validation import Folds, cross_validate
from gainratio.workflow.loading import Loaded, Reading, load_labelled, load_training


@dataclass(frozen=True)
class Trained:
    model: Model
    training: Evaluation
    folds: Folds | None
    test: Evaluation | None
    notices: list[str]
    """About the test file's values, which matter only in the columns that the model tests."""

    @classmethod
    def of(
        cls,
        model: Model,
        training: Evaluation,
        folds: Folds | None,
        test: Loaded | None,
        workers: Workers,
    ) -> "Trained":
        model = replace(
            model,
            training_confusion=tuple(map(tuple, training.confusion.tolist())),
            cross_validation=folds.summary() if folds else None,
        )
        if test is None:
            return cls(model, training, folds, None, [])
        tested = evaluate(model, test.cases, workers)
        return cls(model, training, folds, tested, test.about_values_used_by(model))


class AsRead(Protocol):
    """What is told of the training table, whether this process or a cluster holds its cases."""

    @property
    def overview(self) -> Overview: ...
    @property
    def notices(self) -> list[str]: ...


@dataclass(frozen=True)
class Tables:
    """The files of one run, as read."""

    reading: Reading
    training: Cases
    validation: Cases | None
    test: Loaded | None
    notices: list[str]
    costs: Floats | None

    @classmethod
    def load(
        cls,
        path: Path,
        reading: Reading,
        validation: Path | None = None,
        test: Path | None = None,
        costs: Path | None = None,
    ) -> "Tables":
        """Read every file now, so that a fault in one does not wait for the learning to end."""
        training = load_training(path, reading)
        schema = training.cases.schema
        for_pruning = load_labelled(validation, schema, reading) if validation else None
        for_testing = load_labelled(test, schema, reading) if test else None
        notices = training.notices + (for_pruning.notices if for_pruning else [])
        notices += for_testing.about_file if for_testing else []
        if costs is None and (costs := costs_beside(path, reading)):
            notices.append(f"the costs in {costs} are used")
        matrix = read_costs(costs, schema) if costs else None
        pruning_cases = for_pruning.cases if for_pruning else None
        return cls(reading, training.cases, pruning_cases, for_testing, notices, matrix)

    @cached_property
    def overview(self) -> Overview:
        return Overview.of(self.training)

    def training_on(self, cases: Cases, options: Options, workers: Workers) -> Training:
        return Training(cases, options, workers, self.validation, self.costs)

    def cross_validate(self, options: Options, n_folds: int, workers: Workers) -> Folds:
        return cross_validate(
            self.training,
            lambda cases, inner: self.training_on(cases, options, inner).model(),
            n_folds,
            options.random_state,
            workers,
            repeats=self.reading.count is not None,
        )

    def train(self, options: Options, workers: Workers, n_folds: int | None = None) -> Trained:
        """The model keeps its training confusion and, with `n_folds`, its cross-validation."""
        folds = None if n_folds is None else self.cross_validate(options, n_folds, workers)
        model = self.training_on(self.training, options, workers).model()
        return Trained.of(model, evaluate(model, self.training, workers), folds, self.test, workers)
