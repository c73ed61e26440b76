import json
from dataclasses import replace
from uuid import uuid4

import numpy as np
import pytest

from helpers import mean_error
from posefold.data.track import Track
from posefold.formats.motion.trc import write_trc
from posefold.formats.sequence import open_sequence
from posefold.trackers.swapping import SWAPPED_JOINTS, exchanged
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
            key = f"pin:{data['frame']}:{data['joint']}:{data['camera']}" if kind == "pin" else str(uuid4())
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


def joints_of(run):
    assert run.status == "done", run.job.error
    return Track.load(run.result_folder).motion.joints


def spoil(run, limbs):
    """Exchanges the sides in frames 20 to 29 of its result. Returns the joints as they were, and as they are."""
    right, track = joints_of(run), Track.load(run.result_folder)
    track.motion.joints[20:30] = exchanged(right[20:30], SWAPPED_JOINTS[limbs])
    track.save(run.result_folder)
    return right, joints_of(run)


def assert_swapped(child, before, limbs, first, last):
    """Each of those frames is far nearer to the exchanged pose than to the old one, and no other has changed."""
    after, chosen, inside = joints_of(child), SWAPPED_JOINTS[limbs], np.arange(first, last + 1)
    assert np.array_equal(np.delete(after, inside, 0), np.delete(before, inside, 0))
    for new, old in zip(after[inside], before[inside], strict=True):
        wanted = exchanged(old, chosen)[chosen]
        assert mean_error(new[chosen], wanted) < 0.5 * mean_error(new[chosen], old[chosen])


def swap(run, limbs, first, last):
    return "swap", {"first": first, "last": last, "limbs": limbs, "run": str(run.pk)}


@pytest.fixture
def imported(member, sequence, work, truth, tmp_path):
    def imported():
        write_trc(tmp_path / "other.trc", replace(truth, landmarks=None))
        with (tmp_path / "other.trc").open("rb") as file:
            run = member.post("/api/v1/runs/import/", {"sequence": sequence.pk, "file": file}).json()
        work()
        return Run.objects.get(pk=run["id"])

    return imported


@pytest.mark.parametrize(
    ("source", "limbs"),
    [("auto", "legs"), ("auto", "arms"), ("auto", "body"), ("hms", "legs"), ("imported", "arms"), ("depth", "legs")],
)
def test_a_swap_changes_only_its_range_and_a_second_swaps_back(request, tracked, retrack, source, limbs):
    if source == "depth":
        parent = request.getfixturevalue("depth_run")
    elif source == "imported":
        parent = request.getfixturevalue("imported")()
    else:
        parent = tracked(request.getfixturevalue("sequence").pk, method=source, stop_frame=45)
    right, wrong = spoil(parent, limbs)

    child = retrack(parent, swap(parent, limbs, 19, 30))  # a frame too wide at each end
    assert_swapped(child, wrong, limbs, 20, 29)
    chosen = np.s_[20:30, SWAPPED_JOINTS[limbs]]
    assert mean_error(joints_of(child)[chosen], right[chosen]) < 0.2 * mean_error(wrong[chosen], right[chosen])

    again = retrack(child, swap(child, limbs, 19, 30))
    assert_swapped(again, joints_of(child), limbs, 19, 30)


def test_a_swap_that_is_too_narrow_leaves_the_rest_for_another(tracked, retrack, sequence):
    parent = tracked(sequence.pk, stop_frame=40)
    wrong = spoil(parent, "legs")[1]
    child = retrack(parent, swap(parent, "legs", 21, 28))
    assert_swapped(child, wrong, "legs", 21, 28)
    rest = retrack(child, swap(child, "legs", 20, 20), swap(child, "legs", 29, 29))
    legs = SWAPPED_JOINTS["legs"]
    assert mean_error(joints_of(rest)[[20, 29]][:, legs], exchanged(wrong, legs)[[20, 29]][:, legs]) < 30


@pytest.mark.parametrize("method", ["auto", "hms"])
def test_pins_count_in_cameras_that_the_run_did_not_use(tracked, retrack, sequence, walk, method):
    parent = tracked(sequence.pk, method=method, cameras=["cam2", "cam3"], stop_frame=40)
    unused = [camera for camera in open_sequence(walk).cameras if camera.name in ("cam1", "cam4")]
    wanted = points(parent)["left_wrist"][20] + (0, 0, 120)
    child = retrack(parent, *pins(unused, 20, "left_wrist", wanted))
    assert np.linalg.norm(points(child)["left_wrist"][20] - wanted) < 25
    assert child.record["cameras"] == ["cam2", "cam3"]


def test_an_unused_camera_can_point_at_the_person_but_has_nothing_to_ignore(tracked, retrack, sequence, walk, truth):
    parent = tracked(sequence.pk, cameras=["cam1", "cam2", "cam3"], stop_frame=40)
    track = Track.load(parent.result_folder)
    track.motion.joints[:] += (-1500, 900, 0)
    track.save(parent.result_folder)
    region = {"first": 0, "last": 39, "camera": "cam4", "points": [[0, 0], [639, 0], [639, 479], [0, 479]]}
    assert "a camera that the run used (cam1, cam2, cam3)" in retrack(parent, ("ignore", region)).job.error
    pelvis = open_sequence(walk).cameras[3].project(truth.points["pelvis"][20]).tolist()
    child = retrack(parent, ("person", {"frame": 20, "camera": "cam4", "points": [pelvis]}))
    assert mean_error(joints_of(child), truth.joints[:40]) < 30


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

    def fetching_first(claim, results):
        (run,) = results
        assert api("GET", f"runs/{run.pk}/").json()["has_preview"]
        previews.append(json.loads(api("GET", f"runs/{run.pk}/files/preview.json/").getvalue()))
        return publishing(claim, results)

    monkeypatch.setattr("posefold_web.runs.retracking.publishing", fetching_first)
    wanted = points(parent)["left_wrist"][40] + (0, 0, 80)
    child = retrack(parent, *pins(open_sequence(walk).cameras[:2], 40, "left_wrist", wanted))
    assert np.allclose(
        np.reshape(previews[0]["40"], (20, 3)), [each[40] for each in points(child).values()][:20], atol=0.1
    )
    assert not api("GET", f"runs/{child.pk}/").json()["has_preview"]
    assert api("GET", f"runs/{child.pk}/files/preview.json/").status_code == 404
