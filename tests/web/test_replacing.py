"""A saved sequence's inputs are replaced, and its runs keep theirs."""

import io
import shutil
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest

from helpers import begin_upload
from posefold.demo.scene import demo_cameras
from posefold.formats.calibration import calibration_toml
from posefold_web.datasets.models import Calibration, Sequence, Subject
from posefold_web.runs.models import Run
from rigs import HEIGHT, recording

FEW = {"method": "mp", "start_source": "reference", "stop_frame": 6}


@pytest.fixture
def track(api, work):
    def track(sequence, **fields):
        run = api("POST", "runs/", {"sequence": str(sequence), **FEW, **fields}).json()
        work()
        return Run.objects.get(pk=run["id"])

    return track


@pytest.fixture
def send(api, member):
    def send(sequence, files=(), **choices):
        for path, content in dict(files).items():
            assert begin_upload(member, sequence, path, len(content), content).status_code == 201
        return api("POST", f"sequences/{sequence}/replace/", choices)

    return send


def joints(api, run):
    return api("GET", f"runs/{run}/files/joints.trc/").getvalue()


def overlay(api, work, run):
    api("POST", f"runs/{run.pk}/overlay/")
    work()
    with av.open(io.BytesIO(api("GET", f"runs/{run.pk}/export/video/").getvalue())) as video:
        return np.array([frame.to_ndarray() for frame in video.decode(video=0)])


def test_another_rigs_calibration_is_replaced_and_the_earlier_run_keeps_it(
    api, member, upload, walk_files, track, send, work
):
    moved = [replace(each, translation=each.translation + each.rotation @ [700, 0, 0]) for each in demo_cameras()]
    sequence = upload(walk_files | {"calibration.toml": calibration_toml(moved).encode()}).json()["id"]
    old = track(sequence, start_source="found")
    before = member.get(old.get_absolute_url()).context["review"]["cameras"]
    assert "Nothing would change" in send(sequence).json()["detail"]
    assert send(sequence, {"rig.toml": walk_files["calibration.toml"]}, version=0).json()["rig_version"] == 1
    assert send(sequence, fps=30, version=0).status_code == 409
    again, new = (api("POST", f"runs/{old.pk}/clone/", each).json()["id"] for each in ({}, {"present_inputs": True}))
    work()
    assert joints(api, again) == joints(api, old.pk) != joints(api, new)
    assert Run.objects.get(pk=new).mean_error_mm < 40
    page = member.get(f"{old.get_absolute_url()}?with={new}&with={again}")
    assert page.context["review"]["cameras"] == before != member.get(f"/runs/{new}/").context["review"]["cameras"]
    assert [str(run.pk) for run in page.context["runs"]] == [str(old.pk), again]
    assert member.get(before[0]["video"]).status_code == 200
    assert member.get(f"/sequences/{sequence}/").text.count("Earlier inputs") == 2


def test_a_damaged_video_is_replaced_and_its_file_is_not_touched(api, member, upload, walk_files, track, send, work):
    whole = walk_files["videos/cam2.mp4"]
    damaged = whole[: len(whole) // 2] + bytes(len(whole) // 4) + whole[len(whole) // 2 + len(whole) // 4 :]
    sequence = upload(walk_files | {"videos/cam2.mp4": damaged}).json()["id"]
    old = track(sequence)
    begin_upload(member, sequence, "videos/cam2.mp4", len(whole), whole)
    proposals = member.get(f"/sequences/{sequence}/inputs/").context["proposals"]
    assert {each.path: each.camera for each in proposals if each.path.endswith("videos/cam2.mp4")} == {
        "videos/cam2.mp4": "",
        "replacement-1/videos/cam2.mp4": "cam2",
    }
    assert send(sequence).json()["warnings"] == []
    new = track(sequence)
    hashes = [run.record["inputs"] for run in (old, new)]
    assert [name for name in hashes[0] if hashes[0][name] != hashes[1][name]] == ["videos/cam2"]
    assert Run.objects.get(pk=old.pk).inputs.open().views[1].video.path.read_bytes() == damaged


def test_a_wrong_rate_is_replaced_and_marks_and_offsets_follow(api, member, upload, walk_files, track, send):
    sequence = upload(walk_files, fps=30, offsets_s={"cam2": 0.1}).json()["id"]
    old = track(sequence, start_source="found", parameters={"fixed_rig": True})
    pin = {"frame": 50, "camera": "cam2", "joint": "head", "points": [[30.0, 40.0]]}
    api("POST", f"sequences/{sequence}/annotations/", {"key": "pin:50:head:cam2", "kind": "pin", "data": pin})
    assert member.get(f"/sequences/{sequence}/inputs/").context["stated_fps"] == 30
    replaced = send(sequence, fps=None).json()
    assert (replaced["fps"], replaced["offsets_s"]["cam2"]) == (60, pytest.approx(0.05))
    assert [each["data"] for each in api("GET", f"sequences/{sequence}/annotations/").json()] == [pin]
    assert member.get(old.get_absolute_url()).context["review"]["fps"] == 30


def test_pins_go_with_their_files_when_the_pairing_changes(api, sequence, send):
    pin = {"frame": 5, "camera": "cam1", "joint": "head", "points": [[30.0, 40.0]]}
    api("POST", f"sequences/{sequence.pk}/annotations/", {"key": "pin:5:head:cam1", "kind": "pin", "data": pin})
    files = [{"path": f"videos/cam{a}.mp4", "kind": "videos", "camera": f"cam{b}"} for a, b in ("12", "33")]
    assert api("POST", f"sequences/{sequence.pk}/replace/", {"files": files}).json()["camera_names"] == ["cam2", "cam3"]
    now = api("GET", f"sequences/{sequence.pk}/annotations/?pixels=proxy").json()
    assert [each["key"] for each in now if each["data"]] == ["pin:5:head:cam2"]
    assert api("GET", f"sequences/{sequence.pk}/annotations/history/?pixels=proxy").status_code == 200


def test_an_overlay_has_the_runs_own_offsets(api, sequence, track, work):
    first, second = track(sequence.pk), track(sequence.pk)
    before = overlay(api, work, first)
    offsets = [{"camera": camera, "seconds": -0.3} for camera in ("cam1", "cam2", "cam3")]
    assert api("PATCH", f"sequences/{sequence.pk}/rig/", {"offsets": offsets, "version": 0}).status_code == 200
    assert api("PATCH", f"sequences/{sequence.pk}/rig/", {"offsets": offsets, "version": 0}).status_code == 409
    assert np.array_equal(overlay(api, work, second), before)


def test_inputs_that_no_run_used_are_not_kept(api, sequence, send, work):
    work()
    send(sequence.pk, fps=30)
    assert not sequence.earlier_inputs.exists()


def test_a_mistyped_height_is_corrected_for_the_rig_its_users_and_the_subject(api, member, upload, work, tmp_path):
    recording(tmp_path / "take", rig=None)
    files = {"take.zip": Path(shutil.make_archive(tmp_path / "take", "zip", tmp_path / "take")).read_bytes()}
    first = upload(files, subject="S", fps=30, offsets_s={"cam1": 0}).json()["id"]
    api("POST", f"sequences/{first}/rig/", {"height_mm": 1550})
    work()
    small = np.array([camera.centre for camera in Calibration.objects.get().cameras()])
    upload(files, "second", fps=30, calibration=Calibration.objects.get().pk)
    Subject.objects.update(body={"height_mm": 1550}, body_from=first, height_mm=HEIGHT)
    assert "rescale the cameras" in member.get("/library/").text
    api("POST", f"sequences/{first}/rig/", {"height_mm": HEIGHT})
    for sequence in Sequence.objects.all():
        assert np.array([each.centre for each in sequence.cameras()]) == pytest.approx(small * HEIGHT / 1550, abs=1)
    assert (Calibration.objects.count(), Subject.objects.get().body) == (1, None)
    assert "rescale the cameras" not in member.get("/library/").text
