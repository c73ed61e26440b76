"""What the torus method finds, beside the poses."""

import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np

from posefold.arrays import Array
from posefold.errors import InputError

FIGURE_SHAPE = (48, 40)
TRAJECTORY_FILE = "torus.npz"


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One entry a frame, NaN in a gap. The view and the silhouettes are the first camera's.

    `cycles` is each action's poses by phase, and `cycle_of_frame` indexes it. `pixels` is (frames, cameras, 15, 2):
    the joints in each camera's footage. `silhouettes` is (frames, 2, *FIGURE_SHAPE) of int8: the observed and the
    synthesised signed distances.
    """

    view_deg: Array
    phase: Array
    cycles: Array
    cycle_of_frame: Array
    pixels: Array
    silhouettes: Array

    def save(self, folder: Path) -> None:
        np.savez_compressed(folder / TRAJECTORY_FILE, allow_pickle=False, **vars(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / TRAJECTORY_FILE
        try:
            with np.load(path, allow_pickle=False) as stored:
                return cls(**{field.name: stored[field.name] for field in fields(cls)})
        except (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error) as error:
            raise InputError(f"{path}: is missing or damaged ({error}). Track the sequence again.") from error
