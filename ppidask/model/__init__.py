"""Models: from features to one score per pair, and the reasons for it."""
