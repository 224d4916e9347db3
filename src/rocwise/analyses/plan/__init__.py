"""The planners of `rw.plan`."""
