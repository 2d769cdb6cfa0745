"""From files to a model and its errors."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases, Overview
from gainratio.data.weights import with_class_weight
from gainratio.learn.train import train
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
    def reading(self) -> Reading: ...
    @property
    def overview(self) -> Overview: ...
    @property
    def notices(self) -> list[str]: ...


@dataclass(frozen=True)
class Tables:
    """The cases of one run, without class weights: those steer learning, not the errors shown."""

    reading: Reading
    training: Cases
    validation: Cases | None
    test: Loaded | None
    notices: list[str]
    costs: Floats | None = None

    @classmethod
    def load(
        cls, path: Path, reading: Reading, validation: Path | None = None, test: Path | None = None
    ) -> "Tables":
        """Every file is read now, so that a fault in one does not wait for the learning to end."""
        unweighted = replace(reading, class_weight=None)
        training = load_training(path, unweighted)
        for_pruning, for_testing = (
            load_labelled(other, training.cases.schema, unweighted) if other else None
            for other in (validation, test)
        )
        notices = training.notices + (for_pruning.notices if for_pruning else [])
        notices += for_testing.about_file if for_testing else []
        pruning_cases = for_pruning.cases if for_pruning else None
        return cls(reading, training.cases, pruning_cases, for_testing, notices)

    @cached_property
    def overview(self) -> Overview:
        return Overview.of(self.training)

    def with_costs(self, data: Path, path: Path | None) -> "Tables":
        """With the costs in a file or else, for C4.5's files, those in `stem.costs`."""
        from gainratio.io.costs import costs_beside, read_costs

        if not (found := path or costs_beside(data, self.reading)):
            return self
        notices = self.notices if path else [*self.notices, f"the costs in {found} are used"]
        return replace(self, notices=notices, costs=read_costs(found, self.training.schema))

    def weighted(self, cases: Cases) -> Cases:
        """The cases as a learner should see them."""
        return with_class_weight(cases, self.reading.class_weight)

    def learn(self, cases: Cases, options: Options, workers: Workers) -> Model:
        validation = self.validation and self.weighted(self.validation)
        return train(
            self.weighted(cases), options, workers, validation=validation, costs=self.costs
        )

    def cross_validate(self, options: Options, n_folds: int, workers: Workers) -> Folds:
        return cross_validate(
            self.training,
            lambda cases, inner: self.learn(cases, options, inner),
            n_folds,
            options.random_state,
            workers,
            repeats=self.reading.count is not None,
        )

    def train(self, options: Options, workers: Workers, n_folds: int | None = None) -> Trained:
        """The model keeps its training confusion and, with `n_folds`, its cross-validation."""
        folds = None if n_folds is None else self.cross_validate(options, n_folds, workers)
        model = self.learn(self.training, options, workers)
        return Trained.of(model, evaluate(model, self.training, workers), folds, self.test, workers)
