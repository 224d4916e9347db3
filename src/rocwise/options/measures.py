"""Every measure that an analysis reports, by its name in `tidy()`."""

from typing import Literal, NamedTuple


class MeasureKind(NamedTuple):
    """What tables, claims and pooling need to know of a measure.

    `label` is its name within a sentence. `better` is None if neither direction is. `scale` is the
    one on which its estimate is nearest to normal. `choice` is its name in the form of
    `compare`, if differences/measures.py has it. `reference` is a value that a forest plot marks,
    with its meaning.
    """

    label: str
    better: Literal["higher", "lower"] | None
    scale: Literal["logit", "log", "identity"]
    choice: str = ""
    reference: tuple[float, str] | None = None

    @property
    def heading(self) -> str:
        return self.label[0].upper() + self.label[1:]


_CALIBRATED = "perfect calibration"
MEASURES = {
    "auc": MeasureKind("AUC", "higher", "logit", "AUC", (0.5, "chance")),
    "unadjusted": MeasureKind("unadjusted AUC", "higher", "logit"),
    "partial_auc": MeasureKind("partial AUC", "higher", "logit", "Partial AUC"),
    "average_precision": MeasureKind("average precision", "higher", "logit", "Average precision"),
    "sensitivity": MeasureKind("sensitivity", "higher", "logit", "Sensitivity at a specificity"),
    "specificity": MeasureKind("specificity", "higher", "logit"),
    "ppv": MeasureKind("PPV", "higher", "logit"),
    "npv": MeasureKind("NPV", "higher", "logit"),
    "lr_positive": MeasureKind("LR+", "higher", "log"),
    "lr_negative": MeasureKind("LR-", "lower", "log"),
    "likelihood_ratio": MeasureKind("likelihood ratio", None, "log"),
    "harrell": MeasureKind("Harrell's C", "higher", "logit"),
    "uno": MeasureKind("Uno's C", "higher", "logit"),
    "intercept": MeasureKind("calibration intercept", None, "identity", reference=(0, _CALIBRATED)),
    "slope": MeasureKind("calibration slope", None, "identity", reference=(1, _CALIBRATED)),
    "observed_expected": MeasureKind("observed/expected", None, "log", reference=(1, _CALIBRATED)),
    "brier": MeasureKind("Brier score", "lower", "logit"),
    "scaled_brier": MeasureKind("scaled Brier score", "higher", "identity"),
    "net_benefit": MeasureKind("net benefit", "higher", "identity"),
}
