"""Cameras, rays and small vector helpers."""
