"""Measures and filters on finished tracks."""
