"""Dates, durations and several time columns give what plain lengths of follow-up give."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import rocwise as rw

RANDOM = np.random.default_rng(5)
N = 80
MARKER = RANDOM.normal(size=N).round(2)
DAYS = (RANDOM.exponential(500 * np.exp(-MARKER)) + 1).astype(int).clip(max=2000)
STATUS = (RANDOM.random(N) < 0.7).astype(int)
ENTRY = [date(2019, 1, 1) + timedelta(int(day)) for day in RANDOM.integers(0, 700, N)]
EXIT = [entry + timedelta(int(days)) for entry, days in zip(ENTRY, DAYS, strict=True)]
RISK = (1 / (1 + np.exp(-MARKER))).round(3)


def values(result):
    return result.tidy()["value"].to_list()


def run(horizons=365, **given):
    return rw.survival(STATUS, MARKER, horizons=horizons, **given)


PLAIN = values(run(time=DAYS))


def written(dates, form):
    return [each.strftime(form) for each in dates]


@pytest.mark.parametrize(
    "kept",
    [
        list,
        lambda x: np.array(x, "datetime64[D]"),
        pl.Series,
        lambda x: pl.Series(x).cast(pl.Datetime("ns", "UTC")),
        lambda x: pd.Series(pd.to_datetime(x)),
        lambda x: pd.Series(pd.to_datetime(x, utc=True)),
    ],
)
def test_typed_dates_and_their_differences(kept):
    entry, end = kept(ENTRY), kept(EXIT)
    gaps = [b - a for a, b in zip(entry, end, strict=True)]
    for given in ({"start": entry, "time": end}, {"time": gaps if kept is list else end - entry}):
        result = run(**given)
        assert values(result) == PLAIN
        assert result.to_dict()["time_unit"] == "days"
    with pytest.raises(rw.InputError, match="1 missing value"):
        run(start=entry, time=kept([None, *EXIT[1:]]))
    with pytest.raises(rw.InputError, match="set start to the dates of entry"):
        run(time=end)


@pytest.mark.parametrize(
    "form",
    [
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y %H:%M",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d%b%Y",
        "%B %d, %Y",
        "%m/%d/%y",
    ],
)
def test_written_dates(form):
    assert values(run(start=written(ENTRY, form), time=written(EXIT, form))) == PLAIN


@pytest.mark.parametrize(
    ("order", "form"),
    [("day-first", "%d/%m/%Y"), ("month-first", "%m/%d/%Y"), ("year-first", "%y-%m-%d")],
)
def test_dates_that_read_two_ways_get_a_question(order, form):
    entry = [each.replace(day=each.day % 12 + 1) for each in ENTRY]
    end = [a + timedelta(int(days)) for a, days in zip(entry, DAYS, strict=True)]
    given = {"start": written(entry, form), "time": written(end, form)}
    with pytest.raises(rw.InputError, match="Which comes first") as caught:
        run(**given)
    assert caught.value.option == "date_order"
    assert values(run(**given, date_order=order)) == PLAIN


@pytest.mark.parametrize(
    ("form", "cell", "message"),
    [
        ("%Y-%m-%d", "2021-02-30", "'2021-02-30' in row 3, which is not a date"),
        ("%Y-%m-%d", "March 2021", "not a date with a day, month and year"),
        ("%Y-%m-%d", "44000", "leave start out"),
        ("%Y-%m-%d", "2001-01-01", r"time is before start in 1 row \(first in row 3,"),
        ("%Y-%m-%d", "2024-01-01T00:00Z", "time zone"),
        ("%d/%m/%Y", "2024-01-02", "swapped their day and month"),
        ("%d/%m/%Y", "01/13/2024", "'01/13/2024' in row 3 is not day-first"),
        ("%d/%m/%Y", "31/02/2024", "not a date"),
        ("%d/%m/%Y", "NA", "1 missing value"),
    ],
)
def test_a_bad_date_is_named(form, cell, message):
    end = written(EXIT, form)
    end[3] = cell
    with pytest.raises(rw.InputError, match=message):
        run(start=ENTRY, time=end)


def test_each_column_of_dates_takes_a_printed_name():
    result = run(start=ENTRY, time=EXIT, names={"start": "Entry", "time": "Last seen"})
    assert "Last seen - Entry, from" in str(result)


def test_an_order_is_honoured_or_refused():
    with pytest.raises(rw.InputError, match="is not month-first"):
        run(start=written(ENTRY, "%d/%m/%Y"), time=EXIT, date_order="month-first")
    with pytest.raises(rw.InputError, match="Set start"):
        run(time=DAYS, date_order="day-first")


@pytest.mark.parametrize(("unit", "horizon"), [("years", 1), ("months", 12)])
def test_times_are_converted_to_the_unit_of_the_horizon(unit, horizon):
    expected = values(run(365.25, time=DAYS))
    for given in ({"start": ENTRY, "time": EXIT}, {"time": pl.Series("fu_days", DAYS)}):
        result = run(horizon, time_unit=unit, **given)
        assert values(result) == expected
        assert any(f"converted from days to {unit}" in note for note in result.notes)
    # Here the name states a length, and not the unit.
    assert values(run(time=pl.Series("up to 5 years", DAYS), time_unit="days")) == PLAIN


def test_each_row_takes_the_first_time_that_is_filled():
    death = [each if event else None for each, event in zip(EXIT, STATUS, strict=True)]
    seen = [a if event else b for a, b, event in zip(ENTRY, EXIT, STATUS, strict=True)]
    result = run(start=ENTRY, time=[death, seen])
    assert values(result) == PLAIN
    assert not any("is later than" in note for note in result.notes)
    days = [np.where(STATUS, DAYS - 1, DAYS), np.where(STATUS, DAYS, np.nan)]
    assert any("is later than" in note for note in run(time=days).notes)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_dates_and_durations_as_pandas_saves_them(tmp_path, ending):
    table = pd.DataFrame({"y": STATUS, "x": MARKER, "fu": pd.to_timedelta(DAYS, "D")})
    table = table.assign(entry=pd.to_datetime(ENTRY), exit=EXIT)
    getattr(table, f"to_{ending}")(path := tmp_path / f"a.{ending}")
    result = rw.survival("y", "x", data=path, time="fu", horizons=365)
    assert (values(result), result.cohort.unit) == (PLAIN, "days")
    dated = rw.survival("y", "x", data=path, start="entry", time="exit", horizons=365)
    assert values(dated) == PLAIN


@pytest.mark.parametrize("censoring", ["cox", "kaplan-meier"])
def test_a_study_that_closes_at_the_horizon_equals_one_that_goes_on(censoring):
    days, status = DAYS.clip(max=300), STATUS * (DAYS <= 300)
    days[status.argmax()] = 300
    going_on = np.where((days == 300) & (status == 0), 301, days)
    closed, longer = (
        rw.risk(status, RISK, time=each, horizon=300, censoring=censoring)
        for each in (days, going_on)
    )
    columns = ["value", "low", "high"]
    np.testing.assert_allclose(closed.tidy()[columns], longer.tidy()[columns], rtol=1e-9)
    assert "when follow-up closed" in " ".join(closed.to_document().findings)


def test_closing_applies_only_when_nobody_is_followed_beyond():
    status = (DAYS <= 300).astype(int)
    days = DAYS.clip(max=300)
    at = rw.survival(status, MARKER, time=days, horizons=300).horizons[300]
    assert at.aucs["score"].value == pytest.approx(roc_auc_score(status, MARKER))
    days[status.argmin()] = 301
    assert rw.survival(status, MARKER, time=days, horizons=300).horizons[300].n_at_risk == 1


def test_risk_gives_the_concordance():
    risks = {"a": RISK, "b": RISK[::-1]}
    result = rw.risk(STATUS, risks, start=ENTRY, time=EXIT, horizon=365)
    earlier = (DAYS[:, None] < DAYS) | ((DAYS[:, None] == DAYS) & (STATUS == 0))
    usable = earlier & (STATUS[:, None] == 1)
    right = (np.sign(RISK[:, None] - RISK) + 1) / 2
    assert result.concordance["a"].harrell.value == pytest.approx(right[usable].mean())
    kinds = pl.col("measure").is_in(["harrell", "uno"])
    same = rw.survival(STATUS, risks, time=DAYS, horizons=365)
    assert (
        result.tidy().filter(kinds)["low"].to_list() == same.tidy().filter(kinds)["low"].to_list()
    )
    assert "Uno's C up to 365 days" in str(result)


def test_percentages_under_a_heading_with_a_percent_sign():
    group = np.arange(N) % 2
    expected = rw.risk(STATUS, RISK, by=group, thresholds=0.2345)
    result = rw.risk(STATUS, {"Risk (%)": RISK * 100}, by=group, thresholds=0.2345)
    assert values(result) == pytest.approx(values(expected))
    with pytest.raises(rw.InputError, match="A risk lies from 0 to 1"):
        rw.risk(STATUS, {"Risk": RISK * 100})
    unclear = rw.risk(STATUS, {"Risk (%)": RISK}, by=group, thresholds=0.2345)
    assert values(unclear) == values(expected)
    assert any("never above 1" in note for note in unclear.notes)


@pytest.mark.parametrize("form", ["%d%b%Y:%H:%M:%S", "%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%dT%H:%M:%S"])
def test_timestamps_keep_their_time_of_day(form):
    entry = pd.to_datetime(ENTRY) + pd.Timedelta(hours=18)
    given = {"start": written(entry, form), "time": [None, *written(EXIT[1:], form)]}
    expected = run(time=np.r_[np.nan, DAYS[1:] - 0.75], missing="drop")
    assert values(run(**given, missing="drop")) == values(expected)


def test_an_exit_before_the_entry_shows_the_dates_as_read():
    with pytest.raises(rw.InputError, match="read as 2018-03-02 and 2019-02-03"):
        run(start=["3 Feb 19"] * N, time=["2 Mar 18"] * N)


def registry():
    end = pd.Series(pd.to_datetime(EXIT))
    columns = {"entry": pd.to_datetime(ENTRY), "marker": MARKER, "status": STATUS}
    return pd.DataFrame(columns | {"death": end.where(STATUS == 1), "seen": end.where(STATUS == 0)})


def from_registry(truth, data, time=("death", "seen"), **options):
    options |= {"data": data, "start": "entry", "time": list(time), "horizons": 365}
    return rw.survival(truth, "marker", **options)


def test_the_date_of_the_event_serves_as_the_status(tmp_path):
    registry().to_excel(tmp_path / "a.xlsx")
    registry().to_csv(tmp_path / "a.csv", na_rep="?")
    for data in (registry(), pl.from_pandas(registry()), tmp_path / "a.xlsx"):
        assert values(from_registry("death", data)) == PLAIN
    with pytest.raises(rw.InputError, match="no event or one at an unknown time"):
        from_registry("death", tmp_path / "a.csv", missing_code="?")
    with pytest.raises(rw.InputError, match="name it first in time"):
        from_registry("death", tmp_path / "a.xlsx", time=["seen"])


def test_a_status_that_disagrees_with_its_column_of_time_is_named():
    rows, at = registry(), STATUS.argmax()
    assert "Check their status" not in repr(from_registry("status", rows))
    rows.loc[at, "status"] = 0
    said = " ".join(repr(from_registry("status", rows)).split())
    assert f"mostly that of seen, but in 1 row (first in row {at}) it is that of death" in said


def test_columns_finds_dates_that_are_mostly_blank_and_a_blank_status(tmp_path):
    rows = registry().rename(columns={"seen": "last seen"}).replace({"status": {0: None}})
    rows.to_excel(tmp_path / "a.xlsx", index=False)
    arguments = {**rw.columns(tmp_path / "a.xlsx").arguments, "horizons": 365}
    assert values(rw.survival(**arguments, data=tmp_path / "a.xlsx")) == PLAIN


def test_a_mistyped_status_is_no_silent_competing_event():
    def with_first(label, positive="dead"):
        status = [label, *np.where(STATUS, "dead", "alive")[1:]]
        options = {"time": DAYS, "horizons": 365, "positive": positive, "censored": "alive"}
        return " ".join(repr(rw.survival(status, MARKER, **options)).split())

    with pytest.raises(rw.InputError, match=r"'Dead\.' in row 0.*If it means 'dead'"):
        with_first("Dead.")
    assert "If it means 'alive'" in with_first("alve")
    assert "If it means" not in with_first("transplant") + with_first("died", ["dead", "died"])
