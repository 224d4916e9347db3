"""Time the page, from upload to results, against `rocwise analyze --report`; print a table.

    python benchmarks/page.py [--rows 100000] [--repeats 3]

Each run has a new server, so it is that server's first analysis. The clock runs from choosing the
file until the tables and the ROC figure are on the screen. The data are synthetic. Needs
Playwright, and Chromium on the PATH.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import Browser, sync_playwright

ROCWISE = [sys.executable, "-m", "rocwise"]
# The time that a person takes to find the file, in which the server loads its libraries.
CHOOSING_SECONDS = 3
FIGURE_IS_SHOWN = "() => document.querySelector('#work .results img')?.naturalWidth > 0"


def write_data(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    truth = (random.random(rows) < 0.3).astype(np.int8)
    pl.DataFrame({"truth": truth, "score": random.normal(truth)}).write_csv(path)


def time_command(path: Path) -> float:
    options = ["--truth", "truth", "--score", "score", "--report", str(path.with_suffix(".html"))]
    start = time.perf_counter()
    subprocess.run([*ROCWISE, "analyze", str(path), *options], check=True, capture_output=True)
    return time.perf_counter() - start


def time_page(browser: Browser, path: Path) -> float:
    command = [*ROCWISE, "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = browser.new_page()
            page.goto(server.stdout.readline().split()[-1])
            time.sleep(CHOOSING_SECONDS)
            start = time.perf_counter()
            page.get_by_label("Choose a file").set_input_files(path)
            page.get_by_role("button", name="Analyse", exact=True).click()
            while not page.evaluate(FIGURE_IS_SHOWN):
                if time.perf_counter() - start > 120:
                    raise TimeoutError("The page showed no result.")
                time.sleep(0.01)
            seconds = time.perf_counter() - start
            page.close()
            return seconds
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| Rows | Page, upload to results | Command with `--report` | Page / command | Target |")
    print("|---:|---:|---:|---:|---|")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        path = Path(folder) / "scores.csv"
        for rows in arguments.rows:
            write_data(path, rows)
            runs = [
                (time_page(browser, path), time_command(path)) for _ in range(arguments.repeats)
            ]
            page, command = map(statistics.median, zip(*runs, strict=True))
            verdict = "at most 1: " + ("met" if page <= command else "missed")
            print(
                f"| {rows:,} | {page:.2f} s | {command:.2f} s | {page / command:.2f} | {verdict} |"
            )


if __name__ == "__main__":
    main()
