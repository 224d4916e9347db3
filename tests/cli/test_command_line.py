"""What holds for every command: repeated options, standard input and output, and quoting."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from rocwise import InputError
from rocwise.analyses.catalog import ANALYSES
from rocwise.analyses.common.call import command_line
from rocwise.cli.arguments import read_value
from rocwise.options.option import LIST_KINDS

ROWS = b"y,s\n1,0.9\n1,0.8\n1,0.3\n0,0.4\n0,0.2\n0,0.1\n"
COLUMNS = ("--truth", "y", "--score", "s")
INTERVAL = ("interval", "--auc", "0.8", "--n-positive", "50", "--n-negative", "50")


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda each: each.command)
def test_every_single_valued_option_is_refused_twice(analysis):
    single = [each for each in analysis.options.values() if each.kind not in (*LIST_KINDS, "flag")]
    assert single
    for option in single:
        with pytest.raises(InputError, match=f"{option.name} is given 2 times"):
            read_value(option, ["1", "2"])


@pytest.mark.parametrize(
    "words",
    [
        "analyze x.csv --truth a --truth b",
        "plan width --auc 0.7 --width 0.1 --seed 1 --seed=2",
        "confusion --tp 1 --fp 1 --fn 1 --tn 1 --tn 2",
        "serve --port 1 --port 2",
    ],
)
def test_a_command_names_the_flag_that_is_repeated(words, cli):
    run = cli(*words.split())
    assert (run.status, re.search(r"--\w+ is given 2 times", run.err) is not None) == (2, True)


def test_a_flag_may_be_repeated_but_not_contradicted(cli):
    assert cli(*INTERVAL, "--json", "--json").status == 0
    assert "given 2 times" in cli("analyze", "x.csv", "--validate", "--no-validate").err
    assert "No such option" in cli(*INTERVAL, "--nonsense").err


def test_two_cutoffs_for_one_score_are_refused(cli, tmp_path):
    (file := tmp_path / "in.csv").write_bytes(ROWS)
    run = cli("analyze", file, *COLUMNS, "--cutoff", 0.3, "--cutoff", 0.8)
    assert (run.status, "cutoff" in run.err) == (2, True)


@pytest.mark.parametrize(
    "words",
    [
        ("analyze", "-", *COLUMNS, "--table"),
        ("plan", "width", "--width", 0.2, "--pilot", "-", *COLUMNS, "--csv"),
    ],
)
def test_a_file_piped_in_is_not_overwritten(cli, monkeypatch, tmp_path, words):
    (file := tmp_path / "in.csv").write_bytes(ROWS)
    (other := tmp_path / "other.csv").write_bytes(ROWS.upper())
    for target, status in ((file, 2), (other, 0)):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(ROWS)))
        run = cli(*words, target)
        assert (run.status, "is the input file" in run.err) == (status, bool(status))
    assert file.read_bytes() == ROWS


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_disk_on_standard_output_is_a_message(unbuffered):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [sys.executable, "-m", "rocwise", *INTERVAL],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        )
    assert done.returncode == 2
    assert done.stderr.startswith("Error: The output cannot be written: No space left")
    assert done.stderr.count("\n") == 1


def test_running_out_of_memory_is_a_message(cli, monkeypatch):
    monkeypatch.setattr("rocwise.render.terminal.to_text", lambda *_, **__: bytearray(2**62))
    run = cli(*INTERVAL)
    assert (run.status, "memory ran out" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"C:\data\in.csv", r"C:\data\in.csv"),
        (">50K", '">50K"'),
        ("A&E", '"A&E"'),
        ("a|b^(c)", '"a|b^(c)"'),
        ("", '""'),
        ('5" & up', '"5"" & up"'),
        ("my files\\", r'"my files\\"'),
        ("5%", '"5%"'),
        ("a%PATH%", '"a"^%"PATH%"'),
    ],
)
def test_windows_quotes_whatever_its_prompt_would_act_on(word, typed):
    assert command_line(["rocwise", word], "nt") == f"rocwise {typed}"


def test_a_direction_that_applies_to_no_score_is_refused(cli):
    directions = ("--direction", "crp=higher", "--direction", "pct=lower")
    run = cli("analyze", "x.csv", "--truth", "y", "--score", "crp", *directions)
    assert (run.status, "'pct=lower' applies to none" in run.err) == (2, True)
