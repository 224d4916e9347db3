"""Files as people really keep them, read strictly: the right numbers, or a message.

A format's module opens a file as a `RawTable` of raw cells. The `readers` turn those into
columns, by the same rules for every format.
"""
