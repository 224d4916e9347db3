"""Notes on a result. A plain string informs; a `Caution` says that the result may be wrong."""

from collections.abc import Iterable

_MOST_NOTES = 30


class Caution(str):
    """A note that a screen shows before any number."""

    __slots__ = ()


class BelowChance(Caution):
    """That an AUC is under 0.5, which in a small subgroup is often chance."""

    __slots__ = ()


def reworded(note: str, text: str) -> str:
    """Return `text` as a note of the same kind."""
    return type(note)(text)


def about(subject: str, note: str) -> str:
    """Return a note that starts with whom it is about, such as a group."""
    return reworded(note, f"{subject}: {note}")


def capped(notes: Iterable[str]) -> tuple[str, ...]:
    """Return distinct notes, cut off where there would be too many to read. It keeps cautions."""
    distinct = list(dict.fromkeys(notes))
    if len(distinct) <= _MOST_NOTES:
        return tuple(distinct)
    kept = sorted(distinct, key=lambda note: not isinstance(note, Caution))[:_MOST_NOTES]
    rest = f"{len(distinct) - _MOST_NOTES:,} more notes are with their curves, pairs and groups."
    return (*(note for note in distinct if note in kept), rest)
