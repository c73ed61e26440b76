import json
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given

from helpers import damaged, rngs
from posefold.demo.scene import demo_cameras
from posefold.errors import InputError
from posefold.formats.calibration import calibration_toml, read_calibration

CAMERAS = demo_cameras()
TOML = calibration_toml(CAMERAS)
POINT = np.array([[300.0, -200.0, 1000.0]])


def read_toml(folder, text):
    (folder / "calibration.toml").write_text(text, encoding="utf-8", newline="")
    return read_calibration(folder / "calibration.toml")


def write_xml(path, **matrices):
    path.parent.mkdir(exist_ok=True)
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, matrix in matrices.items():
        storage.write(name, matrix)
    storage.release()


def assert_same(cameras):
    assert [camera.name for camera in cameras] == [camera.name for camera in CAMERAS]
    assert np.allclose([camera.project(POINT) for camera in cameras], [camera.project(POINT) for camera in CAMERAS])


@pytest.mark.parametrize(
    "text",
    [
        TOML,
        "\ufeff" + TOML.replace("\n", "\r\n"),
        TOML + "\n[metadata]\nerror = 0.2\n",
        calibration_toml(CAMERAS[::-1]),
        calibration_toml(replace(camera, translation=camera.translation / 1000) for camera in CAMERAS),
    ],
    ids=["clean", "windows", "metadata", "reversed", "metres"],
)
def test_toml(tmp_path, text):
    assert_same(read_toml(tmp_path, text))


def test_xml_in_split_files(tmp_path):
    for c in CAMERAS:
        write_xml(tmp_path / "intrinsic" / f"intr_{c.name}.xml", camera_matrix=c.matrix, dist_coeffs=c.distortion)
        write_xml(tmp_path / "extrinsic" / f"extr_{c.name}.xml", R=c.rotation, tvec=c.translation)
    assert_same(read_calibration(tmp_path))


def test_xml_in_a_folder_for_each_camera(tmp_path):
    for c in CAMERAS:
        turn = cv2.Rodrigues(c.rotation)[0]
        write_xml(tmp_path / c.name / "config.xml", K=c.matrix, D=c.distortion, rvec=turn, T=c.translation)
    assert_same(read_calibration(tmp_path))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no camera"),
        (TOML.replace("translation", "shift"), "cam1 needs 3 numbers for its translation"),
        (TOML.replace("cam2", "cam1"), "same name"),
        (TOML + "fisheye = true", "fisheye"),
        ("a = " + "[" * 5000, "not a valid TOML"),
    ],
    ids=["empty", "missing", "twice", "fisheye", "nested"],
)
def test_mistakes_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_toml(tmp_path, text)


@given(rng=rngs)
def test_a_damaged_file_is_refused_or_usable(tmp_path_factory, rng):
    with suppress(InputError):
        cameras = read_toml(tmp_path_factory.mktemp("damaged"), damaged(TOML, rng))
        assert all(np.isfinite(camera.centre).all() for camera in cameras)


@pytest.mark.parametrize("dialect", ["anipose-toml", "pose2sim-toml", "freemocap-toml", "opencv-xml"])
def test_public_samples(shared, dialect):
    folder = shared / "formats" / "calibration" / dialect
    expected = json.loads((folder / "expected.json").read_text())["cameras"]
    centres = {camera.name: camera.centre for camera in read_calibration(folder)}
    assert len(centres) == len(expected)
    assert all(np.allclose(centres[camera["name"]], camera["centre_mm"], atol=0.1) for camera in expected)
