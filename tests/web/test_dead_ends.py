"""Jobs that are easy to get stuck in. The data are synthetic."""

from functools import partial

import numpy as np
from playwright.sync_api import expect
from web.using import (
    ILL,
    analyse,
    choose,
    field,
    interval_text,
    paste,
    press_analyse,
    refusal,
    result,
    switch_to,
    tick,
    wait_until,
    write_csv,
)

import rocwise as rw

RANDOM = np.random.default_rng(2)


def test_sixty_classes_pair_with_their_columns_unasked(page, tmp_path):
    classes = np.resize(np.arange(60), 240)
    scores = (RANDOM.random((240, 60)) + 0.3 * np.eye(60)[classes]).round(3)
    heading = ["label", *(f"p_{each}" for each in range(60))]
    path = write_csv(tmp_path / "a.csv", [heading, *zip(classes, *scores.T, strict=True)])
    choose(page, path)
    switch_to(page, "multiclass")
    page.get_by_label("Outcome", exact=True).select_option("label")
    expected = rw.multiclass("label", {str(at): f"p_{at}" for at in range(60)}, data=path)
    expect(analyse(page)).to_contain_text(interval_text(expected.auc.to_dict()))
    last = field(page, "scores").locator("select").last
    last.focus()
    expect(last).to_have_value("p_59")
    assert last.locator("option").count() > 60


def test_one_column_is_not_the_score_of_two_classes(page):
    choose(page, rw.example("pets"))
    field(page, "scores").locator("select").first.select_option("p_cat")
    expect(refusal(page, "scores")).to_contain_text('use "ROC curves and cutoffs"')


def test_a_third_label_of_a_risk_leads_to_the_follow_up(page):
    choose(page, file := rw.example("cohort"))
    switch_to(page, "risk")
    field(page, "truth").locator("select").select_option("status")
    field(page, "time").locator("select").first.select_option("")
    expect(page.locator("#notices")).to_contain_text('an entry under "Follow-up time"')
    tick(page, "risks", "risk_5y")
    tick(page, "positive", "died")
    press_analyse(page)
    expect(field(page, "time").get_by_role("alert")).to_contain_text('set "Follow-up time"')
    page.get_by_role("button", name="Fill it in").click()
    field(page, "horizon").get_by_role("textbox").fill("5")
    expect(field(page, "negative")).to_be_hidden()
    tick(page, "censored", "alive")
    given = {"positive": "died", "censored": "alive", "time": "years", "horizon": 5}
    expected = rw.risk("status", "risk_5y", data=file, **given).models["risk_5y"]
    expect(analyse(page)).to_contain_text(interval_text(expected.slope.to_dict()))


def test_censored_can_be_cleared_or_nobody(page, tmp_path):
    rows = zip(
        np.where(ILL, "relapse", "death"), RANDOM.uniform(1, 9, 60), RANDOM.random(60), strict=True
    )
    choose(page, write_csv(tmp_path / "a.csv", [("status", "years", "x"), *rows]))
    switch_to(page, "survival")
    for name, value in (("positive", "relapse"), ("time", "years"), ("scores", "x")):
        tick(page, name, value)
    page.get_by_label("Horizons").fill("5")
    tick(page, "censored", "death")
    field(page, "censored").get_by_label("death").uncheck()
    tick(page, "censored", "death")
    page.get_by_label("Nobody was censored").check()
    expect(field(page, "censored").locator("input:checked")).to_have_count(1)
    expect(analyse(page)).to_contain_text("--censored none")


def test_counts_are_pasted_with_headings_or_spaces_and_faults_stay_in_the_grid(page):
    # Hanley and McNeil (1982), whose AUC is 0.893.
    page.get_by_text("Or type a table of counts").click()
    text = (
        "rating normal abnormal\nsurely not 33 3\nhardly 6 2\nmaybe 6 2\nlikely 11 11\nsurely 2 3x"
    )
    paste(page, page.get_by_label("Rating 1"), text)
    expect(page.get_by_label("Rating 1")).to_have_value("surely not")
    page.get_by_role("button", name="Swap the classes").click()
    page.get_by_role("button", name="Analyse these counts").click()
    expect(page.locator("#counts .error")).to_contain_text('Positives of rating surely: "3x"')
    page.get_by_label("Ratings across").check()
    paste(page, page.get_by_label("Positives 1"), "ill\t3\t2\t2\t11\t33\nwell\t33\t6\t6\t11\t2")
    page.get_by_role("button", name="Analyse these counts").click()
    expect(result(page)).to_contain_text("0.893 (")


def test_a_calculator_shows_its_answer_and_takes_a_decimal_comma_in_a_ratio(page):
    page.goto("/#width?auc=0.7&n_positive=402&dropout=0.13")
    result(page).get_by_role("button", name="Methods").click()
    field(page, "ratio").get_by_role("textbox").fill("1:1,5")
    page.keyboard.press("Enter")
    # 402 and 603 are 87% of 1,156.
    expect(
        result(page).get_by_text("1,156 subjects will be enrolled: 463 positive and 693")
    ).to_be_visible()


def test_no_table_is_cut_and_every_figure_can_be_had(page, tmp_path):
    names = [f"marker_{at}" for at in range(9)]
    scores = (RANDOM.normal(size=(9, 60)) + ILL).round(2)
    rows = zip(ILL + 0, np.resize(["f", "m"], 60), *scores, strict=True)
    choose(page, write_csv(tmp_path / "a.csv", [("ill", "sex", *names), *rows]))
    field(page, "by").locator("select").select_option("sex")
    for chosen in (names[:4], names[4:]):
        for name in chosen:
            tick(page, "scores", name)
        main = analyse(page).locator(".scroll").first
        expect(main.get_by_text(chosen[-1]).first).to_be_visible()
        fit = "all => all.every(each => each.scrollWidth <= each.clientWidth + 1)"
        wait_until(page, partial(result(page).locator(".scroll").evaluate_all, fit))
    result(page).get_by_role("button", name="Supplement").click()
    expect(result(page).locator("figcaption", has_text="Flow of subjects")).to_have_count(1)
    further = result(page).locator(".further details", has_text="sex").first
    further.locator("summary").click()
    assert "marker_0" in page.request.get(further.locator("img").get_attribute("src")).text()


def test_the_preview_calls_options_by_their_labels(page, tmp_path):
    rows = [(at % 2, "nd" if at == 3 else at + 0.5) for at in range(20)]
    choose(page, write_csv(tmp_path / "a.csv", [("ill", "x"), *rows]))
    expect(page.locator("#preview .notes")).to_contain_text(['"Codes for missing"'])
