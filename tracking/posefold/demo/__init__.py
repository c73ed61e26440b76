"""Synthetic sequences that Posefold renders itself."""
