"""From the first screen to a Word file, in each analysis. The data are synthetic."""

import json

import docx
import polars as pl
from playwright.sync_api import expect
from web.using import analyse, choose, download, field, interval_text, result, switch_to, tick

import rocwise as rw
from rocwise.analyses.examples import WORKED
from rocwise.web.forms import FORMS

ANSWERS = {
    "risk": "Decision curve",
    "survival": "at 5 years",
    "adjusted": "Cutoff of peptide by age",
}
MOST_FIELDS = 12
DRAWN = "image => image.decode().then(() => image.naturalWidth)"


def open_for(page, title, file):
    with page.expect_file_chooser() as asked:
        page.get_by_role("button", name=f"{title}…").click()
    asked.value.set_files(file)
    expect(page.locator("#file-name:visible")).to_have_text(file.name)


def test_every_analysis_of_a_file_has_an_example():
    commands = {form.analysis.command for form in FORMS.values() if form.analysis.rows}
    assert {each.command for each in WORKED} == commands


def test_one_click_gives_the_librarys_result_with_its_figure_and_word_file(page, figures, tmp_path):
    for command, file, example in WORKED:
        analysis = FORMS[command.replace(" ", "-")].analysis
        page.get_by_label(analysis.title, exact=True).get_by_text(example.title).click()
        expect(result(page)).to_be_visible()
        assert page.locator("#analysis [data-name]:visible").count() <= MOST_FIELDS, command
        assert result(page).locator("img").first.evaluate(DRAWN), command
        if command in ANSWERS:
            expect(result(page).locator("figure:visible").last).to_contain_text(ANSWERS[command])
        found = json.loads(download(page, "JSON", tmp_path).read_bytes())
        expected = analysis.run(**{analysis.rows: rw.example(file)}, **example.arguments).to_dict()
        assert found | {"record": None} == json.loads(json.dumps(expected)) | {"record": None}
        if command != "analyze":
            assert docx.Document(download(page, "Word", tmp_path)).tables
        page.get_by_role("button", name="Change").click()


def test_a_file_opens_in_the_analysis_that_its_columns_suggest(page):
    choose(page, rw.example("cohort"))
    expect(page.locator("#notices")).to_contain_text('suggest "Time to an event"')
    expect(field(page, "time").locator("input:checked")).to_have_value("years")
    expect(field(page, "positive").locator("input:checked")).to_have_count(0)

    page.get_by_role("button", name="Change").click()
    open_for(page, "ROC curves and cutoffs", file := rw.example("readings"))
    expect(page.get_by_label("Analysis", exact=True)).to_have_value("analyze")
    page.get_by_role("button", name="Use that analysis").click()
    named = {name: name for name in ("reader", "case", "modality")}
    [pair] = rw.readers("cancer", "rating", data=file, **named).pairs
    expect(analyse(page)).to_contain_text(interval_text(pair.difference.to_dict()))


def test_follow_up_and_readings_are_not_lost_in_another_analysis(page, tmp_path):
    open_for(page, "Size: reader study", rw.example("readings"))
    expect(field(page, "modality").locator("select")).to_have_value("modality")

    page.get_by_role("button", name="Change").click()
    cohort = pl.read_csv(rw.example("cohort")).with_columns(status=pl.col("status") == "died")
    cohort.write_csv(path := tmp_path / "two_statuses.csv")
    open_for(page, "Validate predicted risks", path)
    expect(field(page, "time").locator("select").first).to_have_value("years")
    switch_to(page, "compare")
    for score in ("bilirubin", "risk_5y"):
        tick(page, "scores", score)
    analyse(page)
    expect(page.locator("#notices")).to_contain_text('suggest "Time to an event"')
