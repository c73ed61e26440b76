import json
import shutil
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
        calibration_toml(replace(camera, translation=camera.translation / 1000) for camera in CAMERAS).replace(
            'unit = "mm"', ""
        ),
        calibration_toml(replace(camera, translation=camera.translation / 10) for camera in CAMERAS).replace(
            "mm", "cm"
        ),
    ],
    ids=["clean", "windows", "metadata", "reversed", "metres", "centimetres"],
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
        (TOML + "fisheye = true", "4 numbers for its distortions"),
        (TOML.replace('"mm"', '"feet"'), "its unit must be"),
        ("a = " + "[" * 5000, "not a valid TOML"),
    ],
    ids=["empty", "missing", "twice", "fisheye", "unit", "nested"],
)
def test_mistakes_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_toml(tmp_path, text)


@given(rng=rngs)
def test_a_damaged_file_is_refused_or_usable(tmp_path_factory, rng):
    with suppress(InputError):
        cameras = read_toml(tmp_path_factory.mktemp("damaged"), damaged(TOML, rng))
        assert all(np.isfinite(camera.centre).all() for camera in cameras)


def test_opencv_yaml_of_a_stereo_pair(tmp_path):
    a, b = CAMERAS[:2]
    turn = b.rotation @ a.rotation.T
    write_xml(tmp_path / "intrinsics.yml", M1=a.matrix, D1=a.distortion, M2=b.matrix, D2=b.distortion)
    write_xml(tmp_path / "extrinsics.yml", R=turn, T=b.translation - turn @ a.translation, R1=np.eye(3), R2=np.eye(3))
    second = read_calibration(tmp_path / "intrinsics.yml")[1]
    assert np.allclose(second.project(POINT @ a.rotation.T + a.translation), b.project(POINT))


def test_four_distortions_that_may_be_a_fisheyes_are_asked_about(tmp_path):
    lens = {"K": CAMERAS[0].matrix, "D": np.array([0.1, -0.2, 0.3, -0.1])}
    write_xml(tmp_path / "cam1.yml", **lens)
    with pytest.raises(InputError, match="fisheye_model"):
        read_calibration(tmp_path)
    write_xml(tmp_path / "cam1.yml", **lens, fisheye_model=1)
    assert read_calibration(tmp_path)[0].fisheye


@given(rng=rngs)
def test_a_projection_matrix_of_any_scale_and_sign(tmp_path_factory, rng):
    folder = tmp_path_factory.mktemp("projections")
    for camera in CAMERAS:
        np.savetxt(folder / f"{camera.name}.P", camera.pixel_from_world * rng.normal(), header="a comment")
    assert np.allclose(
        [c.pixel_from_world for c in read_calibration(folder / "cam1.P")], [c.pixel_from_world for c in CAMERAS]
    )


def test_a_binary_cal_is_explained(tmp_path):
    (tmp_path / "calibration.cal").write_bytes(bytes(range(200)))
    with pytest.raises(InputError, match="OptiTrack"):
        read_calibration(tmp_path / "calibration.cal")


def samples(shared):
    return [
        (file.parent, json.loads(file.read_text()))
        for file in sorted(shared.glob("formats/calibration/*/expected.json"))
    ]


def files_of(folder):
    return [file for file in sorted(folder.rglob("*")) if file.is_file() and file.name != "expected.json"]


def test_public_samples_from_their_folder_or_any_one_file(shared):
    for folder, expected in samples(shared):
        for path in (folder, files_of(folder)[-1]):
            cameras = {camera.name: camera for camera in read_calibration(path)}
            assert len(cameras) == expected["camera_count"], path
            for wanted in expected["cameras"]:
                camera = cameras[wanted["name"]]
                assert np.allclose(camera.centre, wanted["centre_mm"], atol=0.1), path
                assert np.allclose(camera.matrix.diagonal()[:2], wanted["focal_px"], atol=0.01), path
                assert np.allclose(camera.rotation[2], wanted.get("view_dir", camera.rotation[2]), atol=1e-3), path
                assert list(camera.size or []) == (wanted.get("size") or []), path
                assert np.allclose(camera.distortion, wanted.get("distortion") or camera.distortion), path


def test_damaged_public_samples_give_only_clear_errors(shared, tmp_path):
    rng = np.random.default_rng(0)
    for folder, _ in samples(shared):
        copy = shutil.copytree(folder, tmp_path / folder.name, copy_function=shutil.copyfile)
        file = files_of(copy)[0]
        text = file.read_text()
        for _ in range(5 if len(text) > 100_000 else 40):
            file.write_text(damaged(text, rng))
            with suppress(InputError):
                assert all(np.isfinite(camera.centre).all() for camera in read_calibration(file))
