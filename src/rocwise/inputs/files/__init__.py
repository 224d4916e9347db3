"""Files as people really keep them, read strictly: the right numbers, or a message.

A format's module opens a file as a `Table` of raw cells. The readers in `roles` turn those into
columns, by the same rules for every format.
"""

from rocwise.inputs.files.reading import iter_columns, read_columns

__all__ = ["iter_columns", "read_columns"]
