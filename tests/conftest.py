"""Settings and fixtures that all tests share."""

import gc
import json
import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
# Each core has a worker of its own, which OpenBLAS's idle threads would slow by spinning.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spare the garbage collector the modules and the collected tests, which all stay."""
    gc.freeze()


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process: `cli("interval", "--auc", 0.8, ...)`."""
    from rocwise.cli.main import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["rocwise", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Run(stopped.value.code or 0, *capsys.readouterr())

    return run


@dataclass
class Reference:
    """A folder of third-party data sets and the answers of other tools on them."""

    folder: Path

    @cached_property
    def cases(self):
        files = (
            self.folder / name
            for name in ("published.json", "proc.json", "more.json", "designs.json")
        )
        return {case["id"]: case for file in files for case in json.loads(file.read_bytes())}

    def case(self, name):
        return self.cases[name]

    def data(self, name):
        return self.folder / "data" / name


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("ROCWISE_REFERENCE")
    if not folder:
        pytest.skip("needs third-party data: set ROCWISE_REFERENCE to its folder")
    return Reference(Path(folder))
