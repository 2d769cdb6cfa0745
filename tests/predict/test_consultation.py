import pickle
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_models import (
    COLOUR,
    DAY,
    FLAG,
    MOMENT,
    Split,
    X,
    chain,
    made_model,
    made_rules,
    made_tree,
)
from random_tables import noisy_table

from gainratio import (
    C45Classifier,
    C45RulesClassifier,
    CompactTreeClassifier,
    Consultation,
    ID3Classifier,
)
from gainratio.errors import GainratioError
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Ensemble
from gainratio.model.schema import Attribute, Kind

PURE = [(5, 0), (0, 5)]
BY_COLOUR = made_model([COLOUR], Split(0, [(6, 0), (0, 3), (0, 1)]))


def decided(model, *answers, classic=False, forgiving=False):
    consultation = Consultation(model, classic=classic)
    for answer in answers:
        assert consultation.decision is None
        consultation.answer(answer, forgiving=forgiving)
    assert consultation.question is None
    return consultation.decision


def yes(model, *answers, **how):
    return decided(model, *answers, **how).probabilities["yes"]


@pytest.mark.parametrize(
    "estimator",
    [
        C45Classifier(),
        C45Classifier(group_values=True, pruning=None),
        C45Classifier(soft_thresholds=True),
        C45Classifier(costs={(0, 1): 4, (0, 2): 4}),
        ID3Classifier(),
        CompactTreeClassifier(max_leaves=6),
        C45RulesClassifier(),
        C45RulesClassifier(group_values=True, costs={(0, 1): 4, (0, 2): 4}),
    ],
    ids=repr,
)
@settings(max_examples=8)
@given(seed=st.integers(0, 1000))
def test_a_rows_own_values_and_gaps_decide_as_predict(estimator, seed):
    random = np.random.default_rng(seed)
    estimator.fit(*noisy_table(random, 80))
    rows, _ = noisy_table(random, 20)
    expected = zip(estimator.predict(rows), estimator.predict_proba(rows), strict=True)
    for row, (label, probabilities) in zip(rows.to_dict("records"), expected, strict=True):
        consultation = Consultation(estimator)
        while question := consultation.question:
            consultation.answer(row.pop(question.name))  # so nothing can be asked twice
        decision = consultation.decision
        assert decision.label == label
        assert [decision.probabilities[c] for c in estimator.classes_] == pytest.approx(
            probabilities
        )
        assert 0 <= decision.low <= decision.certainty + 1e-9 <= decision.high + 2e-9


def test_it_asks_only_what_it_needs_and_can_go_back():
    consultation = Consultation(made_model([X, FLAG], Split(1, [Split(0, PURE, 3), (0, 2)])))
    assert consultation.question.values == (False, True)
    with pytest.raises(GainratioError, match="no answer to take back"):
        consultation.undo()
    consultation.answer(True)
    assert str(consultation.decision) == (
        "yes (certainty 1.00, between 0.50 and 1.00)\nflag = true -> yes (2 training cases)"
    )
    with pytest.raises(GainratioError, match="no question left"):
        consultation.answer(1)
    consultation.undo()
    consultation.answer(False)
    consultation = pickle.loads(pickle.dumps(consultation))
    consultation.answer((-2, 2))
    assert consultation.decision.label == "no"
    assert consultation.answers == {"flag": "false", "x": "-2 - 2"}
    consultation.restart()
    assert (consultation.question.name, consultation.answers) == ("flag", {})


@pytest.mark.parametrize(
    ("answer", "share"),
    [
        *[(-2, 0), ("-2", 0), ("-1.999", 1), ("-2e-1", 1), ("-inf", 0), (np.float32(1), 1)],
        *[(text, 0.25) for text in ("-5 - -1", "-5--1", "-5 to -1", "-5 --1", "-50e-1--1e0")],
        *[((-3, 1), 0.75), ("-3-1", 0.75), ("-2 - -2", 0), ("-2 - 0", 1)],
        *[(gap, 0.5) for gap in (None, np.nan, pd.NA, "?", "", " ? ")],
    ],
)
def test_numbers_and_ranges(answer, share):
    assert yes(made_model([X], Split(0, PURE, threshold=-2)), answer) == pytest.approx(share)


@pytest.mark.parametrize(
    ("answer", "share"),
    [
        *[(date(1970, 1, 10), 0), ("1970-01-10 23:00", 0), (np.datetime64("1970-01-11"), 1)],
        *[("1970-01-10 - 1970-01-11", 0.5), ((date(1970, 1, 10), "1970-01-13"), 0.75)],
        (pd.NaT, 0.5),
    ],
)
def test_dates_and_ranges_that_hold_both_ends(answer, share):
    assert yes(made_model([DAY], Split(0, PURE, threshold=9)), answer) == pytest.approx(share)


def test_numbers_may_be_written_as_in_the_training_file():
    def model(threshold, **reading):
        column = Attribute("n", Kind.NUMBER, reading=reading)
        return made_model([column], Split(0, PURE, threshold=threshold))

    rate = model(0.07, unit="%")
    answers = ("7%", "7.1 %", "0.07", 1.5, "5%-9%")
    assert [yes(rate, answer) for answer in answers] == pytest.approx([0, 1, 0, 1, 0.5])
    with pytest.raises(GainratioError, match="must be a percentage such as 15%"):
        yes(rate, "7")
    price = model(2.5, unit="€", decimal="comma", unknown=["-999", "n/a"])
    answers = ("€2,50", "2,6 €", "2.6", "n/a", "-999,0", -999)
    assert [yes(price, answer) for answer in answers] == [0, 1, 1, 0.5, 0.5, 0.5]


@pytest.mark.parametrize(
    ("reading", "typed", "understood"),
    [
        ({"decimal": "comma"}, "1.2005", "1.2005"),
        ({"decimal": "comma"}, "0.125 - 1,200", "0.125 - 1.2"),
        ({"decimal": "comma"}, "-1.200,5 - 1 200,5", "-1200.5 - 1200.5"),
        ({"decimal": "point", "unit": "$"}, "$9,878.04", "9878.04"),
        ({"decimal": "point"}, "1.200 - 1,200", "1.2 - 1200"),
        ({}, "1,234,567", "1234567"),
        ({"date_order": "day-first"}, "1.2.2024 - 2024-03-04", "2024-02-01 - 2024-03-04"),
        ({"date_order": "month-first"}, "01/02/2024", "2024-01-02"),
    ],
)
def test_thousands_and_dates_are_read_as_in_the_training_file(reading, typed, understood):
    column = Attribute("n", Kind.DATE if "date_order" in reading else Kind.NUMBER, reading=reading)
    consultation = Consultation(made_model([column], Split(0, PURE, threshold=0)))
    consultation.answer(typed)
    assert consultation.answers == {"n": understood}


@pytest.mark.parametrize(
    ("kind", "reading", "typed", "cause"),
    [
        (Kind.NUMBER, {"decimal": "comma"}, "1.200", "could be 1200 or 1,200"),
        (Kind.NUMBER, {}, "1,200", "could be 1200 or 1.200"),
        (Kind.DATE, {}, "01/02/2024", "must be a date such as"),
    ],
)
def test_an_answer_with_two_readings_is_refused(kind, reading, typed, cause):
    model = made_model([Attribute("n", kind, reading=reading)], Split(0, PURE, threshold=0))
    with pytest.raises(GainratioError, match=cause):
        yes(model, typed)


def test_timestamps_keep_their_seconds_and_zones():
    model = made_model([MOMENT], Split(0, PURE, threshold=60e6))
    assert yes(model, datetime(1970, 1, 1, 0, 1, 1, tzinfo=UTC)) == 1
    assert yes(model, "1970-01-01 01:01:00+01:00") == 0


def test_a_range_takes_the_mean_share_of_a_soft_threshold():
    model = made_model([X], Split(0, PURE, threshold=4, bounds=(2, 10)))
    points = (np.arange(220) + 0.5) / 20 + 1
    assert yes(model, (1, 12)) == pytest.approx(np.mean([yes(model, x) for x in points]))


@pytest.mark.parametrize(
    ("answer", "share"),
    [
        *[("red", 0), ("gray", 1), ({"red": 0.5}, 0.5), ("green:0.2", 0.6), (None, 0.4)],
        *[("red: 0.7, grey: .3", 0.3), ("red:0.33, green:0.33, grey:0.33", 2 / 3)],
    ],
)
def test_categories_and_probabilities(answer, share):
    assert yes(BY_COLOUR, answer) == pytest.approx(share)


def test_forgiving_takes_another_case_or_a_unique_prefix():
    assert [yes(BY_COLOUR, text, forgiving=True) for text in ("R", "GREE", "r:0.75")] == [
        0,
        1,
        0.25,
    ]
    flag = made_model([FLAG], Split(0, PURE))
    assert [yes(flag, text, forgiving=True) for text in ("y", "No", "T", "0")] == [1, 0, 1, 0]
    genes = made_model([Attribute("gene", Kind.CATEGORY, ("AA", "Aa"))], Split(0, PURE))
    assert yes(genes, "Aa", forgiving=True) == 1
    codes = made_model([Attribute("code", Kind.CATEGORY, (10, 20))], Split(0, PURE))
    assert yes(codes, "20") == yes(codes, 20.0) == 1
    for model, text in [(BY_COLOUR, "gr"), (genes, "aa"), (codes, "2")]:
        with pytest.raises(GainratioError, match=r"could mean|no value"):
            yes(model, text, forgiving=True)


@pytest.mark.parametrize(
    ("attribute", "answer", "message"),
    [
        (COLOUR, "Red", "colour has no value 'Red'; did you mean red"),
        (COLOUR, "red:0.9, green:0.9", "sum to 1, not 1.8"),
        (COLOUR, "red:0.1, green:0.1, grey:0.1", "sum to 1, not 0.3"),
        (COLOUR, {"red": -0.1}, "from 0 to 1"),
        (COLOUR, {"red": None}, "from 0 to 1"),
        (COLOUR, "grey:0.1, gray:0.2", "two probabilities"),
        (COLOUR, ("red", "green"), "dict of probabilities"),
        (X, "1_5", "x must be a number"),
        (X, "1 - 2 - 3", "x must be a number"),
        (X, "5 - 1", "lower end first"),
        (X, (0, np.inf), "finite"),
        (X, (None, 1), "finite"),
        (X, {1: 1}, "not probabilities"),
        (DAY, "01/02/2024", "day must be a date"),
        (DAY, 5, "day must hold dates"),
    ],
)
def test_a_bad_answer_is_refused_and_changes_nothing(attribute, answer, message):
    test = Split(0, PURE, threshold=0) if attribute.is_continuous else BY_COLOUR.predictor
    consultation = Consultation(made_model([attribute], test))
    with pytest.raises(GainratioError, match=message):
        consultation.answer(answer)
    assert (consultation.question.name, consultation.answers) == (attribute.name, {})


def test_an_empty_id3_branch_counts_as_unknown():
    model = made_model([COLOUR], made_tree(Split(0, [(6, 0), (0, 2), (0, 0)]), skips_empty=True))
    assert [reason.weight for reason in decided(model, "grey").reasons] == [0.75, 0.25]
    assert yes(model, {"grey": 0.5, "green": 0.5}) == pytest.approx(0.625)


def test_unknown_values_take_their_own_branch_or_condition():
    assert yes(made_model([X], Split(0, PURE, threshold=0, unknown=1)), None) == 1
    rules = made_rules(([Condition(0, up_to=0, or_unknown=True)], 1, 0.1))
    assert decided(made_model([X], rules), None).label == "yes"


def test_costs_choose_the_class_and_leave_the_probabilities():
    decision = decided(made_model([X], (8, 2), costs=np.array([[0, 1], [10, 0.0]])))
    assert (decision.label, decision.certainty, decision.reasons[0].label) == ("yes", 0.2, "yes")


def test_only_the_classic_dialogue_drops_slight_branches_and_weak_rules():
    soft = made_model([X, FLAG], Split(0, [(5, 0), Split(1, PURE)], 100, bounds=(0, 200)))
    assert yes(soft, 1, classic=True) == 0
    assert yes(soft, 1, True) == pytest.approx(0.005)
    weak = made_model([X], made_rules(([Condition(0, above=0)], 1, 0.7)))
    assert decided(weak, 1, classic=True).reason.startswith("no rule applies")
    assert decided(weak, 1).reason == "rule 1: x > 0 -> yes (10 training cases)"


def test_a_rule_is_given_up_before_its_later_conditions_are_asked():
    conditions = [Condition(0, above=0, up_to=6), Condition(1, values=(1,))]
    model = made_model([X, FLAG], made_rules((conditions, 1, 0.1)))
    assert decided(model, (-10, 10)).label == "no"
    assert decided(model, (0, 10), True).low == pytest.approx(0.6 * 0.9)


def test_a_deep_chain_names_its_heaviest_paths_and_counts_the_rest():
    model = made_model([X], chain(3000))
    assert decided(model, 2998.5).reasons[0].conditions == ("2998 < x <= 2999",)
    decision = decided(model, None)
    assert len(decision.reasons) + decision.more_paths == 3001
    assert decision.certainty == pytest.approx(1501 / 3001)


@pytest.mark.parametrize("estimator", [C45Classifier(), C45RulesClassifier()], ids=repr)
def test_one_row_needs_no_question(estimator):
    assert decided(estimator.fit([[1.0]], ["only"])).probabilities == {"only": 1}


def test_boosted_and_unfitted_models_are_refused():
    with pytest.raises(GainratioError, match="boosted model cannot be consulted: its trees vote"):
        Consultation(made_model([X], Ensemble((made_tree((1, 0)),), (1.0,))))
    with pytest.raises(GainratioError, match="fitted"):
        Consultation(C45Classifier())
