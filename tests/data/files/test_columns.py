"""`rocwise columns` and `rw.columns`."""

import datetime
import pickle
import shlex

import pytest
from data.files.writers import by_polars, by_readstat, text, upload, xlsx

from rocwise.analyses.columns import summary
from rocwise.analyses.columns.function import columns
from rocwise.core.errors import InputError
from rocwise.data.files import lines

ROWS = [
    ("Patient ID", "Sex", "Day 30's outcome", "CRP (mg/L)", "Seen", "Lactate", "Unused"),
    (11, "f", "Died", 48.5, "2024-01-05", 2.5, None),
    (12, "m", "alive ", "<0.5", "2024-01-06", "clotted", None),
    (13, "f", "Alive", 7, "2024-01-09", 1.5, None),
    (14, "m", "alive", "NA", "2024-02-01", 999, None),
    (15, "f", "died", 3, "2024-02-03", 4, None),
    (16, "m", "NA", 999, None, 4, None),
]


def described(content, **options):
    return {column.name: column for column in columns(upload(content), **options).columns}


def test_kinds_labels_ranges_and_missing_counts():
    found = described(text(ROWS), missing_code=999)
    kinds = [column.kind for column in found.values()]
    assert kinds == ["numbers", "labels", "labels", "numbers", "dates", "unclear", "empty"]
    outcome, crp = found["Day 30's outcome"], found["CRP (mg/L)"]
    assert (dict(outcome.labels), outcome.n_missing) == ({"alive": 3, "Died": 2}, 1)
    assert (crp.low, crp.high, crp.n_missing) == ("<0.5", 48.5, 2)
    assert "'clotted' in row 3" in found["Lactate"].problem


def test_the_last_line_is_a_command_that_runs(cli, tmp_path):
    path = tmp_path / "my study [1].xlsx"
    path.write_bytes(xlsx(Notes=[("Synthetic",)], Data=ROWS))
    program, *arguments = shlex.split(cli("columns", path).out.splitlines()[-1])
    (curve,) = cli(*arguments, "--json").json["curves"]
    assert (program, curve["score"]) == ("rocwise", "CRP (mg/L)")
    assert (curve["n_positive"], curve["n_negative"], curve["auc"]["value"]) == (2, 2, 0.75)


def test_what_the_page_needs():
    overview = columns(upload(xlsx(Notes=[("Synthetic",)], Data=ROWS + ROWS[1:])))
    facts = pickle.loads(pickle.dumps(overview)).to_dict()
    assert (facts["sheet"], facts["sheets"], facts["n_rows"]) == ("Data", ["Notes", "Data"], 12)
    assert len(facts["preview"]) == 10
    assert facts["preview"][0] == ["11", "f", "Died", "48.5", "2024-01-05", "2.5", ""]
    assert "rw.analyze(" in repr(overview).splitlines()[-1]


def test_plain_labels_need_no_positive():
    overview = columns(upload("y,p\nTRUE,0.5\n0,0.2\n1,0.4\n"))
    assert (overview.truth, overview.score, overview.positive) == ("y", "p", None)


def test_an_ambiguous_column_is_shown_with_its_fix():
    content = "truth;score\n1;1,234\n0;12\n"
    assert "Set decimal" in described(content)["score"].problem
    assert described(content, decimal=",")["score"].low == 1.234


def test_typed_columns():
    rows = [("day", "flag", "pair"), (datetime.date(2024, 1, 5), True, [1, 2])]
    found = described(by_polars(rows, "write_parquet"))
    assert [column.kind for column in found.values()] == ["dates", "labels", "unclear"]


def test_value_labels(tmp_path):
    labels = {"truth": {1: "Alive", 2: "Dead"}, "age": {99: "99 or over"}}
    rows = [("truth", "age"), (1, 40), (2, 99)]
    found = described(by_readstat(rows, "write_sav", tmp_path, variable_value_labels=labels))
    assert dict(found["truth"].labels) == {"Alive": 1, "Dead": 1}
    assert (found["age"].low, found["age"].high) == (40, 99)


def test_a_very_large_file_is_described_by_its_first_rows(monkeypatch):
    monkeypatch.setattr(summary, "DESCRIBED_CELLS", 100)
    monkeypatch.setattr(lines, "BLOCK", 64)
    overview = columns(upload("truth,score\n" + "1,2\n" * 500))
    assert not overview.complete
    assert f"the first {overview.n_rows} rows" in repr(overview)


def test_only_a_file_is_described():
    with pytest.raises(InputError, match="path of a file"):
        columns({"a": [1]})


def test_the_technique_of_a_reading_is_not_taken_for_its_outcome():
    rows = [("Case", "Radiologist", "Technique", "BI-RADS", "Biopsy")] + [
        (case, reader, technique, 1 + (case + len(reader)) % 5, ("benign", "cancer")[case < 8])
        for case in range(20)
        for reader in ("A", "Bb", "Ccc")
        for technique in ("2D", "3D")
    ]
    found = columns(upload(text(rows))).arguments
    assert (found["truth"], found["modality"]) == ("Biopsy", "Technique")
