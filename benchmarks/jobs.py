"""The jobs of the speed benchmark, and the worker that times one tool on them.

    python benchmarks/jobs.py TOOL ROWS JOB ...

Each tool's function takes the data and returns the number that all tools must agree on. Whatever
a peer needs to accept a shape, such as turning text into booleans, counts towards its time.
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

SIZES = (10**2, 10**4, 10**6, 10**7)


class Data:
    """Synthetic rows of one shape: 30% positives and float64 scores, unless it says otherwise."""

    def __init__(self, shape, rows):
        self.rng, self.rows = np.random.default_rng(rows), rows
        share = {"0.1% positives": 0.001, "97% positives": 0.97}.get(shape, 0.3)
        self.is_positive = self.rng.random(rows) < share
        self.is_positive[:4] = [True, True, False, False]
        y = self.is_positive.astype(np.int64)
        s = self.rng.normal(y)
        self.weight = self.rng.uniform(0.5, 2, rows) if shape == "weights" else None
        self.options = {} if self.weight is None else {"sample_weight": self.weight}
        if shape == "clusters":
            self.options["cluster"] = self.rng.integers(max(10, rows // 10), size=rows)
        elif shape == "float32":
            s = s.astype(np.float32)
        elif shape == "integers":
            s = (s * 1e6).astype(np.int64)
        elif shape == "heavy ties":
            s = s.round(1)
        elif shape == "probabilities":
            s = 1 / (1 + np.exp(-s))
        elif shape == "sorted":
            y, s = y[s.argsort()], np.sort(s)
        elif shape == "text labels":
            y = np.where(y, "yes", "no")
        elif shape in ("pandas", "polars"):
            y, s = map(import_module(shape).Series, (y, s))
        self.y, self.s, self.shape = y, s, shape

    def arrays(self):
        y, s = np.asarray(self.y), np.asarray(self.s)
        return (
            y == "yes" if self.shape == "text labels" else y,
            s if s.dtype.kind == "f" else s * 1.0,
        )

    @cached_property
    def other(self):
        return self.s + self.rng.normal(size=self.rows)

    @cached_property
    def hundred(self):
        return {str(k): self.s + self.rng.normal(size=self.rows) for k in range(100)}

    @cached_property
    def groups(self):
        return self.rng.integers(1000, size=self.rows)

    @cached_property
    def classes(self):
        truth = self.rng.integers(4, size=self.rows)
        odds = np.exp(self.rng.normal(np.eye(4)[truth]))
        return truth, odds / odds.sum(axis=1, keepdims=True)

    @cached_property
    def predictors(self):
        return self.s[:, None] + self.rng.normal(size=(self.rows, 5))


class Job(NamedTuple):
    """`tools` maps a name to a function of its module and the data, or for pROC to R code."""

    tools: dict
    shapes: tuple = ("float64",)
    sizes: tuple = SIZES
    tolerance: float = 1e-9
    # Whether rocwise's answer may be any amount below the peer's, as the area of a band may.
    at_most_peer: bool = False


def band_area(band, low, high):
    widths = getattr(band, high) - getattr(band, low)
    return np.diff(band.fpr) @ (widths[1:] + widths[:-1]) / 2


def curve(rw, d):
    return rw.roc(d.y, d.s, **d.options)


def whole_curve(rw, d):
    found = curve(rw, d)
    return (found.cutoffs, found.sensitivity)[1][-2] + found.specificity[1]


def sklearn_curve(metrics, d):
    fpr, tpr, _ = metrics.roc_curve(d.y, d.s, drop_intermediate=False)
    return tpr[-2] + 1 - fpr[2]


def sklearn_best(metrics, d):
    fpr, tpr, _ = metrics.roc_curve(d.y, d.s)
    return (tpr - fpr).max()


def sklearn_fit(metrics, d):
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    chances = cross_val_predict(
        LogisticRegression(C=np.inf), d.predictors, d.y, method="predict_proba"
    )
    return metrics.roc_auc_score(d.y, chances[:, 1])


MODULES = {"scikit-learn": "sklearn.metrics", "sort": "numpy"}
PROC = "curve <- roc(y, s, levels = c(0, 1), direction = '<'); "
SHAPES = ("float64", "float32", "integers", "heavy ties", "0.1% positives", "97% positives")
SHAPES += ("probabilities", "sorted", "text labels", "pandas", "polars", "weights")

JOBS = {
    "One sort": Job({"sort": lambda np, d: np.sort(d.s)[0]}),
    "AUC": Job(
        {
            "rocwise": lambda rw, d: rw.auc(d.y, d.s, **d.options),
            "scors": lambda m, d: m.roc_auc(*d.arrays(), weights=d.weight),
            "rapidstats": lambda m, d: m.metrics.roc_auc(*d.arrays(), d.weight),
            "scikit-learn": lambda m, d: m.roc_auc_score(*d.arrays(), sample_weight=d.weight),
        },
        SHAPES,
        tolerance=1e-6,
    ),
    "AUC with interval": Job(
        {
            "rocwise": lambda rw, d: curve(rw, d).interval().value,
            "confidenceinterval": lambda m, d: m.roc_auc_score(d.y, d.s)[0],
            "pROC": PROC + "ci.auc(curve)[2]",
        },
        ("float64", "heavy ties"),
        tolerance=1e-6,  # confidenceinterval works in float32.
    ),
    "AUC with a design's interval": Job(
        {"rocwise": lambda rw, d: curve(rw, d).interval().value}, ("weights", "clusters")
    ),
    "Curve": Job({"rocwise": whole_curve, "scikit-learn": sklearn_curve}, ("float64", "float32")),
    "Best cutoff": Job(
        {"rocwise": lambda rw, d: curve(rw, d).best().youden.value, "scikit-learn": sklearn_best}
    ),
    "2×2 under a design": Job(
        {"rocwise": lambda rw, d: curve(rw, d).at(0.5).f1}, ("weights", "clusters")
    ),
    "Average precision": Job(
        {
            "rocwise": lambda rw, d: curve(rw, d).precision_recall().average_precision,
            "scors": lambda m, d: m.average_precision(*d.arrays(), weights=d.weight),
            "rapidstats": lambda m, d: m.metrics.average_precision(*d.arrays(), d.weight),
        },
        ("float64", "text labels", "pandas", "polars", "weights"),
        tolerance=1e-6,
    ),
    "Average precision with interval": Job(
        {"rocwise": lambda rw, d: curve(rw, d).precision_recall().interval().value}
    ),
    "Partial AUC (ours with interval)": Job(
        {
            "rocwise": lambda rw, d: (
                curve(rw, d).partial_auc(specificity=(0.9, 1), standardize=True).value
            ),
            "scors": lambda m, d: m.roc_auc(d.y, d.s, max_fpr=0.1),
            "scikit-learn": lambda m, d: m.roc_auc_score(d.y, d.s, max_fpr=0.1),
        },
        tolerance=1e-6,
    ),
    "2,000 bootstrap AUCs": Job(
        {
            "rocwise": lambda rw, d: curve(rw, d).interval(method="bootstrap").high,
            "rapidstats": lambda m, d: m.Bootstrap(2000, seed=0).roc_auc(d.y, d.s)[2],
            "pROC": PROC + "ci.auc(curve, method = 'bootstrap', progress = 'none')[3]",
        },
        sizes=(200, 10**4, 10**5),
        tolerance=0.02,
    ),
    "Validated cutoff": Job(
        {"rocwise": lambda rw, d: curve(rw, d).validate_best().sensitivity.value},
        sizes=(10**2, 10**4, 10**5),
    ),
    "Band": Job(
        {
            "rocwise": lambda rw, d: band_area(curve(rw, d).band(), "low", "high"),
            "rocci": lambda m, d: band_area(m.roc_band(d.y, d.s, random_state=0), "lower", "upper"),
        },
        at_most_peer=True,
        sizes=(10**2, 10**4, 10**5, 10**6),
    ),
    "Binormal fit": Job({"rocwise": lambda rw, d: curve(rw, d).binormal().auc}),
    "Net benefit": Job(
        {"rocwise": lambda rw, d: curve(rw, d).net_benefit().net_benefit[0]}, ("probabilities",)
    ),
    "Table of all cutoffs": Job(
        {
            "rocwise": lambda rw, d: curve(rw, d).to_frame()["mcc"].max(),
            "rapidstats": lambda m, d: (
                m.metrics.confusion_matrix_at_thresholds(
                    d.y,
                    d.s,
                    metrics=[
                        "tp",
                        "fp",
                        "fn",
                        "tn",
                        "tpr",
                        "tnr",
                        "precision",
                        "npv",
                        "acc",
                        "plr",
                        "nlr",
                        "dor",
                        "informedness",
                        "fbeta",
                        "mcc",
                    ],
                )
                .filter(metric="mcc")["value"]
                .max()
            ),
        },
        sizes=SIZES[:3],
    ),
    "Paired comparison": Job(
        {
            "rocwise": lambda rw, d: abs(
                rw.compare(d.y, {"a": d.s, "b": d.other}, method="delong").pairs[0].statistic
            ),
            "MLstatkit": lambda m, d: abs(
                m.Delong_test(d.y, d.s, d.other, return_ci=False, return_auc=False)[0]
            ),
            "pROC": PROC
            + "abs(roc.test(curve, roc(y, other, levels = c(0, 1), direction = '<'))$statistic)",
        },
        tolerance=1e-6,
    ),
    "100 scores": Job(
        {"rocwise": lambda rw, d: rw.compare(d.y, d.hundred).overall.p_value}, sizes=SIZES[1:3]
    ),
    "1,000 groups": Job(
        {"rocwise": lambda rw, d: rw.compare_groups(d.y, d.s, by=d.groups).overall.p_value},
        sizes=SIZES[1:],
    ),
    "Four classes (ours with intervals)": Job(
        {
            "rocwise": lambda rw, d: (
                rw.multiclass(d.classes[0], dict(enumerate(d.classes[1].T))).auc.value
            ),
            "scikit-learn": lambda m, d: m.roc_auc_score(*d.classes, multi_class="ovo"),
        }
    ),
    "Cross-validated logistic model": Job(
        {
            "rocwise": lambda rw, d: (
                rw.fit(d.y, {str(k): x for k, x in enumerate(d.predictors.T)})
                .models["logistic"]
                .roc.auc
            ),
            "scikit-learn": sklearn_fit,
        },
        sizes=SIZES[1:3],
        tolerance=0.01,
    ),
    "Whole study, printed": Job({"rocwise": lambda rw, d: len(str(rw.analyze(d.y, d.s)))}),
}

R_PROGRAM = """
suppressMessages(library(pROC))
columns <- matrix(readBin("{path}", "double", 3 * {rows}), ncol = 3)
y <- columns[, 1]; s <- columns[, 2]; other <- columns[, 3]
times <- c()
while (sum(times) < 0.3) {{
  start <- Sys.time(); answer <- {{ {code} }}
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}}
cat(sprintf("[%.9g, %.17g]", min(times), answer))
"""


def time_in_r(code, data):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.bin")
        np.array([data.y, data.s, data.other], dtype=np.float64).tofile(path)
        program = R_PROGRAM.format(path=path.as_posix(), rows=data.rows, code=code)
        return json.loads(subprocess.check_output(["Rscript", "-"], input=program, text=True))


def time_in_python(work, module, data):
    """Return the best time of a few calls, after one that warms up unless calls take seconds."""
    times = []
    while sum(times) < 0.3 or (len(times) < 4 and sum(times) < 1.5):
        start = time.perf_counter()
        answer = work(module, data)
        times.append(time.perf_counter() - start)
    return min(times), float(answer)


def too_slow(tool, name, shape, rows):
    """Skip a peer where it would take minutes, or is already known not to be the fastest."""
    if tool == "pROC":
        return rows > (10**4 if "bootstrap" in name else 10**6)
    return tool == "scikit-learn" and name == "AUC" and rows > 10**6 and shape != "float64"


def main(tool, rows, *names):
    warnings.simplefilter("ignore")
    module = None if tool == "pROC" else import_module(MODULES.get(tool, tool))
    for name in names:
        work = JOBS[name].tools[tool]
        for shape in JOBS[name].shapes:
            if not too_slow(tool, name, shape, int(rows)):
                data = Data(shape, int(rows))
                for extra in set(work.__code__.co_names if module else ()) & set(vars(Data)):
                    getattr(data, extra)
                found = time_in_python(work, module, data) if module else time_in_r(work, data)
                print(json.dumps([name, shape, *found]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
