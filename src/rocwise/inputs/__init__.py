"""Arrays, frames, files and engines, turned into checked columns and counts."""
