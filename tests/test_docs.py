"""Run every example in the README and the manual, page by page, beside a copy of examples/.

A `python` block is executed, a `pycon` block is a doctest, and in a `console` block each
`$ rocwise` command must succeed and print the lines shown under it ("..." skips lines).
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|pycon|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


def run_console(block, cli):
    for entry in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, *shown = entry.splitlines()
        program, *arguments = shlex.split(command, comments=True)
        assert program == "rocwise", f"Use a text block for: {command}"
        run = cli(*arguments)
        status = re.search(r"# exit (\d)", command)
        assert run.status == (int(status[1]) if status else 0), f"{command}\n{run.err}"
        printed = " ".join((run.out + run.err).split())
        for line in shown:
            assert " ".join(line.split()) in printed or line.strip() == "...", (
                f"{command}\n{run.out}"
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if kind == "python":
            exec(block, names)
        elif kind == "console":
            run_console(block, cli)
        else:
            example = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            runner = doctest.DebugRunner(
                optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            )
            try:
                runner.run(example, clear_globs=False)
            except doctest.DocTestFailure as failure:
                pytest.fail(f"{failure.example.source}printed:\n{failure.got}")
            names = example.globs
