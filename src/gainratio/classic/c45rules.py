"""`c4.5rules`: make, save and evaluate a rule set from the unpruned trees of `c4.5`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gainratio._runtime.threads import Workers
from gainratio.classic.command import (
    CONFIDENCE,
    FILE_STEM,
    LEVEL,
    PERCENTAGE,
    POSITIVE,
    ClassicCommand,
    Flag,
    Given,
)
from gainratio.classic.tables import confusion_text, evaluation_heading, read_line
from gainratio.data.cases import Cases
from gainratio.errors import GainratioError
from gainratio.export.text import class_text, rule_text
from gainratio.io.formats.c45 import read_cases
from gainratio.io.model_file import load_models, save_model
from gainratio.learn.ordered import as_cuts, as_numbers
from gainratio.learn.rules import Induction
from gainratio.learn.rules.evaluation import RuleEvaluation
from gainratio.learn.rules.selection import Selection
from gainratio.learn.rules.table import RuleTable
from gainratio.learn.train import Training
from gainratio.model.evaluation import Evaluation
from gainratio.model.fitted import Model
from gainratio.model.options import Options
from gainratio.model.schema import Schema
from gainratio.model.tree import Tree

C45RULES = ClassicCommand(
    "c4.5rules",
    "rule generator",
    [
        FILE_STEM,
        Flag("u", "evaluate on stem.test too", "Rulesets evaluated on unseen cases"),
        CONFIDENCE,
        Flag("r", "attributes for each one needed (default 1)", "Redundancy factor {:g}", POSITIVE),
        Flag(
            "F",
            "also drop conditions that fail Fisher's exact test at this level",
            "Significance test in rule pruning, threshold {:g}%",
            PERCENTAGE,
        ),
        Flag(
            "a",
            "choose the rules by simulated annealing",
            "Simulated annealing for selecting rules",
        ),
        Flag("v", "from 1 up, print the candidate rules", "Verbosity level {}", LEVEL),
    ],
)

OUTCOMES_HEADING = """\
Rule  Size  Error  Used  Wrong\t          Advantage
----  ----  -----  ----  -----\t          ---------"""


def main(argv: Sequence[str] | None = None) -> int:
    return C45RULES.run(_generate, argv)


def _generate(given: Given) -> None:
    stem = given["f"]
    source, trees = _read_trees(Path(f"{stem}.unpruned"))
    schema, options = source.schema, _options(source.options, given)
    cases = read_cases(stem, ".data", schema)
    test_cases = read_cases(stem, ".test", schema) if "u" in given else None
    print(read_line(cases, stem))

    induction = Induction(
        as_numbers(cases), [as_cuts(it, schema) for it in trees], options, Workers()
    )
    selections = induction.selections()
    evaluations = [RuleEvaluation(it.rules, it.default, induction.bits) for it in selections]
    training = [_outcome_tables(schema, evaluation, dropping=True) for evaluation in evaluations]
    model = Training(cases, options, Workers()).model_of(induction.rule_set(evaluations[-1]))
    model = replace(model, training=Evaluation.from_confusion(evaluations[-1].confusion()))
    # Saving comes before the long printing, so that `c4.5rules | head` still leaves its file.
    save_model(model, Path(f"{stem}.rules"))

    for trial, selection in enumerate(selections):
        is_composite = trial == len(trees)
        print(f"\n{'-' * 18}\nProcessing {'all trees' if is_composite else f'tree {trial}'}")
        if given.get("v"):
            print(*_candidates(schema, induction, selection), sep="\n\n")
        print("\nComposite ruleset:" if is_composite else f"\nFinal rules from tree {trial}:")
        print("", *_rules(schema, induction, selection.rules), sep="\n")
        print(f"Default class: {class_text(schema, selection.default)}\n")
    print(*_evaluation(cases, "training", evaluations, training), sep="\n")
    if test_cases is not None:
        bits = induction.bits_of(as_numbers(test_cases))
        evaluations = [RuleEvaluation(it.rules, it.default, bits) for it in evaluations]
        tables = [_outcome_tables(schema, evaluation, dropping=False) for evaluation in evaluations]
        print(*_evaluation(test_cases, "test", evaluations, tables), sep="\n")


def _read_trees(path: Path) -> tuple[Model, list[Tree]]:
    if not path.exists():
        raise GainratioError(f"{path} does not exist: c4.5 makes it")
    models = load_models(path)
    trees = [model.predictor for model in models if isinstance(model.predictor, Tree)]
    if len(trees) < len(models) or any(it.schema != models[0].schema for it in models):
        raise GainratioError(f"{path} does not hold the trees of one run of c4.5")
    return models[0], trees


def _options(of_trees: Options, given: Given) -> Options:
    return replace(
        of_trees,
        algorithm="rules",
        soft_thresholds=False,
        confidence=given["c"] / 100 if "c" in given else Options.confidence,
        redundancy=given.get("r", Options.redundancy),
        fisher_level=given["F"] / 100 if "F" in given else None,
        annealing="a" in given,
    )


def _rules(schema: Schema, induction: Induction, rules: RuleTable) -> Iterator[str]:
    return (f"{rule_text(schema, rule)}\n" for rule in induction.to_print(rules))


def _candidates(schema: Schema, induction: Induction, selection: Selection) -> Iterator[str]:
    yield "\nCandidate rules:"
    lines = (
        f"Class {class_text(schema, label)}: {n_candidates} candidates, {length:.1f} bits"
        for label, n_candidates, length in selection.codes
    )
    yield "\n".join((*_rules(schema, induction, selection.candidates), *lines))


def _outcome_tables(schema: Schema, evaluation: RuleEvaluation, *, dropping: bool) -> str:
    """The table of outcomes, and again after each rule that is dropped."""
    tables = [_outcomes(schema, evaluation)]
    while dropping and (dropped := evaluation.drop_harmful_rule()):
        tables += [f"Drop rule {dropped}", _outcomes(schema, evaluation)]
    return "\n\n".join(tables)


def _outcomes(schema: Schema, evaluation: RuleEvaluation) -> str:
    lines = (
        f"{number:4}{size:6}{error:7.1%}{used:6.0f}{wrong:7.0f}"
        f" ({wrong / used:.1%})\t{better - worse:6.0f} ({better:.0f}|{worse:.0f}) "
        f"\t{class_text(schema, label)}"
        for number, size, error, label, used, wrong, better, worse in evaluation.outcomes()
    )
    return "\n".join((OUTCOMES_HEADING, *lines))


def _evaluation(
    cases: Cases, which: str, evaluations: Sequence[RuleEvaluation], tables: Sequence[str]
) -> Iterator[str]:
    """The last rule set is the one that is saved."""
    yield evaluation_heading(cases, which)
    for trial, (evaluation, table) in enumerate(zip(evaluations, tables, strict=True)):
        is_saved, result = (
            evaluation is evaluations[-1],
            Evaluation.from_confusion(evaluation.confusion()),
        )
        if len(evaluations) > 1:
            yield "Composite ruleset:\n" if is_saved else f"Ruleset from tree {trial}:\n"
        yield table
        tested = f"\nTested {result.weight:.0f}, errors {result.errors:.0f} ({result.error:.1%})"
        yield f"{tested}   <<" if is_saved else f"{tested}\n"
    yield confusion_text(cases.schema, evaluations[-1].confusion())
