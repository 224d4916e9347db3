"""Pure functions on arrays: each formula once, with its paper."""
