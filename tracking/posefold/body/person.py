"""What is known of someone before they are tracked."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Person:
    """`lengths_mm` and `sizes_mm` are a fitted Body's, as a run records them.

    The lengths are then kept, so that trials can be compared. The sizes are only a start, since clothes change.
    """

    height_mm: float | None = None
    lengths_mm: list[float] | None = None
    sizes_mm: list[list[float]] | None = None


ANYONE = Person()
HEIGHT_RANGE_MM = (800, 2400)
