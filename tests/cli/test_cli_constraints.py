"""`--ordered`, C5.0's `[ordered]`, `--increasing` and `--decreasing`."""

import io
from pathlib import Path

import pandas as pd
import pytest

from gainratio import C45Classifier, GainratioWarning, load, read_table
from gainratio.classic import c45, c45rules, consult


@pytest.fixture(autouse=True)
def shirts(folder):
    rows = [
        "S,none,10,fits",
        "M,low,20,fits",
        "M,none,10,fits",
        "L,high,40,loose",
        "XL,high,50,loose",
    ]
    text = "\n".join(rows * 12) + "\n"
    Path("shirts.csv").write_text(f"size,wear,code,class\n{text}")
    Path("shirt.data").write_text(text)
    Path("shirt.test").write_text(text)
    names = "fits, loose.\nsize: [ordered] XS, S, M, L, XL.\nwear: ignore.\ncode: ignore.\n"
    Path("shirt.names").write_text(names)


@pytest.mark.parametrize(
    ("data", "flags", "test"),
    [
        ("shirts.csv", ["--ordered", "size=XS,S,M,L,XL", "--ignore", "wear,code"], "size <= M"),
        ("shirts.csv", ["--ordered", "Size = s, m, l, xl", "--ignore", "wear,code"], "size <= M"),
        ("shirts.csv", ["--ordered", "wear=none,low,high", "--ignore", "size,code"], "wear <= low"),
        ("shirts.csv", ["--ordered", "code=50,40,30,20,10", "--ignore", "size,wear"], "code <= 40"),
        ("shirts.csv", ["--ordered", "code", "--ignore", "size,wear"], "code <= 20"),
        ("shirt.names", [], "size <= M"),
    ],
)
def test_an_ordered_column_is_cut(run, data, flags, test):
    trained = run(f"train {data} -o model.json", *flags)
    assert f"{test.split()[0]} ordered" in trained.words
    assert "read as unknown" not in trained.words
    assert test in run("show model.json").out
    assert test in run(f"steps {data}", *flags).out
    scored = run("predict model.json shirts.csv").out.splitlines()[1:]
    assert all(line.split(",")[3] == line.split(",")[4] for line in scored)


def test_the_classic_commands_cut_it_too(capsys, monkeypatch):
    for command in c45, c45rules:
        assert command.main(["-f", "shirt", "-u"]) == 0
        printed = capsys.readouterr().out
        assert "size <= M" in printed
        assert "size > M" in printed
    for dialogue in consult.consult_tree, consult.consult_rules:
        monkeypatch.setattr("sys.stdin", io.StringIO("XS\nq\n"))
        assert dialogue(["-f", "shirt"]) == 0
        assert "fits" in capsys.readouterr().out
    assert "size <= M" in load("shirt.rules").to_text()


def test_read_table_says_that_a_frame_loses_the_order():
    with pytest.warns(GainratioWarning, match=r"ordered_features=\['size'\]"):
        assert list(read_table("shirt.names")["size"].dtype.categories)[:2] == ["XS", "S"]


def test_a_direction_is_that_of_the_class_of_interest(run):
    line = "train shirt.names -a risk -o model.json"
    run(f"{line} --increasing size")
    assert "loose never falls with higher values of size" in run("show model.json").words
    assert load("model.json").get_n_leaves() == 2
    run(f"{line} --increasing size --positive fits")
    assert load("model.json").get_n_leaves() == 1
    run(f"{line} --decreasing size --positive fits")
    assert load("model.json").get_n_leaves() == 2


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("-a rules --increasing code", 2, "--increasing, which is for compact, risk"),
        ("-a risk --decreasing size", 1, "--decreasing needs a column with an order"),
        ("-a compact --target wear --increasing code", 1, "--increasing needs two classes"),
        ("-a risk --increasing kode", 1, "kode"),
        ("--ordered sise=S,M", 1, "--ordered"),
        ("--ordered code --numeric code", 1, "both --ordered and --numeric"),
    ],
)
def test_what_cannot_be_kept_is_refused_in_one_line(run, flags, status, cause):
    refusal = run(f"train shirts.csv -o model.json {flags}", status=status).err
    assert cause in refusal.splitlines()[-1]
    assert not Path("model.json").exists()


def test_an_order_that_parquet_loses_is_asked_for(run):
    frame = pd.read_csv("shirts.csv")
    frame["size"] = pd.Categorical(frame["size"], ["S", "M", "L", "XL"], ordered=True)
    frame.to_parquet("shirts.parquet")
    assert "give its values with --ordered" in "".join(run("train shirts.parquet")[1:])
    assert "--ordered" not in "".join(run("train shirts.parquet --ordered size=S,M,L,XL")[1:])


def test_a_files_words_are_not_ordered_on_their_way_to_pandas():
    table = read_table("tennis.csv").to_pandas()
    model = C45Classifier().fit(table.drop(columns="PlayTennis"), table["PlayTennis"])
    assert "Outlook = Rain" in model.to_text() and "<=" not in model.to_text()
