"""The curve of a model's held-out scores."""

from dataclasses import dataclass, replace
from typing import TypeVar

from rocwise.analyses.common.auc_estimates import default_test, textbook_test
from rocwise.analyses.common.estimate import Estimate, Test
from rocwise.analyses.common.percentile import Resampling
from rocwise.analyses.curve.figures import Trace
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.cutoff.choice import point_at
from rocwise.analyses.cutoff.operating_point import OperatingPoint, TableOptions
from rocwise.core.errors import InputError
from rocwise.core.scale import Cutoff
from rocwise.options.cutoffs import PROPORTION_METHOD
from rocwise.options.inference import ALTERNATIVE, LEVEL, REFERENCE
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.models.folds import STABILITY

Found = TypeVar("Found", Estimate, Test)

_POOLED = (
    "This curve pools the held-out scores of one set of folds. The AUC with an interval is the "
    "model's: the mean over all folds. Intervals other than that and those at a given cutoff take "
    "the scores as given, and do not allow for training."
)


def with_stability(found: Found) -> Found:
    """Return an estimate or a test, named as having the factor for training in its variance."""
    if found.how is None:
        return replace(found, method=f"{found.method}+{STABILITY.name}")
    how = found.how.guarded(STABILITY)
    return replace(found, method=how.name, how=how)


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
    _textbook: bool

    def _check_method(self, method: str) -> None:
        if method != "auto" and not (self._textbook and method == "textbook"):
            raise InputError(
                f"`method` is {method!r}, which would take cross-validated scores as independent. "
                'Leave it out, fit with `method` "textbook", or judge the model on a test table.',
                "method",
            )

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
        self._check_method(method)
        Resampling(resamples, seed).refuse("Judge the model on a test table")
        if self._textbook:
            return Estimate.of(self._evidence.textbook(), LEVEL.checked(level))
        return with_stability(Estimate.of(self._evidence, LEVEL.checked(level)))

    def test(
        self,
        reference: float = REFERENCE.default,
        alternative: str = ALTERNATIVE.default,
        method: str = "auto",
    ) -> Test:
        self._check_method(method)
        if self._textbook:
            return textbook_test(self._evidence, reference, alternative)
        return with_stability(default_test(self._evidence, reference, alternative))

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
