"""Estimates of one measure for several scores or groups, and their pairs, for any analysis."""
