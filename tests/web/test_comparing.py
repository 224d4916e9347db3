"""The form of a comparison, and the calculator of a performance goal."""

from playwright.sync_api import expect
from web.using import ALBUMIN, CRP, ILL, analyse, choose, field, result, tick, write_csv

import rocwise as rw


def test_scores_are_compared_at_cutoffs_and_on_another_measure(page, tmp_path):
    rows = zip(ILL.astype(int), CRP, 60 - ALBUMIN, strict=True)
    choose(page, write_csv(tmp_path / "a.csv", [("ill", "p", "q"), *rows]))
    page.get_by_label("Analysis", exact=True).select_option("compare")
    for score in "pq":
        tick(page, "scores", score)
    page.get_by_label("Measure", exact=True).select_option("sensitivity")
    field(page, "specificity").get_by_role("textbox").fill("0.8")
    page.get_by_label("Cutoff", exact=True).select_option(label="A value that I enter")
    for score, value in (("p", "22"), ("q", "23")):
        field(page, "cutoff_value").get_by_label(score).fill(value)
    shown = analyse(page)
    scores = {"p": CRP, "q": 60 - ALBUMIN}
    gap = rw.compare(ILL, scores, cutoff={"p": 22, "q": 23}).pairs[0].at_cutoff["ppv"].difference
    expect(shown).to_contain_text(f"{gap.high:.3f})")
    expect(shown).to_contain_text("Difference in sensitivity at 80% specificity")

    page.goto("/#goal?sensitivity=0.9&min_sensitivity=0.8&power=0.8")
    expect(result(page)).to_contain_text("113 positive")
