import csv
import html
import re
from types import SimpleNamespace
from urllib.parse import unquote

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from render.samples import study

from rocwise.core.errors import InputError
from rocwise.core.notes import Caution
from rocwise.document import Document, Section, Table
from rocwise.render import save
from rocwise.render.markdown import to_markdown, to_summary

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|~&$#!-+=.:@{ a1", "<b>", "&amp;", "1. ", "http://", "---"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).map(str.strip))
@example("![x](y.png) <img src=x> `a` | _b_")
def test_any_label_reads_back_as_the_same_text(label):
    def parsed(text):
        section = Section(text, [Table([text, "n"], [[text, 1]], text), text])
        document = Document(title=text, sections=[section], findings=[text], notes=[text])
        return PARSER.render(to_markdown(document)).replace("\u2060", "")

    if label and not re.search("[<>]=", label):
        escaped = html.escape(label, quote=False)
        assert parsed(label) == parsed("LABEL").replace("LABEL", escaped)


def test_a_label_mentions_nobody_and_links_nowhere():
    text = to_summary(Document(title="@team #12 https://a.org www.a.org :tada:", sections=[]))
    assert not re.search(r"@team|#12|://|www\.|:tada:", text)


def test_a_summary_has_the_warnings_the_main_table_and_the_paragraphs():
    sections = [Section("Flow", ["who"], background=True), Section("A", ["a"]), Section("B", ["b"])]
    document = Document(
        title="T", sections=sections, findings=["Found."], notes=["Aside.", Caution("Wrong.")]
    )
    assert (
        to_summary(document)
        == "# T\n\n> **Warning.** Wrong.\n\n## A\n\na\n\n## Results\n\nFound.\n"
    )


def test_figures_are_saved_beside_the_report(tmp_path):
    save.save_report(study(), None, tmp_path / "my (1) report.md")
    page = PARSER.render((tmp_path / "my (1) report.md").read_text(encoding="utf-8"))
    linked = [unquote(name) for name in re.findall(r'<img src="(.*?)"', page)]
    assert linked[0] == "my (1) report-roc.png"
    assert sorted(linked) == sorted(each.name for each in tmp_path.glob("*.png"))


def test_nothing_is_written_if_a_figure_would_replace_an_input(tmp_path):
    source = tmp_path / "x-scores.png"
    source.write_bytes(b"data")
    with pytest.raises(InputError, match="is the input file"):
        save.save_report(study(inputs=[source]), None, tmp_path / "x.md")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"data"]


def test_a_csv_report_is_the_tidy_table_with_no_formula(tmp_path):
    tidy = pl.DataFrame({"score": ["=1+1", None], "value": [-0.1 - 0.2, None], "n": [3, None]})
    save.save_report(study(), SimpleNamespace(tidy=lambda: tidy), tmp_path / "x.csv")
    rows = list(csv.reader((tmp_path / "x.csv").read_text(encoding="ascii").splitlines()))
    assert rows == [["score", "value", "n"], ["'=1+1", repr(-0.1 - 0.2), "3"], ["", "", ""]]
    with pytest.raises(InputError, match="this result has none"):
        save.save_report(study(), SimpleNamespace(), tmp_path / "y.csv")
    assert not (tmp_path / "y.csv").exists()
