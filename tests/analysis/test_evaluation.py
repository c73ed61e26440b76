import numpy as np
import pytest
from scipy.signal import savgol_filter

from posefold.analysis.evaluation import evaluate
from posefold.analysis.smoothing import smoothed
from posefold.errors import InputError
from posefold.formats.motion import Motion


def test_errors_by_joint_and_frame_leave_out_gaps(truth):
    joints = truth.joints.copy()
    joints[:, 2, 0] += 150
    joints[5] = np.nan
    report = evaluate(Motion(joints, 60), truth)
    assert (report["mean_mm"], report["frames_compared"]) == (10, 71)  # 150 mm in one of 15 joints
    assert (report["by_joint_mm"]["head"], report["by_frame_mm"][5]) == (150, None)


def test_a_part_at_another_rate_is_compared_at_its_own_times(truth):
    assert evaluate(Motion(truth.joints[20::2], 30, first_frame=10), truth)["mean_mm"] == 0


def test_motions_that_never_meet_are_refused(truth):
    with pytest.raises(InputError, match="no frame in common"):
        evaluate(Motion(truth.joints, 60, first_frame=500), truth)


def test_smoothing_filters_each_side_of_a_gap_by_itself():
    joints = np.random.default_rng(0).normal(size=(40, 15, 3))
    joints[20] = np.nan
    result = smoothed(joints, 7)
    assert np.isnan(result[20]).all()
    assert np.allclose(result[:20], savgol_filter(joints[:20], 7, 2, axis=0))
    assert np.allclose(result[21:], savgol_filter(joints[21:], 7, 2, axis=0))
