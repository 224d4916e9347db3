"""From influence values to intervals and tests: the recipe, its guards, and resampling."""
