import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from helpers import rewrite_video
from humaneva_folder import lay_out
from posefold.formats.humaneva import Take
from posefold.formats.video.footage import open_footage
from posefold.formats.video.h264 import write_video
from posefold.rig.check import check_rig
from posefold_web.datasets.models import Sequence
from posefold_web.runs.models import Run
from posefold_web.runs.rig import keep_verdict
from rigs import CAMERAS, HEIGHT, recording


@pytest.fixture
def saved(upload, tmp_path, work):
    """From a folder, through a zip, with its videos prepared."""

    def saved(**options):
        recording(tmp_path / "take", **options)
        archive = shutil.make_archive(tmp_path / "take", "zip", tmp_path / "take")
        answer = upload({"take.zip": Path(archive).read_bytes()}, fps=30).json()
        return answer["id"], answer["page"]

    return saved


def test_a_check_mends_swapped_cameras(saved, api, member, work):
    pk, page = saved(rig=[CAMERAS[n] for n in (1, 0, 2, 3)])
    assert b"The cameras from above" in member.get(page).content
    api("POST", f"sequences/{pk}/rig/")
    work()
    assert b"cam1 and cam2 are swapped" in member.get(page).content
    sequence = Sequence.objects.get()
    assert sequence.open().cameras[0].centre == pytest.approx(CAMERAS[0].centre)
    assert sequence.proxies["cameras"][0]["translation"] == pytest.approx(CAMERAS[0].translation)


def test_calibrating_asks_for_the_height_then_a_moment_and_is_kept(saved, api, member, work):
    pk, page = saved(rig=None, late_frames=(0, 20, 0, 0))
    assert page.endswith("/cameras/")
    assert b"height" in api("POST", f"sequences/{pk}/rig/").content
    api("POST", f"sequences/{pk}/rig/", {"height_mm": HEIGHT})
    work()
    assert b"is ambiguous" in member.get(page).content
    moments = [{"camera": "cam1", "seconds": 2}, {"camera": "cam2", "seconds": 1.4}]
    assert api("PATCH", f"sequences/{pk}/rig/", {"moments": moments}).json()["offsets_s"]["cam2"] == pytest.approx(0.6)
    api("POST", f"sequences/{pk}/rig/", {"height_mm": HEIGHT})
    work()
    rig = api("GET", f"sequences/{pk}/rig/").json()
    assert rig["offsets_s"]["cam2"] == pytest.approx(20 / 30, abs=1 / 30)
    assert "residual_px" in api("GET", f"calibrations/{rig['calibration']}/").json()["toml"]


@pytest.mark.parametrize(
    "offsets", [[], [{"camera": "cam9", "seconds": 1}], [{"camera": f"cam{n}", "seconds": -99} for n in (1, 2, 3)]]
)
def test_offsets_that_cannot_be_are_refused(sequence, api, offsets):
    assert api("PATCH", f"sequences/{sequence.pk}/rig/", {"offsets": offsets}).status_code == 400
    assert Sequence.objects.get().offsets_s == {}


def test_every_export_downloads(run, api, member, work):
    work()
    assert api("GET", f"runs/{run.pk}/export/video/").status_code == 404
    api("POST", f"runs/{run.pk}/overlay/")
    work()
    starts = {"opensim": b"PathFileType", "c3d": b"\x02P", "bvh": b"HIERARCHY", "csv": b"frame,time_s", "video": b"\0"}
    for kind, start in starts.items():
        assert api("GET", f"runs/{run.pk}/export/{kind}/").getvalue().startswith(start), kind
    assert b"Overlay video" in member.get(f"/runs/{run.pk}/report/").content


def test_a_take_of_humaneva_is_uploaded_as_it_is_shipped(upload, walk, tmp_path, api, work):
    files = Take(lay_out(tmp_path, walk), "Walking_1").files()
    sequence = upload({file.relative_to(tmp_path).as_posix(): file.read_bytes() for file in files}).json()
    assert (sequence["frame_count"], sequence["offsets_s"]["C3"]) == (72, pytest.approx(-5 / 60))
    api("POST", "runs/", {"sequence": sequence["id"], "method": "hms", "start_source": "reference"})
    work()
    assert Run.objects.get().mean_error_mm < 50


def test_a_scale_found_by_two_cameras_is_given_to_all(saved):
    saved(rig=[replace(camera, translation=camera.translation / 10) for camera in CAMERAS])
    sequence = Sequence.objects.get()
    keep_verdict(sequence, sequence, check_rig(sequence.open(["cam1", "cam2"])).record())
    assert np.array([camera.centre for camera in Sequence.objects.get().cameras()]) == pytest.approx(
        np.array([camera.centre for camera in CAMERAS])
    )


def test_slower_cameras_keep_the_sequences_clock(upload, walk, walk_files, tmp_path):
    for name in ("cam2.mp4", "cam3.mp4"):
        video = open_footage(walk / "videos" / name)
        write_video(tmp_path / name, islice(video.frames(video.size), 0, None, 2), video.size, video.fps / 2)
        walk_files = walk_files | {f"videos/{name}": (tmp_path / name).read_bytes()}
    upload(walk_files)
    whole, slow = Sequence.objects.get().open(), Sequence.objects.get().open(["cam2", "cam3"])
    assert (slow.fps, slow.frame_count, len(slow.views)) == (whole.fps, whole.frame_count, 2)
    assert slow.with_offsets({"cam2": 0.1}).fps == whole.fps


def test_the_notice_of_unequal_footage_goes_once_there_are_offsets(upload, walk_copy, walk_files, api):
    rewrite_video(walk_copy / "videos" / "cam2.mp4", lambda pictures: pictures[::2], fps=30)
    sequence = upload(walk_files | {"videos/cam2.mp4": (walk_copy / "videos" / "cam2.mp4").read_bytes()}).json()
    assert [notice["code"] for notice in sequence["notices"]] == ["unequal_footage"]
    api("PATCH", f"sequences/{sequence['id']}/rig/", {"offsets": [{"camera": "cam2", "seconds": 0.1}]})
    assert api("GET", f"sequences/{sequence['id']}/").json()["warnings"] == []


def test_a_record_from_before_notices_shows_its_warnings(run, member, work):
    work()
    record = Run.objects.get().record
    del record["notices"]
    Run.objects.update(record=record | {"warnings": ["An old warning."]})
    for page in (f"/runs/{run.pk}/", f"/runs/{run.pk}/report/"):
        assert b"An old warning." in member.get(page).content


def test_a_kept_rig_remembers_the_vertical_and_the_floor_for_later_sequences(
    start, sequence, upload, walk_files, api, member, work
):
    start(**{"hms.up": "0, 0.1, 1", "hms.floor_mm": "30", "hms.fixed_rig": "on", "frames": ":4"})
    assert Run.objects.get().parameters["fixed_rig"] is True
    later = upload(walk_files, "later").json()["id"]

    def ground(**parameters):
        run = api("POST", "runs/", {"sequence": later, "frames": ":4", "parameters": parameters}).json()
        return run["id"], [run["parameters"][name] for name in ("up", "floor_mm")]

    run, remembered = ground()
    assert remembered == [[0, 0.1, 1], 30]
    work()
    assert (Run.objects.get(pk=run).record["up"][1], Run.objects.get(pk=run).record["floor_mm"]) == (0.0995, 30)
    assert b"The floor is at 30 mm" in member.get("/library/").content
    assert ground(up=[0, 0, 1])[1] == [[0, 0, 1], None]
    assert api("PATCH", f"calibrations/{sequence.calibration_id}/", {"up": [0, 0]}).status_code == 400
    assert api("POST", f"calibrations/{sequence.calibration_id}/forget-ground/").status_code == 204
    assert ground()[1] == [None, None]
