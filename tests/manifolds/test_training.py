import numpy as np
import pytest

from posefold.body.kinematics import directions_of
from posefold.demo.motion import demo_body, round_a_circle
from posefold.errors import InputError
from posefold.formats.motion import Motion
from posefold.formats.trc import write_trc
from posefold.manifolds.action import PLACES, load_action
from posefold.manifolds.built_in import learn_built_in
from posefold.manifolds.training import train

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
        ({"body.curve": np.zeros(3)}, "not a valid action"),
        ({"body.embed.weights": np.zeros((2, 2))}, "not a valid action"),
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
