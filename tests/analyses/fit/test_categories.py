"""Categories that are written with digits, and the choice of the reference."""

import numpy as np
import polars as pl
import pytest

import rocwise as rw

BANDS = [
    ["<40", "40-60", ">60"],
    ["0", "1", "2", "3+"],
    ["1", "2", "3a", "3b", "4"],
    ["<65", ">=65"],
    ["≤5", "6–10", "11 to 20", "21+"],
    ["0", "1", "2", ">2"],
]


def counted(labels):
    """Category k has k + 1 positives to each 2 negatives, so an odds ratio of k + 1."""
    rows = [(y, label) for k, label in enumerate(labels) for y in ([1] * (k + 1) + [0, 0]) * 6]
    return pl.DataFrame(rows[::-1], schema=["y", "x"], orient="row")


def ratios(data, **options):
    found = rw.fit("y", ["x"], data=data, repeats=1, **options).models["logistic"].odds_ratios
    return {name: each.value for name, each in found.items()}


@pytest.mark.parametrize("labels", BANDS, ids=" ".join)
@pytest.mark.parametrize("categorical", [None, "x"])
@pytest.mark.parametrize("form", ["frame", "mixed", "csv", "xlsx"])
def test_bands_and_grades_are_categories_in_their_order(tmp_path, labels, categorical, form):
    data = frame = counted(labels)
    if form == "mixed":
        data = {"y": frame["y"], "x": [int(x) if x.isdigit() else x for x in frame["x"]]}
    elif form != "frame":
        data = tmp_path / f"bands.{form}"
        (frame.write_csv if form == "csv" else frame.write_excel)(data)
    expected = {f"x: {label} vs {labels[0]}": k + 1 for k, label in enumerate(labels) if k}
    assert ratios(data, categorical=categorical) == pytest.approx(expected)


@pytest.mark.parametrize(
    "labels", [["<0.5", "1.2", "3.4"], ["<1", "2", "3"], ["12", "30", "45", "4a"]]
)
def test_measurements_with_a_limit_or_a_slip_are_categories_only_if_named(tmp_path, labels):
    counted(labels).write_csv(path := tmp_path / "measured.csv")
    with pytest.raises(rw.InputError, match="'x' has"):
        ratios(path)
    assert len(ratios(path, categorical="x")) == len(labels) - 1


def test_a_test_table_may_hold_only_the_plain_grades(tmp_path):
    counted(BANDS[1]).write_csv(tmp_path / "train.csv")
    pl.DataFrame({"y": [1, 0, 1, 0], "x": [0.0, 1, 2, 2]}).write_csv(tmp_path / "test.csv")
    fit = rw.fit("y", ["x"], data=tmp_path / "train.csv", test=tmp_path / "test.csv")
    assert fit.models["logistic"].scores == pytest.approx([1 / 3, 1 / 2, 3 / 5, 3 / 5])


def test_the_reference_may_be_text_or_a_code():
    expected = {"x: a vs b": 1 / 2, "x: c vs b": 3 / 2}
    assert ratios(counted("abc"), reference={"x": "B"}) == pytest.approx(expected)
    found = ratios(counted(np.arange(3).tolist()), reference={"x": 2})
    assert found == pytest.approx({"x: 0 vs 2": 1 / 3, "x: 1 vs 2": 2 / 3})


def test_the_command_takes_a_reference_with_an_equals_sign(cli, tmp_path):
    counted(BANDS[3]).write_csv(path := tmp_path / "age.csv")
    words = ["fit", path, "--truth", "y", "--predictor", "x", "--json", "--reference"]
    found = cli(*words, "x=>=65").json["models"]["logistic"]["odds_ratios"]
    assert found["x: <65 vs >=65"]["value"] == pytest.approx(0.5)
    assert "Start it with COL=" in cli(*words, "<65").err
