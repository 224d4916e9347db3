"""Predicted risks against outcomes: each measure, with the influence of each row on it."""
