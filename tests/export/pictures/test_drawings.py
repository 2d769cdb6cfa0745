"""SVG, DOT and the notebook view."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_models import COLOUR, DAY, Split, X, chain, made_model, made_rules, made_tree
from pictured import (
    AWKWARD_CLASSES,
    AWKWARD_CONDITIONS,
    SVG,
    awkward_model,
    mixed_table,
    svg_caption,
    svg_cards,
    three_rules,
    wide_model,
)

from gainratio import C45Classifier, GainratioError
from gainratio.export.picture.dot import to_dot
from gainratio.export.picture.svg import to_svg
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Ensemble
from gainratio.model.schema import Attribute, Kind
from gainratio.model.tree.by_hand import Action, ByHand, Edit, Mark


def heads(svg):
    return [card[0] for card in svg_cards(svg)]


def graphviz_boxes(dot):
    """The lines that Graphviz draws in each box."""
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not on PATH")
    done = subprocess.run(["dot", "-Tjson"], input=dot.encode(), capture_output=True, check=True)
    assert done.stderr == b""
    boxes = json.loads(done.stdout)["objects"]
    return [[step["text"] for step in box["_ldraw_"] if "text" in step] for box in boxes]


def test_a_small_tree_is_drawn_whole(golf):
    assert sorted(svg_cards(golf.to_svg())) == [
        ["All cases", "Play", "64.3%", "14 cases"],
        ["humidity <= 75", "Play", "100%", "2 cases"],
        ["humidity > 75", "Don't Play", "100%", "3 cases"],
        ["outlook = overcast", "Play", "100%", "4 cases"],
        ["outlook = rain", "Play", "60%", "5 cases"],
        ["outlook = sunny", "Don't Play", "60%", "5 cases"],
        ["windy = false", "Play", "100%", "3 cases"],
        ["windy = true", "Don't Play", "100%", "2 cases"],
    ]
    assert svg_caption(golf.to_svg()) == "5 leaves, depth 2"


def test_graphviz_draws_the_same_cards(golf):
    boxes = graphviz_boxes(golf.to_dot())
    assert [box[0] for box in boxes] == heads(golf.to_svg())
    assert boxes[0] == ["All cases", "Play (64.3%) · 14 cases"]
    assert golf.to_dot().count("->") == 7


def test_a_notebook_shows_the_picture_with_nothing_that_leaks_into_the_page(golf):
    bundle = golf._repr_mimebundle_()
    assert golf.to_svg() in bundle["text/html"]
    assert not re.search("<style|<script| id=| class=", bundle["text/html"])


def test_a_folded_card_names_the_node_that_opens_it():
    model = made_model([X], chain(5))
    top = to_svg(model, max_depth=2)
    assert svg_cards(top)[-1][-1] == "4 leaves folded · node 4"
    assert svg_caption(top) == "6 leaves, depth 5 · 4 leaves folded away"
    below = to_svg(model, node=4, max_depth=1)
    assert heads(below) == ["x > 1", "x <= 2", "x > 2"]
    assert svg_caption(below) == "Subtree at node 4: 4 of 6 leaves · 3 leaves folded away"


def test_empty_branches_share_a_card():
    root = Split(0, [(0, 0), (1, 3), (0, 0)])
    cards = svg_cards(to_svg(made_model([COLOUR], root)))
    assert cards[2:] == [["colour in {red, grey}", "yes", "no cases"]]
    id3 = svg_cards(to_svg(made_model([COLOUR], made_tree(root, skips_empty=True))))
    assert id3[2:] == [["colour in {red, grey}", "no cases", "treated as unknown"]]


def test_groups_unknown_branches_dates_and_soft_thresholds_are_spelled_out():
    soft = Split(1, [(2, 0), (0, 2)], threshold=5, bounds=(4.5, 7))
    dated = Split(2, [(2, 0), (0, 2)], threshold=19_753, unknown=0)
    model = made_model([COLOUR, X, DAY], Split(0, [soft, dated], groups=[0, 1, 0], unknown=1))
    cards = svg_cards(to_svg(model))
    assert [card[0] for card in cards[1:]] == [
        "colour in {red, grey}",
        "x <= 5",
        "x > 5",
        "colour = green or unknown",
        "day <= 2024-01-31 or unknown",
        "day > 2024-01-31",
    ]
    assert cards[2][-1] == cards[3][-1] == "soft from 4.5 to 7"


def test_a_long_condition_breaks_between_words_and_before_its_sign():
    status = Attribute("marital-status", Kind.CATEGORY, ("Married-spouse-absent", "Single"))
    cards = svg_cards(
        to_svg(made_model([status, X], Split(0, [(1, 0), Split(1, [(1, 0)] * 2, 0)])))
    )
    assert cards[1][:2] == ["marital-status ", "= Married-spouse-absent"]


QUESTION = "Thinking about your most recent visit to our store, how good was the {} on that day?"


@pytest.mark.parametrize("draw", [to_svg, to_dot])
def test_a_long_name_is_shortened_and_never_the_sign_the_value_or_the_class(draw):
    answers = ("More than once a month, but not every week", "More than once a month, or weekly")
    staff = Attribute(QUESTION.format("staff"), Kind.CATEGORY, answers)
    floor = Attribute(QUESTION.format("floor"), Kind.TIMESTAMP)
    classes = tuple(
        f"Customer is very likely, by all that we know, to {it}" for it in ("go", "stay")
    )
    root = Split(0, [Split(1, [(1, 0), (0, 1)], threshold=1.7e15), (0, 1)])
    drawn = draw(made_model([staff, floor], root, classes))
    cards = ["".join(it) for it in (svg_cards if draw is to_svg else graphviz_boxes)(drawn)]
    assert re.search(f"staff.* = {answers[0]}", cards[1])
    assert re.search(r"floor.* <= 2023-11-14 22:13:20.*go", cards[2])
    assert re.search(r"floor.* > 2023-11-14 22:13:20.*stay", cards[3])
    assert re.search(f"staff.* = {answers[1]}", cards[4])
    assert not any("recent visit" in card for card in cards)


@given(
    st.lists(
        st.lists(st.sampled_from(["a" * 20, "b ", "word " * 9, "c"])).map("".join), unique=True
    )
)
def test_classes_that_differ_never_look_alike(names):
    classes = (*names, "x", "y")
    root = Split(0, np.eye(len(classes)).tolist())
    values = Attribute("v", Kind.CATEGORY, tuple(map(str, range(len(classes)))))
    cards = svg_cards(to_svg(made_model([values], root, classes), max_depth=1))[1:]
    assert len({"".join(card[1:]) for card in cards}) == len(classes)


def test_a_model_made_for_ranking_shows_each_leafs_chance():
    model = made_model([X], Split(0, [(99, 1), (7, 3)], threshold=0))
    svg = to_svg(replace(model, options=replace(model.options, positive="yes")))
    assert [card[-1] for card in svg_cards(svg)[1:]] == [
        "1.0% chance of yes",
        "30.0% chance of yes",
    ]


def test_edits_are_marked_and_nodes_can_be_numbered():
    by_hand = ByHand((Edit(Action.PRUNE, 2, "x > 0"),), {2: Mark(Action.PRUNE)})
    model = made_model([X], chain(1), by_hand=by_hand)
    assert svg_cards(to_svg(model))[2][-1] == "pruned by hand"
    assert graphviz_boxes(to_dot(model))[2][-1] == "pruned by hand"
    numbers = [card[-1] for card in svg_cards(to_svg(model, numbers=True))]
    assert numbers == ["node 0", "node 1", "node 2"]


def test_a_leaf_set_to_a_new_class_keeps_its_true_rate():
    table, classes = pl.DataFrame({"x": range(40)}), ["no"] * 25 + ["yes"] * 15
    editor = C45Classifier(positive="yes").fit(table, classes).edit(table, classes)
    editor.set_class(2, "refer")
    card = ["x > 24", "refer", "15 cases", "100.0% chance of yes", "class set by hand"]
    assert svg_cards(editor.finish().to_svg())[2] == card


def test_with_costs_a_card_shows_the_cheapest_class():
    model = made_model([], (8, 2), ("healthy", "sick"), costs=np.array([[0.0, 1], [10, 0]]))
    assert svg_cards(to_svg(model)) == [["All cases", "sick", "20%", "10 cases"]]
    assert "cheapest" in svg_caption(to_svg(model))


def test_rules_are_drawn_in_the_order_that_they_are_tried():
    cards = svg_cards(to_svg(three_rules()))
    assert cards[1][:3] == ["1 < x <= 5", "and colour = red", "yes"]
    assert cards[1][-1] == "Rule 1 · confidence 80.0%"
    assert [card[0] for card in cards[2:]] == [
        "colour in {green, grey}",
        "flag = true",
        "Otherwise",
    ]
    assert len(graphviz_boxes(to_dot(three_rules()))) == 5


def test_many_rules_are_folded():
    model = made_model([X], made_rules(*(([Condition(0, up_to=n)], 1, 0.1) for n in range(100))))
    assert heads(to_svg(model))[-3:] == ["x <= 9", "90 more rules", "Otherwise"]
    assert len(heads(to_svg(model, max_depth=100))) == 102


@pytest.mark.parametrize("draw", [to_svg, to_dot])
@pytest.mark.parametrize(
    ("predictor", "choice", "cause"),
    [
        (chain(2), {"node": 5}, "node must be from 0 to 4, not 5"),
        (chain(2), {"max_depth": 1.5}, "max_depth must be a whole number"),
        (made_rules(), {"node": 1}, "a rule set has no subtrees"),
        (Ensemble((made_tree(chain(2)),), (1.0,)), {}, "no sense for a boosted model"),
    ],
)
def test_refusals_name_the_cause(draw, predictor, choice, cause):
    with pytest.raises(GainratioError, match=cause):
        draw(made_model([X], predictor), **choice)


def test_a_chain_of_3000_tests_is_drawn():
    model = made_model([X], chain(3000))
    assert svg_caption(to_svg(model)).endswith("2,998 leaves folded away")
    assert len(heads(to_svg(model, max_depth=3000))) == 6001
    assert to_dot(model, max_depth=3000).count("->") == 6000
    assert heads(to_svg(model, node=5999)) == ["2998 < x <= 2999"]


@pytest.mark.parametrize("rules", [False, True])
def test_awkward_text_is_shown_unchanged(rules):
    model = awkward_model(rules)
    cards = svg_cards(to_svg(model))[1:5]
    assert [card[0] for card in cards] == AWKWARD_CONDITIONS
    assert tuple(card[1] for card in cards[:2]) == AWKWARD_CLASSES
    boxes = graphviz_boxes(to_dot(model))[1:5]
    assert [box[0] for box in boxes] == AWKWARD_CONDITIONS
    assert tuple(box[1].split()[0] for box in boxes[:2]) == AWKWARD_CLASSES


@given(st.text(st.characters(exclude_categories=()), max_size=300))
def test_any_text_gives_valid_xml(text):
    model = made_model([Attribute(text, Kind.NUMBER)], chain(1), (text, "other"))
    model = replace(model, schema=replace(model.schema, target=replace(COLOUR, name=text)))
    assert len(svg_cards(to_svg(model).encode())) == 3


@pytest.mark.parametrize("cut", [0.7, 0.1 + 0.2, 2e-6, 2.0000001e-6, 2.0**24 + 1])
def test_a_printed_threshold_is_the_one_in_force(cut):
    model = made_model([X], Split(0, [(1, 0), (0, 1)], threshold=cut))
    assert float(heads(to_svg(model))[1].removeprefix("x <= ")) == cut
    assert float(re.search(r"x <= (.*?)\\l", to_dot(model))[1]) == cut


def test_5000_leaves_under_a_60_way_test_stay_readable():
    model = wide_model()
    svg = to_svg(model)
    picture, cards = ElementTree.fromstring(svg), svg_cards(svg)
    assert int(picture.get("width")) < 1100
    assert int(picture.get("height")) < 1400
    assert svg_caption(svg) == "5,040 leaves, depth 8 · 5,040 leaves folded away"
    assert "region = r59" in heads(svg)
    assert cards[-1][0] == "52 more branches of region"
    folded = re.findall(r">([\d,]+) leaves folded(?:<| · node)", svg)
    assert sum(int(count.replace(",", "")) for count in folded) == 5040
    assert len(graphviz_boxes(to_dot(model))) == len(cards)


def test_the_root_opens_however_many_branches_it_has():
    for n in range(2, 30):
        region = Attribute("region", Kind.CATEGORY, tuple(map(str, range(n))))
        children = [(0, 0), *(Split(1, [chain(1), chain(9)], 0.5) for _ in range(n - 1))]
        assert len(heads(to_svg(made_model([region, X], Split(0, children))))) > min(n, 10)


@given(st.integers(0, 99), st.sampled_from([None, 2, 50]))
def test_cards_never_overlap(seed, max_depth):
    model = C45Classifier(pruning=None, group_values=seed % 2 == 0).fit(*mixed_table(seed, 40))
    picture = ElementTree.fromstring(model.to_svg(max_depth=max_depth))
    spans = []
    for group in picture.iter(f"{SVG}g"):
        x, top = map(float, re.findall(r"[-\d.]+", group.get("transform")))
        spans.append((x, top, top + float(group.find(f"{SVG}rect").get("height"))))
    assert max(bottom for *_, bottom in spans) < int(picture.get("height"))
    for (x, top, bottom), (other_x, other_top, other_bottom) in combinations(spans, 2):
        assert x != other_x or bottom < other_top or other_bottom < top
