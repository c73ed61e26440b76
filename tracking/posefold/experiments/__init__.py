"""The thesis's experiments, on any folder of sequences that have references."""
