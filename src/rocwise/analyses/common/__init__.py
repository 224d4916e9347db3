"""What all analyses share: the base of results, estimates, citations and the call."""
