"""`show --class`, and the table of leaves."""

import csv
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from made_models import COLOUR, Split, X, chain, made_model, made_rules
from random_models import Maker

from gainratio._runtime.threads import Workers
from gainratio.cli.main import main
from gainratio.data.encode import encode_rows
from gainratio.errors import GainratioError
from gainratio.export.explanation import Explanations
from gainratio.export.segments import leaf_table
from gainratio.export.statements import class_statement
from gainratio.io.model_file import save_model
from gainratio.model.conditions import Condition
from gainratio.model.wording import condition_text

NO, YES = (1, 0), (0, 1)
BY_COLOUR = Split(1, [(1, 3), (5, 0), (0, 0)])
MODEL = made_model([X, COLOUR], Split(0, [NO, Split(0, [BY_COLOUR, (0, 2)], 45)], -5))
MODEL = replace(MODEL, class_weights=(7.0, 5.0))


def test_a_class_is_an_or_of_ands():
    assert class_statement(MODEL, "yes").splitlines()[:3] == [
        "class = yes if",
        "     (-5 < x <= 45 AND colour = red)",
        "  OR (x > 45)",
    ]


def test_leaves_of_one_test_are_stated_together_and_empty_ones_count():
    assert "  OR (-5 < x <= 45 AND colour in {green, grey})" in class_statement(MODEL, "no")


def test_the_statement_follows_the_costs():
    costly = replace(MODEL, costs=np.array([[0, 10], [1, 0]], float))
    assert class_statement(costly, "yes").splitlines()[1:3] == ["     (x > 45)", ""]


def test_classes_that_always_or_never_hold():
    assert class_statement(made_model([X], YES), "yes") == "class = yes for every row"
    assert class_statement(made_model([X], YES), "no") == "class = no for no row"
    assert class_statement(made_model([X], made_rules()), "yes") == "class = yes for no row"


def test_a_class_is_found_by_its_text_or_refused():
    assert "class = true if" in class_statement(made_model([X], chain(1), (False, True)), "true")
    with pytest.raises(GainratioError, match="no class 'maybe': they are no, yes"):
        class_statement(MODEL, "maybe")


def test_earlier_rules_are_exceptions():
    rules = [([Condition(0, above=above)], label, 0.1) for above, label in [(9, 1), (5, 0), (1, 1)]]
    model = made_model([X], made_rules(*rules))
    assert " ".join(class_statement(model, "no").split()) == (
        "class = no if (x > 5) unless (x > 9) "
        "and for every other row unless an exception above holds, or (x > 1)"
    )


def holds(schema, text, values):
    """Reads a printed condition back."""
    number = next(n for n, it in enumerate(schema.attributes) if it.name in text.split()[:5])
    attribute, value = schema.attributes[number], values[number]
    if np.isnan(value):
        return text.endswith("unknown")
    if attribute.is_categorical:
        own = condition_text(schema, Condition(number, values=(int(value),))).split(" = ")[1]
        listed = text.removesuffix(" or unknown").split(" ", 2)[2]
        return own in listed.removeprefix("{").removesuffix("}").split(", ")
    return eval(text.removesuffix(" or unknown"), {attribute.name: value})


@pytest.mark.parametrize("shape", ["plain", "groups", "id3", "compact"])
def test_an_undivided_row_meets_the_statement_of_its_class_alone(shape):
    checked = 0
    for seed in range(40):
        maker = Maker(f"stated {shape} {seed}")
        model = maker.model(shape)
        if {2, 3} & set(model.predictor.used_attributes):  # `holds` reads no dates
            continue
        frame = maker.rows(40).fill_nan(None)
        rows, schema = encode_rows(model.schema, frame), model.schema
        values = rows.values(range(frame.width), 0, len(frame)).T
        lines = {label: class_statement(model, label).splitlines() for label in schema.classes}
        for explanation, row in zip(Explanations(model, rows, Workers(1)), values, strict=True):
            met = [
                label
                for label in schema.classes
                for line in lines[label]
                if line[5:6] == "("
                and all(holds(schema, text, row) for text in line[6:-1].split(" AND "))
            ]
            assert met == [explanation.prediction] or (shape != "compact" and not met)
            assert not (met and explanation.divided_at)
            assert met or shape != "plain" or np.isnan(row).any()
            checked += len(met)
    assert checked > 50


def test_the_table_has_a_row_for_each_leaf_that_holds_cases():
    table = leaf_table(MODEL)
    assert table.columns[:6] == ["leaf", "conditions", "prediction", "cases", "class_rate", "lift"]
    assert table["cases"].to_list() == [1, 4, 5, 2]
    assert table.row(1) == pytest.approx(
        (5, "-5 < x <= 45 and colour = red", "yes", 4, 0.75, 0.75 / (5 / 12), 0.25, 0.75)
    )


def test_the_table_of_rules_ends_with_the_default():
    model = made_model([X], made_rules(([Condition(0, above=1), Condition(0, up_to=2)], 1, 0.1)))
    assert leaf_table(model).select("rule", "conditions", "prediction").rows() == [
        (1, "1 < x <= 2", "yes"),
        (0, "no rule applies", "no"),
    ]


def test_a_chain_3000_tests_deep():
    """Field case 14."""
    model = made_model([X], chain(3000))
    assert leaf_table(model)["conditions"][-2] == "2998 < x <= 2999"
    assert class_statement(model, "no").count("(") == 1500


def test_a_spreadsheet_never_runs_the_text_as_a_formula(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(made_model([X, COLOUR], MODEL.predictor, ("=1+1", "-1")), "model.json")
    for name in ("leaves.csv", "leaves.xlsx"):
        assert main(["export", "model.json", "-o", name]) == 0
    rows = list(csv.reader((tmp_path / "leaves.csv").read_text().splitlines()))
    assert rows[1][1:3] == ["x <= -5", "'=1+1"]
    assert rows[2][1:3] == ["'-5 < x <= 45 and colour = red", "-1"]
    cell = openpyxl.load_workbook("leaves.xlsx").active["C2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
