"""One table, saved in every way that people save it, reads the same."""

import csv
import gzip
import io
import json
import sys
from collections import Counter

import pytest
from data.files.writers import by_polars, by_readstat, cells, ods, read, text, xls, xlsx

HEADER = ("patient", "truth", "score", "remark")
BODY = [
    ("p1", 1, 1234.5, "née Müller"),
    ("p2", 0, -0.25, "a, b; c|d"),
    ("#3", 1, 7.0, None),
    ("p4", 0, 7.0, 'said "no"'),
    ("p5", 1, None, None),
    ("p6", 0, 0.07, "x"),
    ("p7", 0, 0.07, "x"),
]
ROWS = [HEADER, *BODY]
COUNTS = Counter((truth, score) for _, truth, score, _ in BODY)
TITLES = [("Study 12, first wave",), ("Exported", "2024-01-05"), ()]


def spelled(score=None, truth=None, blank=None):
    return [HEADER] + [
        (a, truth[t] if truth else t, blank if s is None else score(s) if score else s, d)
        for a, t, s, d in BODY
    ]


def grouped(thousands, mark):
    return spelled(lambda x: f"{x:,.2f}".translate({44: thousands, 46: mark}))


def padded(rows):
    """Put an empty column before the table and one inside it, and empty rows around."""
    wide = [(None, row[0], None, *row[1:]) for row in rows]
    return [(None,) * 6, *wide[:3], (None,) * 6, *wide[3:], (None,) * 6]


def r_table():
    named = [(str(i), *row) for i, row in enumerate(spelled(blank="NA")[1:], 1)]
    return text([HEADER, *named], "\t", quoting=csv.QUOTE_NONNUMERIC)


def json_lines():
    rows = spelled(blank=float("nan"))[1:]
    return "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in rows)


CLEAN = text(ROWS)
FORMS = {
    "clean.csv": lambda: CLEAN,
    "semicolons.csv": lambda: text(ROWS, ";"),
    "tabs.tsv": lambda: text(ROWS, "\t"),
    "bars.txt": lambda: text(ROWS, "|"),
    "packed.csv.gz": lambda: gzip.compress(CLEAN.encode()),
    "all quoted.csv": lambda: text(ROWS, quoting=csv.QUOTE_ALL),
    "spaces after commas.csv": lambda: text([row[:3] for row in ROWS]).replace(",", ", "),
    "decimal comma.csv": lambda: text(grouped("", ","), ";"),
    "quoted decimal comma.csv": lambda: text(grouped("", ",")),
    "thousands comma.csv": lambda: text(grouped(",", ".")),
    "thousands point.csv": lambda: text(grouped(".", ","), ";"),
    "thousands space.csv": lambda: text(grouped("\u202f", ","), ";"),
    "thousands apostrophe.csv": lambda: text(grouped("'", "."), ";"),
    "percent.csv": lambda: text(spelled(lambda x: f"{x:.0%}")),
    "scientific.csv": lambda: text(spelled(lambda x: f"{x:.4E}")),
    "scientific comma.csv": lambda: text(spelled(lambda x: f"{x:.4E}".replace(".", ",")), ";"),
    "unicode minus.csv": lambda: CLEAN.replace("-", "−"),
    "padded numbers.csv": lambda: text(spelled(lambda x: f"\xa0{x:+} ")),
    "bom.csv": lambda: text([row[1:] for row in ROWS]).encode("utf-8-sig"),
    "utf-16.txt": lambda: text(ROWS, "\t", "\r\n").encode("utf-16"),
    "utf-16 big-endian.txt": lambda: ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252.csv": lambda: CLEAN.encode("cp1252"),
    "crlf.csv": lambda: text(ROWS, end="\r\n"),
    "cr.csv": lambda: text(ROWS, end="\r"),
    "cr cr lf.csv": lambda: text(ROWS, end="\r\r\n"),
    "no last line end.csv": lambda: CLEAN.rstrip(),
    "sep line.csv": lambda: "sep=;\n" + text(ROWS, ";"),
    "titles.csv": lambda: text(TITLES + ROWS),
    "titles and semicolons.csv": lambda: "Study 12, first wave;;;\n" + text(ROWS, ";"),
    "empty rows and columns.csv": lambda: text(padded(ROWS)),
    "full-width digits.csv": lambda: CLEAN.replace("0.07", "\uff10\uff0e\uff10\uff17"),
    "blank lines.csv": lambda: CLEAN.replace("\n", "\n\n"),
    "trailing separators.csv": lambda: text([HEADER] + [(*row, None) for row in BODY]),
    "last blanks left out.csv": lambda: CLEAN.replace(",\n", "\n"),
    "line break in a cell.csv": lambda: CLEAN.replace("a, b", "a,\nb"),
    "inch marks.csv": lambda: CLEAN.replace(",x", ',5" tall'),
    "r write.csv": lambda: text([("", *HEADER)] + [(i, *row) for i, row in enumerate(BODY, 1)]),
    "r write.table.txt": r_table,
    "header case.csv": lambda: text([("Patient", " TRUTH ", "Score\xa0", "remark"), *BODY]),
    "labels 1.0.csv": lambda: text(spelled(truth=["0.0", "1.0"])),
    "labels 1,0.csv": lambda: text(spelled(truth=["0,0", "1,0"]), ";"),
    "labels TRUE.csv": lambda: text(spelled(truth=["FALSE ", " True"])),
    **{
        f"missing {i}.csv": lambda word=word: text(spelled(blank=word))
        for i, word in enumerate([" ", "NA", "N/A", "NaN", "null", "NULL", ".", "#N/A", " n/a "])
    },
    "résumé [1] (final).csv": lambda: CLEAN,
    "clean.xlsx": lambda: xlsx(ROWS),
    "untidy.xlsx": lambda: xlsx(TITLES + padded(ROWS)),
    "second sheet.xlsx": lambda: xlsx(Notes=TITLES, Empty=[], Data=ROWS),
    "numbers as text.xlsx": lambda: xlsx(spelled(str, ["0", "1"])),
    "some as text.xlsx": lambda: xlsx(spelled(lambda x: "0,07" if x == 0.07 else x)),
    "booleans.xlsx": lambda: xlsx(spelled(truth=[False, True], blank="#N/A")),
    "clean.xls": lambda: xls(ROWS),
    "untidy.xls": lambda: xls(TITLES + padded(ROWS)),
    "really text.xls": lambda: text(ROWS, "\t"),
    "clean.ods": lambda: ods(ROWS),
    "untidy.ods": lambda: ods(TITLES + padded(ROWS)),
    "a [b].parquet": lambda: by_polars(ROWS, "write_parquet"),
    "as text.parquet": lambda: by_polars(spelled(str, ["0", "1"]), "write_parquet"),
    "packed.parquet.gz": lambda: gzip.compress(by_polars(ROWS, "write_parquet")),
    "a [b].arrow": lambda: by_polars(ROWS, "write_ipc"),
    "stream.arrow": lambda: by_polars(ROWS, "write_ipc_stream"),
    "nulls.jsonl": lambda: by_polars(ROWS, "write_ndjson"),
    "nan.jsonl": json_lines,
}
LABELLED = {"a.sav": "write_sav", "a.dta": "write_dta", "a.xpt": "write_xport"}


@pytest.fixture(params=[*FORMS, *LABELLED])
def path(request, tmp_path):
    name = request.param
    content = FORMS[name]() if name in FORMS else by_readstat(ROWS, LABELLED[name], tmp_path)
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


def counts(columns):
    truth, score = map(cells, columns.columns)
    words = {"true": 1, "false": 0}
    truth = [float(words.get(str(label).strip().lower(), label)) for label in truth]
    return Counter(zip(truth, score, strict=True))


def test_every_form_gives_the_same_counts(path):
    columns = read(path)
    assert counts(columns) == COUNTS
    assert columns.files == (path,)


def test_content_alone_tells_the_format(path):
    assert counts(read(path.read_bytes())) == COUNTS


def test_columns_finds_the_header_unaided(path, cli):
    found = {each["name"].lower(): each for each in cli("columns", path, "--json").json["columns"]}
    score = found["score"]
    assert (score["low"], score["high"], score["n_missing"]) == (-0.25, 1234.5, 1)
    assert sorted(found["truth"]["labels"].values()) == [3, 4]


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-16"))))
    overview = cli("columns", "-", "--json").json
    assert overview["n_rows"] == len(BODY)
    assert overview["command"].startswith("rocwise analyze - ")
