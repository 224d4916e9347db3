"""Time the command line and the page, and print Markdown tables.

    python benchmarks/commands.py [start-up] [files] [reading] [page]

Each run is a new process, so start-up counts. The data are synthetic. The page needs Playwright,
and Chromium on the PATH. The exit status is 1 if a target is missed or two answers differ.
"""

import argparse
import json
import math
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

import polars as pl
from jobs import SITES, Data
from timing import Report, best_time, duration

ROCWISE = [sys.executable, "-m", "rocwise"]
ANALYZE = "analyze rows.csv --truth y --score s"
COMPARE = "compare rows.csv --truth y --score s --score other"
RISK = "risk rows.csv --truth y --risk risk --risk second_risk"
SIZES = (10**2, 10**6, 10**7)
STUDY_ROWS = 10**5
PANDAS = """
import pandas as pd
from sklearn.metrics import roc_auc_score

table = pd.read_csv("rows.csv")
print(roc_auc_score(table["y"], table["s"]))
"""
# The time that a person takes to find the file, in which the server loads its libraries.
CHOOSING_SECONDS = 3
FIGURE_IS_SHOWN = "() => document.querySelector('#work .results img')?.naturalWidth > 0"


def write(rows, *names, shape="float64"):
    data = Data(shape, rows)
    pl.DataFrame({name: getattr(data, name) for name in names}).write_csv("rows.csv")


def timed(*command):
    return best_time(partial(subprocess.check_output, command, stderr=subprocess.DEVNULL))


def rocwise(words):
    return timed(*ROCWISE, *words.split())[0]


def start_up(report):
    floor = timed(sys.executable, "-c", "import numpy, click")[0]
    report.table("Command", "Time", f"Over `import numpy, click`, {duration(floor)}", "Target")
    for words in (
        "--help",
        "interval --auc 0.8 --n-positive 90 --n-negative 90",
        "plan width --auc 0.7 --width 0.05",
    ):
        seconds = rocwise(words)
        report.ratio(f"`{words.split(' --')[0]}`", duration(seconds), of=seconds / floor, most=2)


def files(report):
    commands = {
        "`analyze`": ANALYZE,
        "`analyze --report` (HTML)": f"{ANALYZE} --report report.html",
        "`compare`": COMPARE,
        "`compare --cluster`": f"{COMPARE} --cluster user",
    }
    report.table("Rows of a CSV file", *commands)
    for rows in SIZES:
        write(rows, "y", "s", "other", "user", shape="text labels")
        report.row(f"{rows:,}", *(duration(rocwise(words)) for words in commands.values()))
    write(STUDY_ROWS, "y", "s", "other", "risk", "second_risk", "site")
    report.table(f"Two scores, {STUDY_ROWS:,} rows and {SITES} sites", "Time")
    for words, more in (
        (f"{ANALYZE} --score other", "--by site --report report.md"),
        (f"{ANALYZE} --score other", "--centre site"),
        (COMPARE, "--centre site"),
        (RISK, "--by site"),
    ):
        report.row(f"`{words.split()[0]} {more}`", duration(rocwise(f"{words} {more}")))


def reading(report):
    write(rows := 3 * 10**6, "user", "y", "s")
    ours, result = timed(*ROCWISE, *ANALYZE.split(), "--json")
    theirs, auc = timed(sys.executable, "-c", PANDAS)
    if not math.isclose(json.loads(result)["curves"][0]["auc"]["value"], float(auc), abs_tol=1e-9):
        report.failures.append("The AUC of a CSV file differs from scikit-learn's")
    report.table("Command", "rocwise", "pandas and scikit-learn", "Times faster", "Target")
    cells = f"`analyze`, {rows:,} rows", duration(ours), duration(theirs)
    report.ratio(*cells, of=theirs / ours, least=2)


def first_analysis(browser):
    """Return the time from choosing a file until a new server's tables and figure are shown."""
    command = [*ROCWISE, "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            tab = browser.new_page()
            tab.goto(server.stdout.readline().split()[-1])
            time.sleep(CHOOSING_SECONDS)
            start = time.perf_counter()
            tab.get_by_label("Choose a file").set_input_files(Path("rows.csv").resolve())
            tab.get_by_role("button", name="Analyse", exact=True).click()
            while not tab.evaluate(FIGURE_IS_SHOWN):
                if time.perf_counter() - start > 120:
                    raise TimeoutError("The page showed no result.")
                time.sleep(0.01)
            seconds = time.perf_counter() - start
            tab.close()
            return seconds
        finally:
            server.terminate()


def page(report):
    from playwright.sync_api import sync_playwright

    data = Data("float64", STUDY_ROWS)
    pl.DataFrame({"truth": data.y, "score": data.s}).write_csv("rows.csv")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        seconds = min(first_analysis(browser) for _ in range(3))
    command = rocwise("analyze rows.csv --truth truth --score score --report report.html")
    report.table("The page", "Time", "`analyze --report`", "Times as long", "Target")
    cells = f"From a file of {STUDY_ROWS:,} rows to its figure", *map(duration, (seconds, command))
    report.ratio(*cells, of=seconds / command, most=1)


PARTS = {"start-up": start_up, "files": files, "reading": reading, "page": page}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parts, report = parser.parse_args().parts, Report()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for part in parts:
            PARTS[part](report)
    report.finish()


if __name__ == "__main__":
    main()
