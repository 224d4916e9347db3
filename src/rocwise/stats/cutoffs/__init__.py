"""Choosing a cutoff, the measures of its 2×2 table, and their differences."""
