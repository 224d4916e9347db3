"""The options that several forms share, in a browser. The data are synthetic."""

import json

import polars as pl
import pytest
from playwright.sync_api import expect
from web.using import (
    analyse,
    choose,
    download,
    field,
    interval_text,
    more_options,
    refusal,
    result,
    tick,
)

import rocwise as rw


def pick(page, **entries):
    for name, value in entries.items():
        field(page, name).locator("select").first.select_option(value)


def test_claims_are_entered_by_measure_and_get_their_table(page, tmp_path):
    choose(page, file := rw.example("markers"))
    tick(page, "positive", "sepsis")
    for score in ("procalcitonin", "crp"):
        tick(page, "scores", score)
    more_options(page)
    page.get_by_label("Groups of options").get_by_text("Claims").click()
    expect(field(page, "goal")).to_be_in_viewport()

    field(page, "goal").get_by_role("textbox").fill("0,85")
    expect(refusal(page, "goal")).to_have_text("Choose a measure beside each value.")
    pick(page, goal="net_benefit")
    expect(refusal(page, "goal")).to_contain_text("net benefit")
    expect(field(page, "goal").get_by_role("alert")).not_to_contain_text("_")
    pick(page, goal="auc", margin="auc", by="sex", method="textbook", describe="age")
    expect(refusal(page, "margin")).to_have_text("Enter a value beside each measure.")
    field(page, "margin").get_by_role("textbox").fill("0.05")
    page.get_by_label("In each group").check()
    field(page, "names").get_by_label("crp", exact=True).fill("CRP (mg/L)")
    claims = analyse(page).locator("section", has_text="Verdict").first

    expected = rw.analyze(
        "outcome",
        ["procalcitonin", "crp"],
        data=file,
        positive="sepsis",
        missing="drop",
        by=["sex"],
        goal={"auc": 0.85},
        margin={"auc": 0.05},
        each_group=True,
        method="textbook",
        describe=["age"],
        names={"crp": "CRP (mg/L)"},
    )
    assert json.loads(download(page, "JSON", tmp_path).read_bytes()) == expected.to_dict()
    assert len(expected.claims) == 6
    for claim in expected.claims:
        row = claims.get_by_role("row", name=interval_text(claim.estimate.to_dict())).first
        expect(row.locator("td").last).to_have_text(claim.verdict)


@pytest.mark.parametrize("option", ["imputation", "centre", "fold"])
def test_parts_are_pooled(page, tmp_path, option):
    rows = pl.read_csv(rw.example("risks"), n_rows=300).select("event", "marker", "site")
    if option == "imputation":
        shifted = (
            rows.with_columns(marker=pl.col("marker") + pl.col("event") * at / 10, site=at)
            for at in (1, 2, 3)
        )
        rows = pl.concat(shifted)
    rows.write_csv(path := tmp_path / "parts.csv")
    choose(page, path)
    tick(page, "scores", "marker")
    more_options(page)
    pick(page, **{option: "site"})
    parts = [rw.analyze("event", "marker", data=part) for part in rows.partition_by("site")]
    pooled = rw.pool(parts, over=f"{option}s").tidy().filter(measure="auc").row(0, named=True)
    expect(analyse(page)).to_contain_text(interval_text(pooled))


def test_censoring_is_modelled_as_chosen(page):
    page.get_by_role("button", name="A liver cohort").click()
    expect(result(page)).to_be_visible()
    more_options(page)
    given = {"positive": "died", "censored": "alive", "time": "years", "horizons": 5}
    for name, value in (("censoring_covariates", "age"), ("censoring", "kaplan-meier")):
        pick(page, **{name: value})
        found = rw.survival(
            "status", "bilirubin", data=rw.example("cohort"), **given, **{name: value}
        )
        auc = found.horizons[5].aucs["bilirubin"]
        expect(analyse(page)).to_contain_text(interval_text(auc.to_dict()))
