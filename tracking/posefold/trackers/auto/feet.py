"""The feet, as a Track's landmarks."""

from posefold.arrays import Array
from posefold.body.skeleton import ANKLE_OF_FOOT, FEET, LANDMARKS, SHOWN_LANDMARKS
from posefold.data.columns import known_columns, stacked_columns


def feet_as_landmarks(feet: Array | None) -> Array | None:
    return stacked_columns(known_columns(feet, FEET), LANDMARKS)


def feet_confidence(joint_confidence: Array | None) -> Array | None:
    """Each has its ankle's."""
    if joint_confidence is None:
        return None
    return stacked_columns(known_columns(joint_confidence[:, ANKLE_OF_FOOT], FEET), SHOWN_LANDMARKS)
