"""The report's form, in a browser, against `predict`."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from made_models import COLOUR, Split, X, chain, made_model, made_rules, made_tree
from pictured import ASK, mixed_table, three_rules

import gainratio
from gainratio.export.report import to_html
from gainratio.io.model_file import save_model
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Cutoff
from gainratio.model.schema import Attribute, Kind
from gainratio.model.tree.by_hand import Action, ByHand, Edit, Mark
from gainratio.model.wording import label_text


def answers_to(page, frame):
    typed = [
        {name: label_text(value) for name, value in row.items() if value is not None}
        for row in frame.to_dicts()
    ]
    return page.evaluate(ASK, typed)


def assert_agrees(page, estimator, frame):
    expected = zip(estimator.predict(frame), estimator.predict_proba(frame), strict=True)
    for answer, (label, probabilities) in zip(answers_to(page, frame), expected, strict=True):
        assert answer["verdict"] == label
        shown = dict(zip(answer["classes"], answer["probabilities"], strict=True))
        assert [shown[name] for name in estimator.classes_] == pytest.approx(
            probabilities, abs=1e-9
        )


def assert_same_reasons(page, estimator, frame):
    explanations = estimator.explain(frame)
    for at, answer in enumerate(answers_to(page, frame)):
        reasons = explanations[at].reasons[:5]
        expected = [[it["text"], pytest.approx(it["contribution"], abs=1e-9)] for it in reasons]
        assert answer["reasons"] == expected
        assert answer["toward"] in str(explanations[at])


@pytest.fixture
def agreeing(visit, tmp_path):
    """The page of a made model, once it has answered these rows as `predict` does."""

    def agreeing(model, **columns):
        save_model(model, tmp_path / "model.json")
        page = visit(to_html(model))
        estimator, frame = gainratio.load(tmp_path / "model.json"), pl.DataFrame(columns)
        assert_agrees(page, estimator, frame)
        assert_same_reasons(page, estimator, frame)
        return page

    return agreeing


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("C45Classifier", {}),
        ("C45Classifier", {"group_values": True, "soft_thresholds": True}),
        ("C45Classifier", {"costs": {("high", "low"): 9, ("high", "middle"): 4}}),
        ("ID3Classifier", {}),
        ("RiskTreeClassifier", {"class_weight": {"high": 3}}),
        ("C45Classifier", {"positive": "high", "min_recall": 0.7}),
        ("C45RulesClassifier", {"group_values": True}),
        ("C45RulesClassifier", {"costs": {("high", "low"): 9, ("high", "middle"): 4}}),
        ("CompactTreeClassifier", {}),
        ("RiskTreeClassifier", {}),
        ("BoostedC45Classifier", {"n_estimators": 3}),
    ],
)
def test_random_answers_agree_with_predict(visit_in_each, name, settings):
    estimator = getattr(gainratio, name)(**settings).fit(*mixed_table(0, 150))
    rows, _ = mixed_table(1, 60)
    tested = [rows.columns[at] for at in estimator.model_.predictor.used_attributes]
    is_filled_in = pl.any_horizontal(pl.col(tested).cast(str) != "pink")
    rows = rows.filter(is_filled_in).with_columns(pl.col("colour").replace("pink", "never seen"))
    assert len(set(estimator.predict(rows))) > 1
    page = visit_in_each(estimator.to_html())
    assert_agrees(page, estimator, rows)
    assert_same_reasons(page, estimator, rows)


def test_an_ordered_category_and_a_class_set_by_hand_agree(agreeing):
    size = Attribute("size", Kind.CATEGORY, ("S", "M", "L"), is_ordered=True)
    edit, mark = Edit(Action.SET_CLASS, 2, "size > M", "no"), Mark(Action.SET_CLASS, 0)
    root, by_hand = Split(0, [(1, 3), (1, 9)], groups=[0, 0, 1]), ByHand((edit,), {2: mark})
    page = agreeing(made_model([size], root, by_hand=by_hand), size=["S", "M", "L"])
    assert page.locator("#source").text_content() == "From one leaf, whose class was set by hand."
    assert page.locator(".card.lit .line").all_text_contents() == ["All cases", "size > M"]
    assert page.locator(".card.lit .note").text_content() == "class set by hand"
    assert page.locator("#edits li").text_content() == "node 2 (size > M): class set to no"


@pytest.mark.parametrize("skips_empty", [False, True])
def test_unknown_branches_ungrouped_values_and_empty_leaves_agree(agreeing, skips_empty):
    below = Split(1, [(3, 1), (1, 4), (0, 0)])
    above = Split(1, [(5, 1), (1, 2)], groups=[0, -1, 1], unknown=1)
    middle = Split(1, [(1, 6), (2, 1)], groups=[-1, 1, 0])
    root = Split(0, [below, Split(0, [middle, above], 2, bounds=(1.5, 4))], 1, unknown=1)
    colours = [*COLOUR.values, "teal", None]
    xs = [None, -math.inf, 1.0, 1.5, 1.7, 2.0, 3.0, 4.0, math.inf]
    model = made_model([X, COLOUR], made_tree(root, skips_empty))
    rows = [(x, colour) for colour in colours for x in xs if x or colour in COLOUR.values]
    agreeing(model, x=[x for x, _ in rows], colour=[colour for _, colour in rows])


@pytest.mark.parametrize("cut", [0.7, 2e-6])
def test_a_threshold_and_its_neighbours_agree(agreeing, cut):
    model = made_model([X], Split(0, [(1, 0), (0, 1)], threshold=cut))
    page = agreeing(model, x=[math.nextafter(cut, 0), cut, math.nextafter(cut, 1)])
    assert page.locator(".card.leaf.lit .line").text_content() == f"x > {cut}"


@pytest.mark.parametrize(
    ("kind", "reading"), [("time", {}), ("duration", {}), ("duration", {"short_times": "minutes"})]
)
def test_times_of_day_and_durations_agree(agreeing, kind, reading):
    clock = replace(X, kind=Kind(kind), reading=reading)
    model = made_model([clock], Split(0, [(1, 0), (0, 1)], threshold=17 * 3600e6))
    agreeing(model, x=["17:00", "17:01", "17:00:00.5", "5:01:00 pm", "24:58:00", "-18:00:00"])


def test_a_number_that_marked_gaps_in_training_is_unknown(agreeing):
    marked = [replace(attribute, reading={"unknown": ["0"]}) for attribute in (X, COLOUR)]
    root = Split(1, [Split(0, [(1, 0), (0, 3)], 5), (9, 0), (9, 0)])
    page = agreeing(made_model(marked, root), x=[1, 0], colour=["red", "red"])
    assert page.locator("#verdict").text_content() == "yes"


def test_a_chain_of_3000_tests_is_followed_to_its_end(agreeing):
    page = agreeing(made_model([X], chain(3000)), x=[0.0, 1501.0, 2998.5])
    assert page.locator("[aria-selected=true] .line").text_content() == "x <= 2999"
    assert page.locator(".card").count() < 50


def test_a_gap_lights_every_branch_with_its_weight(visit):
    root = Split(1, [Split(0, [(2, 4), (4, 0)], threshold=1), (0, 1), (0, 1)])
    page = visit(to_html(made_model([X, COLOUR], root)))
    page.get_by_label("colour", exact=True).select_option("red")
    assert page.locator("#verdict").text_content() == "no"
    assert page.locator("#probabilities .number").all_text_contents() == ["60.0%", "40.0%"]
    assert page.locator(".card.lit .flow").all_text_contents() == ["60.0%", "40.0%"]
    assert "Knowing x would narrow it down" in page.locator("#source").text_content()
    page.get_by_label("x", exact=True).fill("1")
    lit = page.locator(".card.lit .line")
    assert lit.all_text_contents() == ["All cases", "colour = red", "x <= 1"]
    page.get_by_role("button", name="Clear").click()
    lit.first.wait_for(state="detached")


def test_a_rule_does_not_fire_on_a_gap_and_the_decider_lights_up(agreeing):
    page = agreeing(three_rules(), x=[2.0, None], colour=["red", "red"], flag=[None, True])
    assert page.locator("tr.lit .conditions").text_content() == "flag = true"
    source = page.locator("#source").text_content()
    assert source.startswith("Rule 3, in place 3 of 3, is the first that fits.")
    assert source.endswith("Knowing x could change the answer.")


def test_a_rules_confidence_is_told_from_its_probability(visit):
    page = visit(to_html(made_model([X], made_rules(([Condition(0, above=1.0)], 1, 0.55)))))
    page.fill("#case input", "2")
    assert page.locator("#probabilities .number").all_text_contents() == ["40.0%", "60.0%"]
    assert "confidence of 45.0% counts all the cases" in page.locator("#source").text_content()


def test_the_cheapest_answer_is_told_from_the_likeliest(visit):
    model = made_model([], (8, 2), ("healthy", "sick"))
    page = visit(to_html(replace(model, costs=np.array([[0.0, 1], [10, 0]]))))
    assert page.locator("#verdict").text_content() == "sick"
    assert "cheapest" in page.locator("#source").text_content()


def test_the_cheapest_answer_is_listed_however_unlikely(visit):
    costs = 1 - np.eye(7)
    costs[-1, :-1] = 1000
    page = visit(to_html(made_model([], (9, 8, 7, 6, 5, 4, 1), tuple("abcdefg"), costs=costs)))
    assert page.locator("#verdict").text_content() == "g"
    assert page.locator("#probabilities th").all_text_contents() == list("abcdg")


def test_a_cutoff_is_not_called_a_cost(visit):
    page = visit(to_html(made_model([], (8, 2), cutoff=Cutoff(1, 0.1, 0.8, 0.3))))
    assert page.locator("#verdict").text_content() == "yes"
    assert page.locator("#source").text_content().endswith("above a probability of 10%.")


def test_an_empty_form_gives_no_verdict(visit, golf):
    page = visit(golf.to_html())
    assert page.locator("#verdict").text_content() == "No answer yet"
    assert page.locator("#answer tr").count() == 0


def test_a_column_of_0_and_1_is_asked_as_no_or_yes(visit):
    model = made_model([replace(X, is_yes_no=True)], Split(0, [(1, 0), (0, 1)], 0), ("a", "b"))
    answers = visit(to_html(model)).evaluate(ASK, [{"x": "no"}, {"x": "yes"}])
    assert [(it["verdict"], it["reasons"]) for it in answers] == [
        ("a", [["x = no", pytest.approx(0.5)]]),
        ("b", [["x = yes", pytest.approx(0.5)]]),
    ]
