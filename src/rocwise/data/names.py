"""The rules that all tables share: which column a name means, and which words mean missing."""

import difflib
import unicodedata
from collections.abc import Collection, Sequence

from rocwise.core.errors import InputError, listing
from rocwise.core.folding import fold, fold_text

# Casefolded. "None" and "-" are left out, because each is often a class or a grade.
# SPSS exports a missing value to Excel as #NULL!.
MISSING_WORDS = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "#null!", "."})
# The group of the rows that lack `by`. It comes last, and is in no comparison between groups.
NO_GROUP = "(missing)"
# Stands for the label of the censored, where there are none.
NOBODY = "none"
# The label of blank cells, where a class is named by it or by "".
BLANK = "(blank)"


def name_key(name: str) -> str:
    """Return what is left of a name without letter case, spaces and invisible marks."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")


def named_after(labels: Collection[str], columns: Collection[str]) -> dict[str, str]:
    """Return the label that each column is named after: cat for p_cat, and dog for p_dog.

    Every label must have a column, with the same text around it. Empty unless exactly one such
    pattern exists. A column that fits the pattern is included even if no label is its own.
    """
    keys, texts = list(map(fold, labels)), {fold_text(name): name for name in columns}
    patterns = {
        (text[:at], text[at + len(key) :])
        for key in keys[:1]
        for text in texts
        for at in range(len(text))
        if text.startswith(key, at)
    }
    complete = [(a, b) for a, b in patterns if all(a + key + b in texts for key in keys)]
    if ("", "") in complete:
        return {name: name for name in columns}
    if len(complete) != 1:
        return {}
    [(before, after)], spelled = complete, dict(zip(keys, labels, strict=True))
    inner = {
        name: text[len(before) : len(text) - len(after)]
        for text, name in texts.items()
        if text.startswith(before) and text[len(before) :].endswith(after)
    }
    return {name: spelled.get(key, key) for name, key in inner.items() if key}


def find_column(name: str, available: Sequence[str]) -> str:
    """Return the one column that `name` means."""
    first, *twins = find_places(name, available)
    if twins or available.count(available[first]) > 1:
        raise twins_error(available[first] if not twins else name, available, by_place=False)
    return available[first]


def twins_error(name: str, available: Sequence[str], *, by_place: bool = True) -> InputError:
    places = find_places(name, available)
    found = listing(f"{available[at]!r} (column {at + 1})" for at in places)
    pick = f", or pick one as 'column {places[0] + 1}'" if by_place else ""
    return InputError(
        f"The name {name!r} fits more than one column: {found}. Give each its own name{pick}."
    )


def find_places(name: str, available: Sequence[str]) -> list[int]:
    """Return the columns that `name` means: itself, or the same but for letter case and spaces.

    "column 2" picks the second column, if its name is not its own.
    """
    if places := [at for at, each in enumerate(available) if each == name]:
        return places
    keys, key = list(map(name_key, available)), name_key(name)
    if places := [at for at, each in enumerate(keys) if each == key]:
        return places
    by_place = {f"column{at + 1}": at for at, each in enumerate(keys) if each}
    if key in by_place and keys.count(keys[by_place[key]]) > 1:
        return [by_place[key]]
    named = {name_key(each): each for each in available if name_key(each)}
    nearest = difflib.get_close_matches(name_key(name), named, n=1)
    hint = f" Did you mean {named[nearest[0]]!r}?" if nearest else ""
    columns = listing(map(repr, named.values()), 30)
    raise InputError(f"There is no column {name!r}.{hint} The columns are {columns}.")
