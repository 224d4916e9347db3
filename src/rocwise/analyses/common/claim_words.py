"""Claims in a report: their table, a sentence for each, the methods, and what a gate prints."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rocwise.analyses.common.claims import INCONCLUSIVE, MET, NOT_MET, Claim
from rocwise.analyses.common.entry_tables import EntryWords
from rocwise.analyses.common.estimate import Estimate, cell_of, percent, with_interval
from rocwise.core.errors import counted
from rocwise.document import NEW_PARAGRAPH, Cell, Document, Section, Table, subheading
from rocwise.options.measures import MEASURES
from rocwise.render.text import capitalised, cell_text, exact
from rocwise.stats.inference.settling import SETTLING_POWER

# Of more claims than these, those that failed come first; the rest are in the supplement.
_MOST_ROWS, _MOST_SENTENCES = 60, 12
_OF_GOAL = {MET: "goal met", NOT_MET: "goal not met", INCONCLUSIVE: INCONCLUSIVE}
OF_MARGIN = {MET: "non-inferior", NOT_MET: "inferior", INCONCLUSIVE: INCONCLUSIVE}


def _side(claim: Claim) -> str:
    side = "above" if MEASURES[claim.measure].better == "higher" else "below"
    return f"{side} {exact(claim.bound)}"


def _cell(claim: Claim) -> Cell:
    """Return the estimate, with enough decimals to tell its limits from the bound."""
    if not isinstance(found := claim.estimate, Estimate):
        return cell_of(found)
    ends = [end for end in (found.low, found.high) if end != claim.bound]
    clear = (x for x in range(3, 6) if all(round(e, x) != round(claim.bound, x) for e in ends))
    return found.to_cell(next(clear, 6))


def _to_settle(claim: Claim, sampled: str) -> str:
    if not isinstance(found := claim.estimate, Estimate):
        if claim.group is None:
            return "There is no interval; see the notes."
        return "There is no interval, as when a group has too few data."
    if found.low == found.high:
        return "An interval with no width shows nothing."
    if claim.growth is None:
        return "If the estimate stays as it is, no study of a feasible size settles it."
    needed = claim.positives_needed, claim.negatives_needed
    sizes = zip(needed, claim.entry.sizes, ("positives", "negatives"), strict=True)
    size = " and ".join(f"{n:,} {whom} (now {now:,})" for n, now, whom in sizes if n)
    size = size or f"{claim.growth:,.1f} times as many subjects"
    size += f", with {sampled} in proportion," if sampled else ""
    is_better = (found.value > claim.bound) == (MEASURES[claim.measure].better == "higher")
    outcome = "it is met" if is_better else "it is not met"
    return f"If the estimate is the truth, about {size} would likely show that {outcome}."


class ClaimWords(NamedTuple):
    claims: Sequence[Claim]
    words: EntryWords
    also_sampled: str
    n_dropped: int

    @property
    def _dropped(self) -> list[str]:
        rows = counted(self.n_dropped, "dropped row")
        return [f"The claims leave out {rows}."] if self.n_dropped else []

    @property
    def failed(self) -> list[Claim]:
        """Those that are not met, ahead of the inconclusive ones."""
        return [
            x for verdict in (NOT_MET, INCONCLUSIVE) for x in self.claims if x.verdict == verdict
        ]

    def _first(self, most: int) -> Sequence[Claim]:
        return self.claims if len(self.claims) <= most else self.failed[:most]

    def _measure(self, claim: Claim) -> str:
        details, label = claim.entry.details, self.words.measure(claim.entry)
        if "sensitivity" in details:
            label += f" at a sensitivity of {details['sensitivity']}"
        return f"{label} over {details['range']}" if "range" in details else label

    def _group(self, claim: Claim) -> str:
        names, by = self.words.names, claim.by or ""
        if claim.group is None:
            return ""
        second = claim.against if claim.entry.between_groups else None
        labels = (names.label(by, x) for x in (claim.group, second) if x is not None)
        return f"{names.short(by)} = {' minus '.join(labels)}"

    def _what(self, claim: Claim) -> str:
        """Return such as "AUC of new minus old at 5 years"."""
        subject, measure = self.words.subject(claim.entry), self._measure(claim)
        before, label, after = measure.partition(MEASURES[claim.measure].label)
        return f"{before}{label} of {subject}{after}" if subject else f"average {measure}"

    def sentence(self, claim: Claim) -> str:
        what = self._what(claim)
        what = what if "'s " in MEASURES[claim.measure].label else f"the {what}"
        group = self._group(claim)
        start = f"For {group}, {what}" if group else capitalised(what)
        found = "has no estimate" if claim.estimate is None else f"was {cell_text(_cell(claim))}"
        of_test = " in the test table" if claim.sample == "test" else ""
        of_pair = "claim of non-inferiority" if claim.bound else "claim of superiority"
        kind = "goal" if claim.against is None else of_pair
        said = f"{start} {found}{of_test}, so the {kind} ({_side(claim)}) is"
        more = f" {_to_settle(claim, self.also_sampled)}" if claim.verdict == INCONCLUSIVE else ""
        return f"{said} {claim.verdict}.{more}"

    def _sentences(self, claims: Sequence[Claim]) -> list[str]:
        told = [self.sentence(each) for each in claims[:_MOST_SENTENCES]]
        rest = len(claims) - len(told)
        return [*told, f"{counted(rest, 'more claim')} failed."] if rest else told

    @property
    def summary(self) -> str:
        count, verdicts = len(self.claims), [each.verdict for each in self.claims]
        if count == 1:
            return f"The claim was {verdicts[0]}."
        if not self.failed:
            return "Both claims were met." if count == 2 else f"All {count:,} claims were met."
        counts = ", ".join(f"{verdicts.count(x):,} {x}" for x in _OF_GOAL if x in verdicts)
        return f"The {count:,} claims were not all met: {counts}."

    def _table(self, claims: Sequence[Claim], footnote: str = "") -> Table:
        grouped = any(each.group is not None for each in claims)
        groups: dict[str, list[Claim]] = {}
        for claim in claims:
            groups.setdefault(self._group(claim) or "All rows", []).append(claim)
        headings = ["Measure", with_interval("Estimate", self.words.level), "Claim", "Verdict"]
        rows: list[list[Cell]] = []
        for group, own in groups.items():
            if grouped:
                rows.append(subheading(group, len(headings)))
            rows += ([capitalised(self._what(x)), _cell(x), _side(x), x.verdict] for x in own)
        return Table(headings, rows, footnote)

    def _methods(self) -> list[str]:
        level, claims = self.words.level, self.claims
        sentences = [
            f"A claim was met if its whole {percent(level)} confidence interval lay on the better "
            f"side of its bound, which is a one-sided test at {percent((1 - level) / 2)}."
        ]
        if any(each.against is not None for each in claims):
            sentences.append("For non-inferiority, the bound was a loss equal to the margin.")
        if any(x.estimate and x.estimate.method == "clopper-pearson" for x in claims):
            sentences.append("For a proportion, that is the exact binomial test.")
        if claims[1:]:
            sentences.append(
                "All claims had to be met, so none was adjusted for their number (Berger 1982)."
            )
        if any(each.growth for each in claims):
            sentences.append(
                f"A size to settle a claim is for {percent(SETTLING_POWER)} power, and is "
                "approximate."
            )
        return sentences

    def opening(self, document: Document) -> Document:
        """Return the document with the claims at its start."""
        rows, supplement, footnote = self._first(_MOST_ROWS), [*document.supplement], ""
        if len(rows) < len(self.claims):
            supplement.insert(0, Section("All claims", [self._table(self.claims)]))
            footnote = "These failed. The supplement of a full report has all claims."
        met = [x for x in self.claims if x.verdict == MET and len(self.claims) <= _MOST_SENTENCES]
        told = [
            *self._sentences(self.failed),
            *([" ".join(map(self.sentence, met))] if met else ()),
        ]
        if self.claims[1:]:
            told.insert(0, self.summary)
        table = [self._table(rows, footnote)] if rows else []
        return replace(
            document,
            findings=[*document.findings, self.summary],
            sections=[Section("Claims", [*table, *told, *self._dropped]), *document.sections],
            supplement=supplement,
            methods=[*document.methods, NEW_PARAGRAPH, *self._methods()],
        )

    def gate(self) -> list[str]:
        """Return the line that says whether the gate passed, then what failed."""
        measures: dict[str, list[str]] = {}
        for claim in self.failed or self.claims:
            outcome = (_OF_GOAL if claim.against is None else OF_MARGIN)[claim.verdict]
            measures.setdefault(outcome, []).append(MEASURES[claim.measure].label)
        said = "; ".join(
            f"{key} in {' and '.join(dict.fromkeys(x))}" for key, x in measures.items()
        )
        return [
            f"Gate {'failed' if self.failed else 'passed'}: {said}.",
            *self._sentences(self.failed),
            *self._dropped,
        ]
