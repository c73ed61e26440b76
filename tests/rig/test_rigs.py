import shutil
from dataclasses import replace

import av
import numpy as np
import pytest

from helpers import mean_error, pictures_of, rewrite_video
from posefold import api
from posefold.errors import InputError
from posefold.formats.motion.files import read_motion
from posefold.formats.sequence import open_sequence
from posefold.rig.calibrate import calibrate
from posefold.rig.check import check_rig
from posefold.rig.orientation import up_direction
from posefold.rig.sound import offsets_by_sound
from rigs import CAMERAS, HEIGHT, bumped, recording


def scaled(factor):
    return [replace(camera, translation=camera.translation * factor) for camera in CAMERAS]


@pytest.mark.parametrize(
    ("rig", "found"),
    [
        (CAMERAS, []),
        ([CAMERAS[n] for n in (0, 3, 2, 1)], [("swap", ["cam2", "cam4"])]),
        ([*CAMERAS[:3], CAMERAS[3].turned(2)], [("turn", ["cam4"])]),
        ([bumped(CAMERAS[0], 2), *CAMERAS[1:]], [("bumped", ["cam1"])]),
        (scaled(0.1), [("scale", [])]),
    ],
)
def test_a_fault_is_named_and_mended(tmp_path, rig, found):
    verdict = check_rig(recording(tmp_path, rig))
    assert [(finding.kind, finding.cameras) for finding in verdict.findings] == found
    assert np.allclose([camera.centre for camera in verdict.cameras], [camera.centre for camera in CAMERAS], atol=60)


@pytest.mark.parametrize(
    ("rig", "cause"),
    [(scaled(0.3), "mm tall"), ([bumped(c, 4 + 3 * n) for n, c in enumerate(CAMERAS)], "do not agree")],
)
def test_what_cannot_be_mended_stops(tmp_path, rig, cause):
    with pytest.raises(InputError, match=cause):
        check_rig(recording(tmp_path, rig)).require_sound(tmp_path)


def test_a_late_camera_is_found(tmp_path):
    verdict = check_rig(recording(tmp_path, late_frames=(15, 0, 0, 0)))
    assert [finding.cameras for finding in verdict.findings] == [["cam1"]]
    assert list(verdict.offsets_s.values()) == pytest.approx([0.5, 0, 0, 0], abs=1 / 60)


def test_cameras_are_found_from_the_motion(tmp_path):
    found = np.array([camera.centre for camera in calibrate(recording(tmp_path, None), HEIGHT).cameras])
    true = np.array([camera.centre for camera in CAMERAS])
    assert np.linalg.norm(found - found[0], axis=1) == pytest.approx(np.linalg.norm(true - true[0], axis=1), rel=0.07)
    assert found[:, 2] == pytest.approx(true[:, 2], abs=200)


def test_a_repeating_gait_asks_for_a_shared_moment(tmp_path):
    with pytest.raises(InputError, match=r"ambiguous.*repeats.*one moment"):
        calibrate(recording(tmp_path, None, late_frames=(0, 20, 0, 0)), HEIGHT)
    verdict = calibrate(open_sequence(tmp_path, fps=30, offsets_s={"cam2": 0.5}), HEIGHT)
    assert verdict.offsets_s["cam2"] == pytest.approx(20 / 30, abs=1 / 30)


def test_someone_who_stays_put_gets_advice(tmp_path):
    with pytest.raises(InputError, match=r"moves too little.*wide loop"):
        calibrate(recording(tmp_path, None, still=True), HEIGHT)


def with_sound(path, pictures, fps, sound):
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", rate=fps, width=64, height=48)
        audio = container.add_stream("aac", rate=44100, layout="mono")
        samples = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "fltp", "mono")
        samples.rate = 44100
        container.mux([*audio.encode(samples), *audio.encode()])
        for picture in pictures:
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        container.mux(video.encode())


def test_sound_lines_up_videos_of_any_rate(tmp_path):
    (tmp_path / "videos").mkdir()
    rng, starts = np.random.default_rng(0), {"a": 0, "b": 3, "c": 1.234, "unrelated": 0}
    room = (
        np.convolve(rng.normal(0, 0.02, 7 * 44100), np.ones(9)) * (rng.random(71) < 0.3).repeat(4410)[: 7 * 44100 + 8]
    )
    for (name, start), fps in zip(starts.items(), (60, 30, 30, 60), strict=True):
        heard = room[round(start * 44100) :] * (name != "unrelated")
        pictures = [np.zeros((48, 64, 3), np.uint8)] * round((7 - start) * fps)
        with_sound(tmp_path / "videos" / f"{name}.mp4", pictures, fps, heard + rng.normal(0, 0.02, len(heard)))
    assert offsets_by_sound(open_sequence(tmp_path)) == pytest.approx({"a": 0, "b": 3, "c": 1.234}, abs=0.005)


def test_several_videos_without_a_calibration_ask_for_the_height(walk_copy):
    (walk_copy / "calibration.toml").unlink()
    with pytest.raises(InputError, match="--height-mm"):
        api.track(walk_copy)


def test_a_rendered_walk_is_tracked_without_its_calibration(shared, tmp_path):
    source = shared / "rendered" / "walk_circle"
    for kind in ("videos", "background"):
        (tmp_path / kind).symlink_to(source / kind)
    assert api.evaluate(api.track(tmp_path, height_mm=1780), source / "truth.trc")["mean_mm"] <= 45


def test_real_footage_of_someone_seated_is_refused(shared):
    with pytest.raises(InputError, match="moves too little"):
        api.calibrate(shared / "real" / "seated", height_mm=1800)


def test_two_cameras_that_are_a_little_out_of_sync_are_mended(shared, tmp_path):
    source = shared / "rendered" / "walk_circle"
    shutil.copytree(source / "videos", tmp_path / "videos", copy_function=shutil.copyfile)
    (tmp_path / "calibration.toml").symlink_to(source / "calibration.toml")
    rewrite_video(tmp_path / "videos" / "cam2.mp4", lambda pictures: pictures[6:] + pictures[-1:] * 6)
    offsets_s = api.track(tmp_path, cameras=["cam1", "cam2"], frames=slice(30)).record["offsets_s"]
    assert offsets_s["cam2"] - offsets_s["cam1"] == pytest.approx(0.1, abs=1.5 / 60)


def test_track_mends_a_view_that_is_late(shared, tmp_path):
    source = shared / "rendered" / "jog"
    shutil.copytree(source / "videos", tmp_path / "videos", copy_function=shutil.copyfile)
    for name in ("calibration.toml", "background"):
        (tmp_path / name).symlink_to(source / name)
    rewrite_video(tmp_path / "videos" / "cam3.mp4", lambda pictures: pictures[15:])
    result = api.track(tmp_path)
    assert result.record["offsets_s"] == pytest.approx({"cam1": 0, "cam2": 0, "cam3": 0.25, "cam4": 0}, abs=1 / 60)
    (notice,) = (each for each in result.record["notices"] if each["code"] == "out_of_sync")
    assert "cam3" in notice["text"]
    assert notice["text"] in result.record["warnings"]
    assert mean_error(result.motion.joints, read_motion(source / "truth.trc").joints) < 25
    api.export(result, "video", tmp_path / "overlay.mp4")
    assert len(pictures_of(tmp_path / "overlay.mp4")) == len(result.actions)


@pytest.mark.parametrize("turns", [(0, 2), (1, 0), (2, 2)])
def test_two_cameras_learn_which_way_is_up_from_the_person(tmp_path, monkeypatch, turns):
    turned = [camera.turned(own) for camera, own in zip(CAMERAS, (*turns, 0, 0), strict=True)]
    monkeypatch.setattr("rigs.CAMERAS", turned)
    recording(tmp_path, turned)
    verdict = check_rig(open_sequence(tmp_path, cameras=["cam1", "cam2"], fps=30))
    assert up_direction(verdict.cameras) == pytest.approx([0, 0, 1])
