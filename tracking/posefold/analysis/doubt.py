"""The stretches of a run that a reviewer should look at."""

import numpy as np

from posefold.arrays import Array
from posefold.data.stretches import stretches
from posefold.data.track import Track

# A run's confidence depends on its method and its footage, so each is held to its own usual one.
_LOW_SHARE = 0.8
_LARGE_MISS_MM, _LARGE_MISS_SHARE = (100.0, 250.0), 2.5
_SHORTEST_S, _BRIDGED_S = 0.05, 0.2


def doubtful_stretches(track: Track, reference: Array) -> list[slice]:
    """Gaps, dips in the least sure point's confidence, and joints far from the `reference` poses, where it has any."""
    seen = track.confidence > 0
    surety = np.fmin.reduce(list(track.point_confidence.values()) or [track.confidence])
    doubtful = ~seen | (surety < _LOW_SHARE * np.median(surety[seen] if seen.any() else 0))
    misses = np.nan_to_num(np.linalg.norm(track.motion.joints - reference, axis=2), nan=-1).max(axis=1)
    if misses.max() > 0:
        doubtful |= misses > np.clip(_LARGE_MISS_SHARE * np.percentile(misses[misses >= 0], 25), *_LARGE_MISS_MM)
    found = stretches(doubtful, bridging=round(_BRIDGED_S * track.motion.fps))
    return [frames for frames in found if frames.stop - frames.start >= _SHORTEST_S * track.motion.fps]
