"""Synthetic studies whose truth is known. Each module lists its `PARTS`; see `standard.py`."""
