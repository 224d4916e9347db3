"""What a study shows: the parts of a manuscript, and a supplement."""
