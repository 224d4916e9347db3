"""The curve of a model's held-out scores."""

from dataclasses import dataclass, replace

from rocwise.analyses.common.auc_estimates import default_estimate, default_test
from rocwise.analyses.common.estimate import Estimate, Test
from rocwise.analyses.common.resampling_options import Resampling
from rocwise.analyses.curve.figures import Trace
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.cutoff.choice import point_at
from rocwise.analyses.cutoff.operating_point import OperatingPoint, TableOptions
from rocwise.core.errors import InputError
from rocwise.core.scale import Cutoff
from rocwise.options.cutoffs import PROPORTION_METHOD
from rocwise.options.inference import ALTERNATIVE, LEVEL, REFERENCE
from rocwise.stats.intervals import EstimatedAuc

_POOLED = (
    "This curve pools the held-out scores of one set of folds. The AUC with an interval is the "
    "model's: the mean over all folds. Intervals other than that and those at a given cutoff take "
    "the scores as given, and do not allow for training."
)


def over_folds(method: str) -> str:
    """Return the name of a method whose variance has the factor for training."""
    return f"{method}+stability"


def _check_default(method: str) -> None:
    if method != "auto":
        raise InputError(
            f"`method` is {method!r}, which would take cross-validated scores as independent. "
            "Leave it out, or judge the model on a test table.",
            "method",
        )


class HeldOutRoc(Roc):
    """The curve of a model's held-out scores, whose direction is not the user's to set."""

    @property
    def notes(self) -> tuple[str, ...]:
        return self.sample.notes


@dataclass(frozen=True, repr=False, eq=False)
class PooledRoc(HeldOutRoc):
    """Held-out scores pooled over folds. `interval` and `test` are those of the model's AUC."""

    _evidence: EstimatedAuc
    _inflation: float

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.sample.notes, _POOLED)

    def _trace(self) -> Trace:
        return Trace(self.score, self.marker, self.interval())

    def interval(
        self,
        level: float = LEVEL.default,
        method: str = "auto",
        *,
        resamples: int | None = None,
        seed: int | None = None,
    ) -> Estimate:
        _check_default(method)
        Resampling(resamples, seed).refuse("Judge the model on a test table")
        found = default_estimate(self._evidence, LEVEL.checked(level))
        return replace(found, method=over_folds(found.method))

    def test(
        self,
        reference: float = REFERENCE.default,
        alternative: str = ALTERNATIVE.default,
        method: str = "auto",
    ) -> Test:
        _check_default(method)
        found = default_test(self._evidence, reference, alternative)
        return replace(found, method=over_folds(found.method))

    def at(
        self,
        cutoff: Cutoff,
        *,
        inclusive: bool = True,
        prevalence: float | None = None,
        level: float = LEVEL.default,
        method: str = PROPORTION_METHOD.default,
    ) -> OperatingPoint:
        table_options = TableOptions(level, prevalence, method, self._inflation)
        return point_at(self.marker, cutoff, inclusive, table_options)
