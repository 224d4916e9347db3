"""What the averages over classes, labels and groups share."""

from dataclasses import replace

from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.samples.marker import Marker
from rocwise.stats.inference.recipe import Term

_NO_WIDTH = "The estimated variance is zero, so the interval has no width and means nothing."


def estimate_by(term: Term, level: float, method: str) -> Estimate:
    """Return an estimate with the interval of `method`, which is "auto" or "textbook"."""
    found = Estimate.of(term.textbook() if method == "textbook" else term, level)
    return replace(found, notes=(_NO_WIDTH,)) if found.low == found.high else found


def own_auc(marker: Marker, level: float, method: str) -> Estimate | BareEstimate:
    """Return the AUC of one class or label."""
    if marker.too_thin:
        return BareEstimate(marker.auc)
    return estimate_by(marker.evidence, level, method)
