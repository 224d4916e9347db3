"""Counts, sorting, threads and errors: what every layer shares."""
