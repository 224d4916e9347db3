"""Time `rocwise analyze` on a CSV against pandas and scikit-learn, and print a Markdown table.

    python benchmarks/reading.py [--rows 3000000 30000000] [--repeats 3]

Each run is a new process, so start-up counts. The data are synthetic. Needs Linux or macOS.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WIDE_COLUMNS = 200

PEER = """
import sys
import pandas as pd
from sklearn.metrics import roc_auc_score

table = pd.read_csv(sys.argv[1])
print(roc_auc_score(table["truth"], table["score"]))
"""
# A child's peak memory starts from its parent's, so the data are made in a process of their own.
WRITER = """
import sys
import numpy as np
import polars as pl

rows, columns = int(sys.argv[2]), int(sys.argv[3])
random = np.random.default_rng(0)
truth = (random.random(rows) < 0.3).astype(np.int8)
table = pl.DataFrame({"id": np.arange(rows), "truth": truth, "score": random.normal(truth)})
others = {f"x{i}": pl.col("score").shift(i, fill_value=0).round(4) for i in range(columns - 3)}
table.lazy().with_columns(**others).sink_csv(sys.argv[1])
"""


def run(arguments: list[str], repeats: int) -> tuple[float, float, str]:
    """Return the shortest time in seconds, the peak memory in MB and the output."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as child:
            output = child.stdout.read().decode()
            _, status, usage = os.wait4(child.pid, 0)
        times.append(time.perf_counter() - start)
        if status:
            sys.exit(f"Failed: {arguments}")
    return min(times), usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output


def compare(path: Path, rows: int, columns: int, repeats: int) -> str:
    run(["-c", WRITER, str(path), str(rows), str(columns)], 1)
    command = ["-m", "rocwise", "analyze", str(path), "--truth", "truth", "--score", "score"]
    ours, our_memory, result = run([*command, "--json"], repeats)
    theirs, their_memory, auc = run(["-c", PEER, str(path)], repeats)
    if not math.isclose(json.loads(result)["curves"][0]["auc"]["value"], float(auc), abs_tol=1e-9):
        sys.exit("The two AUCs differ.")
    return (
        f"| {rows:,} × {columns} | {path.stat().st_size / 2**20:,.0f} | {ours:.2f} | {theirs:.2f} "
        f"| {theirs / ours:.1f} | {our_memory:,.0f} | {their_memory:,.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[3_000_000])
    parser.add_argument("--wide-rows", type=int, default=200_000, help="rows of the wide table")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    shapes = [(rows, 3) for rows in options.rows]
    shapes += [(options.wide_rows, 3), (options.wide_rows, WIDE_COLUMNS)]
    print("| Rows × columns | File, MB | rocwise, s | Peers, s | Times faster ", end="")
    print("| rocwise, MB | Peers, MB |")
    print("|---|" + "--:|" * 6)
    with tempfile.TemporaryDirectory() as folder:
        for rows, columns in shapes:
            print(compare(Path(folder, "table.csv"), rows, columns, options.repeats), flush=True)


if __name__ == "__main__":
    main()
