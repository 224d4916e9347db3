"""Columns by role, with no analysis on top."""

import numpy as np
import polars as pl
import pytest

import rocwise as rw
from rocwise.data.checks import CENSORED, COMPETING, EVENT
from rocwise.data.load import load_rows
from rocwise.data.request import DataRequest, Need, named_columns, needs_of

TABLE = """status,days,crp,site,sex,case,stage
dead,10,<0.5,site 10,f,P1,>60
alive,20.5,2,site 2,m,P1 ,<40
transplant,30,3,Site 2,f,P2,40-60
alive,,4,site 3,m,P3,<40
dead,0,5,site 10,NA,P4,<40
"""


@pytest.fixture(params=["file", "frame"])
def data(request, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text(TABLE)
    return path if request.param == "file" else pl.read_csv(path)


def load(*needs, **options):
    return load_rows(DataRequest(needs, options), "A test")


def test_every_role_loses_the_same_rows(data):
    rows = load(
        Need("truth", "status", "status", censored="alive"),
        Need("time", "time", "days"),
        Need("score", "score", "crp"),
        *needs_of("by", "label", {"site": "site", "sex": "sex"}),
        Need("case", "identifier", "case"),
        *needs_of("covariates", "predictor", {"stage": "stage", "days": "days"}),
        data=data,
        positive="dead",
        missing="drop",
    )
    first = 0 if isinstance(data, pl.DataFrame) else 2
    assert [(each.reason, each.rows.tolist()) for each in rows.account.exclusions] == [
        ("days is missing", [first + 3]),
        ("sex is missing", [first + 4]),
    ]
    assert rows.kept.tolist() == [True, True, True, False, False]

    rows = rows.analysed()
    assert rows["truth"].values.tolist() == [EVENT, CENSORED, COMPETING]
    assert rows["truth"].labels == ["alive", "dead", "transplant"]
    assert rows["time"].values.tolist() == [10, 20.5, 30]
    assert list(rows["score"].scale.limits.values()) == ["<0.5"]
    site, stage, days = rows.several("by")["site"], *rows.several("covariates").values()
    assert (site.values.tolist(), site.labels) == ([1, 0, 0], ["site 2", "site 10"])
    assert (rows["case"].values.tolist(), rows["case"].labels) == ([0, 0, 1], ["P1", "P2"])
    assert (stage.labels, days.labels) == (["<40", "40-60", ">60"], None)


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("No", "yes")])
def test_a_plain_status_needs_no_names(labels):
    assert load(Need("truth", "status", labels))["truth"].values.tolist() == [CENSORED, EVENT]


@pytest.mark.parametrize(
    ("need", "options", "message", "option"),
    [
        (Need("truth", "status", [1, 2]), {}, "never guessed", "positive"),
        (Need("truth", "status", [1, 2]), {"positive": 2}, "never guessed", "censored"),
        (Need("truth", "status", [1, 2], censored=0), {"positive": 2}, "censored is 0", "censored"),
        (Need("truth", "status", [0, 1]), {"negative": 0}, "Set censored", "negative"),
        (Need("time", "time", [1, -2]), {}, "-2 in row 1, .* at least 0", "time"),
        (Need("age", "number", [-1, np.inf]), {}, "inf in row 1", "age"),
        (Need("time", "time", [1, None]), {}, "time has 1 missing value", "missing"),
        (Need("time", "time", np.array(["2020"], "datetime64[Y]")), {}, "dates", None),
        (Need("reader", "label", None), {}, "Name a column with reader", "reader"),
    ],
)
def test_a_role_refuses_what_it_cannot_hold(need, options, message, option):
    with pytest.raises(rw.InputError, match=message) as refusal:
        load(need, **options)
    assert refusal.value.option == option


def test_two_tables_may_lose_a_cell_and_keep_its_row():
    truth, scores = np.array([[0, 1], [1, np.nan], [1, 1]]), np.arange(6).reshape(3, 2)
    needs = needs_of("truth", "outcome", named_columns(truth, None, "truth"), sparse=True)
    needs += needs_of("scores", "score", named_columns(scores, None, "scores"), sparse=True)
    rows = load(*needs, missing="drop")

    assert rows.kept is None
    assert rows.several("truth")["x2"].missing.tolist() == [False, True, False]
    assert rows.several("scores")["x2"].values.tolist() == [1, 3, 5]
    with pytest.raises(rw.InputError, match="x2 has 1 missing value"):
        load(*needs)


def test_identifiers_have_no_limit():
    users = np.arange(50_000)[::-1] * 10**9
    within = load(Need("within", "identifier", users)).analysed()["within"]
    assert np.array_equal(np.array(within.labels)[within.values], users)


def test_data_in_parts_are_refused_by_purpose():
    with pytest.raises(rw.InputError, match=r"^A test needs all rows in memory"):
        load(Need("time", "time", "t"), data=pl.LazyFrame({"t": [1]}))


def test_one_column_cannot_count_both_classes():
    with pytest.raises(rw.InputError, match="both 'n'"):
        rw.roc_from_counts("s", positive_counts="n", negative_counts="N", data={"s": [1], "n": [1]})


def test_a_cutoff_is_spelt_as_freely_as_the_labels():
    curve = rw.roc([0, 1, 1], ["v1", "v1.0", "TRUE"], score_order=["v1", "v1.0", "TRUE"])
    assert (curve.at("V1.0").fp, curve.at(1).tp) == (0, 1)
