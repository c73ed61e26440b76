from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

from helpers import leaning, random_rotation, rngs
from posefold.body.heading import Z_UP
from posefold.data.motion import Motion
from posefold.demo.motion import demo_body, round_a_circle
from posefold.formats.motion.files import read_motion
from posefold.manifolds.action import built_in_actions, load_action
from posefold.trackers.methods import Auto
from posefold.trackers.reading import naming_of

ACTIONS = [load_action(name) for name in built_in_actions()]
WALK = round_a_circle(load_action("walk"), demo_body(), 150, 60)


def names_of(motion, up=Z_UP, actions=ACTIONS):
    return naming_of(motion, up, Auto(), actions).names


@given(rng=rngs)
def test_a_walk_is_one_at_any_pace_size_and_lean_in_any_world(rng):
    turn, joints = random_rotation(rng), leaning(WALK, rng.uniform(-5, 20)).joints * rng.uniform(0.6, 1.2)
    assert set(names_of(Motion(joints, 60 * rng.uniform(0.5, 1.5)).moved(turn), turn @ Z_UP)) == {"walk"}


def test_a_stride_that_is_frozen_or_upside_down_is_no_walk_and_a_gap_has_no_name():
    assert "walk" not in names_of(Motion(WALK.joints[[8] * 100], 60))
    assert set(names_of(WALK, -Z_UP)) == {"other"}
    joints = WALK.joints.copy()
    joints[60:70] = joints[71:73] = np.nan
    assert [frame for frame, name in enumerate(names_of(Motion(joints, 60))) if not name] == [*range(60, 70), 71, 72]


def test_an_action_file_of_format_1_still_names_its_walk():
    old = load_action(Path(__file__).with_name("walk_format_1.npz"))
    assert set(names_of(WALK, actions=[old, load_action("jog")])) == {old.name}


@pytest.mark.parametrize("pace", [0.7, 1.4])
def test_a_runner_who_leans_is_still_jogging(shared, pace):
    truth = leaning(read_motion(shared / "rendered" / "jog" / "truth.trc"), 20)
    assert np.mean(np.array(names_of(Motion(truth.joints, truth.fps * pace))) == "jog") >= 0.9


@pytest.mark.parametrize(
    ("scene", "wanted"),
    [
        ("field/jump", ["stand", "jump", "stand"]),
        ("field/treadmill_run", ["jog"]),
        ("rendered/walk_jog", ["walk", "jog"]),
        ("rendered/free_dance", ["other"]),
    ],
)
def test_true_motion_is_named(shared, scene, wanted):
    assert [name for name, _ in groupby(names_of(read_motion(shared / scene / "truth.trc")))] == wanted
