"""The checked rows of an analysis, wherever they live."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from rocwise.core.arrays import Array, Floats
from rocwise.core.scale import Threshold
from rocwise.core.source import RankedRows
from rocwise.data.rows import CheckedRows
from rocwise.samples.marker import Marker
from rocwise.samples.sample import Sample
from rocwise.stats.inference.differences import Joint

BOOTSTRAP = "The bootstrap"


class Paired(NamedTuple):
    """Scores on the same rows, with the joint uncertainty of their AUCs.

    `parts` splits the covariance into the positives' and the negatives' share, where it can be.
    """

    markers: Sequence[Marker]
    joint: Joint
    parts: Sequence[Floats] | None = None
    rows: Sequence[RankedRows] | None = None


class Subgroups(NamedTuple):
    """The subgroups of `by`, in order, and whether any cluster has rows in several of them."""

    column: str
    datasets: Mapping[str, "Dataset"]
    share_clusters: bool = False


class Dataset(Protocol):
    """Rows with an outcome and the scores of a request."""

    @property
    def sample(self) -> Sample:
        """Who was analysed and who was left out."""

    @property
    def sizes(self) -> tuple[int, int]:
        """The numbers of positive and of negative subjects. Only a subgroup may lack either."""

    @property
    def rows(self) -> CheckedRows | None:
        """The rows as they were loaded. Beyond memory they are counted by kind, without scores."""

    def marker(self, name: str) -> Marker:
        """Return one score's counts."""

    def paired(self, *, resampled: bool, purpose: str = BOOTSTRAP) -> Paired:
        """Return all scores with their covariance; if `resampled`, with rows for `purpose`."""

    def called_together(self, thresholds: Mapping[str, Threshold]) -> Array:
        """Return `mass_called` for the rules of some scores, positives first."""

    def group(self, rows: CheckedRows) -> "Dataset":
        """Return one of `rows.groups()`, which must have both classes."""

    def groups(self, place: int = 0) -> Subgroups:
        """Return the subgroups of the request's `by`, or of the column at some place in it."""
