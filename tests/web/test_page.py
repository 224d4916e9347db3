"""The page and the HTML report in a browser, used as people use them. The data are synthetic."""

import json
import shlex

import docx
import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

import rocwise as rw

_random = np.random.default_rng(1)
ILL = np.arange(60) < 25
CRP = np.round(_random.normal(20 + 5 * ILL, 4), 1)
ALBUMIN = np.round(_random.normal(40 - 4 * ILL, 4), 1)
ROWS = list(zip(np.where(ILL, "sepsis", "other").tolist(), CRP, ALBUMIN, strict=True))


@pytest.fixture
def semicolon_csv(tmp_path):
    lines = [";".join(map(str, row)).replace(".", ",") for row in [*ROWS, ("other", "", 999)]]
    path = tmp_path / "patients.csv"
    path.write_bytes("\r\n".join(["Diagnose;CRP µg;Albumin", *lines]).encode("cp1252"))
    return path


def field(page, name):
    return page.locator(f"form:visible [data-name={name}]")


def result(page):
    return page.locator(".result:visible:not(.stale)")


def tick(page, name, value):
    field(page, name).locator(f"input[value={json.dumps(value, ensure_ascii=False)}]").check()


def analyse(page):
    page.get_by_role("button", name="Analyse", exact=True).click()
    expect(result(page)).to_be_visible()
    return result(page)


def open_cells(page, text):
    page.get_by_label("Or paste cells").fill(text)
    page.get_by_role("button", name="Use these cells").click()


def download(page, label, folder):
    with page.expect_download() as started:
        result(page).get_by_role("link", name=label, exact=True).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def interval_text(estimate):
    return "{value:.3f} ({low:.3f} to {high:.3f})".format(**estimate)


def check_slider(page):
    """The counts on show are those of the rule on show, counted here from the rows."""
    cutoff = float(page.locator(".rule b:visible").inner_text().split("≥")[1])
    called = cutoff <= CRP
    cells = {"tp": called & ILL, "fp": called & ~ILL, "fn": ~called & ILL, "tn": ~called & ~ILL}
    for name, rows in cells.items():
        assert page.locator(f"[data-count={name}]").inner_text() == str(rows.sum())
    return cutoff


def test_a_semicolon_csv_gives_the_numbers_of_the_command_it_shows(
    page, semicolon_csv, cli, tmp_path, monkeypatch
):
    page.get_by_label("Choose a file").set_input_files(semicolon_csv)
    expect(page.locator("#preview")).to_contain_text("CRP µg")
    for score in ("CRP µg", "Albumin"):
        tick(page, "scores", score)
    field(page, "direction").get_by_label("Albumin").select_option("lower")

    # The positive class is not guessed, and the error leaves the entries alone.
    page.get_by_role("button", name="Analyse", exact=True).click()
    expect(field(page, "positive").get_by_role("alert")).to_contain_text("sepsis")
    tick(page, "positive", "sepsis")
    # Reading the file again leaves them alone too.
    page.locator("#work").get_by_text("More options").click()
    page.get_by_label("Grey zone").fill("0,9; 0,9")
    page.get_by_label("Codes for missing").fill("999; -1")
    page.keyboard.press("Tab")
    expect(page.locator("#preview th", has_text="Albumin")).to_contain_text("1 missing")
    shown = analyse(page).inner_text()

    result(page).get_by_role("button", name="Methods").click()
    result(page).locator("pre + button").first.click()
    expect(result(page).get_by_role("button", name="Copied")).to_be_visible()
    command = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    monkeypatch.chdir(tmp_path)
    expected = cli(*command[1:], "--json").json
    assert [(curve["direction"], curve["n_dropped"]) for curve in expected["curves"]] == [
        ("higher", 1),
        ("lower", 1),
    ]
    for curve in expected["curves"]:
        assert interval_text(curve["auc"]) in shown
        assert interval_text(curve["operating_point"]["sensitivity"]) in shown
    assert json.loads(download(page, "JSON", tmp_path).read_bytes()) == expected

    page.get_by_label("Subgroups").select_option("Diagnose")
    expect(page.locator("#work .result")).to_have_class("result card stale")


def test_a_workbook_is_explored_and_reported(page, tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, ROWS * 2), (book.create_sheet("Day 1"), ROWS)):
        for row in [("outcome", "crp"), *(row[:2] for row in rows)]:
            sheet.append(row)
    book.save(tmp_path / "study.xlsx")
    page.get_by_label("Choose a file").set_input_files(tmp_path / "study.xlsx")
    page.get_by_label("Sheet", exact=True).select_option("Day 1")
    expect(page.locator("#file-size")).to_have_text("60 rows, 2 columns")
    tick(page, "positive", "sepsis")
    analyse(page).get_by_role("button", name="Explore").click()

    first, points = check_slider(page), page.locator(".panels circle")
    before = [point.get_attribute("cx") for point in points.all()]
    page.get_by_role("slider").press("ArrowRight")
    assert check_slider(page) == CRP[first < CRP].min()
    picture = page.locator("svg.scores")
    picture.drag_to(picture, target_position={"x": 150, "y": 70})
    dragged = check_slider(page)
    assert dragged < first
    for old, point in zip(before, points.all(), strict=True):
        assert point.get_attribute("cx") != old

    page.get_by_role("button", name="Report this cutoff").click()
    expect(result(page).locator("[data-part=Results]")).to_contain_text(f"crp ≥ {dragged:g}")
    word = download(page, "Word", tmp_path)
    assert word.name == "study-report.docx"
    assert docx.Document(word).tables

    # The downloaded report works with no server and no network.
    report = download(page, "HTML", tmp_path)
    page.context.set_offline(True)
    page.goto(report.as_uri())
    assert check_slider(page) == dragged
    page.get_by_role("slider").press("End")
    assert check_slider(page) == CRP.max()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4


def test_the_calculators_give_the_published_answers_and_live_in_the_address(page):
    page.get_by_role("link", name="Calculators").click()
    for name, entry in (("auc", "0,889515"), ("n_positive", "527"), ("n_negative", "279")):
        field(page, name).locator("input").fill(entry)
    page.keyboard.press("Enter")
    expect(result(page)).to_contain_text("0.867767 to 0.911263")

    shared = page.context.new_page()
    shared.goto(page.url)
    expect(result(shared)).to_contain_text("0.867767 to 0.911263")
    shared.goto("/#width?auc=0.7&width=0.05")
    expect(result(shared).locator("td").nth(0)).to_have_text("830")
    expect(result(shared).locator("td").nth(1)).to_have_text("830")
    expect(result(shared).get_by_role("img")).to_be_visible()

    shared.get_by_role("textbox", name="Expected AUC").fill("70")
    shared.keyboard.press("Enter")
    expect(field(shared, "auc").get_by_role("alert")).to_contain_text("0.7")
    expect(shared.get_by_role("textbox", name="Expected AUC")).to_have_value("70")


def test_labels_are_text_and_categories_are_ranked_by_the_user(page):
    name, label = "<img src=x onerror=alert(1)>", "</script><b>$ill$"
    rows = [(label, "high")] * 3 + [(label, "low"), ("well", "high")] + [("well", "low")] * 3
    open_cells(page, "\n".join("\t".join(row) for row in [("outcome", name), *rows]))
    page.get_by_label("Outcome", exact=True).select_option("outcome")
    tick(page, "positive", label)
    tick(page, "scores", name)
    for category in ("low", "high"):
        field(page, "score_order").get_by_role("button", name=category).click()
    expect(analyse(page)).to_contain_text("0.750 (")
    result(page).get_by_role("button", name="Explore").click()
    expect(page.locator(".rule b")).to_have_text(f"{name} ≥ high")
    expect(page.locator(".key")).to_contain_text(label)
    assert page.locator("img[src=x]").count() == 0


def test_two_tabs_keep_their_own_data(page):
    other = page.context.new_page()
    other.goto("/")
    open_cells(page, "ill\tx\n1\t3\n1\t4\n0\t1\n0\t2")
    open_cells(other, "ill\tx\n1\t1\n1\t4\n0\t3\n0\t2")
    expect(other.locator("#file-name")).to_be_visible()
    expect(analyse(page)).to_contain_text("1.000 (")
    expect(analyse(other)).to_contain_text("0.500 (")


def test_a_dropped_file_that_cannot_be_read_gets_a_message(page):
    dropped = page.evaluate_handle(
        "() => { const all = new DataTransfer(); all.items.add(new File([], 'e.csv')); return all }"
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#drop").get_by_role("alert")).to_contain_text("e.csv")


def test_every_example_gives_the_librarys_auc(page):
    for name, example in rw.EXAMPLES.items():
        page.get_by_role("button", name=example.title).click()
        for curve in rw.analyze(data=rw.example(name), **example.arguments).curves:
            expect(result(page)).to_contain_text(interval_text(curve.auc.to_dict()))
        page.get_by_role("button", name="Change").click()


def test_a_model_is_fitted(page):
    page.get_by_role("button", name=rw.EXAMPLES["mice"].title).click()
    expect(result(page)).to_be_visible()
    page.get_by_text("Fit a model").click()
    tick(page, "predictors", "weight")
    fitted = rw.fit("obese", ["weight"], data=rw.example("mice")).models["logistic"]
    expect(analyse(page)).to_contain_text(interval_text(fitted.auc.to_dict()))


def test_each_view_fits_a_phone_and_labels_its_controls(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.get_by_role("button", name=rw.EXAMPLES["markers"].title).click()
    for view, ready in (("analyse", "article"), ("explore", "#lesson svg"), ("compare", "article")):
        page.goto(f"/#{view}")
        expect(page.locator(f"{ready}:visible").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        if view == "analyse":
            aucs = result(page).locator(".scroll").first
            assert aucs.evaluate("table => table.scrollWidth <= table.clientWidth")
    unlabelled = "all => all.filter(each => !each.labels.length && !each.ariaLabel).length"
    assert page.locator("input, select, textarea").evaluate_all(unlabelled) == 0


def test_a_file_that_the_server_forgot_is_sent_again(page, server_store):
    open_cells(page, "ill\tx\n1\t3\n1\t4\n0\t1\n0\t2")
    expect(page.locator("#file-name")).to_be_visible()
    server_store.put("enough to push out all else", 10**12)
    expect(analyse(page)).to_contain_text("1.000 (")


def test_an_impatient_click_starts_no_second_run(page):
    open_cells(page, "ill\tx\n1\t3\n1\t4\n0\t1\n0\t2")
    expect(page.locator("#file-name")).to_be_visible()
    runs = []
    page.on("request", lambda request: "/api/run/" in request.url and runs.append(request))
    button = page.get_by_role("button", name="Analyse", exact=True)
    button.evaluate("button => { button.click(); button.click(); button.click() }")
    expect(result(page)).to_contain_text("1.000 (")
    assert len(runs) == 1
