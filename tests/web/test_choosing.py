"""Choosing an analysis, and the order of its scores. The data are synthetic."""

from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.metrics import roc_auc_score
from web.using import (
    ALBUMIN,
    CRP,
    ILL,
    analyse,
    choose,
    download,
    field,
    interval_text,
    result,
    tick,
    write_csv,
)

import rocwise as rw

EXAMPLES = Path(__file__).parents[2] / "examples"


def ask(page, question):
    page.get_by_text("Which analysis answers my question?").click()
    page.get_by_role("button", name=question).click()


def test_the_score_that_is_ticked_first_is_the_one_held_to_the_margin(page):
    choose(page, file := EXAMPLES / "holdout.csv")
    ask(page, "Is one score better than another, or no worse?")
    field(page, "truth").locator("select").select_option("label")
    for score in ("new", "old"):  # The file has old first.
        tick(page, "scores", score)
    field(page, "margin").get_by_role("textbox").fill("0.005")
    [pair] = rw.compare("label", ["new", "old"], data=file, margin=0.005).pairs
    expect(analyse(page)).to_contain_text("new minus old")
    expect(result(page)).to_contain_text(interval_text(pair.difference.to_dict()))
    expect(field(page, "scores").locator("[data-rank='1']")).to_have_text("new")


def test_labels_and_scores_pair_in_the_order_of_their_ticks(page, tmp_path):
    old = np.arange(60) % 2
    rows = zip(ILL.astype(int), old, old + ALBUMIN / 100, CRP, strict=True)
    choose(page, write_csv(tmp_path / "tags.csv", [("ill", "old", "u", "v"), *rows]))
    ask(page, "several labels that a row may have")
    for label, score in (("ill", "v"), ("old", "u")):
        tick(page, "truth", label)
        tick(page, "scores", score)
    expect(analyse(page).get_by_role("row", name="old u 30 30 1.000")).to_be_visible()


@pytest.mark.parametrize("analysis", ["compare", "survival"])
def test_a_rule_out_cutoff_is_in_the_list_of_every_form(page, analysis):
    choose(page, EXAMPLES / "cohort.csv")
    page.get_by_label("Analysis", exact=True).select_option("analyze")
    rules = field(page, "cutoff").locator("select")
    rules.select_option(label="Rule out: keep a least sensitivity")
    field(page, "min_sensitivity").get_by_role("textbox").fill("0.9")
    page.get_by_label("Analysis", exact=True).select_option(analysis)
    expect(rules.locator(":checked")).to_contain_text("Rule out")
    expect(field(page, "min_sensitivity").get_by_role("textbox")).to_have_value("0.9")


def test_chinese_names_reach_the_result_its_figure_and_its_downloads(page, tmp_path):
    rows = zip(ILL.astype(int), CRP, ALBUMIN, strict=True)
    choose(page, write_csv(tmp_path / "患者.csv", [("病", "蛋白", "<b>x</b>"), *rows]))
    field(page, "truth").locator("select").select_option("病")
    for score in ("蛋白", "<b>x</b>"):
        tick(page, "scores", score)
    field(page, "cutoff").locator("select").select_option(label="A value that I enter")
    field(page, "cutoff_value").get_by_label("蛋白").fill("22.55")  # Between two values.
    expect(analyse(page)).to_contain_text("蛋白 minus <b>x</b>")
    assert download(page, "JSON", tmp_path).name == "患者-report.json"
    figure = result(page).locator("img").first.get_attribute("src")
    assert "蛋白" in page.request.get(figure).text()
    result(page).get_by_role("button", name="Explore").click()
    expect(page.locator(".rule b:visible")).to_have_text("蛋白 ≥ 22.55")
    expect(page.locator("[data-count=tp]")).to_have_text(str((CRP[ILL] >= 22.55).sum()))


def test_a_duplicated_tab_takes_nothing_from_the_first(page, tmp_path):
    page.get_by_role("button", name=rw.EXAMPLES["mice"].title).click()
    expect(result(page)).to_be_visible()
    with page.context.expect_page() as opened:
        page.evaluate("window.open('/')")  # As Duplicate does, this copies the tab's storage.
    twin = opened.value
    expect(result(twin)).to_be_visible()
    twin.get_by_role("button", name="Change").click()
    choose(twin, EXAMPLES / "cohort.csv")
    assert download(page, "JSON", tmp_path).name == "mice-report.json"


@pytest.mark.parametrize(("analysis", "name"), [("analyze", "negative"), ("survival", "censored")])
def test_blank_outcomes_are_missing_until_they_are_ticked(page, tmp_path, analysis, name):
    outcomes = np.where(np.arange(60) % 10 == 0, "", ILL.astype(int))
    rows = zip(outcomes, CRP, np.arange(1, 61), strict=True)
    choose(page, write_csv(tmp_path / "gaps.csv", [("died", "crp", "months"), *rows]))
    page.get_by_label("Analysis", exact=True).select_option(analysis)
    expect(field(page, name).get_by_label("Blank cells")).not_to_be_checked()
    expect(field(page, name).locator(":checked")).to_have_count(0)


def test_a_blank_outcome_is_left_out_or_negative_as_in_the_library(page, tmp_path):
    outcomes = np.where(np.arange(60) % 10 == 0, "", ILL.astype(int))
    path = write_csv(tmp_path / "gaps.csv", [("ill", "crp"), *zip(outcomes, CRP, strict=True)])
    choose(page, path)
    known = outcomes != ""
    expect(analyse(page)).to_contain_text(f"{roc_auc_score(ILL[known], CRP[known]):.3f} (")
    tick(page, "positive", "1")
    tick(page, "negative", "0")
    field(page, "negative").get_by_label("Blank cells").check()
    expect(analyse(page)).to_contain_text(f"{roc_auc_score(ILL & known, CRP):.3f} (")


def test_a_status_called_none_is_offered_once(page, tmp_path):
    rows = zip(np.where(ILL, "relapse", "none"), CRP, np.arange(1, 61), strict=True)
    choose(page, write_csv(tmp_path / "none.csv", [("event", "crp", "months"), *rows]))
    page.get_by_label("Analysis", exact=True).select_option("survival")
    field(page, "truth").locator("select").select_option("event")
    expect(field(page, "censored").locator("input[value=none]")).to_have_count(1)


@pytest.mark.parametrize(
    ("analysis", "design", "name"),
    [
        ("adjusted", [], "score"),
        ("grouped-auc", [], "score"),
        ("survival", ["months"], "scores"),
        ("readers", ["reader", "case"], "score"),
    ],
)
@pytest.mark.parametrize(("markers", "entered"), [(["crp"], ["crp"]), (["crp", "albumin"], [])])
def test_only_a_lone_candidate_is_entered_as_the_score(
    page, tmp_path, analysis, design, name, markers, entered
):
    row = np.arange(60)
    columns = {"died": np.where(ILL, "yes", "no"), "crp": CRP, "albumin": ALBUMIN}
    columns |= {"months": row + 1, "reader": row % 3, "case": row // 3}
    names = ["died", *design, *markers]
    rows = zip(*(columns[each] for each in names), strict=True)
    choose(page, write_csv(tmp_path / "ward.csv", [names, *rows]))
    page.get_by_label("Analysis", exact=True).select_option(analysis)
    values = field(page, name).locator(":checked").evaluate_all("all => all.map(x => x.value)")
    assert list(filter(None, values)) == entered
