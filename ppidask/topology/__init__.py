"""Scores that a network gives its own pairs. `methods` lists them by name."""
