from pathlib import Path

import numpy as np
import pytest

from posefold.body.kinematics import directions_of
from posefold.body.skeleton import (
    MIRROR_BONE,
    RIGHT_ELBOW,
    RIGHT_SHOULDER,
    RIGHT_WRIST,
    Bone,
)
from posefold.data.motion import Motion
from posefold.demo.motion import demo_body, round_a_circle
from posefold.errors import InputError
from posefold.formats.labels import Label
from posefold.formats.motion.trc import write_trc
from posefold.manifolds.action import PLACES, load_action
from posefold.manifolds.built_in import learn_built_in
from posefold.manifolds.training import train
from posefold.manifolds.trials import load_trials

WALK = load_action("walk")


def trial(folder, cycles, fps=60):
    path = folder / f"{cycles}_{fps}.trc"
    write_trc(path, round_a_circle(WALK, demo_body(), round(cycles * WALK.seconds * fps), fps))
    return path


def test_trials_at_two_rates_give_the_cycle_back(tmp_path, truth):
    action = train([trial(tmp_path, 3, 30), trial(tmp_path, 2.5, 100)], "stroll")
    assert action.cyclic
    assert action.seconds == pytest.approx(WALK.seconds, rel=0.05)
    for directions in directions_of(truth.joints):
        rebuilt = action.whole_body.directions[action.whole_body.place_of(directions)]
        assert np.linalg.norm(rebuilt - directions, axis=1).mean() < 0.07


def test_every_level_is_a_ring():
    for manifold in WALK.manifolds.values():
        angles = np.unwrap(np.arctan2(*manifold.curve[[*range(PLACES), 0]].T))
        assert abs(angles[-1] - angles[0]) == pytest.approx(2 * np.pi)
        assert len(set(np.sign(np.diff(angles)))) == 1


def test_an_action_survives_its_file(tmp_path):
    WALK.save(tmp_path / "copy.npz")
    copy = load_action(tmp_path / "copy.npz")
    assert copy.name == "walk"
    assert all(np.allclose(copy.manifolds[n].directions, m.directions) for n, m in WALK.manifolds.items())


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 99}, "newer Posefold"),
        ({"arrays": np.zeros(3)}, "not a valid action"),
        ({"seconds": np.nan}, "not a valid action"),
        ({"name": np.array([{}], object)}, "not a valid action"),
    ],
)
def test_a_damaged_action_is_refused(tmp_path, changes, cause):
    WALK.save(tmp_path / "a.npz")
    np.savez(tmp_path / "b.npz", **{**np.load(tmp_path / "a.npz"), **changes})
    with pytest.raises(InputError, match=cause):
        load_action(tmp_path / "b.npz")


def test_half_a_cycle_is_refused(tmp_path):
    with pytest.raises(InputError, match="one whole cycle"):
        train([trial(tmp_path, 0.5)], "stroll")


def test_standing_still_is_refused(tmp_path, truth):
    write_trc(tmp_path / "still.trc", Motion(np.tile(truth.joints[0], (100, 1, 1)), 60))
    with pytest.raises(InputError, match="do not move"):
        train([tmp_path / "still.trc"], "stand")


def test_the_built_in_actions_can_be_learned_again(shared):
    for action in learn_built_in(shared / "train" / "cmu"):
        assert np.abs(action.whole_body.directions - load_action(action.name).whole_body.directions).max() < 0.02


def test_one_cycle_is_enough(tmp_path):
    action = train([trial(tmp_path, 1)], "stroll")
    assert action.cyclic
    assert action.seconds == pytest.approx(WALK.seconds, rel=0.1)


def arm_raises(folder, truth, *lengths):
    """The right arm goes out sideways and comes back, from rest to rest, once for each length in frames."""
    angles = np.concatenate([1.4 * np.sin(np.linspace(0, np.pi, length)) ** 4 for length in lengths])
    joints = np.tile(truth.joints[0], (len(angles), 1, 1))
    outwards = np.column_stack([0 * angles, -np.sin(angles), -np.cos(angles)])
    joints[:, RIGHT_ELBOW] = joints[:, RIGHT_SHOULDER] + 290 * outwards
    joints[:, RIGHT_WRIST] = joints[:, RIGHT_SHOULDER] + 545 * outwards
    write_trc(folder / "raises.trc", Motion(joints, 60))
    return [folder / "raises.trc"]


def test_motion_from_rest_to_rest_is_an_open_curve(tmp_path, truth):
    action = train(arm_raises(tmp_path, truth, 60), "wave")
    curve = action.whole_body.curve
    assert not action.cyclic
    assert np.linalg.norm(curve[0] - curve[-1]) > 0.8 * np.ptp(curve, axis=0).max()


def test_a_left_action_is_learned_from_mirrored_right_ranges(tmp_path, truth):
    labels = [
        Label("wave_right", 0, 49),
        Label("Wave_Right", 50, 129, "raises.trc"),
        Label("wave_right", 0, 999, "b.trc"),
    ]
    paths = arm_raises(tmp_path, truth, 50, 80)
    action = train(paths, "wave_left", labels=labels, mirror=True)
    assert action.whole_body.directions[PLACES // 2, Bone.LEFT_FOREARM, 1] > 0.9
    with pytest.raises(InputError, match="no range labelled wave_left"):
        train(paths, "wave_left", labels=labels)


def test_built_in_punches_and_kicks_mirror_each_other():
    for name in ("punch", "kick"):
        left, right = (load_action(f"{name}_{side}").whole_body.directions for side in ("left", "right"))
        assert np.abs(left[:, MIRROR_BONE] * [1, -1, 1] - right)[:, Bone.LEFT_THIGH :].max() < 0.1


def test_several_subjects_walk_round_one_ring_in_phase(shared):
    paths = [shared / "train" / "cmu" / "walk" / name for name in ("02_01.amc", "07_01.bvh", "08_01.bvh", "16_15.amc")]
    manifold = train(paths, "walk").whole_body
    steps = np.linalg.norm(manifold.curve - np.roll(manifold.curve, 1, axis=0), axis=1)
    assert steps.max() < 2 * steps.mean()  # closed, with no jump
    at_longest_step = []
    for poses in load_trials(paths, "walk"):
        directions = directions_of(poses)
        points = np.array([complex(*manifold.point_of(pose)) for pose in directions])
        assert np.abs(points).min() > 0.6 * np.abs(points).mean()  # a ring, not a disc
        turns = np.ptp(np.unwrap(np.angle(points))) / (2 * np.pi)
        assert turns == pytest.approx(len(poses) / 60 / 1.1, rel=0.25)  # once round for each stride of about 1.1 s
        left_lead = (directions[:, Bone.LEFT_THIGH] - directions[:, Bone.RIGHT_THIGH])[:, 0]
        left_lead += (directions[:, Bone.LEFT_SHANK] - directions[:, Bone.RIGHT_SHANK])[:, 0]
        at_longest_step.append(points[left_lead.argmax()])
    assert np.abs(np.angle(at_longest_step / np.mean(at_longest_step))).max() < 0.05 * 2 * np.pi


def test_a_file_of_format_1_opens_with_an_average_adults_poses():
    old, new = load_action(Path(__file__).with_name("walk_format_1.npz")), load_action("walk")
    assert old.whole_body.directions == pytest.approx(new.whole_body.directions, abs=0.02)
    assert np.linalg.norm(old.poses - new.poses, axis=2).mean() < 70
