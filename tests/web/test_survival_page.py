"""The form of `survival`, in a browser."""

from playwright.sync_api import expect
from web.using import analyse, choose, field, interval_text, press_analyse, tick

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
    page.get_by_label("Horizons").fill("2; 50")
    press_analyse(page)
    expect(field(page, "horizons").get_by_role("alert")).to_contain_text("Nobody was followed")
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
