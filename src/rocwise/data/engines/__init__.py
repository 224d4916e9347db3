"""Rows that stay outside memory: lazy frames, folders, and files that are too large to load.

The rows are read once, checked, and stored in *parts*. Each part is then sorted and cut into
*blocks*, one for each range of scores, and the blocks of a range are merged. An `Engine` only
keeps and moves these pieces, so every rule and formula is the same on one machine and on Spark.
"""
