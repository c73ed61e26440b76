"""Arrays (frames, names, ...) in which a name that is not known has a column of NaN."""

from collections.abc import Mapping, Sequence

import numpy as np

from posefold.arrays import Array


def known_columns(values: Array | None, names: Sequence[str]) -> dict[str, Array]:
    """By name, without those that are NaN throughout."""
    if values is None:
        return {}
    return {
        name: column for name, column in zip(names, values.swapaxes(0, 1), strict=True) if np.isfinite(column).any()
    }


def stacked_columns(columns: Mapping[str, Array], names: Sequence[str]) -> Array | None:
    """The inverse of `known_columns`: NaN for the names that it lacks, or None if it lacks them all."""
    present = [columns[name] for name in names if name in columns]
    if not present:
        return None
    unknown = np.full(present[0].shape, np.nan)
    return np.stack([columns.get(name, unknown) for name in names], axis=1)
