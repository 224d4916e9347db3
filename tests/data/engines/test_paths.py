"""Which files are read in parts, and how a folder becomes one table."""

import gzip
import io
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import rocwise as rw
from rocwise.core import capacity
from rocwise.data.engines import detect, paths
from rocwise.data.files import columnar
from rocwise.render import progress

ROWS = pl.DataFrame(
    {"truth": [0, 1, 0, 1, 1, 0], "score": [0.1, 0.9, 0.5, 0.4, 0.7, 0.2], "site": [*"aabbcc"]}
)


def folder_of(tmp_path, files):
    for name, content in files.items():
        path = tmp_path / "rows" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content, "utf-8")
        else:
            content.write_parquet(path)
    return tmp_path / "rows"


def test_a_small_file_keeps_every_feature(tmp_path):
    ROWS.write_parquet(tmp_path / "rows.parquet")
    curve = rw.roc("truth", "score", data=tmp_path / "rows.parquet", cluster="site")
    assert curve.interval(method="bootstrap").value == 8 / 9


@pytest.mark.parametrize("name", ["rows.csv", "rows.csv.gz", "rows.parquet", "rows.arrow"])
def test_the_rows_of_a_file_are_estimated(tmp_path, name):
    rows, path = pl.DataFrame({"score": np.random.default_rng(0).random(200_000)}), tmp_path / name
    if name.endswith(".gz"):
        path.write_bytes(gzip.compress(rows.write_csv().encode(), 1))
    else:
        getattr(rows, "write_" + path.suffix[1:].replace("arrow", "ipc"))(path)
    assert detect.estimated_rows(path) == pytest.approx(200_000, rel=0.2)


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/pod/job\n",
            "cgroup/pod/job/memory.max": "max\n",
            "cgroup/pod/memory.max": "1000\n",
            "cgroup/pod/memory.current": "700\n",
            "cgroup/pod/memory.stat": "anon 400\ninactive_file 200\nactive_file 100\n",
        },
        {
            "proc/self/cgroup": "5:cpu:/\n4:memory:/docker/1\n",
            "cgroup/memory/memory.limit_in_bytes": "1000\n",
            "cgroup/memory/memory.usage_in_bytes": "700\n",
            "cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 300\n",
        },
    ],
)
def test_a_container_limits_the_free_memory(monkeypatch, tmp_path, files):
    root = folder_of(tmp_path, files)
    monkeypatch.setattr(capacity, "_PROC", root / "proc")
    monkeypatch.setattr(capacity, "_CGROUPS", root / "cgroup")
    assert capacity.free_memory() == 600


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_the_command_streams_under_a_memory_limit(tmp_path):
    # Each of the 1,000 scores has 6,000 rows of each class, so the AUC is one half.
    row = pl.int_range(12_000_000)
    rows = pl.LazyFrame().select(truth=(row % 2).cast(pl.Int8), score=row // 2 % 1_000)
    rows.sink_parquet(tmp_path / "rows.parquet")
    code = """
import re, resource, sys
import polars as pl
from rocwise.cli.main import main

pl.scan_parquet(sys.argv[2]).head().collect()
used = int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (used + 2**30, used + 2**30))
main()
"""
    command = [sys.executable, "-c", code, "analyze", tmp_path / "rows.parquet"]
    command += ["--truth", "truth", "--score", "score"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "6,000,000" in done.stdout
    assert "0.500" in done.stdout
    refused = subprocess.run([*command, "--method", "bootstrap"], capture_output=True, text=True)
    assert "too large for the free memory" in " ".join(refused.stderr.split())


def test_a_folder_as_spark_writes_it(tmp_path):
    files = {"_SUCCESS": "", "_temporary/x.parquet": ROWS, ".x.parquet.crc": "", "README.md": "Hi"}
    for place, site in enumerate(["S%C3%A3o", "Oslo", "__HIVE_DEFAULT_PARTITION__"]):
        files[f"site={site}/part-0.parquet"] = ROWS[2 * place : 2 * place + 2].drop("site")
    files["site=Oslo/part-1.parquet"] = ROWS.drop("site").clear()
    data = folder_of(tmp_path, files)
    found = rw.compare_groups("truth", "score", by="site", data=data, missing="drop")

    assert {name: curve.auc for name, curve in found.curves.items()} == {
        "Oslo": 0,
        "São": 1,
        "(missing)": 1,
    }
    assert found.n_dropped == 0
    assert "4 Parquet files" in found.notes[0]
    assert "left out README.md" in found.notes[0]


def test_an_ordered_categorical_from_pandas(no_room, monkeypatch, tmp_path):
    monkeypatch.setattr(columnar, "_BATCH_ROWS", 3)
    grades = pd.Categorical(["mid", "high", "low", "mid"], ["low", "mid", "high"], ordered=True)
    rows = pd.DataFrame({"truth": [0, 1, 0, 1], "grade": grades})
    rows.to_parquet(tmp_path / "rows.parquet", row_group_size=2)
    curve = rw.roc("truth", "grade", data=tmp_path / "rows.parquet")
    assert (curve.auc, curve.cutoffs.tolist()) == (3.5 / 4, ["high", "mid", "low"])


def test_decimals_that_two_files_would_merge(tmp_path):
    files = {
        f"{truth}.parquet": pl.DataFrame({"truth": truth, "score": Decimal(f"0.1{truth:020}")})
        for truth in (0, 1)
    }
    with pytest.raises(rw.InputError, match="over 15 digits"):
        rw.auc("truth", "score", data=folder_of(tmp_path, files))


def test_a_file_that_changes_while_it_is_read(monkeypatch, tmp_path):
    data, read = folder_of(tmp_path, {"a.csv": ROWS.write_csv()}), paths.iter_columns

    def read_and_change(file, *options):
        yield from read(file, *options)
        ROWS[:4].write_csv(file)

    monkeypatch.setattr(paths, "iter_columns", read_and_change)
    with pytest.raises(rw.InputError, match=r"a\.csv changed while it was read"):
        rw.auc("truth", "score", data=data)


def test_files_whose_types_differ(tmp_path):
    def of(*scores, dtype):
        return pl.DataFrame({"truth": [0, 1], "score": pl.Series(scores, dtype=dtype)})

    files = {"a.parquet": of(0.1, 0.5, dtype=pl.Float32), "b.parquet": of(-1, 2, dtype=pl.Int8)}
    files["c.parquet"] = of(0.3, 0.1, dtype=pl.Float64)
    scores = [float(np.float32(0.1)), 0.5, -1, 2, 0.3, 0.1]
    data = folder_of(tmp_path, files)
    assert rw.auc("truth", "score", data=data) == pytest.approx(roc_auc_score([0, 1] * 3, scores))

    of(2**60, 2**60 + 1, dtype=pl.Int64).write_parquet(data / "d.parquet")
    with pytest.raises(rw.InputError, match=r"whole numbers beyond 2\^53"):
        rw.auc("truth", "score", data=data)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("0,1.5\n1,2.5", "0,1.5\n1,oops", r"b\.csv.*'oops' in row 3"),
        ("0,1.5\n1,2.5", "0,1.5\n1,1,644.77", r"b\.csv"),
        ("0,<0.5\n1,2.5", "0,0.1\n1,3.5", "which of the two is lower is unknown"),
        ("0,<0.5\n1,2.5", "0,<0.8\n1,3.5", "wider limit"),
        ("0,5%\n1,7%", "0,5\n1,7", "all of them with %"),
        ("0,1.5\n1,2.5", '0,"1,5"\n1,"2,5"', "mixes decimal marks"),
        ("0,1.5\n1,2.5", "0,1.5\n1,", r"row 3 of .*b\.csv"),
    ],
)
def test_the_files_of_a_folder_follow_the_rules_of_one_file(tmp_path, first, second, message):
    files = {"a.csv": f"truth,score\n{first}\n", "b.csv": f"truth,score\n{second}\n"}
    with pytest.raises(rw.InputError, match=message):
        rw.roc("truth", "score", data=folder_of(tmp_path, files))


def test_detection_limits_span_files(tmp_path):
    files = {"a.csv": "truth,score\n0,<0.5\n1,2.5\n", "b.csv": "score;truth\n<0.5;1\n0.5;0\n"}
    curve = rw.roc("truth", "score", data=folder_of(tmp_path, files))

    assert (curve.auc, curve.cutoffs.tolist()) == (2.5 / 4, [2.5, 0.5, "<0.5"])
    (note,) = (note for note in curve.notes if "<0.5" in note)
    assert "2 values" in note


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.md": "Hi"}, "no Parquet or CSV file"),
        ({"a.parquet": ROWS, "b.csv": "truth,score\n"}, "both Parquet and CSV"),
        ({"a.parquet": ROWS, "_delta_log/0.json": "{}"}, "Delta table"),
        ({"data/a.parquet": ROWS, "metadata/v1.metadata.json": "{}"}, "Iceberg table"),
        ({"a.parquet": ROWS, "b.parquet": ROWS.drop("score")}, r"b\.parquet.*no column 'score'"),
        ({"a.parquet": ROWS, "b.parquet": "PAR1\0"}, r"b\.parquet.*damaged"),
        ({"a.parquet": ROWS, "b.parquet": ""}, r"b\.parquet is empty"),
    ],
)
def test_folders_that_are_refused(tmp_path, files, message):
    with pytest.raises(rw.InputError, match=message):
        rw.roc("truth", "score", data=folder_of(tmp_path, files))


def test_the_command_reads_a_folder_and_never_overwrites_its_files(cli, tmp_path):
    data = folder_of(tmp_path, {"a.csv": ROWS[:3].write_csv(), "b.csv": ROWS[3:].write_csv()})
    command = ("analyze", data, "--truth", "truth", "--score", "score")

    assert cli(*command, "--json").json["curves"][0]["auc"]["value"] == 8 / 9
    assert cli(*command, "--table", data / "b.csv").status == 2
    assert (data / "b.csv").read_text("utf-8") == ROWS[3:].write_csv()


def test_progress_shows_on_a_terminal(monkeypatch, tmp_path):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(progress, "_PATIENCE", -1)
    monkeypatch.setenv("TERM", "xterm")
    rw.auc("truth", "score", data=folder_of(tmp_path, {"a.parquet": ROWS, "b.parquet": ROWS}))

    assert "Reading rows" in terminal.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_a_parquet_file_may_be_larger_than_the_address_space(tmp_path):
    buffer = io.BytesIO()
    pl.DataFrame({"y": [0, 1, 0, 1], "s": [1, 2, 3, 4]}).write_parquet(buffer)
    content = buffer.getvalue()
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    with (tmp_path / "a.parquet").open("wb") as file:
        file.write(content[:footer])
        file.seek(2**37)  # A hole, which takes no disk.
        file.write(content[footer:])
    program = (
        "import resource, sys, rocwise as rw;"
        "resource.setrlimit(resource.RLIMIT_AS, (2**36, 2**36));"
        "print(rw.auc('y', 's', data=sys.argv[1]))"
    )
    command = [sys.executable, "-c", program, tmp_path / "a.parquet"]
    assert subprocess.check_output(command, text=True) == "0.75\n"


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("truth;score\n0;1,5\n1;2,5", "truth,score\n0,2.250\n1,3.125", "mixes decimal marks"),
        ("truth;score\n0;1,5\n1;2,5", "truth;score\n0;2.250\n1;3", "Set decimal"),
        ("truth,score\n0,1.5\n1,2.5", "truth;score\n0;2,250\n1;3", "Set decimal"),
    ],
)
def test_one_file_does_not_settle_the_decimal_mark_of_another(tmp_path, first, second, message):
    data = folder_of(tmp_path, {"a.csv": first + "\n", "b.csv": second + "\n"})
    with pytest.raises(rw.InputError, match=rf"b\.csv.*{message}"):
        rw.roc("truth", "score", data=data)


def test_files_that_agree_on_the_decimal_mark(tmp_path):
    files = {"a.csv": "0;1,5\n1;2", "b.csv": "0;3\n1;4", "c.csv": "0;2.250\n1;0,5"}
    data = folder_of(tmp_path, {name: f"truth;score\n{rows}\n" for name, rows in files.items()})
    assert rw.roc("truth", "score", data=data).cutoffs.tolist() == [2250, 4, 3, 2, 1.5, 0.5]


@pytest.mark.parametrize("first", ["truth,score\n0,1\n1,2\n", "truth,score\n0,1\n1,2\n1,\n"])
def test_files_that_spell_a_column_differently(tmp_path, first):
    data = folder_of(tmp_path, {"a.csv": first, "b.csv": "Truth,SCORE\n0,3\n1,\n,4\n"})
    curve = rw.roc("truth", "score", data=data, missing="drop")
    assert curve.n_dropped == 2 + first.count(",\n")
    with pytest.raises(rw.InputError, match="truth has 1 missing value, score has"):
        rw.roc("truth", "score", data=data)


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
@pytest.mark.parametrize(
    "links",
    [
        {"latest": "site=b"},
        {"a.parquet": "site=b/part.parquet"},
        {"site=a/up": "..", "site=b/up": ".."},
    ],
)
def test_a_link_does_not_count_rows_twice(tmp_path, links):
    data = folder_of(tmp_path, {f"site={x}/part.parquet": ROWS.drop("site") for x in "ab"})
    for name, target in links.items():
        (data / name).symlink_to(target)
    found = rw.compare_groups("truth", "score", by="site", data=data)
    assert {name: curve.n_positive for name, curve in found.curves.items()} == {"a": 3, "b": 3}
    assert any(next(iter(links)) in note for note in found.notes)


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_links_that_leave_the_folder_are_followed(tmp_path):
    root = folder_of(tmp_path, dict.fromkeys(["in/a.parquet", "b.parquet", "out/c.parquet"], ROWS))
    for name in ("b.parquet", "out"):
        (root / "in" / name).symlink_to(root / name)
    assert rw.roc("truth", "score", data=root / "in").n_positive == 9


@pytest.mark.parametrize("texts", [["<0.5", "2"], ["5%", "7%"], ["true", "false"]])
@pytest.mark.parametrize("name", ["a.parquet", "c.parquet"])
def test_a_file_of_text_beside_one_of_numbers(tmp_path, texts, name):
    files = {"b.parquet": ROWS, name: pl.DataFrame({"truth": [0, 1], "score": texts})}
    with pytest.raises(rw.InputError, match="text in some files and numbers in others"):
        rw.auc("truth", "score", data=folder_of(tmp_path, files))


def test_a_file_whose_scores_are_all_missing_may_have_any_type(tmp_path):
    empty = ROWS.with_columns(score=pl.lit(None, pl.String))
    data = folder_of(tmp_path, {"a.parquet": empty, "b.parquet": ROWS})
    assert rw.auc("truth", "score", data=data, missing="drop") == 8 / 9


def test_a_part_of_two_rows_has_no_total(tmp_path):
    first = {"y": [0, 1, 0, 1], "s": [1.0, 2, 3, 4], "w": [1.0, 2, 3, 4]}
    for name, rows in {"a": first, "b": {"y": [0, 1], "s": [1.0, None], "w": [1.0, 1]}}.items():
        pl.DataFrame(rows, strict=False).write_parquet(tmp_path / f"{name}.parquet")
    # The positives weigh 2 and 4, and beat negatives that weigh 2 and 5 of 5.
    assert rw.auc("y", "s", sample_weight="w", missing="drop", data=tmp_path) == pytest.approx(0.8)
