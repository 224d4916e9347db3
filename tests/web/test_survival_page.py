"""The form of `survival`, in a browser."""

import polars as pl
from playwright.sync_api import expect
from web.using import analyse, choose, field, interval_text, refusal, tick

import rocwise as rw


def test_a_cohort_is_analysed_and_a_late_horizon_is_named_at_its_field(page):
    path = rw.example("cohort")
    choose(page, path)
    page.get_by_label("Analysis", exact=True).select_option("survival")
    field(page, "truth").locator("select").select_option("status")
    tick(page, "positive", "died")
    tick(page, "censored", "alive")
    tick(page, "time", "years")
    tick(page, "scores", "bilirubin")
    for entry, words in (("5,10", "one number or several"), ("2; 50", "Nobody was followed")):
        page.get_by_label("Horizons").fill(entry)
        expect(refusal(page, "horizons")).to_contain_text(words)
    page.get_by_label("Horizons").fill("2; 5")
    expected = rw.survival(
        "status",
        "bilirubin",
        data=path,
        time="years",
        horizons=5,
        positive="died",
        censored="alive",
    )
    auc = expected.horizons[5].aucs["bilirubin"]
    expect(analyse(page)).to_contain_text(interval_text(auc.to_dict()))


def test_dates_get_a_question_and_a_blank_status_is_censored(page, tmp_path):
    rows = pl.read_csv(rw.example("cohort")).select(
        "bilirubin",
        status=pl.when(pl.col("status") == "died").then(pl.lit("died")),
        days=(pl.col("years") * 365).cast(int),
    )
    entry = pl.date(2010, 2, 1)
    rows.select(
        "status",
        "bilirubin",
        entry=entry.dt.strftime("%d/%m/%Y"),
        exit=(entry + pl.duration(days="days")).dt.strftime("%d/%m/%Y"),
    ).write_csv(path := tmp_path / "dates.csv")
    choose(page, path)
    expect(page.get_by_label("Analysis", exact=True)).to_have_value("survival")
    tick(page, "positive", "died")
    tick(page, "censored", "(blank)")
    page.get_by_label("Horizons").fill("900")
    expect(refusal(page, "date_order")).to_contain_text("Which comes first?")
    field(page, "date_order").locator("select").select_option("day-first")
    expected = rw.survival(
        "status", "bilirubin", data=rows, time="days", horizons=900, positive="died", censored=""
    )
    auc = expected.horizons[900].aucs["bilirubin"]
    expect(analyse(page)).to_contain_text(interval_text(auc.to_dict()))

    # 29.57 months are 900.04 days.
    field(page, "time_unit").locator("select").select_option("months")
    page.get_by_label("Horizons").fill("29.57")
    expect(analyse(page)).to_contain_text(f"29.57 months{interval_text(auc.to_dict())}")
