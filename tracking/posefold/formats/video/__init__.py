"""Footage: video files, image folders and depth."""
