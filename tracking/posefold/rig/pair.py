"""Whether a calibration of two cameras can be believed.

If one is turned towards the other their rays still meet, only at a wrong distance. That shows in the result alone.
"""

import numpy as np

from posefold.body.skeleton import PELVIS
from posefold.data.notices import Notice, NoticeCode
from posefold.data.track import Track

# A floor nearer to the calibration's zero than the first is that zero. Past the second, it was never meant to be.
_FLOOR_MM, _OTHER_ORIGIN_MM = 40.0, 400.0
_HEIGHT_SHARE, _LEAST_TRAVEL_MM = 0.05, 1000.0


def pair_notices(result: Track, stated_height_mm: float | None) -> list[Notice]:
    """Nothing, if the person went about on the calibration's floor, and is as tall as they should be."""
    record, signs = result.record, []
    floor_mm = record["floor_mm"] if max(map(abs, record["up"])) == 1 else np.inf
    if _FLOOR_MM < abs(floor_mm) < _OTHER_ORIGIN_MM:
        signs.append(f"the floor is {abs(floor_mm):.0f} mm {'over' if floor_mm > 0 else 'under'} the calibration's")
    if stated_height_mm and abs(record["body"]["height_mm"] / stated_height_mm - 1) > _HEIGHT_SHARE:
        signs.append(f"the person measures {record['body']['height_mm']} mm, not {stated_height_mm:.0f}")
    if signs:
        text = f"One of the two cameras may have been turned: {', and '.join(signs)}. If so, every distance is wrong."
        return [Notice(NoticeCode.DOUBTFUL_CALIBRATION, f"{text} Calibrate again.")]
    path = result.motion.joints[:, PELVIS]
    if (
        abs(floor_mm) <= _FLOOR_MM
        and np.linalg.norm(np.nanmax(path, axis=0) - np.nanmin(path, axis=0)) > _LEAST_TRAVEL_MM
    ):
        return []
    text = (
        "Distances are unverified: two cameras cannot show that one was turned towards the other, unless the person "
        "walks about on the calibration's floor. A third camera can."
    )
    return [Notice(NoticeCode.NOT_CHECKED, text)]
