"""The form of `adjusted`, in a browser."""

from pathlib import Path

from playwright.sync_api import expect
from web.using import analyse, choose, field, interval_text, tick

import rocwise as rw


def test_a_marker_is_adjusted_for_age_and_sex(page):
    path = Path(__file__).parents[2] / "examples" / "clinic.csv"
    choose(page, path)
    page.get_by_label("Analysis", exact=True).select_option("adjusted")
    field(page, "truth").locator("select").select_option("disease")
    field(page, "score").locator("select").select_option("peptide")
    tick(page, "covariates", "age")
    tick(page, "covariates", "sex")
    expected = rw.adjusted("disease", "peptide", data=path, covariates=["age", "sex"])
    expect(analyse(page)).to_contain_text(interval_text(expected.auc.to_dict()))
