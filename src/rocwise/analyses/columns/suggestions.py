"""The analyses that a file's columns suggest. They are shown, and never assumed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from rocwise.analyses.analyze.declaration import ANALYZE
from rocwise.analyses.columns.result import ColumnSummary
from rocwise.analyses.multiclass.declaration import MULTICLASS
from rocwise.analyses.multilabel.declaration import MULTILABEL
from rocwise.analyses.readers.declaration import READERS
from rocwise.analyses.survival.declaration import SURVIVAL
from rocwise.core.errors import InputError
from rocwise.data.labels import choose_classes, merge_spellings, names_no_event
from rocwise.data.names import BLANK, named_after
from rocwise.options.analysis import Analysis

# Patterns for the words of a name, in lower case with a space between them.
_TRUTH = (
    r"outcome|truth|label|class|target|status|diagnos|disease|event|dead|died|^y( true)?$"
    r"|biopsy|histology|pathology|(gold|reference) standard"
)
_SCORE = r"score|prob|pred|risk|marker|rating"
_IDENTIFIER = (
    r"\b(id|no|nr|number|row|patient|subject|case|sample|record|reader|fold|year)$"
    r"|\bid |^(index|idx|obs|seqn|mrn|#|row ?names?|unnamed 0|1)$"
    r"|(pat|patient|subj|subject|case|sample|record|study|user|row)id$|^[pse]id$|^index level"
)
_READER = r"^(reader|radiologist|pathologist|rater|observer|seed)( ?(id|no|name))?$"
_CASE = r"^(case|patient|subject|image|exam|scan|lesion|example|item|sample)( ?(id|no))?$|^id$"
_MODALITY = (
    r"modality|treatment|technique|protocol|^(arm|condition|mode|model|method|session|test|aided)$"
)
_TITLED = r"(reader|radiologist|pathologist|rater|observer)[_ ]?\d+"
_ONE_READER = rf"({_TITLED}|r(ad)? ?\d+|dr[_ .].+)"
# The patterns of a wide sheet, each with its mark and the names that suggest it.
_WIDE = [
    *((f"{{reader}}{x}{{modality}}", x, f"{_ONE_READER}[{x}].+") for x in "_ .-"),
    *((f"{{modality}}{x}{{reader}}", x, f".+[{x}]{_ONE_READER}") for x in "_ .-"),
    ("{reader}", "", _TITLED),
]
_NO_RATING = r"\b(time|seconds|duration|date|comments?|notes?)\b"
_STATUS = r"status|event|dead|death|died|outcome|cnsr|cens|relapse|recurr|^fustat$"
_TIME = (
    r"^(time|days|weeks|months|years|[a-z]{1,4}time|aval|tte|time (in )?(days|weeks|months|years))$"
    r"|follow|\b(fu|surv\w*|os|pfs|dfs|rfs|dss|event)\b.*\b(time|days|months|years)\b"
    r"|(time|days|months|years) (to|until) (death|event|relapse|recurr|progress|last|cens)"
)
_ENTRY = r"entry|enrol|start|baseline|random|diagnos|inclu|surgery|index"
_EVENT_TIME = r"death|died|event"
_LAST_SEEN = r"exit|\bend|stop|last|follow|cens"
_NO_EVENT = r"^0\b|alive|living|censor|^no\b|^false$|free"
_EVENT = r"^1\W|dead|death|died|deceased|^yes$|^true$"
_MOST_STATUSES = 5


class Suggestion(NamedTuple):
    analysis: Analysis
    arguments: dict[str, Any]
    note: str = ""


def _named(column: ColumnSummary, pattern: str) -> bool:
    words = re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name))
    return re.search(pattern, " ".join(words).lower()) is not None


def _first(columns: Iterable[ColumnSummary], pattern: str) -> ColumnSummary | None:
    return next((each for each in columns if _named(each, pattern)), None)


def _is_plain(column: ColumnSummary) -> bool:
    labels = merge_spellings([(text, text, count) for text, count in column.labels.items()])
    try:
        choose_classes(column.name, labels, [], [], {}, str)
    except InputError:
        return False
    return True


def _outcome(truth: ColumnSummary) -> tuple[dict[str, Any], str]:
    """Return the arguments for an outcome with two values, and any note on them."""
    if _is_plain(truth):
        return {"truth": truth.name}, ""
    positive = min(truth.labels, key=truth.labels.__getitem__)
    return {"truth": truth.name, "positive": positive}, (
        f"The suggestion takes {positive!r}, the rarer label of {truth.name!r}, as the class to "
        "detect. Check that it is."
    )


def _endings(status: ColumnSummary) -> dict[str, Any]:
    """Return the likely labels of the event and of the censored, if they need naming."""
    if status.n_distinct == 1:
        return {"positive": next(iter(status.labels)), "censored": BLANK}
    if _is_plain(status) and not names_no_event(status.name, followed=True):
        return {}
    censored, event = (
        [label for label in status.labels if re.search(pattern, label, re.IGNORECASE)]
        for pattern in (_NO_EVENT, _EVENT)
    )
    others = [label for label in status.labels if label not in censored]
    event = [label for label in event if label in others] or others
    if _is_plain(status):
        censored, event = event, censored
    return (
        {"positive": event[0], "censored": censored[0]} if len(censored) == len(event) == 1 else {}
    )


class Suggester:
    """The usable columns of a file, sorted into the likely outcomes and scores."""

    def __init__(self, columns: Sequence[ColumnSummary], n_rows: int) -> None:
        self.columns, self.n_rows = columns, n_rows
        self.times = [
            x
            for x in columns
            if x.kind == "numbers"
            and x.n_distinct > 2
            and _named(x, _TIME)
            and not _named(x, _SCORE)
        ]
        self.truths = sorted(
            (each for each in columns if each.n_distinct == 2 and not _named(each, _IDENTIFIER)),
            key=lambda x: (
                not _named(x, _TRUTH),
                _named(x, "sex|gender|^(trt|arm|treatment)$"),
                not _is_plain(x),
            ),
        )
        self.scores = sorted(
            filter(self._may_be_score, columns),
            key=lambda x: (
                3 * x.n_missing > n_rows,
                not _named(x, _SCORE),
                n_rows > 30 and self._span(x) > 0,
                -x.n_distinct,
            ),
        )

    def _span(self, column: ColumnSummary) -> float:
        """Return how many whole numbers a column spans, if no two rows share one; otherwise 0."""
        low, high = column.low, column.high
        if isinstance(low, str | None) or isinstance(high, str | None) or low % 1 or high % 1:
            return 0
        return (high - low + 1) * (column.n_distinct == self.n_rows - column.n_missing)

    def _may_be_score(self, column: ColumnSummary) -> bool:
        from rocwise.data.files.header import is_numbered

        if column.kind not in ("numbers", "ordered labels") or column.n_distinct < 2:
            return False
        span = self._span(column)
        is_row_name = is_numbered(column.name) and not all(
            is_numbered(x.name) for x in self.columns
        )
        counts_rows = span == self.n_rows > 3 or (span > 0 and is_row_name)
        is_identifier = _named(column, _IDENTIFIER) or (counts_rows and not _named(column, _SCORE))
        return not is_identifier and not any(column is each for each in self.times)

    def _scores_but(self, *taken: ColumnSummary | None) -> list[str]:
        return [x.name for x in self.scores if not any(x is each for each in taken)]

    def suggestions(self) -> Iterator[Suggestion]:
        """Yield the likeliest first. A file of readings or of follow-up gets no other analysis."""
        if own := self._readings() or self._wide() or self._follow_up():
            yield own
            return
        yield from self._scored_by_name()
        for truth in self.truths[:1]:
            outcome, note = _outcome(truth)
            for score in self._scores_but(truth):
                yield Suggestion(ANALYZE, outcome | {"scores": score}, note)

    def _readings(self) -> Suggestion | None:
        repeated = [each for each in self.columns if 1 < each.n_distinct < self.n_rows]
        reader, case = _first(repeated, _READER), _first(repeated, _CASE)
        # Where no case is read twice, the rows are independent.
        if reader is None or (case is None and _first(self.columns, _CASE)):
            return None
        modality = _first(repeated, _MODALITY)
        truth = next((x for x in self.truths if x is not reader and x is not modality), None)
        arguments, note = _outcome(truth) if truth else ({}, "")
        scores = self._scores_but(truth, reader, case, modality)
        arguments |= {"score": scores[0]} if scores else {}
        named = {"reader": reader, "case": case, "modality": modality}
        return Suggestion(READERS, arguments | {x: y.name for x, y in named.items() if y}, note)

    def _wide(self) -> Suggestion | None:
        for pattern, mark, names in _WIDE:
            own = [x for x in self.columns if re.fullmatch(names, x.name, re.IGNORECASE)]
            ratings = [each.name for each in own if not _named(each, _NO_RATING)]
            truth = next((x for x in self.truths if x not in own), None)
            if len(ratings) < (4 if mark else 3) or truth is None:
                continue
            arguments, note = _outcome(truth)
            arguments["wide"] = pattern
            case = _first((x for x in self.columns if x.n_distinct == self.n_rows), _CASE)
            arguments |= {"case": case.name} if case else {}
            others = (x for x in self.columns if x is not truth and x is not case)
            if sum(mark in each.name for each in others) > len(ratings):
                arguments["score"] = ratings
            return Suggestion(READERS, arguments, note)
        return None

    def _follow_up(self) -> Suggestion | None:
        dates = [each for each in self.columns if each.kind == "dates"]
        start = _first((x for x in dates if not _named(x, "birth")), _ENTRY)
        ends = [x for x in dates if x is not start and _named(x, f"{_EVENT_TIME}|{_LAST_SEEN}")]
        times = self.times or (ends if start else [])
        few = [x for x in self.columns if 1 < x.n_distinct + bool(x.n_missing) <= _MOST_STATUSES]
        few = [x for x in few if not _named(x, "smok|marital|node|receptor|performance|ecog")]
        few.sort(key=lambda each: each.n_distinct == 1)
        if not times or (status := _first(few, _STATUS)) is None:
            return None
        # OS_STATUS goes with OS_MONTHS, and not with DFS_MONTHS.
        chosen = [
            max(times, key=lambda each: sum(each.name[:n] == status.name[:n] for n in (1, 2)))
        ]
        event, seen = _first(times, _EVENT_TIME), _first(times, _LAST_SEEN)
        if event and seen and event is not seen and event.n_missing:
            chosen = [event, seen]
        arguments = {"truth": status.name} | (endings := _endings(status))
        if scores := self._scores_but(status):
            arguments["scores"] = scores[0]
        arguments["time"] = [each.name for each in chosen] if chosen[1:] else chosen[0].name
        arguments |= {"start": start.name} if start and not self.times else {}
        note = "The suggested horizon is near the median follow-up time. Choose your own."
        if endings:
            note += (
                " Check that {positive!r} is the event and {censored!r} is censored.".format_map(
                    endings
                )
            )
        return Suggestion(SURVIVAL, arguments, note)

    def _scored_by_name(self) -> Iterator[Suggestion]:
        """Yield the analyses that have a score for each label, as p_cat is for cat."""
        numbers = [x.name for x in self.scores if x.n_distinct > 2]
        outcomes = [
            x.name for x in self.truths if _is_plain(x) and any(x.name in y for y in numbers)
        ]
        scores = {label: name for name, label in named_after(outcomes, numbers).items()}
        if outcomes[1:] and scores:
            yield Suggestion(
                MULTILABEL, {"truth": outcomes, "scores": [scores[x] for x in outcomes]}
            )
        for each in self.columns:
            is_class = len(each.labels) == each.n_distinct > 2 and (
                each.kind == "labels" or _named(each, _TRUTH)
            )
            if is_class and (found := named_after(each.labels, numbers)):
                scores = {label: name for name, label in found.items()}
                yield Suggestion(MULTICLASS, {"truth": each.name, "scores": scores})
