from dataclasses import replace

import numpy as np
import pytest

from helpers import mean_error, rewrite_video
from posefold import api
from posefold.body.skeleton import JOINTS, LEFT_ANKLE, LEFT_KNEE, PELVIS, RIGHT_ANKLE, RIGHT_KNEE, RIGHT_WRIST
from posefold.data.corrections import BlindSpot, Pin, Pointer, Swap
from posefold.demo.scene import demo_cameras
from posefold.errors import InputError
from posefold.formats.sequence import open_sequence
from posefold.formats.video.footage import open_footage
from posefold.manifolds.action import load_action
from posefold.trackers.retrack import retrack

CAMERAS = demo_cameras()


@pytest.fixture(scope="module")
def parent(walk):
    return api.track(walk)


def spoiled(parent, change):
    joints = parent.motion.joints.copy()
    change(joints)
    return replace(parent, motion=replace(parent.motion, joints=joints))


def corrected(folder, parent, *corrections, **options):
    return retrack(open_sequence(folder), parent, corrections, actions=[load_action("walk")], **options)


def pins(frame, joint, place):
    return [Pin(frame, camera.name, JOINTS[joint], tuple(camera.project(place))) for camera in CAMERAS[:2]]


def test_a_pin_outranks_the_footage_and_changes_only_its_neighbourhood(walk, parent):
    place = parent.motion.joints[36, RIGHT_WRIST] + (0, 0, 120)
    child = corrected(walk, parent, *pins(36, RIGHT_WRIST, place))
    ((first, stop),) = child.record["retracked_frames"]
    assert 10 < first < 36 < stop < 62
    assert np.linalg.norm(child.motion.joints[36, RIGHT_WRIST] - place) < 25
    assert np.array_equal(child.motion.joints[:first], parent.motion.joints[:first])
    with pytest.raises(InputError, match="touch no pose"):
        corrected(walk, child, *pins(36, RIGHT_WRIST, place), honoured=pins(36, RIGHT_WRIST, place))


def test_a_swap_reaches_over_a_gap_and_no_further_than_its_range(walk, parent, truth):
    legs = [LEFT_KNEE, LEFT_ANKLE, RIGHT_KNEE, RIGHT_ANKLE]

    def swap_legs(joints):
        joints[15:55, legs] = joints[15:55, [RIGHT_KNEE, RIGHT_ANKLE, LEFT_KNEE, LEFT_ANKLE]]
        joints[33:36] = np.nan

    child = corrected(walk, spoiled(parent, swap_legs), Swap(15, 45, "legs"))
    assert child.record["retracked_frames"] == [[15, 33], [36, 46]]
    assert np.nanmax(np.linalg.norm(child.motion.joints - truth.joints, axis=2)[:46, legs]) < 100
    child = corrected(walk, child, Swap(46, 54, "legs"))
    assert np.nanmax(np.linalg.norm(child.motion.joints - truth.joints, axis=2)[:, legs]) < 100


def test_a_click_on_the_person_is_followed_both_ways(walk, parent, truth):
    def elsewhere(joints):
        joints[:30], joints[30:] = np.nan, joints[30:] + np.array([-1500, 900, 0])

    wrong = spoiled(parent, elsewhere)
    child = corrected(walk, wrong, Pointer(40, "cam3", tuple(CAMERAS[2].project(truth.joints[40, PELVIS]))))
    assert np.isfinite(child.motion.joints).all()
    assert mean_error(child.motion.joints, truth.joints) < 30
    with pytest.raises(InputError, match="Nobody was found at the mark in frame 40"):
        corrected(walk, wrong, Pointer(40, "cam3", (20, 20)))


def test_an_ignored_region_is_not_believed(walk_copy, truth):
    rewrite_video(
        walk_copy / "videos" / "cam2.mp4",
        lambda pictures: [np.roll(p, 9, axis=1) if 20 <= n < 50 else p for n, p in enumerate(pictures)],
    )
    (walk_copy / "videos" / "cam4.mp4").unlink()
    parent = api.track(walk_copy)
    child = corrected(walk_copy, parent, BlindSpot(20, 49, "cam2", ((0, 0), (640, 0), (640, 480), (0, 480))))
    before, after = (mean_error(track.motion.joints[25:45], truth.joints[25:45]) for track in (parent, child))
    assert after < 0.75 * before


@pytest.mark.parametrize("start", [31, 45, 71, 72])
def test_seeking_gives_the_frames_that_decoding_from_the_start_does(walk, start):
    video = open_footage(walk / "videos" / "cam1.mp4")
    assert np.array_equal(list(video.frames(video.size, start=start)), list(video.frames(video.size))[start:])
