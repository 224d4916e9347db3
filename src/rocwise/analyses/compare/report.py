"""The tables, paragraphs and figures of a comparison."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from rocwise.analyses.common.estimate import (
    cell_of,
    percent,
    with_interval,
)
from rocwise.analyses.common.names import Names
from rocwise.analyses.compare.wording import (
    MeanWithin,
    cutoff_methods,
    difference_findings,
    estimate_findings,
    rate_methods,
)
from rocwise.analyses.curve.figures import Trace, forest_figure, roc_figure
from rocwise.analyses.curve.low_errors import low_error_figures
from rocwise.analyses.curve.wording import auc_methods, scored_by
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.differences.at_cutoff import (
    RATE_LABELS,
)
from rocwise.analyses.differences.estimates import Estimates
from rocwise.analyses.differences.tables import differences_table, pair_rows, rate_rows
from rocwise.document import (
    Axis,
    Block,
    Cell,
    Document,
    Facts,
    Figure,
    Forest,
    PValue,
    Section,
    Table,
)
from rocwise.render.palette import MOST_NAMED_CURVES
from rocwise.render.text import cell_text, p_words
from rocwise.stats.cutoffs.choice import Criterion
from rocwise.stats.inference.method import describe

if TYPE_CHECKING:
    from rocwise.analyses.compare.result import Comparison


@dataclass(frozen=True)
class CutoffOrigins:
    """`criteria` has the rule of each score's cutoff, or None for one that was given.

    `chosen` has the `OperatingPoint.roundings` of each cutoff that was chosen among several.
    """

    criteria: Mapping[str, Criterion | None] = field(default_factory=dict)
    chosen: Mapping[str, tuple[float, ...]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class ComparisonReport:
    """`between` is the column whose groups are compared, and `whole` the score on all rows."""

    found: "Comparison"
    contrasts: Estimates
    origins: CutoffOrigins
    names: Names
    between: str | None
    whole: "Comparison | None"
    n_analysed: tuple[int, int]

    def _name(self, curve: str) -> str:
        return self.names.label(self.between, curve) if self.between else self.names.short(curve)

    @property
    def _label(self) -> str:
        options = self.contrasts.options
        measure = options.measure
        return measure.named(self.names) if isinstance(measure, MeanWithin) else options.label

    def blocks(self) -> list[Block]:
        """Return the pairs and the overall test."""
        pairs, margin = self.found.shown_pairs, self.contrasts.options.margin
        facts: list[tuple[str, Cell]] = []
        if pairs:
            used = sorted({how.label for pair in pairs if (how := pair.difference.how)})
            facts.append(("Method", "; ".join(used)))
        if margin is not None:
            facts.append(("Non-inferiority margin", f"{margin:g}"))
        if self.contrasts.n_pairs > 1:
            equal = (
                "all AUCs are equal" if self.contrasts.options.measure is None else "all are equal"
            )
            facts.append((f"p ({equal})", PValue(self.found.overall.p_value)))
        if not pairs:
            return [Facts(facts)] if facts else []
        return [differences_table(pair_rows(pairs, self._name, self._label)), Facts(facts)]

    def _cutoff_sections(self, heading: str) -> Iterator[Section]:
        if rates := list(rate_rows(self.found.shown_pairs, self._name)):
            yield Section("Differences at the cutoff", [differences_table(rates)])
        rows: list[list[Cell]] = [
            [
                self._name(name),
                self._printed_points[name].printed_rule(),
                *(cell_of(getattr(point, rate)) for rate in RATE_LABELS),
            ]
            for name, point in self.found.operating_points.items()
        ]
        if rows:
            headings = (with_interval(label, self.found.level) for label in RATE_LABELS.values())
            yield Section("At the cutoff", [Table([heading, "Positive when", *headings], rows)])

    @cached_property
    def _printed_points(self) -> dict[str, OperatingPoint]:
        points = {}
        for curve, point in self.found.operating_points.items():
            score = self.found.curves[curve].score
            name, unit = self.names.short(score), self.names.unit(score)
            shorter = self.origins.chosen.get(score, ())
            points[curve] = replace(point, score=name, unit=unit, roundings=shorter)
        return points

    def methods(self) -> list[str]:
        """Return the sentences on how the curves were compared."""
        contrasts, pairs = self.contrasts, self.found.shown_pairs
        design = "scores of the same observations"
        if self.between:
            design = f"the groups of {self.names.short(self.between)}"
        return [*contrasts.methods(design, label=self._label), *rate_methods(pairs)]

    def _all_methods(self) -> list[str]:
        names, measure, found = (
            self.names,
            self.contrasts.options.measure,
            self.found.estimates.values(),
        )
        scales = {names.short(x.score): x.marker.scale for x in self.found.curves.values()}
        methods = [*names.sample(self.found.sample).methods(*self.n_analysed), scored_by(scales)]
        methods += auc_methods(self.found.aucs.values())
        if isinstance(measure, MeanWithin):
            methods += measure.methods(found, names)
        elif measure is not None:
            methods += [
                measure.description,
                *describe("Its interval is by", (x.how for x in found)),
            ]
        rules = {
            self.found.curves[name].score: self._printed_points[name].printed_rule()
            for name in self.found.operating_points
        }
        methods += cutoff_methods(self.origins.criteria, rules, names)
        methods += [each.methods()[0] for each in list(self.found.operating_points.values())[:1]]
        return list(dict.fromkeys([*methods, *self.found.methods()]))

    def _findings(self) -> list[str]:
        label = self._label
        found = {self._name(name): each for name, each in self.found.estimates.items()}
        subject = f"The {label}"
        if self.between:
            score = self.names.short(next(iter(self.found.curves.values())).score)
            overall = "".join(
                f" was {cell_text(each.to_cell())} in all rows, and"
                for each in (self.whole.estimates.values() if self.whole else ())
            )
            subject += f" of {score}{overall} by {self.names.short(self.between)}"
            subject += " it" if overall else ""
        sentences = estimate_findings(subject, found, self.found.level)
        if self.contrasts.n_pairs > 1 and self.found.overall.p_value is not None:
            sentences.append(
                f"The test that all are equal gave {p_words(self.found.overall.p_value)}."
            )
        sentences += difference_findings(self.found.shown_pairs, self._name, label)
        return [" ".join(sentences)] if sentences else []

    def _figures(self) -> list[Figure]:
        measure, points = self.contrasts.options.measure, self._printed_points
        # The curves are of all rows, whose AUC is not the table's mean within groups.
        scope = ", all rows" if isinstance(measure, MeanWithin) else ""
        traces = [
            Trace(self._name(name) + scope, each.marker, self.found.aucs[name], points.get(name))
            for name, each in self.found.curves.items()
        ]
        rows = [
            (self._name(name), x) for name, x in (self.found.estimates or self.found.aucs).items()
        ]
        if measure is None or not self.found.estimates:
            forest = forest_figure(rows)
        else:
            label, layer = _capital(self._label), Forest([(k, x.to_cell()) for k, x in rows])
            caption = f"Each estimate with its {percent(self.found.level)} confidence interval."
            forest = Figure("forest", label, Axis(label), Axis(""), [layer], caption)
        curves = roc_figure(traces)
        # Too many curves to tell apart leave the first place to the forest plot.
        first = [curves, forest] if len(traces) <= MOST_NAMED_CURVES else [forest, curves]
        return [*first, *low_error_figures(traces)]

    def document(self) -> Document:
        heading = self.names.heading(self.between) if self.between else "Score"
        rows: list[list[Cell]] = [
            [
                self._name(k),
                x.direction,
                x.n_positive,
                x.n_negative,
                cell_of(self.found.estimates.get(k)),
            ]
            for k, x in self.found.curves.items()
        ]
        measured = with_interval(_capital(self._label), self.found.level)
        table = Table([heading, "Direction", "Positives", "Negatives", measured], rows)
        facts = self.names.sample(self.found.sample).facts(*self.n_analysed)
        differences = (
            f"Differences in {self._label}" if self.found.operating_points else "Differences"
        )
        sections = [
            *self._cutoff_sections(heading),
            Section(
                "Area under the curve" if self.found.measure == "auc" else "The curves", [table]
            ),
            Section(differences, self.blocks()),
            Section("Who was analysed", [Facts(facts)]),
        ]
        return Document(
            title="Comparison of ROC curves",
            findings=self._findings(),
            sections=[each for each in sections if each.blocks],
            methods=self._all_methods(),
            figures=self._figures,
        )


def _capital(words: str) -> str:
    return words[0].upper() + words[1:]
