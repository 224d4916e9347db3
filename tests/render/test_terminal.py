import io
import itertools
import sys

import pytest
from render.samples import study

from rocwise.document import Document, Facts, Interval, Section, Table
from rocwise.render import progress
from rocwise.render.terminal import show, to_text


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("width", [50, 80, 200])
def test_a_wide_table_continues_below_with_every_number_whole(width):
    cells = [Interval(index / 10, 0.05, 0.95) for index in range(1, 9)]
    table = Table(["Score", *(f"Measure number {i} (95% CI)" for i in range(8))], [["crp", *cells]])
    text = to_text(Document(title="", sections=[Section("Wide", [table])]), width)
    assert max(map(len, text.splitlines())) <= width
    for index in range(1, 9):
        (line,) = (each for each in text.splitlines() if f"0.{index}00 (0.050 to 0.950)" in each)
        assert line.split()[0] == "crp"


def test_a_label_is_neither_markup_nor_a_control(monkeypatch):
    monkeypatch.setattr(sys, "stdout", Terminal())
    show(study("[red]x[/] :smile: \x1b[2J"))
    assert "[red]x[/] :smile: \\x1b[2J" in sys.stdout.getvalue()
    assert "\x1b[2J" not in sys.stdout.getvalue()


@pytest.mark.parametrize(
    ("encoding", "name"), [("ascii", b"\\xb5\\u6a19"), ("cp1252", b"\xb5\\u6a19")]
)
def test_a_console_without_the_letters_gets_their_escapes(monkeypatch, encoding, name):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    show(study("µ標"))
    assert b"ROC analysis of " + name in stream.buffer.getvalue()


@pytest.mark.parametrize(
    ("stream", "pace", "shown"),
    [(Terminal, 0.4, True), (Terminal, 0, False), (io.StringIO, 9, False)],
)
def test_progress_shows_only_for_long_work_in_a_terminal(monkeypatch, stream, pace, shown):
    clock = itertools.count(0, pace)
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setenv("TERM", "xterm")
    assert list(progress.track(range(10), 10, "Resampling [x]")) == list(range(10))
    assert ("Resampling [x]" in sys.stderr.getvalue()) == shown


def test_who_was_analysed_comes_last_and_names_the_positive_class():
    who = Section("Who", [Facts([("Positive class", "ill")])], background=True)
    text = to_text(Document(title="", sections=[who, Section("", ["Main."])]))
    assert text == "Main.\n\nWho\n  Positive class  ill"
