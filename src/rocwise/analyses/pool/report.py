"""The tables, paragraphs, notes and forest plots of a pooled result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.entry_tables import EntryWords
from rocwise.analyses.common.estimate import percent, with_interval
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.pool.curves import risk_figures, roc_figures
from rocwise.analyses.pool.matching import Match, PooledEstimate, Pooling, identity
from rocwise.core.errors import listing
from rocwise.core.notes import Caution, about
from rocwise.document import (
    NEW_PARAGRAPH,
    Axis,
    Cell,
    Document,
    Facts,
    Figure,
    Forest,
    Interval,
    Layer,
    PValue,
    Rule,
    Section,
    Table,
    subheading,
)
from rocwise.options.measures import MEASURES
from rocwise.render.text import capitalised, cell_text, exact, in_words, p_words
from rocwise.samples.sample import Sample
from rocwise.stats.inference.method import LOG_STUDENT, LOGIT_STUDENT, STUDENT, Method, describe
from rocwise.stats.inference.pooling import PQL, PQL_POSTERIOR

_MOST_TOLD = 3
_MOST_FORESTS = 12
_FEW_CENTRES = 25
# Net benefit at more thresholds than this is left to its figure and to `tidy()`.
_MOST_THRESHOLDS = 10
# Measures that rise or fall with a centre's share of events.
_FOLLOW_EVENTS = ("intercept", "observed_expected", "brier", "net_benefit", "ppv", "npv")
_SCALES = (
    "Limits are on the logit scale for AUCs, other shares and the Brier score, and on the log "
    "scale for ratios"
)
_CENTRES = (
    "For areas, concordance, net benefit, observed/expected, LR-, the reciprocal of LR+ and "
    "differences, and wherever a centre's own variance was zero, as with a perfect AUC, the "
    "variance within a centre was smoothed by its size, in rocwise's own adaptation of Berkey et "
    "al. 1995."
)
_PREDICTION = (
    "Prediction intervals for the true value in a new centre are on k − 2 degrees of freedom for k "
    "centres (Higgins et al. 2009)."
)
_POSTERIOR = (
    "Prediction intervals for the true value in a new centre are central posterior predictive "
    "intervals under the reference prior (Bodnar et al. 2017), and at least as wide as the "
    "confidence interval."
)
_CENSORING = {
    "cox": "a Cox model (Blanche et al. 2013b)",
    "kaplan-meier": "the Kaplan-Meier estimate (Blanche et al. 2013)",
}


def _pooled(entry: Entry) -> PooledEstimate:
    return cast(PooledEstimate, entry.estimate)


def _prediction(entry: Entry) -> str | None:
    low, high = _pooled(entry).prediction_low, _pooled(entry).prediction_high
    return None if low is None else f"{cell_text(low)} to {cell_text(high)}"


def _census(part: AnalysisResult) -> Entry:
    """Return an entry that counts every subject. One at a horizon leaves out the censored."""
    return next((x for x in part.entries if x.measure == "harrell"), part.entries[0])


def _without_scale(how: Method | None) -> Method | None:
    """Return one method for Student's t on any scale, as the scales have their own sentence."""
    if how and how.interval in (LOG_STUDENT, LOGIT_STUDENT):
        return how._replace(interval=STUDENT)
    return how


@dataclass(frozen=True)
class PooledReport:
    """`thin` has the reason for each centre without a result, and `whole` is that of all rows."""

    pooling: Pooling
    parts: Mapping[str, AnalysisResult]
    matches: Sequence[Match]
    thin: Mapping[str, str]
    whole: AnalysisResult | None
    sample: Sample
    words: EntryWords
    column: str

    @property
    def over(self) -> str:
        return self.pooling.over

    @property
    def noun(self) -> str:
        return self.over.removesuffix("s")

    @property
    def is_followed(self) -> bool:
        return _census(next(iter(self.parts.values()))).measure == "harrell"

    @cached_property
    def shown(self) -> list[Match]:
        pooled = [each for each in self.matches if not each.reason]
        thresholds = {x.entry.at for x in pooled if x.entry.measure == "net_benefit"}
        few = len(thresholds) <= _MOST_THRESHOLDS
        return [each for each in pooled if few or each.entry.measure != "net_benefit"]

    @cached_property
    def leading(self) -> list[Match]:
        """The main rows of all subjects, of the test table if there is one."""
        main = [x for x in self.shown if x.entry.main and x.entry.group is None]
        return [x for x in main if x.entry.sample == "test"] or main

    @cached_property
    def of_whole(self) -> dict[object, Entry]:
        return {identity(x): x for x in self.whole.entries} if self.whole else {}

    @cached_property
    def rescued(self) -> set[str]:
        """The centres with no result that still count in observed/expected."""
        return {name for each in self.matches for name in each.added if name in self.thin}

    def _in_whole(self, entry: Entry) -> Entry | None:
        found = self.of_whole.get(identity(entry))
        return found if found and found.details == entry.details else None

    def _name(self, part: str) -> str:
        return self.words.names.label(self.column, part)

    def _measure(self, entry: Entry) -> str:
        """Return the measure with whatever else tells its row from the others."""
        told = ("specificity", "within", "against_cutoff", *(("cutoff",) if entry.against else ()))
        details = [
            f"{name} {x if isinstance(x, str) else exact(x)}"
            for name, x in entry.details.items()
            if name not in told
        ]
        details += ["test table"] if entry.sample == "test" else []
        return self.words.measure(entry) + (f" ({', '.join(details)})" if details else "")

    def _subject(self, entry: Entry) -> str:
        subject, names = self.words.subject(entry) or "the average", self.words.names
        if entry.group is None:
            return subject
        groups = [entry.group, *([entry.against or ""] if entry.between_groups else [])]
        where = " minus ".join(names.label(entry.by or "", each) for each in groups)
        return f"{subject}, {names.short(entry.by or '')}: {where}"

    def _table(self, entries: Sequence[Entry]) -> Table:
        level, has_p = self.pooling.level, any(x.p_value is not None for x in entries)
        predicts = any(map(_prediction, entries))

        def cells(entry: Entry) -> dict[str, Cell]:
            found = _pooled(entry)
            row: dict[str, Cell] = {
                "Measure": capitalised(self._measure(entry)),
                with_interval("Pooled", level): found.to_cell(),
            }
            if has_p:
                row["p"] = PValue(entry.p_value)
            if found.missing_information is not None:
                row["Missing information"] = f"{found.missing_information:.0%}"
            if predicts:
                row["Prediction interval"] = _prediction(entry)
            if self.over == "centres":
                row["Tau"] = found.tau
            if any(_pooled(x).n_parts != len(self.parts) for x in entries):
                row[self.over.capitalize()] = found.n_parts
            if self.whole:
                whole = self._in_whole(entry)
                row[with_interval("All rows", level)] = whole.estimate.to_cell() if whole else None
            return row

        subjects: dict[str, list[Entry]] = {}
        for entry in entries:
            subjects.setdefault(self._subject(entry), []).append(entry)
        headings, rows = list(cells(entries[0])), list[list[Cell]]()
        for subject, own in subjects.items():
            if len(subjects) > 1 or own[0].against or own[0].group:
                rows.append(subheading(subject, len(headings)))
            rows += (list(cells(each).values()) for each in own)
        notes = ["The p-values are not adjusted for multiplicity."] if has_p else []
        if predicts:
            notes.append(
                f"The {percent(level)} prediction interval is for the true value in a new centre."
            )
        if self.over == "centres":
            notes.append("Tau is the SD between centres, on the scale of pooling.")
        return Table(headings, rows, " ".join(notes))

    def _sizes(self) -> tuple[int | None, ...]:
        return self.pooling.sizes(_census(each).sizes for each in self.parts.values())

    def _sections(self) -> Iterator[Section]:
        tables: dict[str, list[Entry]] = {}
        entries = [x.entry for x in self.shown if x.entry.main or x.entry.group is None]
        for entry in sorted(entries, key=lambda x: (x.by is not None, x.against is not None)):
            what = "estimates" if entry.against is None else "differences"
            by = "" if entry.by is None else f" by {self.words.names.short(entry.by)}"
            tables.setdefault(f"Pooled {what}{by}", []).append(entry)
        yield from (Section(title, [self._table(own)]) for title, own in tables.items())
        facts: list[tuple[str, Cell]] = [(self.over.capitalize(), len(self.parts))]
        positives, negatives = self._sizes()
        if self.is_followed:
            facts += [("With the event", positives), ("Without the event", negatives)]
            facts += self.sample.design_facts()
        elif self.sample.positive and positives is not None and negatives is not None:
            facts += self.sample.facts(positives, negatives)
        yield Section("Who was analysed", [Facts(facts)], background=True)

    def _each_part(self) -> Iterator[Section]:
        starts: dict[str | None, list[Cell]] = {
            name: [self._name(name), *_census(each).sizes] for name, each in self.parts.items()
        }
        own = [replace(x, group=name) for each in self.leading for name, x in each.parts.items()]
        if own:
            counts = ("Events", "Others") if self.is_followed else ("Positive", "Negative")
            table = self.words.table([self.noun.capitalize(), *counts], starts, own)
            yield Section(f"Each {self.noun}", [table])

    def _the(self, entry: Entry) -> str:
        measure = self._measure(entry)
        if entry.against is not None:
            return f"the difference in {measure}"
        return measure if "'s " in MEASURES[entry.measure].label else f"the {measure}"

    def _stated(self, entry: Entry) -> str:
        found = _pooled(entry)
        more = [f"{percent(found.level)} CI {cell_text(found.low)} to {cell_text(found.high)}"]
        if entry.p_value is not None:
            more.append(p_words(entry.p_value))
        if prediction := _prediction(entry):
            more.append(f"prediction interval {prediction}")
        if found.n_parts != len(self.parts):
            more.append(f"{found.n_parts} {self.over}")
        return f"{self._the(entry)} was {cell_text(found.value)} ({'; '.join(more)})"

    def _findings(self) -> Iterator[str]:
        positives, negatives = self._sizes()
        who = ""
        if positives is not None and negatives is not None:
            cases = "with the event" if self.is_followed else "positive"
            who = f" of {positives + negatives:,} subjects, {positives:,} of them {cases}"
        sentences = [f"Results were pooled over {len(self.parts):,} {self.over}{who}."]
        if self.thin:
            names = listing(map(self._name, self.thin), 20)
            but = " of all but observed/expected" if self.rescued else ""
            sentences.append(f"Left out of the pooling{but}, for too few data: {names}.")
        subjects: dict[str, list[Entry]] = {}
        for each in self.leading or self.shown[:_MOST_TOLD]:
            subjects.setdefault(self._subject(each.entry), []).append(each.entry)
        told = list(subjects.items())[:_MOST_TOLD]
        sentences += (f"For {name}, {in_words(list(map(self._stated, x)))}." for name, x in told)
        if told and (whole := self._in_whole(told[0][1][0])):
            sentences.append(
                f"In all rows together, {self._the(whole)} of {told[0][0]} was "
                f"{cell_text(whole.estimate.to_cell())}."
            )
        imputed = ((self._in_whole(x) or x).estimate for _, own in told for x in own)
        shares = (x.missing_information for x in imputed if isinstance(x, PooledEstimate))
        if known := [each for each in shares if each is not None]:
            span = " to ".join(dict.fromkeys(f"{x:.0%}" for x in (min(known), max(known))))
            sentences.append(f"The share of information that was missing was {span}.")
        yield " ".join(sentences)
        grouped = [x.entry for x in self.shown if x.entry.group and x.entry.against is None]
        first = [x for x in grouped if self._measure(x) == self._measure(grouped[0])]
        if 0 < len(first) <= 2 * _MOST_TOLD:
            yield " ".join(f"For {self._subject(x)}, {self._stated(x)}." for x in first)

    def _methods(self) -> Iterator[str]:
        first, pooling = next(iter(self.parts.values())), self.pooling
        column = f" of {self.words.names.short(self.column)}" if self.column else ""
        yield f"The analysis was run in each of the {len(self.parts):,} {self.over}{column}."
        if inner := first.provenance.options.get("over"):
            yield f"The {inner} were pooled first, within each {self.noun}."
        if any(each.added for each in self.matches):
            by_km = ", by Kaplan and Meier's weights" if self.is_followed else ""
            who = "Centres, or their subgroups," if first.by else "Centres"
            yield f"{who} with too few subjects in a class gave observed/expected alone{by_km}."
        if self.over == "folds":
            times = "once" if pooling.repeats == 1 else f"in each of {pooling.repeats} repeats"
            yield f"Each subject was held out {times}, and counts once in the intervals."
        if not self.whole:
            yield from (
                self.sample.design_methods()
                if self.sample.exclusions
                else self.sample.sampling_methods()
            )
            if model := _CENSORING.get(first.provenance.options.get("censoring", "")):
                yield f"Within each {self.noun}, subjects were weighted for censoring by {model}."
            own = (x.estimate.how for each in self.leading for x in each.parts.values())
            yield from describe(
                f"Within each {self.noun}, intervals were", map(_without_scale, own)
            )
        hows = [each.entry.estimate.how for each in self.matches if not each.reason]
        if Method(PQL_POSTERIOR) in hows:
            # Its words cover both.
            hows = [each for each in hows if each != Method(PQL)]
        yield from describe(f"The {self.over}' estimates were pooled by", hows)
        if self.over == "imputations":
            yield f"{_SCALES}, as is the mean, unless a value lay at an end of its range."
        elif self.over == "centres":
            yield f"{_SCALES}, as is the model."
            if not pooling.textbook:
                yield _CENTRES
            if any(_prediction(each.entry) for each in self.matches if not each.reason):
                yield _PREDICTION if pooling.textbook else _POSTERIOR
        elif not pooling.textbook:
            yield f"{_SCALES}."
            if any(each.entry.measure == "lr_positive" for each in self.shown):
                yield "For LR+, which may be infinite in a fold, the mean was of its reciprocal."
        if self.whole:
            yield from (NEW_PARAGRAPH, "All rows were also analysed together.")
            yield from self.whole._document().methods

    def _forest(self, name: str, match: Match) -> Figure:
        entry, found = match.entry, _pooled(match.entry)
        cells = {part: each.estimate.to_cell() for part, each in match.parts.items()}
        bare = {x: Interval(cells[x].value, None, None) for x in match.added}
        rows = [(self._name(part), cell) for part, cell in (cells | bare).items()]
        summaries = [("Pooled", found.to_cell())]
        caption = (
            f"The estimate in each {self.noun} and the pooled one, with {percent(found.level)} "
            "confidence intervals."
        )
        if bare:
            caption += " A centre with too few subjects in a class has no interval."
        if found.prediction_low is not None:
            span = Interval(found.value, found.prediction_low, found.prediction_high)
            summaries.append(("Prediction interval", span))
            caption += " The prediction interval is for the true value in a new centre."
        if whole := self._in_whole(entry):
            summaries.append(("All rows", whole.estimate.to_cell()))
        layers: list[Layer] = [Forest([*rows, *summaries], len(summaries))]
        mark = MEASURES[entry.measure].reference if entry.against is None else (0, "no difference")
        if mark:
            layers.insert(0, Rule(mark[0]))
            caption += f" The dashed line is {mark[1]}."
        axis = capitalised(self._the(entry).removeprefix("the "))
        title = f"{capitalised(self._measure(entry))} of {self._subject(entry)}"
        return Figure(name, title, Axis(axis), Axis(""), layers, caption)

    def _figures(self) -> list[Figure]:
        forests: list[Figure] = []
        for each in self.leading[:_MOST_FORESTS]:
            name = f"forest-{each.entry.measure}".removesuffix("-auc").replace("_", "-")
            name += "" if each.entry.against is None else "-difference"
            taken = sum(x.name.rstrip("0123456789").removesuffix("-") == name for x in forests)
            forests.append(self._forest(f"{name}-{taken + 1}" if taken else name, each))
        if self.whole:
            curves = [
                replace(x, caption=f"All rows together. {x.caption}")
                for x in self.whole._document().figures()
                if not x.name.startswith(("forest", "flow"))
            ]
        else:
            entries = [x.entry for x in self.matches if not x.reason and x.entry.group is None]
            about_parts = list(self.parts.values()), entries, self.words, self.noun
            curves = [*risk_figures(*about_parts), *roc_figures(*about_parts)]
        if self.over == "centres":
            return [*forests, *curves]
        return [
            *sorted(curves, key=lambda x: self.over == "folds" and x.name != "roc"),
            *forests[:1],
        ]

    def _what(self, matches: Sequence[Match]) -> str:
        entries = [each.entry for each in matches]
        overall = {each.measure for each in entries if each.group is None}

        def label(measure: str) -> str:
            where = "" if measure in overall else " in some subgroups"
            at = " at some thresholds" if measure == "net_benefit" else ""
            return MEASURES[measure].label + at + where

        measures = in_words(list(dict.fromkeys(label(each.measure) for each in entries)))
        if {x.score for x in entries} == {x.entry.score for x in self.matches}:
            return measures
        return f"{measures} of {listing(dict.fromkeys(map(self.words.subject, entries)))}"

    def notes(self) -> Iterator[str]:
        for name, reason in self.thin.items():
            but = ", except in observed/expected" if name in self.rescued else ""
            yield Caution(f"{self.column} = {name} is not pooled{but}. {reason}")
        overall = (x for x in self.matches if not x.reason and x.entry.group is None)
        selected = [x for x in overall if x.entry.measure in _FOLLOW_EVENTS]
        if self.thin and (biased := [x for x in selected if not x.added]):
            yield Caution(
                "Leaving out centres in which either outcome is rare biases the pooled "
                f"{self._what(biased)}. Merge small centres, or see the analysis of all rows."
            )
        left_out: dict[str, list[Match]] = {}
        lacking: dict[tuple[str, ...], list[Match]] = {}
        for each in self.matches:
            if each.reason:
                left_out.setdefault(each.reason, []).append(each)
            elif names := tuple(name for name in self.parts if name not in each.used):
                lacking.setdefault(names, []).append(each)
        for reason, matches in left_out.items():
            yield f"Not pooled: {self._what(matches)}. {reason.format(over=self.over)}"
        for names, matches in lacking.items():
            kind = Caution if any(x.entry.main and not x.entry.group for x in matches) else str
            yield kind(
                f"Pooled without {self.noun} {listing(names, 20)}, for lack of an estimate with a "
                f"standard error there: {self._what(matches)}."
            )
        if self.over == "centres" and len(self.parts) < _FEW_CENTRES:
            three = " A prediction interval needs three." if len(self.parts) == 2 else ""
            yield (
                f"With as few as {len(self.parts)} centres, the variance between them is poorly "
                f"known. Intervals may fall a little short of their level.{three}"
            )
        if any(each.entry.chosen for each in self.shown):
            yield "The cutoff was chosen on these rows, so its rates look better than they are."
        cautions: dict[Caution, list[str]] = {}
        for name, part in ({"": self.whole} if self.whole else self.parts).items():
            for note in (x for x in part.notes if isinstance(x, Caution)):
                cautions.setdefault(note, []).append(name)
        for note, where in cautions.items():
            is_shared = self.whole or len(where) == len(self.parts)
            yield note if is_shared else about(f"In {self.noun} {listing(where)}", note)

    def document(self) -> Document:
        scores = dict.fromkeys(self._subject(x.entry) for x in self.leading if not x.entry.against)
        subject = f" of {in_words(list(scores))}" if 0 < len(scores) <= _MOST_TOLD else ""
        return Document(
            title=f"Performance{subject}, pooled over {len(self.parts):,} {self.over}",
            findings=list(self._findings()),
            sections=list(self._sections()),
            supplement=[] if self.over == "imputations" else list(self._each_part()),
            methods=list(self._methods()),
            figures=self._figures,
        )
