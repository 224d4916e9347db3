"""Past a limit comes a refusal, and below it only the chosen columns are held."""

import gzip
import io
import subprocess
import sys
import zipfile

import pytest
from data.files.writers import ods, xlsx

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads memory use from /proc")

# Polars reserves address space by the core, so the cap is on top of what a first read has taken.
READER = """
import re, resource, sys
from pathlib import Path
from rocwise.core.errors import InputError
from rocwise.data.column import FileOptions, Upload
from rocwise.data.files.reading import read_columns

def megabytes(key):
    return int(re.search(key + r":\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) >> 10

def read(file):
    return read_columns(file, [("truth", "label"), ("score", "score")], FileOptions())

read(Upload("first", b"truth,score\\n1,2\\n"))
cap, before = (megabytes("VmData") + 700) << 20, megabytes("VmHWM")
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
for path in map(Path, sys.argv[1:]):
    file = Upload(path.name, path.read_bytes()) if path.stem == "upload" else path
    try:
        print(len(read(file).columns[0].values), "rows")
    except InputError as error:
        print(error)
print(megabytes("VmHWM") - before)
"""
ROWS = [("truth", "score"), (1, 2)]


def read_capped(*paths):
    """Return what came of each file, and the megabytes that it all took."""
    run = subprocess.run([sys.executable, "-c", READER, *paths], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    *outcomes, megabytes = run.stdout.splitlines()
    return outcomes, int(megabytes)


def repacked(book, name, change):
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(stream, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return stream.getvalue()


def overstuffed_workbook():
    stream = io.BytesIO(xlsx(ROWS))
    with (
        zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet2.xml", "w") as member,
    ):
        for _ in range(1025):
            member.write(bytes(2**20))
    return stream.getvalue()


def far_cell_ods():
    far = (
        b'<table:table-row table:number-rows-repeated="1000000">'
        b"<table:table-cell/></table:table-row>"
        b'<table:table-row><table:table-cell table:number-columns-repeated="16000"/>'
        b'<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    end = b"</table:table>"
    return repacked(ods(ROWS), "content.xml", lambda xml: xml.replace(end, far + end))


def test_files_past_a_limit_are_refused_under_a_memory_cap(tmp_path):
    header, megabyte = gzip.compress(b"truth,score\n"), gzip.compress(b"1,2\n" * 2**18)
    cases = {
        "line.csv.gz": (header + gzip.compress(b"1" * 2**20) * 2000, "a line of over 16 MB"),
        "quote.csv.gz": (
            header + gzip.compress(b'1,"') + gzip.compress(b"x" * 2**20 + b"\n") * 2000,
            "Row 2 opens a quote",
        ),
        "wide.csv": (b"truth,score" + b"," * 10**6 + b"\n1,2\n", "over 100,000 columns"),
        "upload.gz": (header + megabyte * 1025, "unpacks to over 1,024 MB"),
        "stuffed.xlsx": (overstuffed_workbook(), "unpacks to over 1,024 MB"),
        "far.xlsx": (
            xlsx(ROWS, lambda book: book["Data"].cell(1_048_576, 16_384, "x")),
            "spans 1,048,576 rows and 16,384 columns",
        ),
        "far.ods": (far_cell_ods(), "spans 1,000,003 rows and 16,001 columns"),
    }
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    outcomes, _ = read_capped(*(tmp_path / name for name in cases))
    for outcome, (_, message) in zip(outcomes, cases.values(), strict=True):
        assert message in outcome


def test_other_columns_are_not_held(tmp_path):
    header = "truth,score," + ",".join(f"x{i}" for i in range(198)) + "\n"
    rows = ("1,0.5," + ",".join(["0.123456789012345"] * 198) + "\n") * 1000
    path = tmp_path / "wide.csv.gz"
    # 360 MB of text, which is 160 MB as numbers.
    path.write_bytes(gzip.compress(header.encode()) + gzip.compress(rows.encode()) * 100)
    outcomes, megabytes = read_capped(path)
    assert outcomes == ["100000 rows"]
    assert megabytes < 100
