import json

import numpy as np
import pytest

from posefold.body.skeleton import JOINTS, MIRROR_JOINT, SIDES
from posefold.data.track import Track
from posefold.formats.sequence import open_sequence
from posefold_web.jobs.models import Leftover
from posefold_web.runs.models import Run
from posefold_web.runs.publishing import publishing

TEXT_FILES = ["joints.trc", "frames.csv", "run.json"]


@pytest.fixture
def tracked(api, work):
    def tracked(sequence, **fields):
        run = api("POST", "runs/", {"sequence": str(sequence), **fields}).json()
        work()
        return Run.objects.get(pk=run["id"])

    return tracked


@pytest.fixture
def retrack(api, work):
    def retrack(parent, *marks):
        for kind, data in marks:
            key = f"pin:{data['frame']}:{data['joint']}:{data['camera']}" if kind == "pin" else kind
            edit = {"key": key, "kind": kind, "data": data}
            assert api("POST", f"sequences/{parent.sequence_id}/annotations/", edit).status_code == 200
        child = api("POST", f"runs/{parent.pk}/retrack/").json()
        work()
        return Run.objects.get(pk=child["id"])

    return retrack


@pytest.fixture
def depth_run(upload, tracked, depth_walk):
    files = {path.relative_to(depth_walk).as_posix(): path.read_bytes() for path in depth_walk.rglob("*.*")}
    return tracked(upload(files, fps=30).json()["id"])


def points(run):
    assert run.status == "done", run.job.error
    return Track.load(run.result_folder).motion.points


def pins(cameras, frame, joint, place):
    return [
        ("pin", {"frame": frame, "camera": camera.name, "joint": joint, "points": [camera.project(place).tolist()]})
        for camera in cameras
    ]


def test_a_pin_on_a_toe_alone_turns_that_foot(tracked, retrack, sequence, walk):
    parent = tracked(sequence.pk)
    before = points(parent)
    sole = before["left_toe"][40] - before["left_heel"][40]
    wanted = before["left_toe"][40] + 0.4 * np.cross([0, 0, 1], sole)
    after = points(retrack(parent, *pins(open_sequence(walk).cameras[:2], 40, "left_toe", wanted)))
    asked_mm = np.linalg.norm(before["left_toe"][40] - wanted)
    assert np.linalg.norm(after["left_toe"][40] - wanted) < 0.3 * asked_mm
    assert np.linalg.norm(after["right_toe"][40] - before["right_toe"][40]) < 0.1 * asked_mm


def test_a_child_shares_its_parents_observations_and_outlives_it(api, member, tracked, retrack, sequence, tmp_path):
    parent = tracked(sequence.pk, stop_frame=30)
    child = retrack(parent, ("swap", {"first": 10, "last": 12, "limbs": "arms", "run": str(parent.pk)}))
    assert (child.result_folder / "observations.bin").samefile(parent.result_folder / "observations.bin")
    observations = Track.load(parent.result_folder).jointed.observations.of(range(30))
    api("DELETE", f"runs/{parent.pk}/")
    api("DELETE", "bin/")
    Leftover.remove_all()
    assert not parent.folder.exists()
    names = api("GET", f"runs/{child.pk}/").json()["files"]
    assert names == [*TEXT_FILES, "poses.npy", "observations.bin"]
    for name in names:
        (tmp_path / name).write_bytes(member.get(f"/api/v1/runs/{child.pk}/files/{name}/").getvalue())
    assert np.array_equal(Track.load(tmp_path).jointed.observations.of(range(30)), observations)


def test_a_run_without_a_jointed_body_lists_no_poses(api, run, work):
    work()
    assert api("GET", f"runs/{run.pk}/").json()["files"] == TEXT_FILES
    assert api("GET", f"runs/{run.pk}/files/poses.npy/").status_code == 404


def test_a_pin_moves_a_joint_of_a_depth_run(depth_run, retrack, depth_walk):
    (camera,), before = open_sequence(depth_walk, fps=30).cameras, points(depth_run)["left_wrist"]
    wanted = before[30] + (0, 0, 150)
    after = points(retrack(depth_run, *pins([camera], 30, "left_wrist", wanted)))["left_wrist"]
    misses_px = [np.linalg.norm(camera.project(each[30]) - camera.project(wanted)) for each in (before, after)]
    assert misses_px[1] < 0.3 * misses_px[0]
    assert np.array_equal(after[:5], before[:5])


def test_a_swap_mends_exchanged_legs_in_depth(depth_run, retrack):
    right = Track.load(depth_run.result_folder)
    legs = [JOINTS.index(f"{side}_{joint}") for side in SIDES for joint in ("knee", "ankle")]
    wrong = Track.load(depth_run.result_folder)
    wrong.motion.joints[20:40, legs] = right.motion.joints[20:40, MIRROR_JOINT[legs]]
    wrong.save(depth_run.result_folder)
    child = retrack(depth_run, ("swap", {"first": 20, "last": 39, "limbs": "legs", "run": str(depth_run.pk)}))
    errors = [
        np.linalg.norm(each.motion.joints - right.motion.joints, axis=2)[20:40, legs].mean()
        for each in (wrong, Track.load(child.result_folder))
    ]
    assert errors[1] < 0.2 * errors[0]


def test_an_ignored_region_in_depth_leaves_the_joints_in_it_less_sure(depth_run, retrack, depth_walk):
    (camera,) = open_sequence(depth_walk, fps=30).cameras
    top = float(camera.project(points(depth_run)["left_knee"][30])[1])
    region = {"first": 28, "last": 32, "camera": camera.name, "points": [[0, top], [511, top], [511, 423], [0, 423]]}
    runs = depth_run, retrack(depth_run, ("ignore", region))
    before, after = (Track.load(run.result_folder).point_confidence["left_ankle"][30] for run in runs)
    assert after < before - 0.05


def test_the_person_cannot_be_chosen_in_depth(depth_run, retrack):
    child = retrack(depth_run, ("person", {"frame": 5, "camera": "sensor", "points": [[200, 200]]}))
    assert (child.status, "Remove that mark" in child.job.error) == ("failed", True)


def test_the_new_poses_can_be_fetched_before_the_run_is_done(tracked, retrack, sequence, walk, api, monkeypatch):
    parent, previews = tracked(sequence.pk), []

    def fetching_first(claim, run, result):
        assert api("GET", f"runs/{run.pk}/").json()["has_preview"]
        previews.append(json.loads(api("GET", f"runs/{run.pk}/files/preview.json/").getvalue()))
        return publishing(claim, run, result)

    monkeypatch.setattr("posefold_web.runs.retracking.publishing", fetching_first)
    wanted = points(parent)["left_wrist"][40] + (0, 0, 80)
    child = retrack(parent, *pins(open_sequence(walk).cameras[:2], 40, "left_wrist", wanted))
    assert np.allclose(
        np.reshape(previews[0]["40"], (20, 3)), [each[40] for each in points(child).values()][:20], atol=0.1
    )
    assert not api("GET", f"runs/{child.pk}/").json()["has_preview"]
    assert api("GET", f"runs/{child.pk}/files/preview.json/").status_code == 404
