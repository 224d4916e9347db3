"""The checked rows of an analysis, wherever they live."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from rocwise.analyses.compare.pairs import Paired
from rocwise.core.arrays import Array
from rocwise.datasets.marker import Marker
from rocwise.datasets.sample import Sample


class Groups(NamedTuple):
    """The subgroups of `by`, in order.

    If a cluster has rows in several groups, `clusters` gives for each group the codes in the whole
    sample of its own clusters.
    """

    column: str
    datasets: Mapping[str, "Dataset"]
    clusters: Mapping[str, Array] | None = None


class Dataset(Protocol):
    """Rows with an outcome and the scores of a request."""

    @property
    def sample(self) -> Sample:
        """Who was analysed and who was left out."""

    @property
    def sizes(self) -> tuple[int, int]:
        """The numbers of positive and of negative subjects. Only a subgroup may lack either."""

    def marker(self, name: str) -> Marker:
        """Return one score's counts."""

    def paired(self, *, resampled: bool) -> Paired:
        """Return all scores with their covariance, and with their rows if they are `resampled`."""

    def groups(self) -> Groups:
        """Return the subgroups of the request's `by`."""
