"""What is known of someone before they are tracked."""

from dataclasses import dataclass

from posefold.errors import InputError

HEIGHT_RANGE_MM = (800, 2400)


@dataclass(frozen=True)
class Person:
    """`lengths_mm` and `sizes_mm` are a fitted Body's, as a run records them, and `shape_mm` a jointed one's.

    The lengths are then kept, so that trials can be compared. The sizes are only a start, since clothes change.
    """

    height_mm: float | None = None
    lengths_mm: list[float] | None = None
    sizes_mm: list[list[float]] | None = None
    shape_mm: dict[str, float] | None = None

    def __post_init__(self) -> None:
        if self.height_mm is not None and not HEIGHT_RANGE_MM[0] <= self.height_mm <= HEIGHT_RANGE_MM[1]:
            raise InputError(f"{self.height_mm:g} mm is not a person's height. Give it in millimetres, as in 1750.")


ANYONE = Person()
