import numpy as np
import pytest
from scipy.signal import savgol_filter

from posefold.analysis.evaluation import evaluate
from posefold.analysis.smoothing import smoothed
from posefold.data.motion import Motion
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.formats.labels import Label
from posefold.geometry.rotations import rotation_about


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
        evaluate(Motion(truth.joints, 60, first_frame=500), truth, align=False)


def test_smoothing_filters_each_side_of_a_gap_by_itself():
    joints = np.random.default_rng(0).normal(size=(40, 15, 3))
    joints[20] = np.nan
    result = smoothed(joints, 7)
    assert np.isnan(result[20]).all()
    assert np.allclose(result[:20], savgol_filter(joints[:20], 7, 2, axis=0))
    assert np.allclose(result[21:], savgol_filter(joints[21:], 7, 2, axis=0))


def test_offsets_and_place_are_removed_by_their_own_measures(truth):
    joints = truth.joints.copy()
    joints[:, 2] += 0.1 * (joints[:, 1] - joints[:, 0])  # the head, 49 mm further up the spine
    offset = evaluate(Motion(joints, 60), truth)
    assert (offset["no_offset_mm"], offset["by_half_mm"]["lower"]) == (0, 0)
    assert offset["by_half_mm"]["upper"] == pytest.approx(49 / 8, abs=0.02)
    elsewhere = evaluate(Motion(truth.joints @ rotation_about(np.array([0, 0, 1]), 1.0) + 500, 60), truth)
    assert elsewhere["body_centred_mm"] == 0 < elsewhere["no_offset_mm"]


def test_actions_are_scored_against_labels_over_a_range(truth):
    result = Track(truth, ["walk"] * 30 + ["jog"] * 42, np.ones(72), {"evaluations_per_frame": 9})
    labels = [Label("walk", 0, 39), Label("other", 40, 49), Label("jog", 50, 71)]
    report = evaluate(result, truth, labels=labels, frames=slice(10, 60))
    assert report["confusion"] == {"walk": {"walk": 20, "jog": 10}, "other": {"jog": 10}, "jog": {"jog": 10}}
    assert (report["action_pct"], report["frames"], report["evaluations_per_frame"]) == (75, 50, 9)
    assert report["by_action_mm"] == {"jog": 0, "other": 0, "walk": 0}
