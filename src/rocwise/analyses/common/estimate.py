"""An estimate with its interval, and a test with its p-value."""

from dataclasses import dataclass, field

from rocwise.analyses.common.result import INTERNAL, Result
from rocwise.document import Document, Facts, Interval, PValue, Section
from rocwise.render.text import UNDEFINED, interval
from rocwise.stats.inference.method import Method
from rocwise.stats.inference.normal import critical_value
from rocwise.stats.inference.recipe import Limits, Term
from rocwise.stats.inference.settling import growth_of_limits, growth_of_term


def percent(share: float) -> str:
    """Return a level such as 0.95 as '95%'."""
    return f"{share * 100:.10g}%"


@dataclass(frozen=True, repr=False)
class Estimate(Result):
    """A value with its confidence interval.

    Attributes
    ----------
    value, low, high
        The estimate and its limits.
    se
        The standard error on the scale of `value`, with the corrections that the interval has.
        None where it has none.
    level
        The confidence level.
    method
        The method that was really used. After a `+` come the guards that moved a limit.
    notes
        What a reader should know about this estimate.
    """

    value: float
    low: float
    high: float
    se: float | None
    level: float
    method: str
    notes: tuple[str, ...] = ()
    how: Method | None = field(default=None, kw_only=True, compare=False, metadata=INTERNAL)
    # What gives its limits in a larger sample, where that is kept.
    term: Term | None = field(default=None, kw_only=True, compare=False, metadata=INTERNAL)

    @staticmethod
    def of(found: Term, level: float, notes: tuple[str, ...] = ()) -> "Estimate":
        """Return an estimate of `stats/` with its interval at `level`."""
        z, se = critical_value(level), found.uncertainty.se
        return Estimate.by(found.how(z), found.value, found.limits(z), se, level, notes)

    @staticmethod
    def by(
        how: Method,
        value: float,
        limits: Limits,
        se: float | None,
        level: float,
        notes: tuple[str, ...] = (),
    ) -> "Estimate":
        # No docstring, so that the reference leaves out this internal constructor.
        return Estimate(value, *limits, se, level, how.name, notes, how=how)

    @property
    def method_label(self) -> str:
        """The method as it is printed."""
        return self.method if self.how is None else self.how.label

    def growth_to_settle(self, bound: float, scale: str = "identity") -> float | None:
        """Return how many times larger a study would likely put the interval clear of `bound`."""
        if self.term is not None:
            return growth_of_term(self.term, bound, self.level)
        return growth_of_limits(self.value, (self.low, self.high), bound, self.level, scale)

    def __float__(self) -> float:
        return float(self.value)

    def to_cell(self, decimals: int = 3) -> Interval:
        return Interval(self.value, self.low, self.high, decimals)

    def to_document(self) -> Document:
        facts = Facts(
            [(with_interval("Estimate", self.level), self.to_cell(6)), ("Method", self.method)]
        )
        return Document(title="", sections=[Section("", [facts])], notes=self.notes)


@dataclass(frozen=True, repr=False)
class BareEstimate(Result):
    """A value whose interval cannot exist. It has the attributes of `Estimate`, mostly None."""

    value: float
    low: None = None
    high: None = None
    se: None = None
    level: None = None
    method: None = None
    notes: tuple[str, ...] = ()
    how: None = field(default=None, kw_only=True, metadata=INTERNAL)

    def __float__(self) -> float:
        return float(self.value)

    def to_cell(self, decimals: int = 3) -> Interval:
        return Interval(self.value, None, None, decimals)

    def to_document(self) -> Document:
        facts = Facts([("Estimate", self.to_cell(6))])
        return Document(title="", sections=[Section("", [facts])], notes=self.notes)


def cell_of(estimate: Estimate | BareEstimate | None) -> Interval | None:
    return None if estimate is None else estimate.to_cell()


def text_of(estimate: Estimate | BareEstimate | None, *, labelled: bool = False) -> str:
    """Return an estimate for a sentence. If `labelled`, its limits follow such as "95% CI"."""
    if estimate is None:
        return UNDEFINED
    label = f"{percent(estimate.level)} CI " if labelled and estimate.level else ""
    return interval(estimate.to_cell(), before=label)


def with_interval(name: str, level: float) -> str:
    """Return a heading such as 'AUC (95% CI)'."""
    return f"{name} ({percent(level)} CI)"


@dataclass(frozen=True, repr=False)
class Test(Result):
    """A hypothesis test.

    Attributes
    ----------
    statistic
        A signed z, or a chi-square when `df` is set. None, like `p_value`, when undefined.
    p_value
        Never 0: a value too small for a float is reported as 2.2e-308.
    method
        The method that was really used.
    hypothesis
        The null hypothesis and the alternative, in words.
    """

    __test__ = False  # Tells pytest that users' imports of this name are not test classes.

    statistic: float | None
    p_value: float | None
    method: str
    hypothesis: str = ""
    df: int | None = None
    notes: tuple[str, ...] = ()
    how: Method | None = field(default=None, kw_only=True, compare=False, metadata=INTERNAL)

    def to_facts(self) -> Facts:
        name = "z" if self.df is None else f"Chi-square ({self.df} df)"
        return Facts(
            [
                ("Hypothesis", self.hypothesis),
                (name, self.statistic),
                ("p", PValue(self.p_value)),
                ("Method", self.method),
            ]
        )

    def to_document(self) -> Document:
        return Document(title="", sections=[Section("", [self.to_facts()])], notes=self.notes)
