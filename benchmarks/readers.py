"""Time a reader study of 20 readers, 1,000 cases and 2 modalities, beside MRMCaov if R has it.

python benchmarks/readers.py

Both start from a table in memory and end with the test and the intervals. The ratings are
synthetic, and each time is the best of several runs.
"""

import shutil
import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np
import polars as pl
from simulations.readers import ratings

import rocwise as rw

MRMCAOV = """
if (!requireNamespace("MRMCaov", quietly = TRUE)) quit()
library(MRMCaov)
rows <- read.csv(commandArgs(TRUE)[1])
run <- function() summary(
  mrmc(empirical_auc(truth, rating), modality, reader, case, data = rows, cov = DeLong)
)
cat(min(replicate(3, system.time(run())[["elapsed"]])))
"""


def readings(*, graded):
    truth, scores, _ = ratings(np.random.default_rng(0), (500, 500), 20, "HH", 1.5, (0, 0))
    modality, reader, case = np.indices(scores.shape).reshape(3, -1)
    rating = np.digitize(scores, [-0.2, 0.5, 1, 1.7]) if graded else scores
    columns = {"modality": modality, "reader": reader, "case": case, "rating": rating.ravel()}
    return pl.DataFrame(columns | {"truth": truth[case].astype(int)})


def ours(rows):
    def run():
        columns = {name: name for name in ("reader", "case", "modality")}
        return rw.readers("truth", "rating", data=rows, **columns).overall

    return min(timeit.repeat(run, number=1, repeat=30))


def mrmcaov(rows):
    """Return MRMCaov's time, or None if it is not installed."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        script, table = Path(folder, "time.R"), Path(folder, "rows.csv")
        script.write_text(MRMCAOV, encoding="utf-8")
        rows.write_csv(table)
        printed = subprocess.check_output(["Rscript", script, table], text=True)
    return float(printed.split()[-1]) if printed.strip() else None


def main():
    print("| 20 readers, 1,000 cases | rocwise, ms | MRMCaov, ms | Ratio |\n|---|--:|--:|--:|")
    for name, graded in (("Five grades", True), ("Continuous ratings", False)):
        rows = readings(graded=graded)
        own, peer = ours(rows), mrmcaov(rows)
        beside = "not installed | " if peer is None else f"{peer * 1e3:,.0f} | {peer / own:.0f}"
        print(f"| {name} | {own * 1e3:.1f} | {beside} |")


if __name__ == "__main__":
    main()
