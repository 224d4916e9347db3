"""The form of `adjusted`, in a browser."""

from pathlib import Path

from playwright.sync_api import expect
from web.using import analyse, choose, field, interval_text, result, tick

import rocwise as rw


def test_a_marker_is_adjusted_with_cutoffs_at_the_ages_asked_for(page):
    path = Path(__file__).parents[2] / "examples" / "clinic.csv"
    choose(page, path)
    page.get_by_label("Analysis", exact=True).select_option("adjusted")
    field(page, "truth").locator("select").select_option("disease")
    field(page, "score").locator("select").select_option("peptide")
    tick(page, "covariates", "age")
    tick(page, "covariates", "sex")
    field(page, "cutoffs_at").get_by_label("age").fill("40, 50, 60")
    expected = rw.adjusted("disease", "peptide", data=path, covariates=["age", "sex"])
    expect(analyse(page)).to_contain_text(interval_text(expected.auc.to_dict()))
    cutoffs = result(page).locator("section", has_text="Cutoffs for 90%").locator("tbody tr")
    expect(cutoffs.locator(":first-child")).to_have_text(["40", "50", "60"] * 2)
