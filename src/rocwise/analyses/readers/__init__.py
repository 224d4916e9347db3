"""Multi-reader, multi-case studies, and their planning."""
