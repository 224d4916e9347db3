"""What an interval was made of: its name in results, and its sentences in a methods paragraph.

An analysis defines its own `Component` or `Guard` beside the formula that it describes. Papers are
cited as `(Wilson 1927)`, by their names in `analyses/common/papers.txt`.
"""

from collections.abc import Iterable
from typing import NamedTuple


class Component(NamedTuple):
    """A variance, or a kind of interval or test.

    `name` is for `Estimate.method`, `label` for tables, and `words` for a methods paragraph. An
    interval's words may hold `{variance}`, which stands for those of its variance.
    """

    name: str
    label: str
    words: str


class Guard(NamedTuple):
    """A rule of rocwise's own that widens an interval. Each has a row in docs/methods.md."""

    name: str
    label: str
    words: str

    @property
    def sentence(self) -> str:
        return f"{self.words}; this rule is rocwise's own."


# DeLong's two intervals for one AUC go by their customary names.
_CUSTOMARY = {("delong", "logit"): ("logit", "logit"), ("delong", "wald"): ("delong", "DeLong")}


class Method(NamedTuple):
    """An interval, its variance if it has one, and the guards that moved one of its limits."""

    interval: Component
    variance: Component | None = None
    guards: tuple[Guard, ...] = ()

    def guarded(self, *guards: Guard) -> "Method":
        return self._replace(guards=tuple(dict.fromkeys((*self.guards, *guards))))

    @property
    def _unguarded(self) -> tuple[str, str]:
        interval, variance = self.interval, self.variance
        if variance is None:
            return interval.name, interval.label
        joined = f"{variance.name}-{interval.name}", f"{variance.label} with {interval.label}"
        return _CUSTOMARY.get((variance.name, interval.name), joined)

    @property
    def name(self) -> str:
        """The name in `Estimate.method`, such as "delong-t+mover"."""
        return "+".join([self._unguarded[0], *(guard.name for guard in self.guards)])

    @property
    def label(self) -> str:
        """The name as it is printed."""
        return " and ".join([self._unguarded[1], *(guard.label for guard in self.guards)])

    @property
    def words(self) -> str:
        """The interval and its variance as part of a sentence, without the guards."""
        return self.interval.words.format(variance=self.variance and self.variance.words)


def describe(opening: str, methods: Iterable[Method | None]) -> list[str]:
    """Return `opening` completed by the methods that were used, then a sentence for each guard."""
    used = [method for method in methods if method is not None]
    if not used:
        return []
    words = "; or ".join(dict.fromkeys(method.words for method in used))
    guards = dict.fromkeys(guard.sentence for method in used for guard in method.guards)
    return [f"{opening} {words}.", *guards]


DELONG = Component("delong", "DeLong", "DeLong's variance (DeLong et al. 1988)")
INFLUENCE = Component("influence", "influence values", "the variance of the influence values")
OBUCHOWSKI = Component(
    "obuchowski",
    "Obuchowski",
    "the variance of the influence values summed within clusters (Obuchowski 1997)",
)
CLUSTERED = Component(
    "cluster",
    "cluster variance",
    "the sum of squares of the clusters' influence values, each class's part divided by one minus "
    "the cluster's share of that class (Obuchowski 1997; Mancl and DeRouen 2001)",
)

_SATTERTHWAITE = (
    "with Satterthwaite's 2V²/(G·s²) degrees of freedom, at most G − 1, where s² is the sample "
    "variance of the G independent units' contributions to the variance V (Pan and Wall 2002)"
)
WALD = Component("wald", "Wald", "the Wald interval on {variance}")
LOGIT = Component("logit", "logit", "the logit interval on {variance}")
LOG = Component("log", "log", "the log interval on {variance}")
STUDENT = Component("t", "Student's t", f"Student's t on {{variance}}, {_SATTERTHWAITE}")
LOGIT_STUDENT = Component(
    "logit-t", "logit t", f"Student's t on the logit scale, on {{variance}}, {_SATTERTHWAITE}"
)
LOG_STUDENT = Component(
    "log-t", "log t", f"Student's t on the log scale, on {{variance}}, {_SATTERTHWAITE}"
)
BCA = Component(
    "bootstrap",
    "bootstrap",
    "the bias-corrected and accelerated bootstrap interval (Efron 1987)",
)
PERCENTILE = Component("bootstrap", "bootstrap", "the percentile bootstrap")
NEWCOMBE = Component("newcombe", "Newcombe", "Newcombe's score interval (Newcombe 2006)")
MOVER = Component(
    "mover",
    "MOVER",
    "the method of variance estimates recovery (MOVER; Zou and Donner 2008) on the intervals of "
    "the two estimates",
)


def expanded(bootstrap: Component) -> Component:
    """Return a bootstrap interval whose quantiles are taken at Student's t in place of z."""
    words = (
        f"{bootstrap.words}, expanded after Hesterberg 2015 by Student's t {_SATTERTHWAITE}, and "
        "by any excess of the corrected standard error over the bootstrap's (rocwise's own "
        "adaptation)"
    )
    return bootstrap._replace(words=words)


def few_events(interval: Component) -> Guard:
    """Return the guard that widens an interval to contain a published small-sample one."""
    return Guard(
        interval.name,
        interval.label,
        f"Where events were few, limits were widened to those of {interval.words} if it reached "
        "further",
    )


HEAVY_ROWS = Guard(
    "heavy-rows",
    "heavy rows",
    "Limits were moved out to allow for heavily weighted observations that the sample may have "
    "missed, in the manner of Fay and Feuer 1997",
)
KISH_CAP = Guard(
    "kish",
    "Kish's cap",
    "The degrees of freedom were capped at Kish's effective number of clusters in either class "
    "less one, or at 2 if that was less",
)
NESTED = Guard(
    "nested",
    "nesting",
    "A MOVER limit of correlated estimates was moved out to its value at a lower level, so that "
    "intervals are nested",
)
