"""`survival` as it is called: its result, its command and its refusals."""

import json
import pickle

import numpy as np
import polars as pl
import pytest

import rocwise as rw
from rocwise.core import sorting

FILE = "examples/cohort.csv"
CALL = {"time": "years", "positive": "died", "censored": "alive", "data": FILE}
STATUS, TIME = [1, 0, 1, 0, 1, 1, 0, 0], [1, 2, 3, 4, 5, 6, 7, 8]
SCORE = [9, 2, 5, 6, 7, 1, 3, 4]


@pytest.fixture(scope="module")
def result():
    return rw.survival("status", ["bilirubin", "age"], horizons=[5, 2], **CALL)


def small(status=STATUS, score=SCORE, **options):
    return rw.survival(status, score, **{"time": TIME, "horizons": 5} | options)


def test_each_horizon_accounts_for_everyone(result):
    rows = pl.read_csv(FILE)
    assert list(result.horizons) == [2, 5]
    ended = rows.filter(pl.col("years") <= 5)["status"].to_list()
    horizon = result.horizons[5]
    counts = horizon.n_events, horizon.n_competing, horizon.n_censored, horizon.n_at_risk
    assert counts == (*map(ended.count, ("died", "transplant", "alive")), len(rows) - len(ended))
    assert ["5", *counts] in result.to_document().sections[1].blocks[0].rows
    assert "AUC at 5 years" in repr(result)
    assert any("transplant is taken as a competing event" in note for note in result.notes)
    assert "let censoring depend on bilirubin, age" in " ".join(result.notes)
    assert result.summary().row(2)[:3] == (5, "bilirubin", counts[0])


def test_the_command_gives_the_same_and_writes_each_report(result, cli, tmp_path):
    command = result.provenance.command.split()[1:]
    printed = cli(*command, "--json").json
    assert printed.pop("record")["options"]["time_unit"] == "years"
    assert printed == json.loads(json.dumps(result.without_record()))
    for suffix in ("html", "docx", "xlsx"):
        result.save(tmp_path / f"report.{suffix}")
    assert "Blanche P" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert [x.name for x in result.to_document().figures()] == ["auc-over-time", "roc-2", "roc-5"]


def test_every_part_prints_and_pickles(result):
    horizon = result.horizons[2]
    parts = [horizon, horizon.curves["age"], result.concordance["age"], *result.concordance_pairs]
    for part in (result, *parts):
        copy = pickle.loads(pickle.dumps(part))
        assert repr(copy) == repr(part)
        assert json.dumps(copy.to_dict(), allow_nan=False) == json.dumps(part.to_dict())


def test_a_difference_is_headed_by_its_measure(result):
    assert "Difference in Uno's C" in repr(result.concordance_pairs[0].uno)
    assert "Difference in AUC" in repr(result.horizons[5].pairs[0])
    assert "AUC" not in repr(result.concordance_pairs[0])


def test_a_test_agrees_with_its_interval(result):
    curve = result.horizons[5].curves["bilirubin"]
    assert curve.test(curve.interval().low).p_value == pytest.approx(0.05)
    level = 1 - result.horizons[5].pairs[0].p_value
    again = rw.survival("status", ["bilirubin", "age"], horizons=5, level=level, **CALL)
    assert again.horizons[5].pairs[0].difference.low == pytest.approx(0, abs=1e-6)
    assert again.horizons[5].curves["age"].interval().level == level


def test_cutoffs_follow_the_options():
    options = {"cutoff": {"age": 60}, "min_sensitivity": 0.9, "horizons": 5}
    curves = rw.survival("status", ["bilirubin", "age"], **options, **CALL).horizons[5].curves
    assert curves["age"].operating_point == curves["age"].at(60)
    assert curves["bilirubin"].operating_point == curves["bilirubin"].best(min_sensitivity=0.9)
    assert curves["bilirubin"].operating_point.sensitivity.value >= 0.9


def test_the_textbook_method_reaches_every_interval_and_has_no_guard():
    found = small(score={"a": SCORE, "b": [3, 1, 4, 1, 5, 9, 2, 6]}, method="textbook")
    horizon, pair = found.horizons[5], found.concordance_pairs[0]
    curve = horizon.curves["a"]
    estimates = [curve.interval(), horizon.pairs[0].difference, pair.uno.difference, curve.test()]
    assert {each.method for each in estimates} == {"influence-wald"}
    assert curve.best().npv == curve.operating_point.npv
    assert curve.best().npv.method == "wilson"
    assert found.to_dict()["censoring"] == "kaplan-meier"


def test_a_further_horizon_costs_no_sort(monkeypatch):
    rng = np.random.default_rng(0)
    rows = rng.random(3000) < 0.5, rng.random(3000)
    found = rw.survival(*rows, time=rng.random(3000), horizons=[0.2, 0.5])
    monkeypatch.setattr(sorting, "sort", None)
    assert found.summary()["auc"].is_between(0.4, 0.6).all()


@pytest.mark.parametrize(
    "ask",
    [
        lambda curve: curve.band(),
        lambda curve: curve.partial_auc(specificity=(0.9, 1)),
        lambda curve: curve.validate_best(),
        lambda curve: curve.interval(method="delong"),
        lambda curve: curve.interval(seed=1),
        lambda curve: curve.test(method="mann-whitney"),
    ],
)
def test_what_cannot_allow_for_censoring_is_refused(result, ask):
    with pytest.raises(rw.InputError, match="for censoring"):
        ask(result.horizons[5].curves["age"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": [1, 2, -3, 4, 5, 6, 7, 8]}, "-3 in row 2.*at least 0"),
        ({"time": [1, None, 3, 4, 5, 6, 7, 8]}, "time has 1 missing value"),
        ({"time": np.array(TIME, "datetime64[D]")}, "dates.*set start"),
        ({"time": pl.Series(TIME).cast(pl.Date)}, "dates.*set start"),
        ({"time": np.add(TIME, 44_000)}, "44001 to 44008, as dates do. Format"),
        ({"time": np.add(TIME, 2010), "horizons": 2015}, "as dates do"),
        ({"status": np.add(STATUS, 1), "positive": 2, "censored": 0}, '"none" if nobody was'),
        ({"status": np.add(STATUS, 1)}, "never guessed"),
        ({"status": np.add(STATUS, 1), "positive": 2}, "Set .*censored"),
        ({"time": np.array(TIME, "timedelta64[M]")}, "numbers in one unit"),
        ({"status": range(200), "score": range(200), "time": [1] * 200}, "ended as truth"),
        ({"cluster": [7] * 8}, "All rows are of one cluster"),
        ({"status": [0] * 8}, "has no event"),
        ({"horizons": 0.5}, "no event by the horizon 0.5.*at least 1 and at most 8"),
        ({"horizons": [3, 9]}, "Nobody was followed beyond the horizon 9"),
        ({"horizons": []}, "from 1 to"),
        ({"horizons": -1}, "above 0"),
        ({"horizons": "5 years"}, "finite number"),
        ({"frequency": [2] * 8}, "cannot honour frequency"),
        ({"sample_weight": [2] * 8}, "cannot honour sample_weight"),
        ({"negative": 0}, "Set censored"),
        ({"cutoff": "best"}, "Give a number"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(rw.InputError, match=message):
        small(**options)


def test_dates_in_a_file_are_named(tmp_path, cli):
    path = tmp_path / "dates.csv"
    path.write_text("died,seen,x\n1,03/01/2020,1\n0,14/02/2021,2\n")
    run = cli("survival", path, "--truth", "died", "--time", "seen", "--score", "x", "--horizon", 1)
    assert run.status == 2
    assert "set --start" in run.err


@pytest.mark.parametrize(
    ("status", "censored"),
    [([2] * 8, None), ([2] * 8, 1), ([2, 1, 2, 1, 2, 2, 1, 1], "none"), ([2, 1, 2, 3] * 2, "None")],
)
def test_a_status_may_have_no_censored_row(status, censored):
    found = small(status, positive=2, censored=censored)
    events = np.equal(status, 2) & np.less_equal(TIME, 5)
    assert found.horizons[5].curves["score"].auc == pytest.approx(rw.auc(events, SCORE))
    assert found.horizons[5].n_censored == 0
    assert "Median" not in repr(found)


def test_a_label_that_reads_none_is_a_label():
    status = np.where(STATUS, "relapse", "none")
    assert small(status, positive="relapse", censored="none").horizons[5].n_censored == 2


@pytest.mark.parametrize(
    ("status", "median"),
    # G by hand: 6/7, 24/35, 12/35; then 7/8 down to exactly 4/8; then 1 until the last row.
    [(STATUS, 7), ([0, 0, 0, 0, 1, 1, 1, 1], 4), ([1] * 7 + [0], 8)],
)
def test_median_follow_up_is_reverse_kaplan_meier(status, median):
    assert small(status).to_document().findings[0].startswith(f"Median follow-up was {median} (")


def test_the_report_counts_competing_events_only_where_there_are_any(result):
    assert "153 had the event (status = died), 31 a" in result.to_document().methods[0]
    assert "ompeting" not in repr(small())


def test_named_codes_and_directions_change_nothing():
    expected = small().to_dict()["concordance"]
    assert small(np.add(STATUS, 1), positive=2, censored=1).to_dict()["concordance"] == expected
    assert small(score=np.negative(SCORE), direction="lower").to_dict()["concordance"] == expected


def test_a_float32_time_meets_the_horizon_that_it_reads_as():
    assert small(time=np.float32(TIME) / 10, horizons=0.3).horizons[0.3].n_events == 2


def test_one_event_has_no_interval():
    found = small(score={"a": SCORE, "b": TIME}, horizons=1)
    assert found.horizons[1].aucs["a"].low is None
    assert found.horizons[1].pairs == ()
    assert found.concordance_pairs[0].uno is None
    assert any("only 1 positive" in note for note in found.notes)
    assert found.to_document().figures()
    with pytest.raises(rw.UndefinedError, match="only 1 positive"):
        found.horizons[1].curves["a"].interval()


def test_a_constant_score_is_chance():
    rows = pl.read_csv(FILE).with_columns(same=1)
    found = rw.survival("status", ["age", "same"], horizons=5, **CALL | {"data": rows})
    assert found.concordance["same"].uno.value == pytest.approx(0.5)
    against_chance = found.horizons[5].curves["age"].test().p_value
    assert found.horizons[5].pairs[0].p_value == pytest.approx(against_chance, rel=1e-4)


@pytest.mark.parametrize(
    ("column", "options", "moment"),
    [
        ("t", {}, "t = 5"),
        ("t", {"time_unit": "months"}, "5 months"),
        ("t", {"names": {"t": "Follow-up (years)"}}, "5 years"),
        ("fu_days", {}, "5 days"),
        ("holidays", {}, "holidays = 5"),
    ],
)
def test_times_have_a_unit_only_if_one_is_stated(column, options, moment):
    call = CALL | options | {"data": pl.read_csv(FILE).rename({"years": column}), "time": column}
    document = rw.survival("status", "age", horizons=5, **call).to_document()
    assert f"By {moment}, 130 of 400" in document.findings[0]
    figures = rw.risk("status", "risk_5y", horizon=5, **call).to_document().figures()
    assert [each.title.endswith(f" at {moment}") for each in figures] == [True] * 3


def test_a_unit_that_cannot_hold_is_refused():
    with pytest.raises(rw.InputError, match="needs the column of follow-up times"):
        rw.risk(STATUS, np.divide(SCORE, 10), time_unit="days")
