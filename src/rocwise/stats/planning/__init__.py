"""Study planning: what groups of given sizes achieve, and the smallest that meet an aim."""
