"""Rule induction against its definition, on random tables with ties, gaps, groups and weights."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_rules import PlainLearner, PlainRule

from gainratio._runtime.jit import forced
from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.rules import Induction, candidate_kernels, learn_rules
from gainratio.learn.trees import grow_trials
from gainratio.model.options import Options
from gainratio.model.schema import Attribute, Kind, Schema
from gainratio.predict.rules import deciding_rules

RULES, ONE_THREAD = Options("rules"), Workers(1)
WEIGHTS = {
    "none": lambda random, classes: np.ones(len(classes)),
    "by class": lambda random, classes: 0.75 + classes,
    "whole": lambda random, classes: random.integers(1, 3, len(classes)) * 1.0,
    "any": lambda random, classes: random.uniform(0.1, 3, len(classes)),
}


def random_cases(seed, n_rows, n_classes=3, gaps=0.1, weights="none", noise=0.5):
    random = np.random.default_rng(seed)
    fine, coarse = random.normal(size=n_rows), random.integers(-3, 4, n_rows) * 1.0
    few, many = random.integers(0, 4, n_rows), random.integers(0, 70, n_rows)
    score = fine * (few < 2) + np.sin(coarse) + (many % 9 == 0) + random.normal(0, noise, n_rows)
    classes = (score.argsort().argsort() * n_classes // n_rows).astype(np.int32)
    columns = [fine, few, coarse, many, random.normal(size=n_rows).round(1) + 0.0]
    for column in columns:
        column[random.random(n_rows) < gaps] = -1 if column.dtype.kind == "i" else np.nan
    attributes = (
        Attribute("fine", Kind.NUMBER),
        Attribute("few", Kind.CATEGORY, tuple(range(5))),
        Attribute("coarse", Kind.NUMBER),
        Attribute("many", Kind.CATEGORY, tuple(range(70))),
        Attribute("noise", Kind.NUMBER),
    )
    schema = Schema(attributes, Attribute("class", Kind.CATEGORY, tuple(range(n_classes + 1))))
    return Cases(schema, columns, n_rows, classes, WEIGHTS[weights](random, classes))


def grown(cases, options):
    return [draft.to_tree() for draft, _ in grow_trials(cases, options, ONE_THREAD)]


def learned(cases, options=RULES, workers=ONE_THREAD):
    return learn_rules(cases, grown(cases, options), options, workers)


def as_plain(rules):
    return [PlainRule(it.number, it.conditions, it.label, pytest.approx(it.error)) for it in rules]


def check_selection(plain, induction, selection, candidates):
    """Returns the rules in order."""
    assert as_plain(induction.to_print(selection.candidates)) == candidates
    chosen = [candidates[number - 1] for number in sorted(selection.rules.number)]
    assert [code.label for code in selection.codes] == sorted({it.label for it in candidates})
    for label, n_candidates, length in selection.codes:
        own, picked = ([it for it in some if it.label == label] for some in (candidates, chosen))
        assert (n_candidates, length) == (len(own), pytest.approx(plain.code_length(picked, label)))
        if len(own) <= 7:
            assert picked == plain.cheapest(own)
        for rule in own[:20]:
            assert plain.code_length({*picked} ^ {rule}, label) >= length - 1e-6
    rules, default = plain.ordered(chosen)
    assert (as_plain(induction.to_print(selection.rules)), selection.default) == (rules, default)
    return rules


def check_against_the_definition(cases, options):
    trees, plain = grown(cases, options), PlainLearner(cases, options)
    induction = Induction(cases, trees, options, ONE_THREAD)
    selections, rules = [induction.from_tree(trial) for trial in range(len(trees))], []
    for selection, tree in zip(selections, trees, strict=True):
        rules += check_selection(plain, induction, selection, plain.candidates(tree))
    if len(trees) > 1:
        selection = induction.composite(selections)
        rules = check_selection(plain, induction, selection, plain.numbered(rules))

    rule_set = learn_rules(cases, trees, options, ONE_THREAD)
    rules = plain.without_harmful(rules, selection.default)
    assert (as_plain(rule_set.rules), rule_set.default.label) == (rules, selection.default)
    covers = [*(plain.meets(rule.conditions) for rule in rules), ~plain.covers(rules)]
    for rule, cover in zip((*rule_set.rules, rule_set.default), covers, strict=True):
        assert rule.counts == pytest.approx(cases.take(cover).class_weights())
        assert sum(rule.probabilities) == pytest.approx(1)
        others = np.delete(rule.probabilities, rule.label)
        assert 0 <= others.min() <= others.max() < rule.probabilities[rule.label] - 1e-6
    assert deciding_rules(rule_set, cases, ONE_THREAD).tolist() == np.argmax(covers, 0).tolist()


@pytest.mark.usefixtures("each_kernel_form")
@given(
    seed=st.integers(0, 2**32),
    n_rows=st.sampled_from([1, 9, 30, 64, 65, 130, 250]),
    n_classes=st.sampled_from([2, 3, 9]),
    gaps=st.sampled_from([0, 0.1, 0.5]),
    weights=st.sampled_from(list(WEIGHTS)),
    noise=st.sampled_from([0.1, 2]),
    options=st.builds(
        Options,
        st.just("rules"),
        group_values=st.booleans(),
        confidence=st.sampled_from([0.25, 0.02, 0.9]),
        redundancy=st.sampled_from([1, 4]),
        annealing=st.booleans(),
        fisher_level=st.sampled_from([None, 0.01, 0.3]),
        trials=st.sampled_from([None, None, 2]),
    ),
)
def test_small_tables_give_what_the_definition_does(options, **table):
    if table["weights"] not in ("none", "whole"):
        options = replace(options, fisher_level=None)
    check_against_the_definition(random_cases(**table), options)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.usefixtures("each_kernel_form")
def test_tables_of_many_words_give_what_the_definition_does(weights):
    options = replace(RULES, min_cases=25, group_values=weights == "whole")
    check_against_the_definition(random_cases(1, 4300, weights=weights), options)


@pytest.mark.usefixtures("each_kernel_form")
def test_a_path_of_more_conditions_than_a_word_has_bits():
    x = np.repeat(np.arange(70.0), 3)
    schema = Schema((Attribute("x", Kind.NUMBER),), Attribute("class", Kind.CATEGORY, (0, 1)))
    cases = Cases(schema, [x], len(x), (x % 2).astype(np.int32), np.full(len(x), 50.0))
    assert grown(cases, RULES)[0].depth > 64
    check_against_the_definition(cases, RULES)


@pytest.mark.parametrize("weights", ["none", "any"])
def test_neither_row_order_nor_threads_matter(weights):
    cases = random_cases(2, 20_000, weights=weights)
    shuffled = cases.take(np.random.default_rng(0).permutation(cases.n_rows))
    rule_set = learned(cases)
    assert rule_set.size > 20
    assert learned(shuffled, workers=Workers(3)) == rule_set


@pytest.mark.parametrize("n_rows", [60, 5000])
def test_weights_are_repeats(n_rows):
    cases = random_cases(3, n_rows, weights="whole")
    repeated = cases.take(np.repeat(np.arange(n_rows), cases.weights.astype(int)))
    assert learned(cases) == learned(replace(repeated, weights=np.ones(repeated.n_rows)))


def test_progress_is_reported_and_can_stop_the_work():
    cases, reports = random_cases(4, 20_000), []
    trees = grown(cases, RULES)
    learn_rules(cases, trees, RULES, Workers(2, lambda *report: reports.append(report)))
    for stage in ("Making rules", "Choosing rules"):
        done = sorted(part for name, part in reports if name == stage)
        assert 0 < done[0] < done[-1] == 1

    def interrupt(stage, done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        learn_rules(cases, trees, RULES, Workers(2, interrupt))


@pytest.mark.parametrize("few_cases_part", [0, 10**6], ids=["case by case", "by words"])
@pytest.mark.parametrize("seed", range(3))
def test_long_chains_of_thresholds_give_the_defined_rules(seed, few_cases_part, monkeypatch):
    monkeypatch.setattr(candidate_kernels, "FEW_CASES_PART", few_cases_part)
    random = np.random.default_rng(seed)
    steps = random.permutation(np.arange(16.0).repeat(random.integers(3, 9, 16)))
    classes = ((steps + (random.random(len(steps)) < 0.05)) % 2).astype(np.int32)
    steps[random.random(len(steps)) < 0.05] = np.nan
    attributes = Attribute("step", Kind.NUMBER), Attribute("noise", Kind.NUMBER)
    schema = Schema(attributes, Attribute("class", Kind.CATEGORY, (0, 1)))
    columns = [steps, random.integers(0, 4, len(steps)) * 1.0]
    cases = Cases(schema, columns, len(steps), classes, random.integers(4, 9, len(steps)) * 1.0)
    assert grown(cases, RULES)[0].depth > 6
    with forced("interpreted"):
        check_against_the_definition(cases, RULES)
