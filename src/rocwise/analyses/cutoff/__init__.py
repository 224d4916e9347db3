"""The 2×2 table of a cutoff, choosing one, and validating the choice."""
