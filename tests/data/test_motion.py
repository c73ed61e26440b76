import numpy as np

from helpers import made_up_track
from posefold.body.skeleton import FEET, JOINTS, LANDMARKS, POINTS
from posefold.geometry.rotations import rotation_about


def test_only_known_landmarks_are_points(truth):
    assert (tuple(truth.points), truth.feet, truth.shown_landmarks) == (JOINTS, None, None)
    assert tuple(made_up_track(truth).motion.points) == POINTS
    with_feet = made_up_track(truth, unknown=LANDMARKS[4:]).motion
    assert (tuple(with_feet.points), with_feet.feet.shape) == (JOINTS + FEET, (72, 4, 3))
    assert made_up_track(truth, unknown=["left_toe"]).motion.feet is None


def test_landmarks_are_moved_and_resampled_with_the_joints(truth):
    uneven = made_up_track(truth, unknown=["sacrum"]).motion.timed(1.2 * truth.times)
    points = uneven.moved(rotation_about(np.array([0, 0, 1]), np.pi / 2), 500).even().points
    assert len(points["nose"]) == 86  # 71 frames' time, stretched by 1.2
    assert np.allclose(points["nose"] - points["head"], (0, 250, 0))
    assert "sacrum" not in points
