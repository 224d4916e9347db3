"""Rows of readings, checked and laid out as blocks in which every reader read every case."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rocwise.analyses.common.names import Names
from rocwise.analyses.readers.declaration import MOST_READERS
from rocwise.core.arrays import Array
from rocwise.core.errors import InputError, UndefinedError, counted, listing
from rocwise.core.folding import fold
from rocwise.core.scale import Scale
from rocwise.data.codes import dense_codes
from rocwise.data.labels import shown
from rocwise.data.rows import CheckedRows
from rocwise.samples.sample import Sample
from rocwise.stats.readers import Block

MOST_MODALITIES = 20
# The name of the one modality of a study that names none.
ONLY_MODALITY = "readers"


@dataclass(frozen=True, eq=False)
class Design:
    """Who read what. The `blocks` hold keys, with the `readers` in their order.

    Their arms are the `modalities`, and then the `algorithm`: once, or once for each modality.
    """

    blocks: tuple[Block, ...]
    readers: tuple[str, ...]
    modalities: tuple[str, ...]
    standalone: str
    score: str
    reader_column: str
    modality_column: str
    scale: Scale
    sample: Sample

    def named(self, names: Names) -> "Design":
        """Return the design with its columns and labels as they are printed."""
        design = replace(
            self,
            readers=tuple(names.label(self.reader_column, x) for x in self.readers),
            modalities=tuple(names.label(self.modality_column, x) for x in self.modalities),
            standalone=names.label(self.reader_column, self.standalone),
            score=names.short(self.score),
            sample=names.sample(self.sample),
        )
        for own, printed in ((self.readers, design.readers), (self.arms, design.arms)):
            if len(set(printed)) < len(set(own)):
                raise InputError(
                    "`names` gives two readers or modalities one name. Give each its own.", "names"
                )
        return design

    @property
    def algorithm(self) -> tuple[str, ...]:
        count = len(self.blocks[0].positives) - len(self.modalities)
        if count > 1:
            return tuple(f"{self.standalone} ({each})" for each in self.modalities)
        return (self.standalone,) if count else ()

    @property
    def panels(self) -> tuple[str, ...]:
        """The readers with each modality, as they are named against an algorithm."""
        if len(self.modalities) == 1:
            return (ONLY_MODALITY,)
        return tuple(f"{ONLY_MODALITY} ({each})" for each in self.modalities)

    @property
    def arms(self) -> tuple[str, ...]:
        return self.modalities + self.algorithm

    @property
    def sizes(self) -> tuple[int, int]:
        m, n = map(sum, zip(*(block.sizes for block in self.blocks), strict=True))
        return m, n

    @property
    def sizes_by_reader(self) -> list[tuple[int, int]]:
        return [block.sizes for block in self.blocks for _ in range(block.n_readers)]

    @property
    def main_arms(self) -> Sequence[int]:
        """The arms of the overall test: the modalities or, if there is one, it and an algorithm."""
        return range(len(self.modalities if self.modalities[1:] else self.arms))


def place_of(label: Any, labels: Sequence[str], option: str, what: str) -> int:
    """Return which of the labels an option names."""
    folded = list(map(fold, labels))
    if fold(label) not in folded:
        raise InputError(
            f"`{option}` is {label!r}, but the {what} are {listing(map(repr, labels))}. Set it to "
            "one of them.",
            option,
        )
    return folded.index(fold(label))


class _Readings(NamedTuple):
    """Some of the `rows`, at the positions `at`, with their codes."""

    rows: CheckedRows
    at: Array
    reader: Array
    case: Array
    modality: Array

    def take(self, chosen: Array) -> "_Readings":
        return _Readings(self.rows, *(each[chosen] for each in self[1:]))

    def name(self, option: str, code: int) -> str:
        if option == "modality" and not self.rows.several(option):
            return ONLY_MODALITY
        return shown((self.rows[option].labels or ())[code])

    def cell(self, case: int, modality: int) -> str:
        named = self.rows.several("modality")
        under = f" with modality {self.name('modality', modality)!r}" if named else ""
        return f"case {self.name('case', case)!r}{under}"

    def number(self, row: int) -> int:
        return int(self.rows.numbers(self.at[[row]])[0])

    def gap(self, reader: int, case: int, modality: int) -> InputError:
        return InputError(
            f"Reader {self.name('reader', reader)!r} has no reading of "
            f"{self.cell(case, modality)}. Every reader must read every case with every modality, "
            "or each block of readers its own cases. Add the reading, or leave out that case or "
            "reader.",
            "reader",
        )

    def truths(self) -> Array:
        """Return the truth of each case."""
        outcome, truths = self.rows["truth"], np.zeros(self.case.max() + 1, dtype=bool)
        truths[self.case] = outcome.values
        if (differs := truths[self.case] != outcome.values).any():
            case = self.case[differs.argmax()]
            found = (
                f"{self.name('truth', int(outcome.values[row]))!r} for reader "
                f"{self.name('reader', self.reader[row])!r} (row {self.number(row)})"
                for row in (int(differs.argmax()), int((~differs & (self.case == case)).argmax()))
            )
            raise InputError(
                f"Case {self.name('case', case)!r} has two truths: {outcome.name} is "
                f"{' and '.join(found)}. Correct one, or give different cases different names.",
                "case",
            )
        return truths

    def blocks(self, n_readers: int, n_cases: int) -> tuple[Array, Array]:
        """Return the block of each reader and of each case, named by its first reader."""
        of_case, of_reader = np.full(n_cases, n_readers), np.full(n_readers, n_readers)
        np.minimum.at(of_case, self.case, self.reader)
        firsts = of_case[self.case]
        np.minimum.at(of_reader, self.reader, firsts)
        if (astray := firsts != of_reader[self.reader]).any():
            row = astray.argmax()
            raise self.gap(of_reader[self.reader[row]], self.case[row], self.modality[row])
        if (unread := of_case == n_readers).any():
            raise self.gap(self.reader[0], int(unread.argmax()), self.modality[0])
        return of_reader, of_case

    def in_order(self, keys: Array, of_reader: Array, of_case: Array, case_place: Array) -> Array:
        """Return the keys by block, reader, modality and case, unless one is doubled or lacking."""
        modalities, modality = dense_codes(self.modality)
        reader_place = of_reader.argsort(kind="stable").argsort()
        cells = (reader_place[self.reader] * len(modalities) + modality) * len(of_case)
        distinct, places = dense_codes(cells + case_place[self.case])
        if len(distinct) < len(places):
            twice = (places == places[(np.bincount(places)[places] > 1).argmax()]).nonzero()[0]
            row = twice[0]
            raise InputError(
                f"Reader {self.name('reader', self.reader[row])!r} has {len(twice):,} readings of "
                f"{self.cell(self.case[row], self.modality[row])} (rows "
                f"{listing(self.rows.numbers(self.at[twice[:10]]))}). Keep one or, if they were "
                "read in different ways, tell them apart in `modality`.",
                "modality",
            )
        due = np.bincount(of_case, minlength=len(of_reader) + 1)[of_reader] * len(modalities)
        done = np.bincount(self.reader, minlength=len(due))
        if (short := (done > 0) & (done < due)).any():
            reader = int(short.argmax())
            lacking = np.tile(of_case == of_reader[reader], (len(modalities), 1))
            lacking[modality[self.reader == reader], self.case[self.reader == reader]] = False
            which, case = np.argwhere(lacking)[0]
            raise self.gap(reader, case, modalities[which])
        ordered = np.empty(len(places), keys.dtype)
        ordered[places] = keys[self.at]
        return ordered


def _all_readings(rows: CheckedRows) -> _Readings:
    if not rows.n_rows:
        raise UndefinedError("There are no readings to analyse. Give one row for each.")
    for option, most in (("reader", MOST_READERS), ("modality", MOST_MODALITIES)):
        for column in rows.several(option).values():
            if (count := len(column.labels or ())) > most:
                raise InputError(
                    f"`{option}` is {column.name}, which has {count:,} distinct values, and the "
                    f"limit is {most:,}. Check that it is the right column.",
                    option,
                )
    at = np.arange(rows.n_rows)
    modality = rows["modality"].values if rows.several("modality") else np.zeros_like(at)
    return _Readings(rows, at, rows["reader"].values, rows["case"].values, modality)


def _algorithm_arms(name: str, algorithm: _Readings, modalities: Array) -> int:
    """Count the algorithm's arms: it has one set of readings, or one for each modality."""
    own = np.unique(algorithm.modality)
    names = [algorithm.name("modality", each) for each in own]
    if len(own) > 1 and not np.array_equal(own, modalities):
        raise InputError(
            f"The algorithm {name!r} has readings with {listing(map(repr, names))}. Give it one "
            "reading of each case, or one with each of the readers' modalities.",
            "standalone",
        )
    return len(own)


def lay_out(rows: CheckedRows, standalone: Any) -> Design:
    """Return the design of the analysed rows."""
    people, score, outcome = _all_readings(rows), rows["score"], rows["truth"]
    names, truths, algorithm = list(rows["reader"].labels or ()), people.truths(), None
    if standalone is not None:
        is_algorithm = people.reader == place_of(standalone, names, "standalone", "readers")
        algorithm, people = people.take(is_algorithm), people.take(~is_algorithm)
    readers = dense_codes(people.reader)[0]
    if len(readers) < 2:
        besides = "" if algorithm is None else " besides the algorithm"
        raise UndefinedError(
            f"There {'is one reader' if len(readers) else 'are no readers'}{besides}, and a "
            "reader study needs two or more. For one reader, compare the ratings as scores.",
            "reader",
        )
    of_reader, of_case = people.blocks(len(names), len(truths))
    case_order = np.lexsort((~truths, of_case))
    case_place, keys = case_order.argsort(), score.scale.to_keys(score.values.copy())
    ordered = people.in_order(keys, of_reader, of_case, case_place)
    modalities = dense_codes(people.modality)[0]
    alone, n_arms, name = keys[:0], 0, ""
    if algorithm is not None:
        name = names[algorithm.reader[0]]
        n_arms = _algorithm_arms(name, algorithm, modalities)
        alone = algorithm.in_order(keys, 0 * of_reader, 0 * of_case, case_place)
    alone, blocks = alone.reshape(n_arms, 1, len(truths)), []
    for first in np.unique(of_case):
        cases, n = truths[of_case == first], int((of_reader == first).sum())
        read, ordered = np.split(ordered, [n * len(modalities) * len(cases)])
        beside, alone = np.split(alone, [len(cases)], axis=-1)
        by_arm = read.reshape(n, len(modalities), -1).swapaxes(0, 1)
        by_arm = np.concatenate([by_arm, beside.repeat(n, axis=1)])
        blocks.append(Block(*np.split(by_arm, [cases.sum()], axis=-1)))
    negative, positive = outcome.labels or ()
    return Design(
        tuple(blocks),
        tuple(names[at] for at in readers[of_reader[readers].argsort(kind="stable")]),
        tuple(people.name("modality", each) for each in modalities),
        name,
        score.name,
        rows["reader"].name,
        rows["modality"].name if rows.several("modality") else "",
        score.scale,
        Sample.of(rows.account, outcome.name, positive, negative),
    )


def require_cases(design: Design, classes: Sequence[int]) -> None:
    """Refuse a block with too few cases for a variance, among its positives (0) or negatives."""
    first = 0
    for block in design.blocks:
        for which in classes:
            if block.sizes[which] < 2:
                cases = counted(block.sizes[which], ("positive case", "negative case")[which])
                raise UndefinedError(
                    f"Reader {design.readers[first]!r} read {cases}, and a variance needs two or "
                    "more. Check that `case` and `reader` name the right columns.",
                    "case",
                )
        first += block.n_readers
