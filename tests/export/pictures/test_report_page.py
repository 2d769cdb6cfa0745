"""Reading the report in a browser: folding, finding, sorting, the keyboard and small screens."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from made_models import MOMENT, Split, X, chain, made_model, made_rules, made_tree
from pictured import (
    AWKWARD_CLASSES,
    AWKWARD_CONDITIONS,
    AWKWARD_NAME,
    AWKWARD_VALUES,
    awkward_model,
    halving,
    mixed_table,
    three_rules,
    wide_model,
)

from gainratio import C45Classifier
from gainratio.export.picture.svg import to_svg
from gainratio.export.report import to_html
from gainratio.model.evaluation import Evaluation
from gainratio.model.fitted import Ensemble
from gainratio.model.schema import Attribute, Kind


def conditions(page):
    return page.locator(".card").evaluate_all("cards => cards.map((card) => card.title)")


def selected(page):
    return page.locator("[aria-selected=true]").get_attribute("title")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def is_within(inner, outer):
    inner, outer = inner.bounding_box(), outer.bounding_box()
    return all(
        outer[start] <= inner[start] and inner[start] + inner[size] <= outer[start] + outer[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def long_winded_model():
    values = ("W" * 60, "a value of very many words, " * 9, "dk-brown-blk-bdghnopqu", "東京" * 20)
    soft = Split(1, [(1e6, 1), (1, 2e6)], threshold=1.7e15 + 1, bounds=(1.6e15 + 1, 1.8e15 + 1))
    attributes = [Attribute("unbroken_" * 9, Kind.CATEGORY, values), MOMENT]
    model = made_model(attributes, Split(0, [soft, (1, 0), (0, 1), (1, 2)]), ("M" * 50, "no " * 30))
    return replace(model, training=Evaluation.from_confusion(((1e6, 2), (3, 2e6))))


def test_folding_by_mouse(visit, golf):
    page = visit(golf.to_html())
    assert len(conditions(page)) == 8
    page.get_by_title("outlook = sunny").locator(".knob").click()
    assert "humidity <= 75" not in conditions(page)
    assert page.locator("#folded").text_content() == "2 of 5 leaves are folded away."
    for button, cards in [("Fold", 4), ("Fold", 1), ("Unfold", 4), ("Reset", 8)]:
        click(page, button)
        assert len(conditions(page)) == cards


def test_the_keyboard_reaches_the_tree_and_the_form(visit):
    page = visit(to_html(made_model([X], chain(9))))
    press(page, *["Tab"] * 14)
    assert page.evaluate("document.activeElement.role") == "tree"
    press(page, "ArrowDown", "ArrowDown")
    assert selected(page) == "x > 0"
    press(page, "ArrowLeft")
    assert conditions(page) == ["All cases", "x <= 0", "x > 0"]
    press(page, "Enter", *["End", "ArrowRight"] * 9)
    assert selected(page) == "x > 8"
    assert is_within(page.locator("[aria-selected=true]"), page.locator("#viewport"))
    press(page, "Home", "Tab", "Tab", "Tab", "5")
    assert page.locator("#verdict").text_content() == "yes"
    assert selected(page) == "x <= 5"


def test_zooming_and_dragging(visit):
    page = visit(to_html(wide_model()))
    card = page.get_by_title("region = r56", exact=True)
    width = card.bounding_box()["width"]
    for _ in range(2):
        click(page, "Zoom in")
    before = card.bounding_box()
    assert before["width"] == pytest.approx(width * 1.25**2, abs=0.1)
    cards = conditions(page)
    page.mouse.move(before["x"] + 20, before["y"] + 20)
    page.mouse.down()
    page.mouse.move(before["x"] + 20, before["y"] - 20, steps=4)
    page.mouse.up()
    assert card.bounding_box()["y"] == pytest.approx(before["y"] - 40, abs=1)
    assert conditions(page) == cards
    click(page, "Fit")
    assert is_within(page.locator("#extent"), page.locator("#viewport"))


def test_5000_leaves_open_readably_and_search_reaches_what_is_folded(visit):
    page = visit(to_html(wide_model()))
    assert page.locator("#folded").text_content() == "5,040 of 5,040 leaves are folded away."
    assert is_within(page.locator("#extent"), page.locator("#viewport"))
    assert page.locator(".card").first.bounding_box()["width"] > 150
    assert "52 more branches of region" in conditions(page)
    page.get_by_role("searchbox").fill("ION = r1")
    assert (page.locator("#found").text_content(), selected(page)) == ("1 of 11", "region = r19")
    press(page, "Enter")
    assert (page.locator("#found").text_content(), selected(page)) == ("2 of 11", "region = r18")
    assert is_within(page.locator("[aria-selected=true]"), page.locator("#viewport"))
    page.get_by_role("searchbox").fill("nowhere")
    assert page.locator("#found").text_content() == "No match"


def test_a_wholly_unfolded_tree_draws_only_what_is_in_sight(visit):
    page = visit(to_html(wide_model()))
    click(page, "All")
    assert page.locator("#folded").text_content() == ""
    assert 0 < len(conditions(page)) < 200
    page.locator("#viewport").press("End")
    assert selected(page) == "x > 83"
    assert is_within(page.locator("[aria-selected=true]"), page.locator("#viewport"))


def test_rules_sort_by_keyboard_and_filter_with_the_default_last(visit):
    page = visit(to_html(three_rules()))
    firsts = page.locator("tr:visible .conditions div:first-child")
    page.get_by_role("button", name="Confidence").focus()
    press(page, "Enter")
    ascending = ["flag = true", "1 < x <= 5", "colour in {green, grey}"]
    assert firsts.all_text_contents() == [*ascending, "Otherwise"]
    press(page, "Enter")
    assert firsts.all_text_contents() == [*ascending[::-1], "Otherwise"]
    page.get_by_role("searchbox").fill("flag")
    assert firsts.all_text_contents() == ["flag = true", "Otherwise"]


@pytest.mark.parametrize("rules", [False, True])
def test_awkward_text_is_shown_unchanged(visit, rules):
    page = visit(to_html(awkward_model(rules), title="<b>&amp;"))
    assert page.title() == page.locator("h1").inner_text() == "<b>&amp;"
    if rules:
        assert page.locator(".conditions").all_inner_texts()[:4] == AWKWARD_CONDITIONS
    else:
        cards = page.locator(".card").all()[1:]
        shown = ["".join(card.locator(".line").all_inner_texts()) for card in cards]
        assert shown == AWKWARD_CONDITIONS
    assert page.locator("#case label").inner_text() == AWKWARD_NAME
    assert tuple(page.locator("option").all_text_contents()[1:]) == AWKWARD_VALUES
    page.select_option("#case select", index=1)
    assert tuple(page.locator("#probabilities th").all_inner_texts()) == AWKWARD_CLASSES


@pytest.mark.parametrize(
    "model",
    [
        long_winded_model(),
        three_rules(),
        made_model([X], (1, 0)),
        made_model([X], made_rules()),
        made_model([X], Ensemble((made_tree(chain(2)), made_tree((1, 2))), (0.7, 0.3))),
        made_model([X], chain(3), size_curve=((1, 0.5), (2, 0.31), (4, 0.2), (900, 0.24))),
    ],
    ids=["long text", "rules", "one leaf", "no rules", "boosted", "curve"],
)
def test_nothing_is_wider_than_a_phone(visit, model):
    page = visit(to_html(model), width=320, height=640, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator("#verdict").is_visible()


def test_cards_never_overlap(visit):
    page = visit(C45Classifier(pruning=None).fit(*mixed_table(0, 150)).to_html())
    for _ in range(3):
        click(page, "Unfold")
    boxes = page.locator(".card").evaluate_all("all => all.map((c) => c.getBoundingClientRect())")
    spans = sorted((box["left"], box["top"], box["bottom"]) for box in boxes)
    assert len(spans) > 30
    assert all(x != next_x or bottom < top for (x, _, bottom), (next_x, top, _) in pairwise(spans))


def test_text_stays_inside_its_card(visit):
    page = visit(to_html(long_winded_model()))
    click(page, "Unfold")
    overflowing = (
        "parts => parts.filter((p) => p.scrollWidth > p.clientWidth).map((p) => p.innerText)"
    )
    assert page.locator(".card > div").evaluate_all(overflowing) == []
    page = visit(f"<link rel=icon href=data:,>{to_svg(long_winded_model())}")
    for card in page.locator("g").all():
        frame = card.locator("rect").first
        assert all(is_within(text, frame) for text in card.locator("text:visible").all())


def test_without_scripts_the_picture_and_the_figures_remain(visit):
    table, classes = mixed_table(0, 60)
    html = C45Classifier().fit(table, classes).to_html(table, classes)
    page = visit(html, java_script_enabled=False)
    assert page.locator("#paper").is_visible()
    assert page.locator(".matrix").is_visible()
    assert not page.locator("#try").is_visible()


BOX = "selector => document.querySelector(selector).getBoundingClientRect().toJSON()"
CLICK = "ids => ids.forEach((id) => document.getElementById(id).click())"
SEARCH = """text => {
  const field = Object.assign(document.querySelector("#search"), { value: text });
  field.dispatchEvent(new Event("input"));
  return document.querySelector("#found").textContent;
}"""
SELECTED = "[aria-selected=true]"


def is_inside(page, inner, outer):
    inner, outer = page.evaluate(BOX, inner), page.evaluate(BOX, outer)
    starts = all(outer[side] <= inner[side] for side in ("left", "top"))
    return starts and all(inner[side] <= outer[side] for side in ("right", "bottom"))


@pytest.mark.parametrize("width", [1366, 390])
def test_fit_fits_a_tree_of_any_size(visit_in_each, width):
    page = visit_in_each(to_html(made_model([X], halving(0, 130))), width=width)
    assert page.evaluate("() => document.documentElement.scrollWidth") <= width
    page.evaluate(CLICK, ["unfold-all", "fit"])
    assert page.evaluate("() => document.querySelectorAll('.card').length") == 259
    assert is_inside(page, "#extent", "#viewport")


def test_a_match_is_in_the_window_and_zooming_keeps_it_in_sight(visit_in_each):
    page = visit_in_each(to_html(made_model([X], halving(0, 64))), height=600)
    page.evaluate(CLICK, ["unfold-all"])
    assert page.evaluate(SEARCH, "x > 63") == "1 of 1"
    box = page.evaluate(BOX, SELECTED)
    assert 0 <= box["top"] < box["bottom"] <= 600
    page.evaluate("() => document.querySelector('#viewport').focus()")
    press(page, *"++++")
    assert page.evaluate(BOX, SELECTED)["width"] > 2 * box["width"]
    assert is_inside(page, SELECTED, "#viewport")


def test_a_double_click_does_what_one_click_does(visit_in_each):
    page = visit_in_each(to_html(made_model([X], halving(0, 8))))
    page.evaluate(CLICK, ["fold", "fold"])
    box = page.evaluate(BOX, "[title='x > 4'] .knob")
    page.mouse.click(box["x"] + 10, box["y"] + 10, click_count=2)
    assert page.evaluate("() => document.querySelectorAll('.card').length") == 5


@pytest.mark.parametrize("rules", [False, True])
def test_search_takes_a_column_a_value_or_both(visit, rules):
    sex = Attribute("sex", Kind.CATEGORY, ("Male", "Female"))
    job = Attribute("job", Kind.CATEGORY, ("managerial", "clerk", "cook"))
    by_job = Split(2, [(1, 0), (0, 1)], groups=[0, 1, 0])
    predictor = Split(0, [Split(1, [(1, 0), (0, 1)], 30), by_job])
    if rules:
        conditions = [each for node in range(3) for each in made_tree(predictor).conditions(node)]
        predictor = made_rules(*(([condition], 1, 0.1) for condition in conditions))
    page = visit(to_html(made_model([sex, replace(X, name="age"), job], predictor)))
    matches = {"age": 2, "sex=Male": 1, "male": 1, "mal": 2, "job = cook": 1, "age>30": 1}
    for text, count in (matches | ({"Rule 5": 1} if rules else {})).items():
        assert page.evaluate(SEARCH, text) == (f"{count} of 6" if rules else f"1 of {count}"), text


def test_a_phone_gets_readable_cards_and_a_sign_of_more(visit):
    page = visit(to_html(made_model([X], chain(40))), width=360, height=640, has_touch=True)
    assert page.locator(".card").first.bounding_box()["width"] >= 190
    assert page.locator(".knob").first.bounding_box()["height"] >= 30
    assert page.locator("#further").is_visible()
    page.evaluate(SEARCH, "x > 39")
    assert page.locator("#selected b").text_content() == "x > 39"
    assert is_inside(page, "#selected b", "#selected")
    page.locator("#further").wait_for(state="hidden")


def test_four_long_class_names_leave_the_matrix_whole(visit):
    classes = tuple(f"Customer is likely to {it}" for it in ("renew", "leave", "complain", "wait"))
    model = made_model(
        [], (1, 2, 3, 4), classes, training=Evaluation.from_confusion(np.eye(4) * 99)
    )
    for width in (1366, 900, 480):
        assert is_inside(visit(to_html(model), width=width), ".matrix", "#evaluation")


def test_a_sign_and_its_number_follow_a_hebrew_name(visit_in_each):
    model = made_model([replace(X, name="הכנסה חודשית ממוצעת של משק הבית")], chain(1))
    tests = model.predictor.tests._replace(threshold=np.array([-5, np.nan, np.nan]))
    page = visit_in_each(to_html(replace(model, predictor=replace(model.predictor, tests=tests))))
    as_seen = """() => {
      const text = [...document.querySelectorAll("#card-1 .line")].at(-1).firstChild;
      const left = (at) => {
        const range = new Range();
        range.setStart(text, at);
        range.setEnd(text, at + 1);
        return range.getBoundingClientRect().left;
      };
      const letters = [...text.data].map((letter, at) => [letter, left(at)]);
      return letters.sort(([, a], [, b]) => a - b).map(([letter]) => letter).join("");
    }"""
    assert page.evaluate(as_seen).endswith("<= -5")


def test_leaves_can_be_coloured_by_risk(visit):
    page = visit(to_html(made_model([X], Split(0, [(99, 1), (7, 3)], threshold=0))))
    colours = "cards => cards.map((card) => getComputedStyle(card).backgroundColor)"
    assert len(set(page.locator(".card.leaf").evaluate_all(colours))) == 1
    page.get_by_label("Colour leaves by the chance of “yes”").check()
    assert len(set(page.locator(".card.leaf").evaluate_all(colours))) == 2


def test_a_card_is_rounded_as_in_the_picture(visit):
    """Python rounds a half to the even neighbour, and JavaScript rounds it up."""
    model = made_model([X], Split(0, [(100.5, 0), (13, 3)], threshold=1))
    cards = visit(to_html(model)).locator(".card")
    for index, text in [(1, "100 cases"), (2, "81.2%")]:
        assert f">{text}<" in to_svg(model)
        assert text in cards.nth(index).inner_text()
