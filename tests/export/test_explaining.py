import json

import numpy as np
import polars as pl
import pytest
from made_models import COLOUR, DAY, Split, X, chain, leaf_paths, made_model, made_rules, made_tree
from random_models import Maker

from gainratio._runtime.threads import Workers
from gainratio.cli.main import main
from gainratio.data.encode import encode_rows
from gainratio.errors import GainratioError
from gainratio.export.explanation import Explanations
from gainratio.io.model_file import save_model
from gainratio.model.conditions import Condition, merged
from gainratio.model.wording import condition_text
from gainratio.predict import explain as explaining
from gainratio.predict.probabilities import probabilities

NO, YES = (1, 0), (0, 1)
BY_COLOUR = Split(1, [(2, 4), (4, 0), (0, 0)])
MODEL = made_model([X, COLOUR], Split(0, [NO, Split(0, [BY_COLOUR, YES], 45)], 30))


def explained(model, frame=None, **columns):
    frame = pl.DataFrame(columns) if frame is None else frame
    rows = encode_rows(model.schema, frame, model.predictor.used_attributes)
    return Explanations(model, rows, Workers(1))


def test_repeated_thresholds_are_one_range():
    assert str(explained(MODEL, x=[40], colour=["red"])) == (
        "Row 0: yes (probability 66.7%)\n"
        "  Toward yes, from a baseline of 41.7%:\n"
        "    +24.4 points  colour = red\n"
        "     +0.6 points  x = 40\n"
        "  30 < x <= 45  (it is 40)\n"
        "  colour = red\n"
        "  -> 6 training cases: 4 yes, 2 no"
    )


def test_a_divided_row_shows_each_branch_and_its_weight():
    """Field cases 28 and 30."""
    assert str(explained(MODEL, x=[40], colour=["mauve"])) == (
        "Row 0: no (probability 60.0%)\n"
        "  Toward no, from a baseline of 58.3%:\n"
        "     +1.7 points  x = 40\n"
        "  30 < x <= 45  (it is 40)\n"
        "  Divided among 2 leaves, as colour is unknown or new:\n"
        "   60.0%  colour = red\n"
        "          -> 6 training cases: 4 yes, 2 no\n"
        "   40.0%  colour = green\n"
        "          -> 4 training cases: 4 no"
    )


def test_as_data():
    explanations = explained(MODEL, x=[40, 1], colour=[None, None])
    assert explanations.to_dicts()[1] == {
        "row": 1,
        "prediction": "no",
        "probability": 1,
        "probabilities": {"no": 1, "yes": 0},
        "divided_at": [],
        "paths": [
            {"leaf": 1, "weight": 1, "conditions": ["x <= 30"], "cases": {"no": 1, "yes": 0}}
        ],
        "baseline": pytest.approx(7 / 12),
        "reasons": [{"column": "x", "text": "x = 1", "contribution": pytest.approx(5 / 12)}],
    }
    frame = explanations.to_frame()
    assert frame["probability"].to_list() == pytest.approx([0.6, 0.6, 1])
    assert frame.drop("probability").rows() == [
        (0, "no", 5, 0.6, "30 < x <= 45 and colour = red", 6, 2, "colour"),
        (0, "no", 6, 0.4, "30 < x <= 45 and colour = green", 4, 4, "colour"),
        (1, "no", 1, 1, "x <= 30", 1, 1, None),
    ]


@pytest.mark.parametrize("cut", [0.7, 2e-6, 2.0000001e-6, 0.1 + 0.2])
def test_the_printed_test_agrees_with_predict_at_the_neighbouring_doubles(cut):
    """Field case 27."""
    values = [np.nextafter(cut, 0), cut, np.nextafter(cut, 1)]
    explanations = explained(made_model([X], Split(0, [NO, YES], cut)), x=values)
    assert [explanation.prediction for explanation in explanations] == ["no", "no", "yes"]
    for value, explanation in zip(values, explanations, strict=True):
        assert eval(explanation.paths[0]["conditions"][0], {"x": value})
        assert float(str(explanation).split("(it is ")[1].split(")")[0]) == value


def test_an_empty_leaf_shows_the_cases_that_it_answers_by():
    text = str(explained(MODEL, x=[40], colour=["gray"]))
    assert "no training cases; before the last test, 10 training cases: 6 no, 4 yes" in text


def test_other_causes_of_division_are_named():
    soft = made_model([X], Split(0, [NO, YES], 5, bounds=(4, 6)))
    assert "as x = 4.5 is near a soft threshold:\n   75.0%" in str(explained(soft, x=[4.5]))
    id3 = made_model([X, COLOUR], made_tree(BY_COLOUR, skips_empty=True))
    assert "as colour = grey has no branch" in str(explained(id3, colour=["grey"]))


def test_dates_costs_and_control_characters():
    costs = np.array([[0, 1], [10, 0]], float)
    model = made_model([DAY], Split(0, [(8, 2), NO], 18262), ("well", "\x1bsick"), costs=costs)
    assert str(explained(model, day=["2019-12-25"])).splitlines()[:4] == [
        r"Row 0: \x1bsick (probability 20.0%, the lowest expected cost)",
        r"  Toward \x1bsick, from a baseline of 18.2%:",
        "     +1.8 points  day = 2019-12-25",
        "  day <= 2020-01-01  (it is 2019-12-25)",
    ]


def test_a_rule_set_gives_the_deciding_rule():
    """Field case 29."""
    rules = made_rules(([Condition(0, above=9)], 0, 0.1), ([Condition(0, above=1)], 1, 0.2))
    explanations = explained(made_model([X], rules), x=[2, None])
    assert str(explanations[0]).splitlines()[1:3] == ["  Rule 2:", "  x > 1  (it is 2)"]
    assert "No rule applies.\n  A rule cannot fire on what is unknown: x." in str(explanations[1])
    assert explanations.to_frame()["rule"].to_list() == [2, 0]


@pytest.mark.parametrize("shape", ["plain", "groups", "soft", "id3", "compact", "deep"])
def test_the_paths_add_up_to_what_predict_says(shape):
    """Field case 30."""
    for seed in range(4):
        maker = Maker(f"explained {shape} {seed}")
        model, frame = maker.model(shape), maker.rows(40)
        tree, rows = model.predictor, encode_rows(model.schema, frame)
        chances = probabilities(tree, rows, Workers(1))
        labels = [model.schema.classes[k] for k in model.decide(chances)]
        values = rows.values(range(frame.width), 0, len(frame))
        to_leaf = {leaf: merged(path) for leaf, path in leaf_paths(tree)}
        explanations = explained(model, frame)
        assert [explanation.prediction for explanation in explanations] == labels
        for row, explanation in enumerate(explanations):
            paths = explanation.paths
            mix = sum(path["weight"] * tree.distribution[path["leaf"]] for path in paths)
            assert mix == pytest.approx(chances[row])
            assert (
                bool(explanation.divided_at) == (len(paths) > 1) == ("Divided" in str(explanation))
            )
            conditions = to_leaf[paths[0]["leaf"]]
            assert paths[0]["conditions"] == [condition_text(model.schema, c) for c in conditions]
            if shape == "compact":
                assert all(c.holds(values[c.attribute, row]) for c in conditions)
        listed = [(e.row, path["leaf"], path["weight"]) for e in explanations for path in e.paths]
        assert explanations.to_frame().select("row", "leaf", "weight").rows() == listed


def test_a_chain_3000_tests_deep():
    """Field case 14."""
    deepest, divided = explained(made_model([X], chain(3000)), x=[2998.5, None])
    assert deepest.paths[0]["conditions"] == ["2998 < x <= 2999"]
    assert str(divided).count("->") == 3001
    assert repr(divided).endswith("in 2,991 more leaves")


def test_many_rows_are_a_sequence_with_a_short_repr():
    explanations = explained(MODEL, x=np.arange(5000) % 50, colour=["red"] * 5000)
    assert repr(explanations).endswith("... and 4,990 more rows")
    assert (explanations[-1].row, explanations[-1].prediction) == (4999, "yes")
    assert [explanation.prediction for explanation in explanations[4130:4132]] == ["no", "yes"]


@pytest.mark.parametrize("model", [MODEL, made_model([X], NO), made_model([X], made_rules())])
def test_no_rows_and_no_tests(model):
    frame = pl.DataFrame({"x": [1.0], "colour": ["red"]})
    assert explained(model, frame).to_frame().height == 1
    assert "Row 0: no" in str(explained(model, frame))
    assert explained(model, frame.clear()).to_frame().height == 0


def test_too_many_paths_are_refused(monkeypatch):
    monkeypatch.setattr(explaining, "MOST_PATHS", 3)
    with pytest.raises(GainratioError, match="explain fewer at a time"):
        explained(MODEL, x=[40, 40], colour=[None, None])


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_model(MODEL, "model.json")
    (tmp_path / "new.csv").write_text("colour,x\nred,40\n,40\nred,50\n")

    def command(flags, status=0):
        assert main(f"explain model.json new.csv {flags}".split()) == status
        return "".join(capsys.readouterr())

    return command


def test_the_command_counts_rows_from_one(command):
    assert command("--row 3") == (
        "Row 3: yes (probability 100.0%)\n"
        "  Toward yes, from a baseline of 41.7%:\n"
        "    +47.2 points  x = 50\n"
        "    +11.1 points  colour = red\n"
        "  x > 45  (it is 50)\n  -> 1 training case: 1 yes\n"
    )
    assert command("").count("\n\nRow") == 2
    assert [record["row"] for record in json.loads(command("--row 3 --row 1 --json"))] == [3, 1]
    assert "no row 4: new.csv has 3 rows" in command("--row 4", status=1)


def test_the_command_writes_a_table(command):
    command("-o reasons.csv")
    assert pl.read_csv("reasons.csv")["row"].to_list() == [1, 2, 2, 3]
    assert "is an input" in command("-o new.csv", status=1)
    assert "one of them" in command("-o reasons.csv --json", status=2)


def test_the_command_gives_the_notices_that_predict_does(command, tmp_path):
    (tmp_path / "new.csv").write_text("colour,x\nmauve,40\n")
    assert "never seen in training, such as 'mauve'" in command("")
