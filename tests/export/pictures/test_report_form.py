"""The report's form, in a browser, against `predict`."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from made_models import COLOUR, DAY, MOMENT, Split, X, chain, made_model, made_tree
from pictured import mixed_table, three_rules

import gainratio
from gainratio.cli.main import main
from gainratio.export.report import to_html
from gainratio.io.model_file import save_model
from gainratio.model.schema import Kind
from gainratio.model.wording import label_text

ASK = """rows => rows.map((row) => {
  for (const label of document.querySelectorAll("#case label")) {
    const field = label.control, text = row[label.textContent] ?? "";
    const choice = [...(field.options ?? [])].find((option) => option.text === text);
    field.value = field.options ? (choice?.value ?? "") : text;
  }
  document.querySelector("#case").dispatchEvent(new Event("input"));
  const shown = [...document.querySelectorAll("#probabilities tr")];
  const verdict = document.querySelector("#verdict").textContent;
  return [verdict, shown.map((row) => Number(row.dataset.probability))];
})"""


def assert_agrees(page, estimator, frame):
    typed = [
        {name: label_text(value) for name, value in row.items() if value is not None}
        for row in frame.to_dicts()
    ]
    verdicts, probabilities = zip(*page.evaluate(ASK, typed), strict=True)
    assert list(verdicts) == estimator.predict(frame).tolist()
    names = page.locator("#probabilities th").all_text_contents()
    order = [names.index(name) for name in estimator.classes_]
    expected = estimator.predict_proba(frame)
    np.testing.assert_allclose(np.array(probabilities)[:, order], expected, rtol=0, atol=1e-9)


@pytest.fixture
def agreeing(visit, tmp_path):
    """The page of a made model, once it has answered these rows as `predict` does."""

    def agreeing(model, **columns):
        save_model(model, tmp_path / "model.json")
        page = visit(to_html(model))
        assert_agrees(page, gainratio.load(tmp_path / "model.json"), pl.DataFrame(columns))
        return page

    return agreeing


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("C45Classifier", {}),
        ("C45Classifier", {"group_values": True, "soft_thresholds": True}),
        ("C45Classifier", {"costs": {("high", "low"): 9, ("high", "middle"): 4}}),
        ("ID3Classifier", {}),
        ("C45RulesClassifier", {"group_values": True}),
        ("C45RulesClassifier", {"costs": {("high", "low"): 9, ("high", "middle"): 4}}),
        ("CompactTreeClassifier", {}),
        ("RiskTreeClassifier", {}),
        ("BoostedC45Classifier", {"n_estimators": 3}),
    ],
)
def test_random_answers_agree_with_predict(visit, name, settings):
    estimator = getattr(gainratio, name)(**settings).fit(*mixed_table(0, 150))
    rows, _ = mixed_table(1, 80)
    rows = rows.with_columns(pl.col("colour").replace("pink", "never seen"))
    assert len(set(estimator.predict(rows))) > 1
    assert_agrees(visit(estimator.to_html()), estimator, rows)


@pytest.mark.parametrize("skips_empty", [False, True])
def test_unknown_branches_ungrouped_values_and_empty_leaves_agree(agreeing, skips_empty):
    below = Split(1, [(3, 1), (1, 4), (0, 0)])
    above = Split(1, [(5, 1), (1, 2)], groups=[0, -1, 1], unknown=1)
    middle = Split(1, [(1, 6), (2, 1)], groups=[-1, 1, 0])
    root = Split(0, [below, Split(0, [middle, above], 2, bounds=(1.5, 4))], 1, unknown=1)
    colours = [*COLOUR.values, "teal", None]
    xs = [None, -math.inf, 1.0, 1.5, 1.7, 2.0, 3.0, 4.0, math.inf]
    model = made_model([X, COLOUR], made_tree(root, skips_empty))
    agreeing(model, x=xs * len(colours), colour=[colour for colour in colours for _ in xs])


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
    agreeing(model, x=["17:00", "17:01", "17:00:00.5", "5:01:00 pm", "24:58:00", "-18:00:00", None])


def test_a_number_that_marked_gaps_in_training_is_unknown(agreeing):
    marked = [replace(attribute, reading={"unknown": ["0"]}) for attribute in (X, COLOUR)]
    root = Split(1, [Split(0, [(1, 0), (0, 3)], 5), (9, 0), (9, 0)])
    page = agreeing(made_model(marked, root), x=[1, 0], colour=["red", "red"])
    assert page.locator("#verdict").text_content() == "yes"


def test_a_chain_of_3000_tests_is_followed_to_its_end(agreeing):
    page = agreeing(made_model([X], chain(3000)), x=[None, 0.0, 1501.0, 2998.5])
    assert page.locator("[aria-selected=true] .line").text_content() == "x <= 2999"
    assert page.locator(".card").count() < 50


def test_a_gap_lights_every_branch_with_its_weight(visit):
    root = Split(1, [Split(0, [(2, 4), (4, 0)], threshold=1), (0, 1), (0, 1)])
    page = visit(to_html(made_model([X, COLOUR], root)))
    page.get_by_label("colour").select_option("red")
    assert page.locator("#verdict").text_content() == "no"
    assert page.locator("#probabilities .number").all_text_contents() == ["60%", "40%"]
    assert page.locator(".card.lit .flow").all_text_contents() == ["60%", "40%"]
    assert "Knowing x would narrow it down" in page.locator("#reason").text_content()
    page.get_by_label("x", exact=True).fill("1")
    lit = page.locator(".card.lit .line")
    assert lit.all_text_contents() == ["All cases", "colour = red", "x <= 1"]
    page.get_by_role("button", name="Clear").click()
    lit.first.wait_for(state="detached")


def test_a_rule_does_not_fire_on_a_gap_and_the_decider_lights_up(agreeing):
    page = agreeing(three_rules(), x=[2.0, None], colour=["red", "red"], flag=[None, True])
    assert page.locator("tr.lit .conditions").text_content() == "flag = true"
    reason = "Rule 3 is the first that fits. Knowing x could change that."
    assert page.locator("#reason").text_content() == reason


def test_the_cheapest_answer_is_told_from_the_likeliest(visit):
    model = made_model([], (8, 2), ("healthy", "sick"))
    page = visit(to_html(replace(model, costs=np.array([[0.0, 1], [10, 0]]))))
    assert page.locator("#verdict").text_content() == "sick"
    assert "cheapest" in page.locator("#reason").text_content()


def test_text_that_cannot_be_read_gets_no_answer(visit):
    root = Split(0, [Split(1, [(1, 0), (0, 1)], 0), Split(2, [(1, 0), (0, 1)], 0)], 0)
    page = visit(to_html(made_model([X, DAY, MOMENT], root)))
    for name, text, wanted in [
        ("x", "1,5", "a number"),
        ("x", "0x10", "a number"),
        ("day", "2023-02-30", "a date"),
        ("moment", "2024-01-31 25:00", "a time"),
    ]:
        field = page.get_by_label(name, exact=True)
        field.fill(text)
        assert page.locator("#verdict").text_content() == "No answer yet"
        assert page.locator("#reason").text_content().startswith(f"{name} takes {wanted}")
        assert field.get_attribute("aria-invalid") == "true"
        field.fill("")


def test_a_percentage_is_typed_as_in_the_file(visit, tmp_path):
    (tmp_path / "t.csv").write_text("rate,y\n" + "7%,low\n57%,high\n" * 4)
    assert main(["train", str(tmp_path / "t.csv"), "-o", str(tmp_path / "m.json")]) == 0
    page = visit(gainratio.load(tmp_path / "m.json").to_html())
    answers = page.evaluate(ASK, [{"rate": text} for text in ("7%", "7.1 %", "0.07", "0.5")])
    assert [verdict for verdict, _ in answers] == ["low", "high", "low", "high"]
    page.fill("#case input", "7")
    assert page.get_attribute("#case input", "aria-invalid") == "true"
