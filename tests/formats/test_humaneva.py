import numpy as np
import pytest

from helpers import mean_error
from humaneva_folder import lay_out
from posefold import api
from posefold.body.skeleton import HEAD, LEFT_HIP, THORAX
from posefold.errors import InputError
from posefold.formats.motion.files import read_reference
from posefold.formats.sequence import open_sequence


@pytest.fixture(scope="module")
def subject(tmp_path_factory, walk):
    return lay_out(tmp_path_factory.mktemp("HumanEva"), walk)


@pytest.mark.parametrize("path", ["Walking_1", "Image_Data/Walking_1_(C1).avi", "."])
def test_a_take_is_all_its_cameras_on_one_clock(subject, path):
    sequence = open_sequence(subject / path)
    assert [(view.camera.name, view.picks[0]) for view in sequence.views] == [
        ("BW1", 1),
        ("C1", 3),
        ("C2", 0),
        ("C3", 5),
    ]
    assert (sequence.frame_count, sequence.notices) == (72, [])
    assert all(view.background for view in sequence.views)


def test_its_truth_has_its_own_joints_and_invalid_frames(subject, truth):
    joints = read_reference(subject / "Mocap_Data/Walking_1.c3d").joints
    assert np.flatnonzero(np.isnan(joints[:, 0, 0])).tolist() == [30, 31]
    assert mean_error(joints[:, LEFT_HIP:], truth.joints[:, LEFT_HIP:]) < 0.1
    assert mean_error(joints[:, HEAD], truth.joints[:, THORAX]) == pytest.approx(316.1, abs=0.1)


def test_a_take_is_tracked_and_scored(subject):
    truth = subject / "Mocap_Data/Walking_1.c3d"
    report = api.evaluate(api.track(subject / "Walking_1", method="hms", start_pose=truth), truth)
    assert (report["frames_compared"], report["alignment"]) == (70, "")
    assert max(report["mean_mm"], report["by_joint_mm"]["head"]) < 50


def test_an_unknown_take_is_named(subject):
    with pytest.raises(InputError, match="Jog_1"):
        open_sequence(subject / "Jog_1")
