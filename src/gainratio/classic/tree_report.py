"""What `c4.5` does: grow, prune, save, print and evaluate a decision tree."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gainratio._runtime.threads import Workers
from gainratio.classic.command import Given
from gainratio.classic.tables import confusion_text, evaluation_heading, read_line
from gainratio.data.cases import Cases
from gainratio.export.text import bound_text, printable, tree_text
from gainratio.io.formats.c45 import read_cases
from gainratio.io.model_file import save_model, save_models
from gainratio.learn.ordered import as_groups
from gainratio.learn.train import Training
from gainratio.learn.trees import Trial, Trials
from gainratio.model.evaluation import Evaluation
from gainratio.model.options import Options
from gainratio.model.schema import Schema
from gainratio.model.tree import NONE, Tree
from gainratio.model.wording import value_text
from gainratio.predict.evaluation import evaluate

CYCLES_HEADING = """\
Cycle   Tree    -----Cases----    -----------------Errors-----------------
        size    window   other    window  rate   other  rate   total  rate
-----   ----    ------  ------    ------  ----  ------  ----  ------  ----"""

Evaluations = list[tuple[Evaluation, Evaluation]]
"""For each trial, before and after pruning."""


def generate(given: Given) -> None:
    stem, options, workers = given["f"], _options(given), Workers()
    cases = read_cases(stem)
    schema = cases.schema
    test_cases = read_cases(stem, ".test", schema) if "u" in given else None
    print(read_line(cases, f"{stem}.data"))
    pipeline = Training(cases, options, workers)
    run = pipeline.trials()
    best = pipeline.model_of(run.trials[run.best].pruned)

    def evaluations(on: Cases) -> Evaluations:
        def hard(tree: Tree) -> Evaluation:
            return evaluate(
                replace(best, predictor=as_groups(_hardened(tree), schema)), on, workers
            )

        return [(hard(trial.unpruned), hard(trial.pruned)) for trial in run.trials]

    training = evaluations(cases)
    own = evaluate(best, cases, workers) if options.soft_thresholds else training[run.best][1]
    # Saving comes before the long printing, so that `c4.5 | head` still leaves its files.
    unpruned = [replace(best, predictor=as_groups(it.unpruned, schema)) for it in run.trials]
    save_models(unpruned, Path(f"{stem}.unpruned"))
    save_model(replace(best, training=Evaluation(own.cells)), Path(f"{stem}.tree"))

    if given.get("v"):
        print(_trace_text(pipeline))
    print(*_trees(schema, run, options), sep="\n")
    print(f"\nTree from trial {run.best} saved\n" if len(run.trials) > 1 else "\nTree saved\n")
    print(evaluation_heading(cases, "training"), *_results(run, training), sep="\n")
    if test_cases is not None:
        test = evaluations(test_cases)
        print(evaluation_heading(test_cases, "test"), *_results(run, test), sep="\n")
        print(confusion_text(schema, test[run.best][1].confusion))


def _options(given: Given) -> Options:
    switches = [letter for letter in given if letter in "btwi"]
    windowing = {} if switches[-1:] == ["b"] else given
    return Options(
        criterion="gain" if "g" in given else "gain_ratio",
        min_cases=given.get("m", Options.min_cases),
        confidence=given["c"] / 100 if "c" in given else Options.confidence,
        group_values="s" in given,
        soft_thresholds="p" in given,
        trials=windowing.get("t"),
        window=windowing.get("w"),
        increment=windowing.get("i"),
        smoothing=False,
    )


def _hardened(tree: Tree) -> Tree:
    return tree if tree.soft_bounds is None else replace(tree, soft_bounds=None)


def _trace_text(training: Training) -> str:
    from gainratio.export.trace import trace_text

    remark = ", for a tree grown without windowing" if training.options.windowing else ""
    return f"\nThe working{remark}:\n\n{trace_text(training.trace(None))}"


def _titled(title: str, schema: Schema, tree: Tree) -> str:
    gap = " " if tree.is_leaf(0) else "\n"
    return f"{title}:\n{gap}{tree_text(schema, tree)}"


def _trees(schema: Schema, run: Trials, options: Options) -> Iterator[str]:
    for number, trial in enumerate(run.trials):
        if options.windowing:
            yield f"\nTrial {number}\n--------\n\n{CYCLES_HEADING}"
            yield from _cycles(trial)
        yield _titled("\nDecision Tree", schema, trial.unpruned)
        if trial.simplified:
            yield _titled("\n\nSimplified Decision Tree", schema, _hardened(trial.pruned))
    if options.soft_thresholds:
        best = as_groups(run.trials[run.best].pruned, schema)
        yield "\nSoftening thresholds" + (f" of trial {run.best}" if len(run.trials) > 1 else "")
        yield from _softened_tests(schema, best)
        yield _titled("\nDecision Tree", schema, best)
    yield ""


def _cycles(trial: Trial) -> Iterator[str]:
    for number, cycle in enumerate(trial.cycles, 1):
        inside, outside = cycle.window_cases, cycle.other_cases
        errors = [cycle.window_errors, cycle.other_errors]
        pairs = zip([*errors, sum(errors)], [inside, outside, inside + outside], strict=True)
        rates = "".join(f"{wrong:8.0f}{wrong / (cases or 1):6.1%}" for wrong, cases in pairs)
        yield f"{number:3}{cycle.tree_size:9}{inside:10.0f}{outside:8.0f}  {rates}"


def _softened_tests(schema: Schema, tree: Tree) -> Iterator[str]:
    if tree.soft_bounds is None:
        return
    for node, *_ in tree.walk():
        if not math.isnan(tree.soft_bounds[node, 0]):
            attribute = schema.attributes[tree.tests.attribute[node]]
            threshold = value_text(attribute, tree.tests.threshold[node])
            lower, upper = (bound_text(attribute, bound) for bound in tree.soft_bounds[node])
            yield f"\nTest {printable(attribute.name)} <> {threshold}"
            yield f"\tLower = {lower}, Upper = {upper}"


def _results(run: Trials, evaluations: Evaluations) -> Iterator[str]:
    numbered = len(run.trials) > 1
    heading, rule = ("Trial", "-----") if numbered else ("", "")
    yield f"{heading}\t Before Pruning           After Pruning"
    yield f"{rule}\t----------------   ---------------------------"
    yield "\tSize      Errors   Size      Errors   Estimate\n"
    for number, (trial, (before, after)) in enumerate(zip(run.trials, evaluations, strict=True)):
        pruned = trial.pruned
        estimate = pruned.errors[pruned.tests.attribute == NONE].sum() / pruned.weight[0]
        yield (
            (f"{number:4}" if numbered else "")
            + f"\t{trial.unpruned.size:4}  {before.errors:3.0f}({before.error:5.1%})"
            + f"   {pruned.size:4}  {after.errors:3.0f}({after.error:5.1%})    ({estimate:5.1%})"
            + ("   <<" if number == run.best else "")
        )
