"""Means of AUCs over classes, labels and groups."""
