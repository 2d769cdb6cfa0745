import re
from dataclasses import replace

import numpy as np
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

from gainratio.export.text import model_text
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Ensemble
from gainratio.model.schema import Attribute, Kind

SIDES = [(3, 0), (1, 4)]


def lines(attributes, predictor, max_depth=None, **fields):
    return model_text(made_model(attributes, predictor, **fields), max_depth=max_depth).split("\n")


def test_leaves_come_before_subtrees():
    assert lines([X, FLAG], Split(0, [Split(1, SIDES), (0, 2)], threshold=0.7)) == [
        "x > 0.7 : yes (2.0)",
        "x <= 0.7 :",
        "|   flag = false: no (3.0)",
        "|   flag = true: yes (5.0/1.0)",
    ]


def test_a_lone_leaf():
    assert lines([X], (8, 2)) == ["no (10.0/2.0)"]


def test_thresholds_are_exact_and_in_the_columns_own_units():
    assert lines([X], Split(0, SIDES, threshold=2**24 + 1))[0] == "x <= 16777217 : no (3.0)"
    assert lines([MOMENT], Split(0, SIDES, threshold=61e6))[0].startswith(
        "moment <= 1970-01-01 00:01:01 :"
    )
    soft = Split(0, SIDES, threshold=9, bounds=(7.5, 11.2))
    assert lines([DAY], soft)[0] == "day <= 1970-01-10 [1970-01-08,1970-01-12]: no (3.0)"


def test_id3_shows_empty_branches_and_the_counts_of_mixed_leaves():
    assert lines([COLOUR], made_tree(Split(0, [*SIDES, (0, 0)]), skips_empty=True)) == [
        "colour = red: no (3.0)",
        "colour = green: yes (5.0/1.0) [no 1, yes 4]",
        "colour = grey: (no cases)",
    ]


def test_the_branch_that_takes_unknown_values_says_so():
    assert lines([X], Split(0, SIDES, threshold=1, unknown=1))[1].startswith("x > 1 or unknown :")
    grouped = Split(0, SIDES, groups=[0, 1, 0], unknown=0)
    assert lines([COLOUR], grouped)[0] == "colour in {red,grey} or unknown: no (3.0)"
    only_unknown = Split(0, SIDES, groups=[0, 0, 0], unknown=1)
    assert lines([COLOUR], only_unknown)[1].startswith("colour is unknown:")


def test_a_long_group_wraps_under_its_first_value_and_loses_none():
    town = Attribute("town", Kind.CATEGORY, tuple(f"town-{n}" for n in range(41)))
    *wrapped, last = lines([town], Split(0, SIDES, groups=[0] * 40 + [1]))
    assert last == "town = town-40: yes (5.0/1.0)"
    assert all(line.index("town-") == len("town in {") and len(line) <= 80 for line in wrapped)
    assert tuple(re.findall(r"town-\d+", "".join(wrapped))) == town.values[:40]


def test_a_deep_chain_is_broken_into_subtrees_that_fit_the_page():
    printed = lines([X], chain(3000))
    text = "\n".join(printed)
    assert len(re.findall(r" (no|yes) \(", text)) == 3001
    assert max(map(len, printed)) < 90
    assert re.findall(r":\[S(\d+)\]", text) == re.findall(r"Subtree \[S(\d+)\]", text) != []


def test_a_depth_limit_counts_what_it_folds_even_across_subtrees():
    assert lines([X], chain(5), max_depth=0) == ["[6 leaves folded: 6.0 cases, class no]"]
    text = "\n".join(lines([X], chain(100), max_depth=40))
    assert "Subtree [S2]" in text
    assert text.endswith("x > 39 : [61 leaves folded: 61.0 cases, class yes]")


def test_control_characters_are_spelt_out():
    odd = Attribute("a\nb", Kind.CATEGORY, ("\x1b[2J", "日本"))
    assert lines([odd], Split(0, SIDES), classes=("n\ro", "yes")) == [
        r"a\nb = \x1b[2J: n\ro (3.0)",
        r"a\nb = 日本: yes (5.0/1.0)",
    ]


def test_rules():
    conditions = [Condition(0, above=-1.5), Condition(1, values=(0, 2), grouped=True)]
    assert lines([X, COLOUR], made_rules((conditions, 1, 0.25))) == [
        "Rule 1:",
        "    \tx > -1.5",
        "    \tcolour in {red, grey}",
        "\t->  class yes  [75.0%]",
        "",
        "Default class: no",
    ]


def test_costs_show_the_class_that_is_predicted():
    costs = np.array([[0, 1], [10, 0.0]])
    assert lines([X], (8, 2), costs=costs)[0] == "yes (10.0/8.0)"
    assert "Default class: yes" in lines([X], made_rules(), costs=costs)


def test_boosted_trees_show_their_votes():
    trees = (made_tree((3, 0)), made_tree((0, 2)))
    model = replace(made_model([X], (1, 0)), predictor=Ensemble(trees, (0.75, 0.25)))
    assert model_text(model) == (
        "Tree 1 of 2 (vote 0.750):\n\nno (3.0)\n\n\nTree 2 of 2 (vote 0.250):\n\nyes (2.0)"
    )
