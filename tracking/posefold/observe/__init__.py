"""Silhouettes, the visual hull, and the scores of a pose on them."""
