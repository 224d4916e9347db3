"""The tables, paragraphs and figures of a comparison."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from rocwise.analyses.common.estimate import (
    BareEstimate,
    Estimate,
    Test,
    cell_of,
    percent,
    text_of,
    with_interval,
)
from rocwise.analyses.common.names import Names
from rocwise.analyses.compare.wording import (
    MeanWithin,
    cutoff_methods,
    difference_findings,
    estimate_findings,
)
from rocwise.analyses.curve.figures import Trace, forest_figure, roc_figure
from rocwise.analyses.curve.low_errors import low_error_figures
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.curve.wording import auc_methods, scored_by
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.differences.at_cutoff import RATE_LABELS
from rocwise.analyses.differences.estimates import Estimates
from rocwise.analyses.differences.pairs import Pair, differences_table, pair_rows, rate_rows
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
from rocwise.render.text import capitalised, p_words
from rocwise.samples.sample import Sample
from rocwise.stats.cutoffs.choice import Criterion
from rocwise.stats.inference.method import describe


@dataclass(frozen=True)
class CutoffOrigins:
    """`criteria` has the rule of each score's cutoff, or None for one that was given.

    `chosen` names the scores whose cutoff these rows chose among several, and `roundings` has the
    `OperatingPoint.roundings` of any cutoff.
    """

    criteria: Mapping[str, Criterion | None] = field(default_factory=dict)
    chosen: Collection[str] = ()
    roundings: Mapping[str, tuple[float, ...]] = field(default_factory=dict)


def difference_blocks(
    contrasts: Estimates,
    pairs: Sequence[Pair],
    overall: Test,
    name: Callable[[str], str],
    label: str,
) -> list[Block]:
    """Return the pairs and the overall test."""
    options = contrasts.options
    facts: list[tuple[str, Cell]] = []
    if pairs:
        used = sorted({how.label for pair in pairs if (how := pair.difference.how)})
        facts.append(("Method", "; ".join(used)))
    if options.margin is not None:
        facts.append(("Non-inferiority margin", f"{options.margin:g}"))
    if contrasts.n_pairs > 1:
        equal = "all AUCs are equal" if options.measure is None else "all are equal"
        facts.append((f"p ({equal})", PValue(overall.p_value)))
    if not pairs:
        return [Facts(facts)] if facts else []
    return [differences_table(pair_rows(pairs, name, label)), Facts(facts)]


@dataclass(frozen=True, eq=False, kw_only=True)
class ComparisonReport:
    """A `Comparison`'s attributes, with `name` for a curve and `label` for the measure.

    `between` is the column whose groups are compared, and `whole` the measure on all their rows.
    """

    curves: Mapping[str, Roc]
    aucs: Mapping[str, Estimate | BareEstimate]
    estimates: Mapping[str, Estimate | BareEstimate]
    points: Mapping[str, OperatingPoint]
    pairs: Sequence[Pair]
    overall: Test
    contrasts: Estimates
    origins: CutoffOrigins
    sample: Sample
    n_analysed: tuple[int, int]
    between: str | None
    whole: Collection[Estimate | BareEstimate]
    names: Names
    name: Callable[[str], str]
    label: str

    def _cutoff_sections(self, heading: str) -> Iterator[Section]:
        if rates := list(rate_rows(self.pairs, self.name)):
            yield Section("Differences at the cutoff", [differences_table(rates)])
        rows: list[list[Cell]] = [
            [
                self.name(name),
                self._printed_points[name].printed_rule(),
                *(cell_of(getattr(point, rate)) for rate in RATE_LABELS),
            ]
            for name, point in self.points.items()
        ]
        if rows:
            headings = (
                with_interval(label, self.contrasts.options.level) for label in RATE_LABELS.values()
            )
            yield Section("At the cutoff", [Table([heading, "Positive when", *headings], rows)])

    @cached_property
    def _printed_points(self) -> dict[str, OperatingPoint]:
        points = {}
        for curve, point in self.points.items():
            score = self.curves[curve].score
            name, unit = self.names.short(score), self.names.unit(score)
            shorter = self.origins.roundings.get(score, ())
            points[curve] = replace(point, score=name, unit=unit, roundings=shorter)
        return points

    def _methods(self, compared: Sequence[str]) -> list[str]:
        names, measure, found = self.names, self.contrasts.options.measure, self.estimates.values()
        scales = {names.short(x.score): x.marker.scale for x in self.curves.values()}
        methods = [*names.sample(self.sample).methods(*self.n_analysed), scored_by(scales)]
        methods += auc_methods(self.aucs.values())
        if isinstance(measure, MeanWithin):
            methods += measure.methods(found, names)
        elif measure is not None:
            methods += [
                measure.description,
                *describe("Its interval is by", (x.how for x in found)),
            ]
        rules = {
            self.curves[name].score: self._printed_points[name].printed_rule()
            for name in self.points
        }
        methods += cutoff_methods(self.origins.criteria, rules, names)
        methods += [each.methods()[0] for each in list(self.points.values())[:1]]
        return list(dict.fromkeys([*methods, *compared]))

    def _findings(self) -> list[str]:
        label = self.label
        found = {self.name(name): each for name, each in self.estimates.items()}
        subject = f"The {label}"
        if self.between:
            score = self.names.short(next(iter(self.curves.values())).score)
            overall = "".join(f" was {text_of(each)} in all rows, and" for each in self.whole)
            subject += f" of {score}{overall} by {self.names.short(self.between)}"
            subject += " it" if overall else ""
        sentences = estimate_findings(subject, found, self.contrasts.options.level)
        if self.contrasts.n_pairs > 1 and self.overall.p_value is not None:
            sentences.append(f"The test that all are equal gave {p_words(self.overall.p_value)}.")
        sentences += difference_findings(self.pairs, self.name, label)
        return [" ".join(sentences)] if sentences else []

    def _figures(self) -> list[Figure]:
        measure, points = self.contrasts.options.measure, self._printed_points
        # The curves are of all rows, whose AUC is not the table's mean within groups.
        scope = ", all rows" if isinstance(measure, MeanWithin) else ""
        traces = [
            Trace(self.name(name) + scope, each.marker, self.aucs[name], points.get(name))
            for name, each in self.curves.items()
        ]
        rows = [(self.name(name), x) for name, x in (self.estimates or self.aucs).items()]
        if measure is None or not self.estimates:
            forest = forest_figure(rows)
        else:
            label, layer = capitalised(self.label), Forest([(k, x.to_cell()) for k, x in rows])
            level = percent(self.contrasts.options.level)
            caption = f"Each estimate with its {level} confidence interval."
            forest = Figure("forest", label, Axis(label), Axis(""), [layer], caption)
        curves = roc_figure(traces)
        # Too many curves to tell apart leave the first place to the forest plot.
        first = [curves, forest] if len(traces) <= MOST_NAMED_CURVES else [forest, curves]
        return [*first, *low_error_figures(traces)]

    def document(self, blocks: Sequence[Block], compared: Sequence[str]) -> Document:
        """`blocks` and `compared` are the differences, and the sentences on their methods."""
        heading = self.names.heading(self.between) if self.between else "Score"
        rows: list[list[Cell]] = [
            [
                self.name(k),
                x.direction,
                x.n_positive,
                x.n_negative,
                cell_of(self.estimates.get(k)),
            ]
            for k, x in self.curves.items()
        ]
        measured = with_interval(capitalised(self.label), self.contrasts.options.level)
        table = Table([heading, "Direction", "Positives", "Negatives", measured], rows)
        facts = self.names.sample(self.sample).facts(*self.n_analysed)
        differences = f"Differences in {self.label}" if self.points else "Differences"
        sections = [
            *self._cutoff_sections(heading),
            Section(
                "Area under the curve" if self.contrasts.options.measure is None else "The curves",
                [table],
            ),
            Section(differences, blocks),
            Section("Who was analysed", [Facts(facts)], background=True),
        ]
        return Document(
            title="Comparison of ROC curves",
            findings=self._findings(),
            sections=[each for each in sections if each.blocks],
            methods=self._methods(compared),
            figures=self._figures,
        )
