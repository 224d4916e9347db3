"""Write synthetic data sets with the answers of pROC and scikit-learn on them.

    python tests/peers/generate.py COUNT FILE

Needs R with pROC and jsonlite. `answers.jsonl` is this script's output for COUNT = 24.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import sklearn
from sklearn import metrics

SIZES = [(4, 4), (5, 30), (30, 5), (12, 15), (6, 90), (40, 50)]


def data_set(seed):
    rng = np.random.default_rng(seed)
    sizes, direction = SIZES[seed % 6], ("higher", "lower")[seed // 6 % 2]
    truth, decimals = np.repeat([1, 0], sizes), (4, 0, 1, 4, 0)[seed % 5]
    score = rng.normal(rng.choice([-0.5, 0, 1, 2.5]) * truth) * (1 if direction == "higher" else -1)
    columns = {
        "truth": truth,
        "score": score.round(decimals),
        "other": (score + rng.normal(size=len(truth))).round(decimals),
        "weight": rng.choice([0.25, 1, 7.5], len(truth)),
        "half": np.arange(len(truth)) % 2,
    }
    order = rng.permutation(len(truth))
    return {"direction": direction} | {name: each[order].tolist() for name, each in columns.items()}


def scikit_learn(data):
    truth, weight = data["truth"], data["weight"]
    score = np.array(data["score"]) * (1 if data["direction"] == "higher" else -1)
    fpr, tpr, _ = metrics.roc_curve(truth, score, sample_weight=weight, drop_intermediate=False)
    precision, _, _ = metrics.precision_recall_curve(truth, score, sample_weight=weight)
    called = score >= score[0]
    return {
        "auc": metrics.roc_auc_score(truth, score, sample_weight=weight),
        "standardized": metrics.roc_auc_score(truth, score, sample_weight=weight, max_fpr=0.25),
        "average_precision": metrics.average_precision_score(truth, score, sample_weight=weight),
        "sensitivity": tpr[1:].tolist(),
        "specificity": (1 - fpr[1:]).tolist(),
        "precision": precision[-2::-1].tolist(),
        "f1": metrics.f1_score(truth, called, sample_weight=weight),
        "mcc": metrics.matthews_corrcoef(truth, called, sample_weight=weight),
    }


def main(count, path):
    sets = [data_set(seed) for seed in range(int(count))]
    with tempfile.TemporaryDirectory() as folder:
        given, answered = Path(folder, "data.json"), Path(folder, "answers.json")
        given.write_text(json.dumps(sets), encoding="utf-8")
        subprocess.run(["Rscript", Path(__file__).with_name("proc.R"), given, answered], check=True)
        proc = json.loads(answered.read_bytes())
    versions = {"pROC": proc["version"], "scikit-learn": sklearn.__version__}
    with Path(path).open("w", encoding="utf-8") as file:
        for data, answers in zip(sets, proc["answers"], strict=True):
            case = {"data": data, "pROC": answers, "scikit-learn": scikit_learn(data)}
            print(json.dumps(case | {"versions": versions}, separators=(",", ":")), file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
