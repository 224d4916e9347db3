"""Analyse two measurements of breast masses. Writes demo-roc.png in the current folder."""

from sklearn.datasets import load_breast_cancer

import rocwise as rw

cancer = load_breast_cancer()
columns = dict(zip(cancer.feature_names.tolist(), cancer.data.T, strict=True))
columns["diagnosis"] = cancer.target_names[cancer.target]

scores = ["mean radius", "mean texture"]
study = rw.analyze("diagnosis", scores, data=columns, positive="malignant")
print(study)
study.plot().figure.savefig("demo-roc.png", dpi=150)
print(
    "\nData: Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian (1995), as "
    "shipped with scikit-learn.\nWrote demo-roc.png"
)
