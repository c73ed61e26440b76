import shutil

import av
import cv2
import numpy as np
import pytest

from helpers import pictures_of, rewrite_video
from posefold.errors import InputError
from posefold.formats.footage import open_footage
from posefold.formats.sequence import open_sequence


def test_footage_is_paired_by_name_whatever_its_case_and_clutter(walk_copy):
    (walk_copy / "videos" / "cam2.mp4").rename(walk_copy / "videos" / "CAM2.MP4")
    (walk_copy / "videos" / ".DS_Store").touch()
    sequence = open_sequence(walk_copy)
    assert [view.video.path.stem for view in sequence.views] == ["cam1", "CAM2", "cam3", "cam4"]
    assert (sequence.fps, sequence.frame_count, sequence.warnings) == (60, 72, [])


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
    assert "scaled" in sequence.warnings[0]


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
        (lambda video: rewrite_video(video, lambda pictures: pictures, fps=30), "differ in frames a second"),
        (lambda video: rewrite_video(video, lambda pictures: [p[:, :480].copy() for p in pictures]), "480x480"),
        (lambda video: (video.parents[1] / "calibration").mkdir(), "several calibrations"),
    ],
)
def test_mistakes_are_named(walk_copy, spoil, cause):
    spoil(walk_copy / "videos" / "cam1.mp4")
    with pytest.raises(InputError, match=cause):
        open_sequence(walk_copy)
