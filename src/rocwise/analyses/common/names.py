"""The names that columns and labels are printed under."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rocwise.core.errors import InputError, listing
from rocwise.data.account import REASON
from rocwise.data.names import name_key
from rocwise.data.request import DESIGN
from rocwise.samples.sample import Sample

_BASE = r"(?:[fpnµμumcdk]?(?:g|mol|[lL]|m|s|I?U|Eq|Pa|Hz|V)|min|h|d|day|cells|copies|10\S*)[23²³]?"
# What is not plainly a unit, such as an abbreviation, stays part of the name.
_WITH_UNIT = re.compile(
    rf"(.+?)\s*[(\[]({_BASE}(?:/(?:[\d.]+ ?)?{_BASE})+|[nµμumck][gm][23²³]?|[mf][lLs]|%"
    r"|°[CF]|mm ?Hg|kPa|bpm|years|months|weeks|days|hours|points)[)\]]"
)


@dataclass(frozen=True)
class Names:
    """`columns` has the full name of a column, and `labels` that of a label in a column."""

    columns: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[tuple[str, str], str] = field(default_factory=dict)
    _units: Mapping[str, tuple[str, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Mapping[str, str], in_use: Mapping[str, Collection[str]]) -> "Names":
        """Match each key to a column in use, to one of their labels, or to `column:label`."""
        columns: dict[str, str] = {}
        labels: dict[tuple[str, str], str] = {}
        pairs = [(column, label) for column, own in in_use.items() for label in own]
        for key, name in given.items():
            wanted = name_key(key)
            named = [key] if key in in_use else [x for x in in_use if name_key(x) == wanted]
            found = [x for x in pairs if wanted in (name_key(x[1]), name_key(":".join(x)))]
            if named:
                columns |= dict.fromkeys(named, name)
            elif len(found) == 1:
                labels[found[0]] = name
            elif found:
                raise InputError(
                    f"`names` has {key!r}, which is a label of several columns. Write "
                    f"{' or '.join(repr(':'.join(each)) for each in found)}.",
                    "names",
                )
            else:
                known = listing(map(repr, [*in_use, *(label for _, label in pairs)]), 30)
                raise InputError(
                    f"`names` has {key!r}, but the columns and labels in use are {known}.", "names"
                )
        printed = Counter(columns.get(column, column) for column in in_use)
        for name in (name for name in columns.values() if printed[name] > 1):
            raise InputError(f"`names` calls two columns {name!r}. Give each its own.", "names")
        split = {key: x for key, name in columns.items() if (x := _WITH_UNIT.fullmatch(name))}
        printed.update(match[1] for match in split.values())
        units = {key: (x[1], x[2]) for key, x in split.items() if printed[x[1]] == 1}
        return cls(columns, labels, units)

    def heading(self, column: str) -> str:
        """Return the name with any unit, such as "CRP (mg/L)"."""
        return self.columns.get(column, column)

    def short(self, column: str) -> str:
        """Return the name without its unit."""
        return self._units[column][0] if column in self._units else self.heading(column)

    def unit(self, column: str) -> str:
        return self._units[column][1] if column in self._units else ""

    def label(self, column: str, label: str) -> str:
        return self.labels.get((column, label), label)

    def of_any(self, name: str) -> str:
        """Return the short name of a column or, failing that, of a label in any column."""
        own = (x for (_, label), x in self.labels.items() if label == name)
        return self.short(name) if name in self.columns else next(own, name)

    def sample(self, sample: Sample) -> Sample:
        """Return a sample that describes itself by these names."""
        design: Any = {x: self.short(column) for x in DESIGN if (column := getattr(sample, x))}
        dropped = (replace(x, reason=self.in_reason(x.reason, "is")) for x in sample.exclusions)
        return replace(
            sample,
            truth=self.short(sample.truth),
            positive=self.label(sample.truth, sample.positive),
            negative=self.label(sample.truth, sample.negative),
            exclusions=tuple(dropped),
            **design,
        )

    def in_reason(self, reason: str, verb: str = "was") -> str:
        """Return why rows were left out, such as "crp is missing", as a manuscript says it."""
        if (parts := REASON.fullmatch(reason)) is None:
            return reason
        return f"{self.short(parts['column'])} {verb} {parts['state']}"
