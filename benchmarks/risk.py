"""Time the whole of `risk` against its peers, and print a Markdown table.

    python benchmarks/risk.py

Each runs in its own process, on the same million synthetic rows, after its imports. The peers give
no intervals, and scikit-learn only the two fits. R needs rms, and is skipped without it.
"""

import shutil
import subprocess
import sys
import tempfile
import timeit
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

ROWS = 10**6
VAL_PROB = f"""
d <- matrix(readBin(commandArgs(TRUE)[1], "double", {2 * ROWS}), ncol = 2)
suppressMessages(library(rms))
took <- system.time(found <- val.prob(d[, 2], d[, 1], pl = FALSE))[["elapsed"]]
cat(took, found[["Slope"]])
"""


def with_rocwise(truth, risk):
    import rocwise as rw

    return rw.risk(truth, risk).models["risk"].slope.value


def with_scikit_learn(truth, risk):
    from sklearn.isotonic import IsotonicRegression
    from sklearn.linear_model import LogisticRegression

    IsotonicRegression().fit(risk, truth)
    return LogisticRegression(C=np.inf).fit(np.log(risk / (1 - risk))[:, None], truth).coef_[0, 0]


def work(name: str, path: str) -> None:
    """Print the shortest time, the slope, and the peak of memory over the input's size."""
    truth, risk = np.fromfile(path).reshape(2, -1)
    truth, job = truth.astype(bool), globals()[name]
    slope = job(truth, risk)
    seconds = min(timeit.repeat(lambda: job(truth, risk), number=1, repeat=5))
    tracemalloc.start()
    job(truth, risk)
    print(seconds, slope, tracemalloc.get_traced_memory()[1] / (truth.nbytes + risk.nbytes))


def measured(*command) -> list[float]:
    if not shutil.which(command[0]):
        return []
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    return [] if done.returncode else [float(word) for word in done.stdout.split()]


def cost_of_design(truth, risk, rng) -> float:
    """Return the time with clusters of 20 rows and weights, over that with neither."""
    import rocwise as rw

    design = {
        "cluster": rng.permutation(len(truth)) // 20,
        "sample_weight": rng.lognormal(0, 0.5, len(truth)),
    }
    designed, plain = (
        min(timeit.repeat(partial(rw.risk, truth, risk, **options), number=1, repeat=5))
        for options in (design, {})
    )
    return designed / plain


def main() -> None:
    rng = np.random.default_rng(0)
    log_odds = rng.normal(-1.5, 1.5, ROWS)
    truth = rng.logistic(size=ROWS) < 0.8 * log_odds
    print("| Validation of 10⁶ risks | rocwise, ms | Peer, ms | Times faster | Target |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        rows, script = Path(folder, "rows"), Path(folder, "peer.R")
        np.array([truth, 1 / (1 + np.exp(-log_odds))]).tofile(rows)
        script.write_text(VAL_PROB)
        ours, slope, memory = measured(sys.executable, __file__, "with_rocwise", rows)
        for peer, command, target in [
            ("scikit-learn", (sys.executable, __file__, "with_scikit_learn"), 2),
            ("rms::val.prob", ("Rscript", script), 10),
        ]:
            if not (theirs := measured(*command, rows)):
                print(f"| {peer} | {ours * 1000:,.0f} | skipped | | |")
                continue
            if abs(theirs[1] - slope) > 2e-3:
                sys.exit(f"The slope is {slope}, but that of {peer} is {theirs[1]}.")
            ratio = f"{theirs[0] / ours:.1f}" + " **missed**" * (theirs[0] < target * ours)
            print(f"| {peer} | {ours * 1000:,.0f} | {theirs[0] * 1000:,.0f} | {ratio} | {target} |")
    print(f"\nPeak memory: {memory:.1f} times the input{' **missed**' * (memory > 10)}; target 10.")
    half = slice(ROWS // 2)
    cost = cost_of_design(truth[half], 1 / (1 + np.exp(-log_odds[half])), rng)
    missed = " **missed**" if cost > 8 else ""
    print(f"Clusters and weights, on half the rows: {cost:.1f} times as long{missed}; target 8.")


if __name__ == "__main__":
    work(*sys.argv[1:]) if sys.argv[1:] else main()
