"""Time `survival` against its peers, and print a Markdown table.

    python benchmarks/survival.py

Each runs in its own process, on the same synthetic rows, after its imports. A peer that is not
installed is skipped. R needs riskRegression and survival. Censoring depends on the score. Where a
peer takes Kaplan-Meier weights, rocwise is still timed with its Cox model, and its value is checked
with `censoring="kaplan-meier"`.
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
time, status, score, other = np.fromfile(sys.argv[1]).reshape(4, -1)
event = status == 1
{setup}
times = []
for _ in range({repeats}):
    start = clock.perf_counter()
    value = {call}
    times.append(clock.perf_counter() - start)
print(min(times), float({checked}))
"""
R = """
path <- commandArgs(TRUE)[1]
d <- as.data.frame(matrix(readBin(path, "double", file.size(path) / 8), ncol = 4))
names(d) <- c("time", "status", "score", "other")
suppressMessages({{library(survival); {setup}}})
times <- numeric({repeats})
for (i in seq_along(times)) times[i] <- system.time(value <- {call})[["elapsed"]]
cat(min(times), sprintf("%.12f", value))
"""
OURS = "rw.survival(event, score, time=time, horizons=1{})"
INTERVAL = ".horizons[1].curves['score'].interval()"
# The job, the call that is timed, the value that the peer must give, and the tolerance.
AUC = (
    "AUC at a horizon",
    OURS.format("") + INTERVAL,
    OURS.format(", censoring='kaplan-meier'") + INTERVAL,
    1e-6,
)
HARRELL = ("Harrell's C", OURS.format("") + ".concordance['score'].harrell", "value", 1e-6)
WHOLE = (
    "Two scores at three horizons, with differences and Cox weights",
    "[(x.aucs, x.pairs) for x in rw.survival(event, dict(score=score, other=other), time=time, "
    "horizons=[0.5, 1, 2]).horizons.values()]",
    "value[0][0]['score']",
    1e-4,
)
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
        4,
    ),
    (
        AUC,
        10**6,
        "riskRegression",
        R,
        "library(riskRegression)",
        "Score(list(d$score), Surv(time, status) ~ 1, data = d, times = 1, metrics = 'auc', "
        "null.model = FALSE, se.fit = TRUE)$AUC$score$AUC",
        10,
    ),
    (
        WHOLE,
        10**5,
        "riskRegression, at known weights",
        R,
        "library(riskRegression)",
        "{d[c('a', 'b')] <- lapply(d[3:4], function(x) qnorm((rank(x) - 0.5) / nrow(d))); "
        "Score(list(d$score, d$other), Surv(time, status) ~ a + b, data = d, times = c(0.5, 1, 2), "
        "metrics = 'auc', null.model = FALSE, cens.model = 'cox', conservative = TRUE)"
        "$AUC$score$AUC[1]}",
        10,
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
    score, noise = rng.normal(size=(2, n))
    event, leaving = rng.exponential(2 * np.exp(-score)), rng.exponential(2 * 1.5**-score)
    np.array([np.minimum(event, leaving), event <= leaving, score, score + noise]).tofile(path)


def run(
    language: str, setup: str, call: str, repeats: int, path: Path, checked: str = "value"
) -> list[float] | None:
    """Return the shortest time in seconds and the value, or None if the program fails."""
    script = path.with_name("job.txt")
    script.write_text(language.format(setup=setup, call=call, repeats=repeats, checked=checked))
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
        for (job, our_call, checked, tolerance), rows, peer, language, setup, call, target in JOBS:
            write_rows(path, rows)
            ours = run(PYTHON, "import rocwise as rw", our_call, 5, path, checked)
            theirs = run(language, setup, call, 2, path)
            if ours is None:
                sys.exit(f"{job} failed.")
            if theirs is None:
                print(f"| {job} | {rows:,} | {peer} | {ours[0] * 1000:,.0f} | skipped | | |")
                continue
            if abs(ours[1] - theirs[1]) > tolerance:
                sys.exit(f"{job} differs from that of {peer}: {ours[1]} and {theirs[1]}.")
            ratio = theirs[0] / ours[0]
            print(
                f"| {job} | {rows:,} | {peer} | {ours[0] * 1000:,.0f} | {theirs[0] * 1000:,.0f} "
                f"| {ratio:.1f}{' **missed**' * (ratio < target)} | {target} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
