"""`Accumulator`: one curve from batches of rows."""
