"""The target, the weights and the columns that a user picks."""

import numpy as np
import pytest
from saved_files import attribute, refusal, saved, training, with_column

from gainratio import GainratioError, GainratioWarning, read_table
from gainratio.model.schema import Kind
from gainratio.workflow.loading import Reading, load_labelled

SURVEY = "Region,Churn,n,w\nnorth,yes,3,20\nsouth,no,1,40\neast,no,0,20\nnorth,no,2,0\n"


def test_names_match_apart_from_case_and_spaces():
    schema = training(saved(SURVEY), target=" churn", ignore=("N",)).cases.schema
    assert schema.target.name == "Churn"
    assert [each.kind for each in schema.attributes] == [Kind.CATEGORY, Kind.IGNORED, Kind.NUMBER]


def test_a_mistyped_name_gets_a_suggestion():
    assert refusal(saved(SURVEY), target="chrun").endswith("did you mean 'Churn'?")


def test_counts_are_repeats_and_zero_is_absent():
    cases = training(saved(SURVEY), count="n", ignore=("w",)).cases
    assert cases.schema.target.name == "Churn"
    assert cases.weights.tolist() == [3, 1, 2]
    assert cases.schema.attributes[0].values == ("north", "south")


def test_relative_weights_have_a_mean_of_one():
    cases = training(saved(SURVEY), weight="w", target="Churn").cases
    assert cases.weights.tolist() == pytest.approx([0.75, 1.5, 0.75])
    assert cases.schema.attributes[-1].kind is Kind.IGNORED


@pytest.mark.parametrize("cell", ["-1", "", "inf", "many"])
def test_a_weight_must_be_a_number_from_zero(cell):
    assert "row 3, column 'w'" in refusal(saved(SURVEY.replace("40", cell)), weight="w")


def test_rows_without_a_class_are_counted():
    loaded = training(saved("x,y\n1,a\n2,\n3,?\nNA,NA\n4,b\n"))
    assert loaded.cases.column(0).tolist() == [1, 4]
    assert loaded.notices == ["t.csv: left out 3 rows without a class in 'y'"]


def test_classes_keep_their_type():
    assert attribute(saved("x,y\na,0\nb,1.0\nc,1\n"), "y").values == (0, 1)
    assert attribute(saved("x,y\na,TRUE\nb,FALSE\n"), "y").values == (False, True)
    assert attribute(saved("x,y\na,01\nb,02\n"), "y").values == ("01", "02")


def test_a_fractional_target_is_refused_with_a_likely_one():
    said = refusal(saved("outcome,price\n" + "a,1.5\nb,2.25\n" * 3))
    assert "continuous" in said
    assert said.endswith("try --target outcome")


def test_a_last_column_of_many_values_must_be_asked_for():
    path = saved("sold,town\n" + "".join(f"{at % 2},town {at % 60}\n" for at in range(180)))
    assert refusal(path).endswith("only with --target town; try --target sold")
    assert len(training(path, target="town").cases.schema.classes) == 60


def test_a_last_column_that_is_mostly_empty_must_be_asked_for():
    path = saved("sold,remark\n" + "yes,late\nno,torn\n" * 3 + "yes,\nno,\n" * 17)
    assert refusal(path).endswith(
        "filled in only 6 of 40 rows, so it is the target only with --target remark; "
        "try --target sold"
    )
    assert training(path, target="remark").cases.n_rows == 6


def test_a_test_file_is_read_by_the_schema():
    schema = training(saved(SURVEY), target="Churn", weight="w").cases.schema
    test = saved("CHURN;n;region\nno;1,5;South\nyes;;west\n;1;north\n", "test.csv")
    loaded = load_labelled(test, schema, Reading(weight="w"))
    assert loaded.cases.classes.tolist() == [0, 1]
    assert loaded.cases.column(0).tolist() == [2, -1]
    np.testing.assert_array_equal(loaded.cases.column(1), [1.5, np.nan])
    for notice in ("1 row without a class", "each row counts once", "never seen in training"):
        assert any(notice in each for each in loaded.notices)


def test_a_class_that_training_never_saw_is_refused():
    schema = training(with_column([1, 2])).cases.schema
    with pytest.raises(ValueError, match="row 2, column 'y': 'c' is not a class"):
        load_labelled(saved("x,y\n1,c\n"), schema, Reading())


@pytest.mark.parametrize(
    ("cells", "options", "advice"),
    [
        (["01/02/2024"], {}, "give date_order='day-first' or date_order='month-first'"),
        (["1,234"], {}, "1234 with decimal='point', 1.234 with decimal='comma'"),
        (["13/02/50"], {}, "such as first_year=1930 or first_year=2000"),
        (["1", "2", "3", "12O"], {}, "numeric='x'"),
        (["1"], {"decimal": "dot"}, "`decimal` must be point or comma"),
        (["1"], {"numeric": "x", "categorical": "x"}, "both `categorical` and `numeric`"),
        (["1"], {"ignore": "--sheet"}, "no column '--sheet' for `ignore`"),
    ],
)
def test_read_table_names_its_keywords(cells, options, advice):
    with pytest.raises(GainratioError) as caught:
        read_table(with_column(cells), **options)
    assert advice in str(caught.value)


def test_read_table_warns_in_keywords():
    with pytest.warns(GainratioWarning, match='keep_spellings="Joe\'s sky" parts them'):
        read_table(saved("Joe's sky,y\n" + "Sunny,a\nRain,b\n" * 9 + "sunny,a\n"))
