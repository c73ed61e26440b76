"""A run's body, to and from its record."""

import numpy as np

from posefold.body.proportions import height_of
from posefold.body.shape import Body
from posefold.body.skeleton import bone_lengths
from posefold.data.record import BodyRecord
from posefold.data.track import Track


def body_record(body: Body) -> BodyRecord:
    return {
        "height_mm": round(height_of(body.lengths)),
        "lengths_mm": body.lengths.round(1).tolist(),
        "sizes_mm": body.sizes.round(1).tolist(),
    }


def body_of(track: Track) -> Body:
    """An average build on its bones, if it fitted none."""
    if recorded := track.record.get("body"):
        return Body(np.array(recorded["lengths_mm"], float), np.array(recorded["sizes_mm"], float))
    return Body.average(bone_lengths(track.motion.joints))
