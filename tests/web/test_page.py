"""The page and the HTML report in a browser, used as people use them. The data are synthetic."""

import json
import re
import shlex

import docx
import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect
from web.using import (
    ALBUMIN,
    CRP,
    ILL,
    ROWS,
    analyse,
    check_slider,
    choose,
    download,
    field,
    interval_text,
    more_options,
    open_cells,
    paste,
    press_analyse,
    result,
    tick,
    write_csv,
    write_workbook,
)

import rocwise as rw


@pytest.fixture
def semicolon_csv(tmp_path):
    lines = [";".join(map(str, row)).replace(".", ",") for row in [*ROWS, ("other", "", 999)]]
    path = tmp_path / "patients.csv"
    path.write_bytes("\r\n".join(["Diagnose;CRP µg;Albumin", *lines]).encode("cp1252"))
    return path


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
    more_options(page)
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
    expect(page.get_by_label("Picked from these data")).to_be_checked()
    expect(result(page).locator(".methods")).to_contain_text(f"{dragged:g} was exploratory")
    figures = result(page).locator("figure:not(.further *) img").count()
    word = download(page, "Word", tmp_path)
    assert word.name == "study-report.docx"
    assert docx.Document(word).tables

    # The downloaded report works with no server and no network.
    report = download(page, "HTML", tmp_path)
    page.context.set_offline(True)
    page.goto(report.as_uri())
    assert check_slider(page) == dragged
    page.get_by_role("slider").press("End")
    assert np.unique(CRP)[-2] < check_slider(page) <= CRP.max()
    assert figures > 1
    assert page.evaluate("[...document.images].filter(each => each.naturalWidth).length") == figures


def test_the_calculators_give_the_published_answers_and_live_in_the_address(page, figures):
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
    open_cells(page, "ill\tx\n1\t3\n1\t5\n0\t1\n0\t2")
    open_cells(other, "ill\tx\n1\t1\n1\t5\n0\t3\n0\t2")
    expect(other.locator("#file-name")).to_be_visible()
    expect(analyse(page)).to_contain_text("1.000 (")
    expect(analyse(other)).to_contain_text("0.500 (")


def test_a_dropped_file_that_cannot_be_read_gets_a_message(page):
    dropped = page.evaluate_handle(
        "() => { const all = new DataTransfer(); all.items.add(new File([], 'e.csv')); return all }"
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#drop").get_by_role("alert")).to_contain_text("e.csv")


def test_each_view_fits_a_phone_and_labels_its_controls(page, figures):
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


def test_a_file_that_the_server_forgot_is_sent_again(page, services):
    open_cells(page, "ill\tx\n1\t3\n1\t5\n0\t1\n0\t2")
    expect(page.locator("#file-name")).to_be_visible()
    services.store.put("token", "enough to push out all else", 10**12)
    expect(analyse(page)).to_contain_text("1.000 (")


def test_an_impatient_click_starts_no_second_run(page):
    open_cells(page, "ill\tx\n1\t3\n1\t5\n0\t1\n0\t2")
    expect(page.locator("#file-name")).to_be_visible()
    runs = []
    page.on("request", lambda request: "/api/run/" in request.url and runs.append(request))
    button = page.get_by_role("button", name="Analyse", exact=True)
    button.evaluate("button => { button.click(); button.click(); button.click() }")
    expect(result(page)).to_contain_text("1.000 (")
    assert len(runs) == 1


def test_counts_are_typed_down_or_across_and_their_command_has_its_file(
    page, cli, tmp_path, monkeypatch
):
    # Hanley and McNeil (1982), whose AUC is 0.893.
    page.get_by_text("Or type a table of counts").click()
    for line, (ill, well) in enumerate(zip((3, 2, 2, 11, 33), (33, 6, 6, 11, 2), strict=True), 1):
        page.get_by_label(f"Positives {line}").fill(str(ill))
        page.get_by_label(f"Negatives {line}").fill(str(well))
    page.get_by_role("button", name="Analyse these counts").click()
    expect(result(page)).to_contain_text("0.893 (")
    offered = field(page, "negative_counts").locator("option").all_inner_texts()
    assert "Positives" not in offered

    page.get_by_role("button", name="Change").click()
    page.get_by_label("Ratings across").check()
    words = "no\tunlikely\tmaybe\tlikely\tyes\n2\t3\t2\t11\t33\n33\t6\t6\t11\t2\n"
    paste(page, page.get_by_label("Rating 1"), words)
    page.get_by_role("button", name="Analyse these counts").click()
    # One positive rises from the lowest rating to the next, and so gains half of 33 + 6 pairs.
    auc = (2642 + 19.5) / (51 * 58)
    expect(result(page)).to_contain_text(f"{auc:.3f} (")

    result(page).get_by_role("button", name="Methods").click()
    download(page, "counts.tsv", tmp_path)
    monkeypatch.chdir(tmp_path)
    command = shlex.split(result(page).locator("pre").first.inner_text())
    assert cli(*command[1:], "--json").json["curves"][0]["auc"]["value"] == pytest.approx(auc)


def test_a_test_table_is_a_sheet_or_a_file_and_can_be_removed(page, tmp_path):
    heading = ("ill", "crp")
    rows = list(zip(ILL.astype(int).tolist(), CRP, strict=True))
    later = [heading, (1, 9.5), (1, 7.5), (1, 2.5), (0, 3.5), (0, 1.5), (0, 0.5)]
    choose(page, write_workbook(tmp_path / "book.xlsx", {"Early": [heading, *rows], "Late": later}))
    page.get_by_label("Analysis", exact=True).select_option("fit")
    tick(page, "predictors", "crp")
    more_options(page)
    page.get_by_label("Test table", exact=True).select_option(label="Sheet Late")
    expect(analyse(page)).to_contain_text("0.889 (")
    origin = page.locator(".origin")
    expect(origin).to_have_text(
        re.compile("book.xlsx, sheet Early, .*; with book.xlsx, sheet Late")
    )

    other = write_csv(tmp_path / "other.csv", [*later, (0, 8.5)])
    page.get_by_label("Use another file").set_input_files(other)
    expect(field(page, "test").locator("option:checked")).to_have_text("other.csv")
    expect(analyse(page)).to_contain_text("0.750 (")

    page.get_by_label("Test table", exact=True).select_option("")
    analyse(page)
    expect(origin).to_have_text(re.compile(r"^book.xlsx, sheet Early, read [^;]+$"))


def test_a_reference_category_is_chosen(page, tmp_path):
    rows = [
        (int(ill), crp, "abc"[at % 3]) for at, (ill, crp) in enumerate(zip(ILL, CRP, strict=True))
    ]
    choose(page, write_csv(tmp_path / "wards.csv", [("ill", "crp", "ward"), *rows]))
    page.get_by_label("Analysis", exact=True).select_option("fit")
    for name in ("crp", "ward"):
        tick(page, "predictors", name)
    more_options(page)
    field(page, "reference").get_by_role("combobox").select_option("c")
    analyse(page)
    terms = result(page).locator("section", has_text="Coefficients").locator("tbody th")
    wards = [term for term in terms.all_inner_texts() if term.startswith("ward")]
    assert [re.findall(r"\b[abc]\b", term)[0] for term in wards] == ["a", "b"]


def test_several_classes_each_get_their_score(page, tmp_path):
    pets = np.resize(["cat", "dog", "fox"], 60)
    rows = zip(
        pets, CRP + 4 * (pets == "cat"), ALBUMIN + 3 * (pets == "dog"), CRP[::-1], strict=True
    )
    path = write_csv(tmp_path / "pets.csv", [("animal", "p_cat", "p_dog", "fox"), *rows])
    choose(page, path)
    page.get_by_label("Analysis", exact=True).select_option("multiclass")
    page.get_by_label("Outcome", exact=True).select_option("animal")
    for pet in ("cat", "dog"):
        field(page, "scores").locator(f"label:has(span:text-is('{pet}')) select").select_option(
            f"p_{pet}"
        )
    expected = rw.multiclass("animal", {"cat": "p_cat", "dog": "p_dog", "fox": "fox"}, data=path)
    expect(analyse(page)).to_contain_text(interval_text(expected.auc.to_dict()))


def test_two_scores_are_compared_with_a_margin_and_messages_use_labels(page, tmp_path):
    page.get_by_role("button", name=rw.EXAMPLES["markers"].title).click()
    expect(result(page)).to_contain_text('set "Prevalence"')
    page.get_by_label("Analysis", exact=True).select_option("compare")
    field(page, "scores").get_by_label("procalcitonin").uncheck()
    field(page, "margin").get_by_role("textbox").fill("5")
    press_analyse(page)
    expect(field(page, "margin").get_by_role("alert")).to_contain_text('"Margin" is 5')
    field(page, "margin").get_by_role("textbox").fill("0.1")
    analyse(page)
    arguments = {**rw.EXAMPLES["markers"].arguments, "scores": ["crp", "albumin"], "margin": 0.1}
    expected = rw.compare(data=rw.example("markers"), **arguments).to_dict()
    assert json.loads(download(page, "JSON", tmp_path).read_bytes()) == expected


def test_a_column_for_each_class_is_analysed(page):
    open_cells(page, "Patients\tControls\n9.5\t3.5\n7.5\t1.5\n2.5\t0.5")
    page.get_by_label("Outcome", exact=True).select_option(
        label="A column of scores for each class"
    )
    tick(page, "positive_columns", "Patients")
    tick(page, "negative_columns", "Controls")
    expect(analyse(page)).to_contain_text("0.889 (")
    field(page, "direction").get_by_role("combobox").select_option("lower")
    expect(analyse(page)).to_contain_text("0.111 (")


def test_a_file_that_needs_an_encoding_opens_far_enough_to_give_it(page, tmp_path):
    (tmp_path / "a.csv").write_bytes("患病,分数\n1,3\n1,5\n0,1\n0,2\n".encode("utf-16-le"))
    choose(page, tmp_path / "a.csv")
    expect(field(page, "encoding").get_by_role("alert")).to_contain_text('"Encoding"')
    page.get_by_label("Encoding").fill("utf-16-le")
    page.keyboard.press("Enter")
    expect(result(page)).to_contain_text("ROC analysis of 分数")


def test_an_identifier_is_not_ticked_as_a_score(page):
    open_cells(page, "id\till\tgrade\n1\t1\thigh\n2\t1\tmid\n3\t0\tlow\n4\t0\tmid")
    expect(field(page, "scores").get_by_label("id")).to_be_visible()
    expect(field(page, "scores").locator("input:checked")).to_have_count(0)


def test_a_rule_out_cutoff_is_in_the_list_and_gives_way_to_the_sliders(page, tmp_path):
    choose(page, write_csv(tmp_path / "a.csv", [("ill", "crp"), *zip(ILL + 0, CRP, strict=True)]))
    page.get_by_label("Cutoff", exact=True).select_option(
        label="Rule out: keep a least sensitivity"
    )
    page.get_by_label("Least sensitivity").fill("100%")
    analyse(page).get_by_role("button", name="Explore").click()
    reported = check_slider(page)
    assert CRP[reported <= CRP].min() == CRP[ILL].min()
    expect(result(page).locator("[data-part=Results]")).to_contain_text(f"crp ≥ {reported:g} ")
    page.keyboard.press("ArrowRight")
    moved = check_slider(page)
    assert moved > CRP[ILL].min()
    page.get_by_role("button", name="Report this cutoff").click()
    expect(result(page).locator("[data-part=Results]")).to_contain_text(f"crp ≥ {moved:g}")


def test_all_dropped_rows_and_the_readers_notes_are_shown(page, tmp_path):
    rows = [(row % 2, "" if row % 3 == 0 else row) for row in range(3, 63)]
    path = write_csv(tmp_path / "gaps.csv", [("Sepsis study",), ("ill", "crp µg"), *rows])
    path.write_bytes(path.read_text(encoding="utf-8").encode("cp1252"))
    choose(page, path)
    expect(page.locator("#preview .notes")).to_contain_text(["1252"])
    analyse(page).get_by_text("The rows that were dropped").click()
    expect(page.locator(".dropped p")).to_have_text(", ".join(map(str, range(3, 63, 3))))


def test_a_file_without_headings_is_read_whole_and_a_row_of_headings_can_be_named(page, tmp_path):
    rows = [(0.15, 1), (0.9, 1), (0.8, 1), (0.7, 1), (0.2, 0), (0.3, 0), (0.4, 0), (0.5, 0)]
    choose(page, write_csv(tmp_path / "bare.csv", rows))
    expect(analyse(page)).to_contain_text("0.750 (")

    page.get_by_role("button", name="Change").click()
    titled = [("Study:", "Sepsis", "Site:", "North"), ("crp", "ill", "age", "sex")]
    choose(page, write_csv(tmp_path / "titled.csv", [*titled, *((*row, 50, "f") for row in rows)]))
    page.get_by_role("button", name="Say how to read the file").click()
    for row, first in (("1", "Study:"), ("2", "crp")):
        field(page, "header").get_by_role("textbox").fill(row)
        page.keyboard.press("Tab")
        expect(page.locator("#preview th").first).to_contain_text(first)
