"""The mean AUC within users or queries."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.estimate import BareEstimate, Estimate, text_of, with_interval
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.common.result import frame, plain
from rocwise.analyses.curve.result import below_chance
from rocwise.analyses.curve.wording import scored_by
from rocwise.analyses.grouped.groups import Grouped
from rocwise.analyses.grouped.wording import group_facts, group_methods, groups_figure
from rocwise.core.errors import counted
from rocwise.core.sorting import sort_order
from rocwise.document import Document, Facts, Section
from rocwise.samples.sample import Sample

if TYPE_CHECKING:
    from polars import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class GroupedAuc(AnalysisResult):
    """The mean of one score's AUCs within groups.

    Attributes
    ----------
    score, level, method
        The name of the score, the confidence level, and "auto" or "textbook".
    """

    score: str
    level: float
    method: str
    _grouped: Grouped

    @cached_property
    def auc(self) -> Estimate | BareEstimate:
        """The mean, with its interval over groups. One group alone has a `BareEstimate`."""
        return self._grouped.estimate(self.score, self.level, self.method)

    @property
    def within(self) -> str:
        """The name of the groups' column."""
        return self._grouped.within

    @property
    def weights(self) -> str:
        """How much each group counts."""
        return self._grouped.weights

    @property
    def n_groups(self) -> int:
        """The number of groups in the mean."""
        return len(self._grouped.ids)

    @property
    def n_skipped(self) -> int:
        """The number of groups with one class, which have no AUC."""
        return self._grouped.n_skipped

    @property
    def sample(self) -> Sample:
        return self._grouped.sample

    def _notes(self) -> list[str]:
        direction = self._grouped.scales[self.score].direction
        low = below_chance(self.score, self.auc.value, direction)
        return [*self._grouped.notes, *self.auc.notes, *low]

    def _entries(self) -> Iterator[Entry]:
        yield Entry("auc", self.score, self.auc, self._grouped.used)

    def summary(self) -> "DataFrame":
        """Return the name, sizes and AUC of each group in the mean, as a Polars frame."""
        grouped = self._grouped
        if grouped.unlisted:
            raise grouped.unlisted
        mean, (order, ids) = grouped.means[self.score], sort_order(grouped.ids)
        columns = {"n_positive": mean.n_positive, "n_negative": mean.n_negative, "auc": mean.aucs}
        names = ids if grouped.labels is None else grouped.labels[ids]
        return frame({"name": names} | {key: each[order] for key, each in columns.items()})

    def _to_dict(self) -> dict[str, Any]:
        names = ("score", "within", "weights", "auc", "n_groups", "n_skipped")
        return {name: plain(getattr(self, name)) for name in names} | {
            "positive": self.sample.positive,
            "direction": self._grouped.scales[self.score].direction,
        }

    def _document(self) -> Document:
        grouped, auc, names = self._grouped, self.auc, self._names
        sample = names.sample(self.sample)
        score, within = names.short(self.score), names.short(self.within)
        heading = with_interval("AUC", self.level) if auc.level else "AUC"
        methods = replace(sample, sample_weight=None).methods(*grouped.sizes)
        if sample.sample_weight:
            methods.append(f"Rows were weighted by {sample.sample_weight}.")
        methods += [
            scored_by({score: grouped.scales[self.score]}),
            *group_methods(grouped, [auc], names),
        ]
        finding = (
            f"Within the {counted(self.n_groups, 'group')} of {within} with both classes, "
            f"the mean {heading} of {score} was {text_of(auc)}."
        )
        facts = [(f"Mean {heading}", auc.to_cell()), *group_facts(grouped, names)]
        return Document(
            findings=[finding],
            title=f"AUC of {score} within {within}",
            sections=[
                Section("Mean over groups", [Facts(facts)]),
                Section("Who was analysed", [Facts(sample.facts(*grouped.sizes))], background=True),
            ],
            methods=methods,
            figures=lambda: [groups_figure(grouped, names)],
        )
