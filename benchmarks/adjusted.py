"""Time `adjusted` on a million rows, in units of one NumPy sort of the same scores.

No peer runs here: the target is at most 20 sorts for the adjusted AUC with its interval.
"""

import time
from functools import partial

import numpy as np

import rocwise as rw

ROWS = 1_000_000


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main():
    rng = np.random.default_rng(0)
    truth = rng.random(ROWS) < 0.3
    age, own = rng.standard_normal((2, ROWS)) + truth
    site = rng.integers(0, 10, ROWS)
    jobs = {
        "Linear in age": (age + own, {"covariates": {"age": age}}),
        "Skewed, in bands of age": (np.exp(age + own), {"covariates": {"age": age}}),
        "Ten sites": (site + own, {"covariates": {"site": site}, "categorical": "site"}),
        "Skewed, age and ten sites": (
            np.exp(age + own),
            {"covariates": {"age": age, "site": site}, "categorical": "site"},
        ),
    }
    print("| 10⁶ rows | rocwise (ms) | One sort (ms) | Sorts |\n|---|---|---|---|")
    for name, (score, options) in jobs.items():
        both = partial(rw.adjusted, truth, score, **options), partial(np.sort, score)
        ours, sort = np.min([[seconds(work) for work in both] for _ in range(7)], axis=0)
        print(f"| {name} | {ours * 1000:.0f} | {sort * 1000:.1f} | {ours / sort:.0f} |")


if __name__ == "__main__":
    main()
