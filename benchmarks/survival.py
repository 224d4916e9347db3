"""Time `survival` against its peers, and print a Markdown table.

    python benchmarks/survival.py

Each runs in its own process, on the same synthetic rows, after its imports. A peer that is not
installed is skipped. R needs riskRegression and survival.
"""

import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

PYTHON = """
import sys, time as clock
import numpy as np
time, status, score = np.fromfile(sys.argv[1]).reshape(3, -1)
event = status == 1
{setup}
times = []
for _ in range({repeats}):
    start = clock.perf_counter()
    value = {call}
    times.append(clock.perf_counter() - start)
print(min(times), float(value))
"""
R = """
path <- commandArgs(TRUE)[1]
d <- as.data.frame(matrix(readBin(path, "double", file.size(path) / 8), ncol = 3))
names(d) <- c("time", "status", "score")
suppressMessages({{library(survival); {setup}}})
times <- numeric({repeats})
for (i in seq_along(times)) times[i] <- system.time(value <- {call})[["elapsed"]]
cat(min(times), sprintf("%.12f", value))
"""
OURS = "rw.survival(event, score, time=time, horizons=1)"
AUC = ("AUC at a horizon", f"{OURS}.horizons[1].curves['score'].interval()")
HARRELL = ("Harrell's C", f"{OURS}.concordance['score'].harrell")
# The job, its rows, the peer with its language and code, and the least ratio wanted.
JOBS = [
    (
        AUC,
        10**6,
        "scikit-survival, no interval",
        PYTHON,
        "from sksurv.metrics import cumulative_dynamic_auc; from sksurv.util import Surv\n"
        "y = Surv.from_arrays(event, time)",
        "cumulative_dynamic_auc(y, y, score, [1])[0][0]",
        5,
    ),
    (
        AUC,
        10**6,
        "riskRegression",
        R,
        "library(riskRegression)",
        "Score(list(d$score), Surv(time, status) ~ 1, data = d, times = 1, metrics = 'auc', "
        "null.model = FALSE, se.fit = TRUE)$AUC$score$AUC",
        15,
    ),
    (
        HARRELL,
        10**5,
        "lifelines, no interval",
        PYTHON,
        "from lifelines.utils import concordance_index",
        "concordance_index(time, -score, event)",
        8,
    ),
    (
        HARRELL,
        10**6,
        "R survival",
        R,
        "",
        "concordance(Surv(time, status) ~ score, d, reverse = TRUE)$concordance",
        4,
    ),
]


def write_rows(path: Path, n: int) -> None:
    rng = np.random.default_rng(0)
    score = rng.normal(size=n)
    event, leaving = rng.exponential(2 * np.exp(-score)), rng.exponential(2, n)
    np.array([np.minimum(event, leaving), event <= leaving, score]).tofile(path)


def run(language: str, setup: str, call: str, repeats: int, path: Path) -> list[float] | None:
    """Return the shortest time in seconds and the value, or None if the program fails."""
    script = path.with_name("job.txt")
    script.write_text(language.format(setup=setup, call=call, repeats=repeats))
    program = sys.executable if language is PYTHON else shutil.which("Rscript")
    if program is None:
        return None
    try:
        done = subprocess.run([program, script, path], capture_output=True, text=True, timeout=90)
    except subprocess.TimeoutExpired:
        return [90 / repeats, math.nan]
    if done.returncode:
        print(done.stderr[-300:], file=sys.stderr)
        return None
    return [float(word) for word in done.stdout.split()[-2:]]


def main() -> None:
    print("| With its interval | Rows | Peer | rocwise, ms | Peer, ms | Times faster | Target |")
    print("|---|--:|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows")
        for (job, our_call), rows, peer, language, setup, call, target in JOBS:
            write_rows(path, rows)
            ours = run(PYTHON, "import rocwise as rw", our_call, 5, path)
            theirs = run(language, setup, call, 2, path)
            if ours is None:
                sys.exit(f"{job} failed.")
            if theirs is None:
                print(f"| {job} | {rows:,} | {peer} | {ours[0] * 1000:,.0f} | skipped | | |")
                continue
            if abs(ours[1] - theirs[1]) > 1e-6:
                sys.exit(f"{job} differs from that of {peer}: {ours[1]} and {theirs[1]}.")
            ratio = theirs[0] / ours[0]
            print(
                f"| {job} | {rows:,} | {peer} | {ours[0] * 1000:,.0f} | {theirs[0] * 1000:,.0f} "
                f"| {ratio:.1f}{' **missed**' * (ratio < target)} | {target} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
