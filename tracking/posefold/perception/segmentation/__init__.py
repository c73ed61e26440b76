"""Telling the person from the background in one camera."""
