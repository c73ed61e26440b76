"""Markerless 3D human motion capture. Units are millimetres, seconds and radians; frames count from 0."""

__version__ = "0.3.0"
