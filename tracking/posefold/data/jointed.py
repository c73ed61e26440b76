"""What a run of the jointed body keeps beside its points."""

from dataclasses import dataclass

from posefold.arrays import Array
from posefold.data.observations import ObservationStore


@dataclass(frozen=True, eq=False)
class JointedMotion:
    """`poses` is (frames, DOFS), with NaN in gaps. A re-track fits them to the same `observations` again."""

    poses: Array
    observations: ObservationStore
