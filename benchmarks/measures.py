"""What a cutoff, or another measure, adds to a comparison of AUCs on synthetic rows.

Run: python benchmarks/measures.py
"""

import time

import numpy as np

import rocwise as rw

ROWS, REPEATS = 1_000_000, 5
ASKED = {
    "AUC": {},
    "AUC, and at a cutoff": {"cutoff": 1.0},
    "AUC, and at Youden's cutoff": {"cutoff": "youden"},
    "Partial AUC": {"measure": "partial-auc", "partial_specificity": (0.9, 1)},
    "Average precision": {"measure": "average-precision"},
    "Sensitivity at a specificity": {"measure": "sensitivity", "specificity": 0.99},
}


def main():
    rng = np.random.default_rng(0)
    truth, by = rng.random(ROWS) < 0.3, rng.integers(2, size=ROWS)
    scores = {name: truth + rng.normal(size=ROWS) for name in "ab"}
    layouts = {
        "Two scores": lambda **asked: rw.compare(truth, scores, **asked),
        "Two groups": lambda **asked: rw.compare_groups(truth, scores["a"], by=by, **asked),
    }
    print(f"| {ROWS:,} rows | Compared | Milliseconds | Times the AUC's |\n|---|---|---|---|")
    for layout, compare in layouts.items():
        best = dict.fromkeys(ASKED, np.inf)
        for _ in range(REPEATS):
            for name, asked in ASKED.items():
                start = time.perf_counter()
                compare(**asked).to_dict()
                best[name] = min(best[name], time.perf_counter() - start)
        for name, seconds in best.items():
            print(f"| {layout} | {name} | {seconds * 1000:.0f} | {seconds / best['AUC']:.2f} |")


if __name__ == "__main__":
    main()
