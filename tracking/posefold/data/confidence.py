"""A point's confidence, and the error that it stands for."""

import numpy as np

from posefold.arrays import Array

_HALF_CONFIDENCE_MM = 50.0
UNSEEN_CONFIDENCE = 0.25  # a point under this is a guess, which gives no angle and no measure


def confidence_of(expected_error_mm: Array) -> Array:
    """0 in a gap."""
    return np.nan_to_num(1 / (1 + (expected_error_mm / _HALF_CONFIDENCE_MM) ** 2))


def expected_error_of(confidence: Array) -> Array:
    """In millimetres."""
    return _HALF_CONFIDENCE_MM * np.sqrt(1 / np.clip(confidence, 1e-6, 1) - 1)
