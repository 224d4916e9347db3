"""The forms of `multilabel` and `grouped_auc`, in a browser."""

from pathlib import Path

from playwright.sync_api import expect
from web.using import analyse, choose, download, field, interval_text, tick

import rocwise as rw

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_several_labels(page, tmp_path):
    choose(page, file := EXAMPLES / "photos.csv")
    expect(page.get_by_label("Analysis", exact=True)).to_have_value("multilabel")
    # The columns suggest the three labels that have both classes.
    for name, column in (("truth", "{}"), ("scores", "p_{}")):
        field(page, name).locator(f"input[value={column.format('fox')}]").uncheck()
        tick(page, name, column.format("owl"))
    tags = ["cat", "dog", "owl"]
    expected = rw.multilabel(tags, [f"p_{tag}" for tag in tags], data=file, missing="drop")
    expect(analyse(page)).to_contain_text(interval_text(expected.auc.to_dict()))
    assert download(page, "Word", tmp_path).suffix == ".docx"


def test_within_users(page):
    choose(page, file := EXAMPLES / "holdout.csv")
    page.get_by_label("Analysis", exact=True).select_option("grouped-auc")
    for name, column in (("truth", "label"), ("score", "new"), ("within", "user")):
        field(page, name).locator("select").select_option(column)
    expected = rw.grouped_auc("label", "new", within="user", data=file)
    expect(analyse(page)).to_contain_text(interval_text(expected.auc.to_dict()))
