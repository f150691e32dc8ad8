"""Studies: many runs of crossed settings, and their statistics."""
