"""What a search stage may ask of an observation, whatever its kind."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from posefold.arrays import Array


class Score(Protocol):
    """One frame's observation function, for one body. Higher is better, and the range is 0 to 1."""

    def total(self, poses: Array) -> Array:
        """The score of each pose in (N, 15, 3)."""

    def by_part(self, pose: Array) -> Array:
        """A score for each bone's part, (12,); NaN where it has no say. The two girdles share the spine's."""


@dataclass(frozen=True)
class Mixed:
    """The weighted mean of two scores (the thesis, equation 5.17)."""

    first: Score
    second: Score
    second_weight: float

    def total(self, poses: Array) -> Array:
        return (1 - self.second_weight) * self.first.total(poses) + self.second_weight * self.second.total(poses)

    def by_part(self, pose: Array) -> Array:
        first = self.first.by_part(pose)
        return first + self.second_weight * np.nan_to_num(self.second.by_part(pose) - first)
