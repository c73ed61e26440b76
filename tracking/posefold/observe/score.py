"""What a search stage may ask of an observation, whatever its kind."""

from typing import Protocol

from posefold.arrays import Array


class Score(Protocol):
    """One frame's observation function, for one body. Higher is better, and the range is 0 to 1."""

    def total(self, poses: Array) -> Array:
        """The score of each pose in (N, 15, 3)."""

    def by_part(self, pose: Array) -> Array:
        """A score for each bone's part of the body, (12,). The two girdles share the spine's."""
