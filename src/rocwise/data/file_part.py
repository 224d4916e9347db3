"""Some rows of a file, such as one centre's, which an analysis takes as its data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from rocwise.core.arrays import Array
from rocwise.data.checks import CheckedColumn
from rocwise.data.column import Columns, FileOptions, ReadAs, Upload


@dataclass(frozen=True, slots=True, eq=False)
class FilePart(Upload):
    """The rows of `file` with these `numbers`, or all of them. `splits` are the columns in use.

    They pick the sheet, and one may number imputations. The file is read once for all its parts,
    which share `tables`. Its columns are checked whole, so that a label means the same in a part
    that lacks another.
    """

    file: Path | Upload
    splits: Sequence[str]
    numbers: Array | None = field(default=None, repr=False)
    tables: dict[object, Columns] = field(default_factory=dict, repr=False)

    def read(self, wanted: Sequence[tuple[str, ReadAs]], options: FileOptions) -> Columns:
        """Return the wanted columns of all rows."""
        from rocwise.data.files.reading import read_columns

        if (key := tuple(wanted)) not in self.tables:
            self.tables[key] = read_columns(self.file, wanted, options, self.splits)
        return self.tables[key]

    def taken(
        self, columns: list[CheckedColumn], table: Columns
    ) -> tuple[list[CheckedColumn], Columns]:
        """Return this part's rows of the checked columns, and of the table that they came from."""
        if self.numbers is None:
            return columns, table
        numbers = table.row_numbers(np.arange(len(columns[0].values)))
        rows = np.flatnonzero(np.isin(numbers, self.numbers))

        def own(column: CheckedColumn) -> CheckedColumn:
            unwanted = column.unwanted and (column.unwanted[0], column.unwanted[1][rows])
            return column.take(rows)._replace(unwanted=unwanted)

        read = [
            replace(
                x,
                values=x.values[rows],
                missing=x.missing if x.missing is None else x.missing[rows],
            )
            for x in table.columns
        ]
        part = replace(table, columns=read, row_numbers=partial(np.take, numbers[rows]))
        return list(map(own, columns)), replace(part, sha256=None)
