"""`analyze`: curves, cutoffs and comparisons joined into one study."""
