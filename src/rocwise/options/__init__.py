"""Each option, declared once: its name, label, kind, help, default and check.

Those that several analyses share are here, by topic. One that a single analysis takes stands in
that analysis's `declaration.py`. Nothing here imports NumPy, so that help starts at once.
"""
