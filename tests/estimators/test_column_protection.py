"""Ids, numbers held as text, unseen values, leaks and private values, in Python and in commands."""

import io
import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.io.arff import loadarff
from sklearn.preprocessing import OneHotEncoder

from gainratio import (
    BoostedC45Classifier,
    C45Classifier,
    C45RulesClassifier,
    GainratioError,
    GainratioWarning,
    load,
)
from gainratio.cli.main import main

N = 60
RANDOM = np.random.default_rng(0)
ILL = ["no"] * (N // 2) + ["yes"] * (N // 2)
NOISE = RANDOM.integers(0, 5, N).tolist()
FRAMES = [dict, pd.DataFrame, pl.DataFrame, pa.table]


def fitted(table, labels=ILL, **parameters):
    """The model, and the text of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = C45Classifier(**parameters).fit(table, labels)
    return model, "\n".join(str(each.message) for each in caught)


def first_kind(model):
    return model.model_.schema.attributes[0].kind


@pytest.fixture
def train(tmp_path, monkeypatch, capsys):
    """Run the command on some columns. It returns what was printed, and leaves model.json."""
    monkeypatch.chdir(tmp_path)

    def run(columns, *flags, labels=ILL):
        pl.DataFrame({**columns, "ill": labels}).write_csv("t.csv")
        main(["train", "t.csv", "-o", "model.json", *flags])
        return "".join(capsys.readouterr())

    return run


IDS = [
    *((name, range(10_000, 10_000 + 7 * N, 7)) for name in ("MRN", "idno", "Kundennummer")),
    ("id", range(1, N + 1)),
    ("PassengerId", RANDOM.permutation(N) + 892),
    ("patient_no", np.cumsum(RANDOM.integers(1, 40, N))),
    ("Account Number", RANDOM.choice(10**8, N, replace=False)),
    ("Unnamed: 0", range(0, 7 * N, 7)),
    ("record", [*range(N - 1), 3]),
    ("visit_id", [None, *range(N - 1)]),
    ("custid", range(1000, 1000 + 10 * N, 10)),
    ("lfd", RANDOM.permutation(N) + 1),
    ("proband", np.sort(RANDOM.choice(90, N, replace=False))),
]
MEASUREMENTS = [
    ("age", range(18, 18 + N)),
    ("dose", range(1, N + 1)),
    ("built", range(1950, 1950 + N)),
    ("income", np.sort(RANDOM.choice(10**5, N, replace=False))),
    ("platelets", RANDOM.choice(500, N, replace=False)),
    ("price_index", range(100, 100 + 3 * N, 3)),
    ("loan", range(1000, 1000 + 100 * N, 100)),
    ("paid", range(500, 500 + 9 * N, 9)),
    ("id", np.linspace(0.5, 9, N)),
    ("store_id", [n % 6 for n in range(N)]),
]


def listed(values):
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


@pytest.mark.parametrize(("name", "values"), IDS)
def test_row_numbers_are_left_out_until_the_hint_is_followed(name, values, train):
    columns = {"noise": NOISE, name: listed(values)}
    model, said = fitted(pd.DataFrame(columns))
    assert model.model_.schema.attributes[1].kind == "ignored"
    assert f"numeric_features=[{name!r}] keeps it" in said
    kept, _ = fitted(pd.DataFrame(columns), numeric_features=[name])
    assert kept.model_.schema.attributes[1].kind == "number"

    assert "it numbers the rows (--numeric" in train(columns)
    assert load("model.json").model_.schema.attributes[1].kind == "ignored"
    train(columns, "--numeric", name)
    assert load("model.json").numeric_features == [name]


@pytest.mark.parametrize(("name", "values"), MEASUREMENTS)
def test_measurements_stay(name, values, train):
    columns = {name: listed(values), "noise": NOISE}
    assert first_kind(fitted(columns)[0]) == "number"
    train(columns)
    assert first_kind(load("model.json")) == "number"


def test_the_features_of_a_bare_matrix_stay():
    model, said = fitted(np.column_stack([range(N), NOISE]))
    assert (model.get_n_leaves(), said) == (2, "")


@pytest.mark.parametrize(("name", "n_rows"), [("Day", 14), ("code", 8), ("id", 6), ("who", 28)])
def test_a_text_key_in_a_small_table_is_left_out(name, n_rows, train):
    columns = {name: [f"K{n}" for n in range(n_rows)], "noise": NOISE[:n_rows]}
    labels = ["no", "yes"] * (n_rows // 2)
    model, said = fitted(columns, labels)
    assert first_kind(model) == "ignored"
    assert f"categorical_features=[{name!r}] keeps it" in said
    assert first_kind(fitted(columns, labels, categorical_features=[name])[0]) == "category"
    assert f"--categorical {name} keeps it" in train(columns, labels=labels)
    train(columns, "--categorical", name, labels=labels)
    assert first_kind(load("model.json")) == "category"


AGES = [20 + n // 2 for n in range(N)]
TEXTS = {
    "gap": ["?", *map(str, AGES[1:])],
    "whole": [str(age - 30) for age in AGES],
    "spelled gap": ["n/a", *map(str, AGES[1:])],
    "money": [f"${age},000.50" for age in AGES],
    "percent": [f"{age}%" for age in AGES],
    "decimal comma": [f"{age},5" for age in AGES],
    "iso dates": [f"19{age}-03-01" for age in AGES],
    "day first": [f"25/03/19{age}" for age in AGES],
    "clock": [f"09:{age}" for age in AGES],
}


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("spelling", TEXTS)
def test_text_is_read_as_the_command_reads_it(spelling, frame, train):
    columns = {"when": TEXTS[spelling], "noise": NOISE}
    model, _ = fitted(frame(columns))
    train(columns)
    assert model.get_n_leaves() == 2
    assert model.to_text() == load("model.json").to_text()
    assert model.predict(frame(columns)).tolist()[1:] == ILL[1:]
    assert model.predict([{"when": TEXTS[spelling][-1]}]).tolist() == ILL[-1:]


@pytest.mark.parametrize("frame", FRAMES)
def test_long_text_columns_are_read_too(frame):
    values = [str(n / 4) for n in range(7000)]
    model, _ = fitted(frame({"size": values}), [n >= 3000 for n in range(7000)])
    assert "size <= 749.75" in model.to_text()


def test_numbers_beside_a_written_gap_are_numbers():
    model, _ = fitted(pd.DataFrame({"age": ["?", np.nan, *AGES[2:]]}))
    assert "age <= 34" in model.to_text()


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(map(str, NOISE), dtype="category"),
        pl.Series(map(str, NOISE), dtype=pl.Categorical),
        [["0", "1", "2", "3+", "3+"][n] for n in NOISE],
        [f"{n + 1}st class" for n in NOISE],
        [f"{n % 2}_{['no', 'yes'][n % 2]}" for n in NOISE],
        [["<0", "<100", ">=100", ">500", "none"][n] for n in NOISE],
        [f"0{n}" for n in NOISE],
        [["0", "1", "2", "3", "\udc80"][n] for n in NOISE],
    ],
)
def test_real_categories_stay(column):
    assert first_kind(fitted({"code": column})[0]) == "category"


def test_merged_spellings_are_told_with_a_hint_that_works():
    table = {"sex": ["male", "male", "MALE ", "female"] * (N // 4)}
    model, said = fitted(table)
    assert model.model_.schema.attributes[0].values == ("female", "male")
    assert "'MALE ' as 'male'; categorical_features=['sex'] keeps them apart" in said
    assert (
        len(fitted(table, categorical_features=["sex"])[0].model_.schema.attributes[0].values) == 3
    )


def test_a_typo_is_refused_by_name_with_hints_that_work():
    table = pd.DataFrame({"age": ["2O", *map(str, AGES[1:])]})
    with pytest.raises(
        GainratioError, match="column 'age' has '2O', which is not a number"
    ) as info:
        fitted(table)
    hints = {setting.name: setting.value for setting in info.value.settings}
    assert hints == {"numeric_features": ["age"], "categorical_features": ["age"]}
    model, _ = fitted(table, numeric_features=["age"])
    assert model.predict(table).tolist()[1:] == ILL[1:]
    assert first_kind(fitted(table, categorical_features=["age"])[0]) == "category"


def test_an_ambiguous_date_is_refused_by_name():
    with pytest.raises(GainratioError, match=r"column 'day' has '01/02/2020'.*read_table"):
        fitted({"day": ["01/02/2020", "03/04/2020"] * (N // 2)})


@pytest.mark.parametrize("frequency", ["M", "Q", "D", "Y"])
def test_periods_are_dates(frequency):
    table = pd.DataFrame({"period": pd.period_range("2001-01-01", periods=N, freq=frequency)})
    model, _ = fitted(table)
    assert (first_kind(model), model.get_n_leaves()) == ("date", 2)
    assert model.predict(table).tolist() == ILL
    assert model.predict(table.tail(1)).tolist() == ["yes"]
    exec(model.to_python(), module := {})
    assert [module["predict"](row) for row in table.to_dict("records")] == ILL


@pytest.mark.parametrize("container", [np.array, list, pd.Series, pl.Series])
def test_bytes_labels_come_back_as_bytes(container, tmp_path):
    labels = [b"p", b"caf\xe9"] * 10
    X = np.array([[1], [2]] * 10)
    model, _ = fitted(X, container(labels))
    model.save(tmp_path / "model.json")
    for each in (model, load(tmp_path / "model.json")):
        assert each.predict(X).tolist() == labels
        assert each.score(X, container(labels)) == 1


def test_a_table_from_scipy_is_scored():
    header = "@relation r\n@attribute sky {sun,rain}\n@attribute play {yes,no}\n@data\n"
    table = pd.DataFrame(loadarff(io.StringIO(header + "sun,yes\nrain,no\n" * 5))[0])
    X, y = table[["sky"]], table["play"]
    assert C45Classifier().fit(X, y).score(X, y) == 1


@pytest.fixture
def two_tests():
    table = {"region": ["north", "south"] * 30, "age": AGES}
    return fitted(table, [r == "north" and a > 30 for r, a in zip(*table.values(), strict=True)])[0]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("regions", [["East"], ["north", "East", "West"], ["north", "East"] * 40])
def test_unseen_values_are_counted_at_any_number_of_rows(two_tests, regions, frame):
    rows = frame({"region": regions, "age": [40] * len(regions)})
    count = len(regions) - regions.count("north")
    notice = f"'region': {count} values? never seen in training, such as 'East'"
    for call in (two_tests.predict, two_tests.predict_proba, two_tests.explain):
        with pytest.warns(GainratioWarning, match=notice):
            call(rows)
    with pytest.warns(GainratioWarning, match=notice):
        two_tests.evaluate(rows, [True] * len(regions))


@pytest.mark.parametrize("n_rows", [2, 50])
@pytest.mark.parametrize("name", ["region", "age"])
@pytest.mark.parametrize("blank", [None, np.nan, ""])
def test_a_blank_column_is_named(two_tests, name, blank, n_rows):
    rows = pd.DataFrame({"region": "north", "age": 40, name: [blank] * n_rows})
    with pytest.warns(GainratioWarning, match=f"'{name}': blank in all {n_rows} rows"):
        two_tests.predict(rows)


def test_a_blank_column_of_a_matrix_is_named():
    model, _ = fitted(np.column_stack([AGES, NOISE]))
    with pytest.warns(GainratioWarning, match="'x0': blank in all 3 rows"):
        model.predict(np.array([[np.nan, 1]] * 3))


def test_the_commands_name_a_blank_column(train, capsys):
    train({"age": AGES, "noise": NOISE})
    pl.DataFrame({"age": [None] * 3, "noise": [1, 2, 3]}).write_csv("new.csv")
    main(["predict", "model.json", "new.csv"])
    assert "'age': blank in all 3 rows" in capsys.readouterr().err


@pytest.mark.filterwarnings("error")
def test_ordinary_gaps_pass_in_silence(two_tests):
    rows = {"region": [None, "?", "north"], "age": [None, 20, 40]}
    assert two_tests.predict(rows)[-1]
    assert two_tests.predict({"region": None, "age": 20}).tolist() == [False]


@pytest.mark.parametrize(
    "leak",
    [
        [int(label == "yes") for label in ILL],
        [f"{label}-{'abc'[n % 3]}" for n, label in enumerate(ILL)],
        [None if n % 9 == 0 else n / 7 for n in range(N)],
    ],
)
def test_a_column_that_decides_the_class_is_noted(leak, train):
    columns = {"noise": NOISE, "outcome": leak}
    assert fitted(columns)[1].startswith("column 'outcome': it alone decides the class")
    assert train(columns).count("it alone decides the class") == 1


def test_a_strong_column_is_no_leak():
    assert fitted({"noise": NOISE, "age": [49, *AGES[1:]]})[1] == ""


PRIVATE = {
    "age": AGES,
    "doctor": [
        ["Zorn", "Zeller", "zeller ", "Zeller", "Zeller", "Zeller"][n % 6] for n in range(N)
    ],
    "ward": [["7731", "7732", "7733", "Zulu"][n % 4] for n in range(N)],
    "patient": [f"Zed {n}" for n in range(N)],
    "room": [8841 + n % 2 for n in range(N)],
}


def assert_private(text):
    assert not [word for word in ("Zorn", "eller", "7731", "Zulu", "Zed ", "8841") if word in text]


@pytest.mark.parametrize("estimator", [C45Classifier, C45RulesClassifier, BoostedC45Classifier])
@pytest.mark.filterwarnings("ignore::gainratio.GainratioWarning")
def test_no_output_holds_a_value_of_an_untested_column(estimator, tmp_path):
    model = estimator(categorical_features=["room"]).fit(PRIVATE, ILL)
    model.save(path := tmp_path / "model.json")
    for text in (path.read_text(), model.to_html(), model.to_python(), model.to_sql("t")):
        assert_private(text)
    loaded = load(path)
    assert loaded.get_params() == model.get_params()
    assert loaded.to_html() == model.to_html()
    assert loaded.predict(PRIVATE).tolist() == ILL
    assert loaded.fit(PRIVATE, ILL).model_.schema == model.model_.schema


def test_the_commands_keep_no_value_of_an_untested_column(train, tmp_path):
    train(PRIVATE, "--categorical", "room,ward")
    main(["report", "model.json", "-o", "report.html"])
    assert_private((tmp_path / "report.html").read_text())
    assert_private(saved := (tmp_path / "model.json").read_text())
    assert [each["name"] for each in json.loads(saved)["schema"]["attributes"]] == list(PRIVATE)


def test_sparse_output_of_an_encoder_is_learned():
    X = OneHotEncoder().fit_transform([[label, n] for label, n in zip(ILL, NOISE, strict=True)])
    assert fitted(X)[0].predict(X).tolist() == ILL


def test_chunked_dictionaries_outgrow_their_indices_and_hold_a_null():
    def chunk(values):
        return pa.DictionaryArray.from_arrays(pa.array([*range(100)] * 4, pa.int8()), values)

    values = [[f"a{n}" for n in range(100)], [None, *(f"b{n}" for n in range(99))]]
    table = pa.table({"code": pa.chunked_array(map(chunk, values))})
    labels = ["a"] * 400 + ["b"] * 400
    assert fitted(table, labels)[0].score(table, labels) > 0.99


@pytest.mark.parametrize("cells", [["MALE "], ["MALE ", "female"]])
def test_a_new_spelling_is_told_with_the_value_that_it_may_mean(cells):
    model, _ = fitted({"sex": ["male"] * 30 + ["female"] * 30})
    with pytest.warns(GainratioWarning, match="'MALE ', counted as unknown; if it means 'male'"):
        model.predict(pd.DataFrame({"sex": cells}))


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("gap", ["?", "", " ", "nan", "#N/A", b"?"])
def test_what_is_a_gap_in_any_file_is_one_in_a_frame(frame, gap):
    words = [b"male", b"female"] if isinstance(gap, bytes) else ["male", "female"]
    table = frame({"sex": [gap] * 6 + words[:1] * 24 + words[1:] * 30})
    model, _ = fitted(table)
    plain, _ = fitted({"sex": [None] * 6 + ["male"] * 24 + ["female"] * 30})
    assert model.to_text() == plain.to_text()
    kept, _ = fitted(table, categorical_features=["sex"])
    assert len(kept.model_.schema.attributes[0].values) == 3


@pytest.mark.parametrize(("label", "said"), [("YES ", "two classes"), ("?", "marks a gap")])
def test_a_doubtful_label_stays_a_class_and_is_pointed_out(label, said):
    model, warned = fitted({"noise": NOISE}, [label, *ILL[1:]])
    assert label in model.classes_
    assert said in warned


@pytest.mark.parametrize("convert", [pa.Table.from_pandas, pl.from_pandas])
@pytest.mark.parametrize("frequency", ["Y", "Q", "M", "D", "h"])
def test_periods_are_dates_in_any_library(convert, frequency):
    periods = pd.Series(pd.period_range("1968-01-01", periods=N, freq=frequency))
    table = pd.DataFrame({"period": periods.mask(periods.index == 3)})
    model, _ = fitted(convert(table))
    assert model.to_text() == fitted(table)[0].to_text()
    assert model.predict(convert(table[10:])).tolist() == ILL[10:]


def test_a_blank_beside_a_lone_tick_stays_a_value():
    table = {"smoker": [""] * 30 + ["x"] * 30}
    assert fitted(table)[0].predict(table).tolist() == ILL
