import csv
import json
from types import SimpleNamespace

import numpy as np
import pytest
from render.samples import study

from rocwise.core.errors import InputError
from rocwise.render import save

RESULT = SimpleNamespace(to_dict=lambda: {"auc": 0.1 + 0.2})


@pytest.mark.parametrize(
    ("name", "start"), [("a.HTML", b"<!doctype"), ("a.xlsx", b"PK"), ("a.docx", b"PK")]
)
def test_the_suffix_picks_the_report(tmp_path, name, start):
    save.save_report(study(figures=tuple), RESULT, tmp_path / name)
    assert [each.name for each in tmp_path.iterdir()] == [name]
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_json_report_is_the_results_dict(tmp_path):
    save.save_report(study(), RESULT, str(tmp_path / "a.json"))
    assert json.loads((tmp_path / "a.json").read_bytes()) == {"auc": 0.1 + 0.2}


def test_a_figure_is_picked_by_name(tmp_path):
    save.save_figure(study(), tmp_path / "a.svg", "scores")
    assert b"Negatives" in (tmp_path / "a.svg").read_bytes()
    with pytest.raises(InputError, match="'roc', 'scores'"):
        save.save_figure(study(), tmp_path / "b.svg", "pie")
    with pytest.raises(InputError, match="has no figure"):
        save.save_figure(study(figures=tuple), tmp_path / "b.svg", None)


@pytest.mark.parametrize(
    ("name", "kind", "message", "option"),
    [
        ("a.pdf", "report", r"\.html, \.htm, \.xlsx", "report"),
        ("a.jpg", "figure", r"\.png", "plot"),
        ("nowhere/a.png", "figure", "nowhere does not exist", "plot"),
        (".", "report", "is a folder", "report"),
    ],
)
def test_a_bad_target_is_refused(tmp_path, name, kind, message, option):
    with pytest.raises(InputError, match=message) as caught:
        save.check_target(tmp_path / name, kind)
    assert caught.value.option == option


def test_the_input_is_never_replaced_under_any_of_its_names(tmp_path, monkeypatch):
    source = tmp_path / "patients.xlsx"
    source.write_bytes(b"data")
    (tmp_path / "link.csv").hardlink_to(source)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="is the input file"):
        save.save_report(study(inputs=[source]), RESULT, "./patients.xlsx")
    with pytest.raises(InputError, match="is the input file"):
        save.save_table({"a": np.arange(2)}, "link.csv", [source])
    assert source.read_bytes() == b"data"


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def fill_the_disk(columns, file):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    target = tmp_path / "a.csv"
    target.write_bytes(b"old")
    monkeypatch.setattr(save, "_write_csv", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        save.save_table({}, target)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_a_csv_keeps_every_digit_and_no_formula(tmp_path):
    labels = ["=1+1", "@sum", "-2+3", "-2.5", "++", "a,b"]
    numbers = np.array([0.1 + 0.2, -1.5, np.nan, np.inf, 1e-300, 2.0])
    columns = {"=name": np.array(labels), "mixed": np.array([*labels[:5], None]), "x": numbers}
    save.save_table(columns, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="", encoding="ascii") as file:
        names, mixed, texts = zip(*csv.reader(file), strict=True)
    assert names == ("'=name", "'=1+1", "'@sum", "'-2+3", "-2.5", "++", "a,b")
    assert mixed[1:] == (*names[1:6], "")
    np.testing.assert_array_equal([float(text or "nan") for text in texts[1:]], numbers)


def test_a_csv_with_accents_is_marked_as_utf_8_for_excel():
    content = save.table_bytes({"outcome": np.array(["décès"])})
    assert content == "outcome\ndécès\n".encode("utf-8-sig")
