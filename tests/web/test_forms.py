"""A form follows from its declaration."""

import json
import re

import pytest
from web.using import choose, field, hold, more_options, press_analyse, tick, wait_until, write_csv

from rocwise.analyses.catalog import ANALYSES
from rocwise.core.errors import InputError
from rocwise.data.column import Upload
from rocwise.options import cutoffs, data
from rocwise.options.analysis import Analysis
from rocwise.options.option import Option
from rocwise.web import jobs
from rocwise.web.fields import read_fields
from rocwise.web.forms import FORMS, form_of


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda each: each.command)
def test_the_form_sets_the_options_of_the_command(analysis):
    fields = form_of(analysis).fields
    on_page = {name for each in fields for name in (each.argument, each.sheet) if name}
    shared = {name for name, option in analysis.options.items() if option.only is None}
    assert on_page == shared - {analysis.rows}


def test_a_new_declaration_gets_a_working_form(page, monkeypatch, tmp_path):
    options = (
        Option("standalone", "Algorithm", "label", "", of="reader", main=True),
        data.TRUTH,
        Option("reader", "Reader", "column", "", required=True),
        data.SCORES,
        Option("horizons", "Horizons", "numbers", "", required=True),
        cutoffs.CUTOFF.but(of="scores", each=True),
        data.BY.but(kind="columns"),
        Option("names", "Printed names", "text", "", of="scores", each=True),
    )
    groups = {"All": options, "File": data.FILE}
    form = form_of(
        Analysis(command="new", function="", title="New", purpose="", groups=groups, examples=())
    )
    monkeypatch.setitem(FORMS, "new", form)
    page.reload()
    rows = [
        (at % 2, "abc"[at % 3], at / 7, at / 3, "xyzw"[at % 4], "uvw"[at % 3]) for at in range(12)
    ]
    choose(page, write_csv(tmp_path / "a.csv", [("ill", "who", "p", "q", "site", "arm"), *rows]))
    page.get_by_label("Analysis", exact=True).select_option("new")
    page.get_by_label("Reader", exact=True).select_option("who")
    page.get_by_label("Algorithm").select_option("c")
    for score in "pq":
        tick(page, "scores", score)
    page.get_by_label("Horizons").fill("1; 2,5")
    page.get_by_label("Cutoff", exact=True).select_option(label="A value that I enter")
    for score, value in (("p", "0,5"), ("q", "2")):
        field(page, "cutoff_value").get_by_label(score).fill(value)
    for at, name in enumerate(("site", "arm")):
        field(page, "by").get_by_role("combobox").nth(at).select_option(name)
    more_options(page)
    field(page, "names").get_by_label("q").fill("CRP")

    held = hold(page, "**/api/run/new*")
    press_analyse(page)
    wait_until(page, lambda: held)
    entries = json.loads(held[0].request.post_data)
    del entries["file"]
    assert read_fields(form.fields, entries, None) == {
        "truth": "ill",
        "reader": "who",
        "standalone": "c",
        "scores": ["p", "q"],
        "horizons": (1, 2.5),
        "cutoff": {"p": 0.5, "q": 2},
        "by": ["site", "arm"],
        "names": {"q": "CRP"},
    }


@pytest.mark.parametrize(
    ("form", "entries", "words"),
    [
        ("analyze", {"partial_specificity": (1, 0.9)}, '"Partial AUC over specificity" runs'),
        ("analyze", {"goal": {"harrell": 0.7}}, "has Harrell's C"),
        ("analyze", {"scores": ["x"], "truth": "tags"}, 'use "Several labels"'),
        ("compare", {"goal": {"ppv": 0.7}}, '"Compare scores or groups"'),
        ("compare", {"stacked": True}, 'Set "Imputations" to'),
    ],
)
def test_a_message_has_the_pages_words_and_no_internal_name(form, entries, words):
    rows = [f"{at % 2},{at},{at % 5},{('a', 'b', 'a|b')[at % 3]},{at // 10}" for at in range(20)]
    given = {"truth": "ill", "scores": ["x", "y"]} | entries
    heading = "ill,x,y,tags," + (".imp" if given.pop("stacked", False) else "part")
    file = Upload("a.csv", "\n".join([heading, *rows]).encode())
    with pytest.raises(InputError, match=words) as caught:
        jobs.show(form, {"data": file, **given}, "")
    assert not re.search(r"[_`{]|rw\.|\b(analyze|multilabel|auc)\b", str(caught.value))
