"""The mean AUC within users or queries."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.citations import cited_in, closing
from rocwise.analyses.common.estimate import BareEstimate, Estimate, with_interval
from rocwise.analyses.common.result import Report, frame, plain
from rocwise.analyses.curve.result import below_chance
from rocwise.analyses.curve.wording import scored_by
from rocwise.analyses.grouped.groups import Grouped
from rocwise.analyses.grouped.wording import group_facts, group_methods, groups_figure
from rocwise.core.errors import counted
from rocwise.document import Document, Facts, Section
from rocwise.render.text import cell_text

if TYPE_CHECKING:
    from polars import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class GroupedAuc(Report):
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
    def n_dropped(self) -> int:
        """The number of rows left out."""
        return self._grouped.sample.n_dropped

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        grouped = self._grouped
        low = below_chance(self.score, self.auc.value, grouped.scales[self.score].direction)
        return (*grouped.sample.notes, *grouped.notes, *self.auc.notes, *low)

    def summary(self) -> "DataFrame":
        """Return the name, sizes and AUC of each group in the mean, as a Polars frame."""
        grouped = self._grouped
        mean = grouped.means[self.score]
        names = grouped.ids if grouped.labels is None else grouped.labels[grouped.ids]
        sizes = {"n_positive": mean.n_positive, "n_negative": mean.n_negative}
        return frame({"name": names, **sizes, "auc": mean.aucs})

    def to_dict(self) -> dict[str, Any]:
        sample = self._grouped.sample
        names = ("score", "within", "weights", "auc", "n_groups", "n_skipped", "n_dropped", "notes")
        return {name: plain(getattr(self, name)) for name in names} | {
            "positive": sample.positive,
            "direction": self._grouped.scales[self.score].direction,
            "dropped": plain(sample.exclusions),
        }

    def to_document(self) -> Document:
        grouped, auc = self._grouped, self.auc
        heading = with_interval("AUC", self.level) if auc.level else "AUC"
        weight = grouped.sample.sample_weight
        methods = replace(grouped.sample, sample_weight=None).methods(*grouped.sizes)
        methods += [f"Rows were weighted by {weight}."] * bool(weight)
        methods += [scored_by(grouped.scales), *group_methods(grouped, [auc])]
        methods.append(closing(self.level))
        finding = (
            f"Within the {counted(self.n_groups, 'group')} of {self.within} with both classes, "
            f"the mean {heading} of {self.score} was {cell_text(auc.to_cell())}."
        )
        return Document(
            findings=[finding],
            title=f"AUC of {self.score} within {self.within}",
            sections=[
                Section(
                    "Mean over groups",
                    [Facts([(f"Mean {heading}", auc.to_cell()), *group_facts(grouped)])],
                ),
                Section("Who was analysed", [Facts(grouped.sample.facts(*grouped.sizes))]),
            ],
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            figures=lambda: [groups_figure(grouped)],
            provenance=self.provenance,
        )
