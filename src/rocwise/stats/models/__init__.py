"""Fitting classifiers, and judging them on rows that they have not seen."""
