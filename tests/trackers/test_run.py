import shutil
import threading

import numpy as np
import pytest

from helpers import mean_error, pictures_of, rewrite_video
from posefold.analysis.evaluation import evaluate
from posefold.data.motion import Motion
from posefold.errors import InputError
from posefold.formats.motion.files import read_motion
from posefold.formats.motion.trc import write_trc
from posefold.formats.sequence import open_sequence
from posefold.manifolds.action import load_action
from posefold.perception.hull.store import HullStore
from posefold.trackers.method import make_method
from posefold.trackers.run import track


def run(folder, method=None, start_pose=None, **options):
    start_pose = start_pose or folder / "truth.trc"
    return track(open_sequence(folder), method or make_method("hms", {}), start_pose=start_pose, **options)


def test_hms_follows_the_walk_and_stored_hulls_change_nothing(walk, truth, tmp_path):
    HullStore(tmp_path, open_sequence(walk)).build()
    fresh, stored = run(walk), run(walk, hull_cache=tmp_path)
    assert mean_error(fresh.motion.joints, truth.joints) < 8
    assert np.array_equal(fresh.motion.joints, stored.motion.joints)


def test_it_needs_no_background_clip(walk_copy, truth):
    shutil.rmtree(walk_copy / "background")
    assert mean_error(run(walk_copy).motion.joints, truth.joints) < 30


def test_a_lower_threshold_searches_less(walk):
    counts = [run(walk, make_method("hms", {"threshold": t})).record["evaluations_per_frame"] for t in (0.3, 1)]
    assert counts[0] < 0.5 * counts[1]


def test_a_range_starts_from_that_frames_pose(walk, truth):
    motion = run(walk, frames=slice(30, 50)).motion
    assert motion.first_frame == 30
    assert mean_error(motion.joints, truth.joints[30:50]) < 8


def test_an_absence_is_a_gap_and_the_person_is_found_again(walk_copy, truth):
    for video in (walk_copy / "videos").iterdir():
        empty = pictures_of(walk_copy / "background" / video.name)[0]
        rewrite_video(video, lambda pictures, empty=empty: [*pictures[:15], *[empty] * 35, *pictures[50:]])
    result = run(walk_copy)
    assert np.isnan(result.motion.joints[15:50]).all()
    assert mean_error(result.motion.joints[55:], truth.joints[55:]) < 12
    assert "35 of 72 frames" in result.record["warnings"][0]


def test_a_start_pose_elsewhere_is_refused(walk, truth, tmp_path):
    write_trc(tmp_path / "y_up.trc", Motion(truth.joints[:1, :, [1, 2, 0]], 60))
    with pytest.raises(InputError, match=r"y_up\.trc: the start pose is not on the person"):
        run(walk, start_pose=tmp_path / "y_up.trc")


def test_an_empty_scene_is_refused(walk_copy):
    shutil.copytree(walk_copy / "background", walk_copy / "videos", dirs_exist_ok=True)
    with pytest.raises(InputError, match="nobody was found"):
        run(walk_copy)


def test_raising_from_progress_cancels_and_leaves_no_thread(walk):
    def cancel(done, total):
        if done == 3:
            raise KeyboardInterrupt

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        run(walk, progress=cancel)
    assert threading.active_count() == before


@pytest.mark.parametrize(
    ("name", "reference", "action", "mean_mm", "worst_mm"),
    [
        ("rendered/walk_circle", "truth.trc", "walk", 20, 40),
        ("rendered/walk_turn", "truth.trc", "walk", 20, 40),
        ("rendered/jog", "truth.trc", "jog", 20, 40),
        ("real/lee_walk", "reference.trc", "walk", 40, 100),
    ],
)
def test_accuracy_on_other_peoples_scenes(shared, tmp_path, name, reference, action, mean_mm, worst_mm):

    scene = shared / name
    for entry in ("calibration.toml", "videos", "background" if name.startswith("rendered") else "masks"):
        (tmp_path / entry).symlink_to(scene / entry)
    result = run(tmp_path, start_pose=scene / reference, actions=[load_action(action)])
    report = evaluate(result.motion, read_motion(scene / reference))
    assert report["mean_mm"] < mean_mm
    assert report["worst_frame_mm"] < worst_mm
