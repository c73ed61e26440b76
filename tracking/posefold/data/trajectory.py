"""What the torus method finds, beside the poses."""

from dataclasses import dataclass

from posefold.arrays import Array

FIGURE_SHAPE = (48, 40)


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
