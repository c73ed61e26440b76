import shutil
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from helpers import pictures_of, rewrite_video
from posefold.errors import InputError
from posefold.formats.calibration import calibration_toml
from posefold.formats.sequence import open_sequence
from posefold.formats.video.footage import open_footage
from posefold.geometry.camera import Camera


def test_footage_is_paired_by_name_whatever_its_case_and_clutter(walk_copy):
    (walk_copy / "videos" / "cam2.mp4").rename(walk_copy / "videos" / "CAM2.MP4")
    (walk_copy / "videos" / ".DS_Store").touch()
    sequence = open_sequence(walk_copy)
    assert [view.video.path.stem for view in sequence.views] == ["cam1", "CAM2", "cam3", "cam4"]
    assert (sequence.fps, sequence.frame_count, sequence.notices) == (60, 72, [])


def test_images_are_in_natural_order_and_need_a_rate(walk_copy):
    shutil.rmtree(walk_copy / "videos")
    for camera in ("cam1", "cam2"):
        (walk_copy / "videos" / camera).mkdir(parents=True)
        for frame in range(12):
            cv2.imwrite(str(walk_copy / "videos" / camera / f"f{frame}.png"), np.full((480, 640), frame, np.uint8))
    with pytest.raises(InputError, match="State the frame rate"):
        open_sequence(walk_copy)
    view = open_sequence(walk_copy, fps=25).views[0]
    assert [picture[0, 0, 0] for picture in view.video.frames((64, 48), start=2)] == list(range(2, 12))


def test_smaller_footage_scales_the_calibration(walk_copy):
    rewrite_video(walk_copy / "videos" / "cam1.mp4", lambda pictures: [cv2.resize(p, (320, 240)) for p in pictures])
    sequence = open_sequence(walk_copy)
    assert sequence.cameras[0].matrix[0, 0] == sequence.cameras[1].matrix[0, 0] / 2
    assert "scaled" in sequence.notices[0].text
    assert sequence.notices[0].code == "picture_size"


def test_a_rotation_tag_is_applied(tmp_path):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:16, -16:] = 255
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=30, width=64, height=48)
        stream.set_display_rotation(90)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")), *stream.encode()])
    (shown,) = pictures_of(tmp_path / "a.mp4")
    assert shown.shape == (64, 48, 3)
    assert shown[:12, :12].min() > 200


def numbered(path, times_ms, codec="libx264"):
    """Each picture's brightness is its time, in hundredths of a second."""
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        quiet = {"x265-params": "log-level=0"} if codec == "libx265" else {}
        stream = container.add_stream(codec, rate=60, width=64, height=48, options=quiet)
        stream.codec_context.time_base = Fraction(1, 1000)
        for time_ms in times_ms:
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 20 + time_ms // 10, np.uint8), format="bgr24")
            frame.pts = int(time_ms)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def test_cameras_of_other_rates_starts_and_lengths_are_matched_by_time(tmp_path):
    (tmp_path / "videos").mkdir()
    numbered(tmp_path / "videos" / "a.mp4", np.arange(0, 2000, 20))
    numbered(tmp_path / "videos" / "b.mp4", np.arange(0, 2000, 40), "libx265")
    numbered(tmp_path / "videos" / "c.mp4", np.cumsum([0, *np.random.default_rng(0).choice([20, 40], 40)]))
    sequence = open_sequence(tmp_path, offsets_s={"b": 0.5})
    a, b, c = ([p[0, 0, 0] - 20.0 for p in view.video.frames((64, 48))] for view in sequence.views)
    assert (sequence.frame_count, round(sequence.fps)) == (100, 50)
    assert np.allclose(b[25:], np.subtract(a[25:], 50), atol=5)
    assert np.allclose(c[:55], a[:55], atol=5)
    assert not any(view.is_running(frame) for view, frame in [(sequence.views[1], 20), (sequence.views[2], 90)])
    assert next(sequence.views[1].video.frames((64, 48), start=70))[0, 0, 0] - 20 == b[70]


def test_a_truncated_video_keeps_its_frames_and_says_so(walk_copy):
    video = walk_copy / "videos" / "cam2.mp4"
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    sequence = open_sequence(walk_copy)
    assert "cam2.mp4 is cut short" in sequence.notices[0].text
    assert len(list(sequence.views[1].video.frames((64, 48)))) == sequence.frame_count == 72


def test_footage_that_was_turned_turns_its_calibration(walk_copy, truth):
    before = open_sequence(walk_copy).cameras[0].project(truth.joints[0])
    for kind in ("videos", "background"):
        rewrite_video(walk_copy / kind / "cam1.mp4", lambda pictures: [np.rot90(p, -1).copy() for p in pictures])
    after = open_sequence(walk_copy).cameras[0].project(truth.joints[0])
    assert np.allclose(after, np.column_stack([479 - before[:, 1], before[:, 0]]))


def test_footage_is_paired_by_number_when_no_name_matches(walk_copy):
    calibration = walk_copy / "calibration.toml"
    calibration.write_text(calibration.read_text().replace('"cam', '"int_cam0'))
    sequence = open_sequence(walk_copy)
    assert [camera.name for camera in sequence.cameras] == ["cam1", "cam2", "cam3", "cam4"]
    assert "cam1 is int_cam01" in sequence.notices[0].text


def test_a_playlist_cannot_reach_another_file(walk_copy):
    (walk_copy / "videos" / "list.mp4").write_text("ffconcat version 1.0\nfile cam1.mp4\n")
    with pytest.raises(InputError, match="cannot be read as a video"):
        open_footage(walk_copy / "videos" / "list.mp4")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda video: video.rename(video.with_stem("left")), "left.mp4: the calibration has no camera of this name"),
        (lambda video: video.write_bytes(video.read_bytes()[:500]), "cam1.mp4"),
        (lambda video: shutil.copy(video, video.with_suffix(".avi")), "footage of the same camera"),
        (lambda video: rewrite_video(video, lambda pictures: [p[:, :480].copy() for p in pictures]), "480x480"),
        (lambda video: (video.parents[1] / "calibration").mkdir(), "several calibrations"),
    ],
)
def test_mistakes_are_named(walk_copy, spoil, cause):
    spoil(walk_copy / "videos" / "cam1.mp4")
    with pytest.raises(InputError, match=cause):
        open_sequence(walk_copy)


def write_tagged(path, picture, tag=lambda stream: None):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=30, width=picture.shape[1], height=picture.shape[0])
        tag(stream)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="bgr24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("turns", range(4))
def test_a_tag_that_mirrors_leaves_the_picture_upright_and_unmirrored(tmp_path, turns):
    upright = np.zeros((64, 96, 3), np.uint8)
    upright[:32, :48] = 255
    stored = np.rot90(upright, -turns)
    path = write_tagged(tmp_path / "a.mp4", stored, lambda stream: stream.set_display_rotation(90 * turns, hflip=True))
    assert np.abs(pictures_of(path)[0] - upright.astype(int)).mean() < 5


@pytest.mark.parametrize(("calibrated", "size"), [(None, (128, 64)), ((128, 64), (128, 64)), ((96, 64), (96, 64))])
def test_pixels_that_are_not_square_are_stretched_unless_calibrated_as_stored(tmp_path, calibrated, size):
    (tmp_path / "videos").mkdir()
    wide = lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(4, 3))  # noqa: E731
    write_tagged(tmp_path / "videos" / "cam.mp4", np.zeros((64, 96, 3), np.uint8), wide)
    if calibrated:
        (tmp_path / "calibration.toml").write_text(calibration_toml([Camera.unknown("cam", calibrated)]))
    (view,) = open_sequence(tmp_path).views
    assert view.camera.size == next(view.video.frames(view.video.size)).shape[1::-1] == size


@pytest.mark.parametrize(("space", "levels"), [(1, 1), (6, 2)])
@pytest.mark.parametrize("size", [(101, 61), (50, 30), (40, 24)])
def test_a_picture_that_is_scaled_down_keeps_its_colours_and_places(tmp_path, size, space, levels):
    def tag(stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = space, levels

    picture = cv2.resize(np.random.default_rng(0).integers(256, size=(2, 2, 3), dtype=np.uint8), (202, 122))
    video = open_footage(write_tagged(tmp_path / "a.mp4", picture, tag))
    expected = cv2.resize(next(video.frames(video.size)), size, interpolation=cv2.INTER_AREA)
    assert np.abs(next(video.frames(size)) - expected.astype(int)).mean() < 3
