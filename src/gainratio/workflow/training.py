"""From files to a model and its errors."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases, Overview
from gainratio.data.categories import class_named
from gainratio.io.costs import costs_beside, read_costs
from gainratio.learn.folds import require_enough
from gainratio.learn.train import Training
from gainratio.model.evaluation import Evaluation, Tested
from gainratio.model.fitted import Model
from gainratio.model.numeric import Floats
from gainratio.model.options import Options
from gainratio.model.schema import Schema
from gainratio.model.wording import file_name
from gainratio.predict.evaluation import evaluate
from gainratio.workflow.choosing import choose
from gainratio.workflow.cross_validation import Folds, cross_validate
from gainratio.workflow.loading import Loaded, Reading, load_labelled, load_training


class TestFile(NamedTuple):
    name: str
    loaded: Loaded

    @classmethod
    def load(cls, path: Path, schema: Schema, reading: Reading) -> "TestFile":
        return cls(file_name(path), load_labelled(path, schema, reading, new_classes=True))


@dataclass(frozen=True)
class Trained:
    model: Model
    """It keeps its evaluations."""
    folds: Folds | None
    notices: list[str]

    @classmethod
    def of(
        cls,
        model: Model,
        training: Evaluation,
        folds: Folds | None,
        test: TestFile | None,
        workers: Workers,
    ) -> "Trained":
        """The test file's values matter only in the columns that the model tests."""
        summary = folds.summary() if folds else None
        model = replace(model, training=training, cross_validation=summary)
        if test is None:
            return cls(model, folds, [])
        tested = Tested(test.name, evaluate(model, test.loaded.cases, workers))
        return cls(replace(model, test=tested), folds, test.loaded.about_values_used_by(model))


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
    test: TestFile | None
    notices: list[str]
    costs: Floats | None

    @classmethod
    def load(
        cls,
        path: Path,
        reading: Reading,
        options: Options,
        validation: Path | None = None,
        test: Path | None = None,
        costs: Path | None = None,
    ) -> "Tables":
        """Read every file now, so that a fault in one does not wait for the learning to end."""
        training = load_training(path, reading, options)
        schema = training.cases.schema
        if options.positive is not None:
            class_named(schema, options.positive)
        for_pruning = load_labelled(validation, schema, reading) if validation else None
        for_testing = TestFile.load(test, schema, reading) if test else None
        notices = training.notices + (for_pruning.notices if for_pruning else [])
        notices += for_testing.loaded.about_file if for_testing else []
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

    def train(
        self, options: Options, risk: Options | None, workers: Workers, n_folds: int | None
    ) -> Trained:
        """With `risk`, those options are used where C4.5's cannot serve."""
        training, notices = self._chosen(options, risk, workers, n_folds)
        model = training.model()
        folds = None if n_folds is None else self._folds(training, n_folds)
        own = evaluate(model, self.training, workers)
        trained = Trained.of(model, own, folds, self.test, workers)
        return replace(trained, notices=[*notices, *trained.notices])

    def cross_validate(
        self, options: Options, risk: Options | None, workers: Workers, n_folds: int
    ) -> tuple[Folds, Options, list[str]]:
        """The folds, the options that `train` would use on the whole table, and the notices."""
        training, notices = self._chosen(options, risk, workers, n_folds)
        if options.min_recall is not None:
            training.model()  # to refuse a recall that `train` would refuse
        return self._folds(training, n_folds), training.options, notices

    def _chosen(
        self, options: Options, risk: Options | None, workers: Workers, n_folds: int | None
    ) -> tuple[Training, list[str]]:
        if n_folds is not None and not self.training.are_independent:
            require_enough(self.training, n_folds)  # before any time is spent
        training = self.training_on(self.training, options, workers)
        if risk is None:
            return training, []
        return choose(training, self.training_on(self.training, risk, workers))

    def _folds(self, whole: Training, n_folds: int) -> Folds:
        return cross_validate(
            self.training,
            lambda cases, inner: whole.on_part(cases, inner).model(),
            n_folds,
            whole.options.random_state,
            whole.workers,
            repeats=self.reading.count is not None,
            positive=whole.positive,
        )
