"""Each export is read back by a reader that is not ours."""

import csv
import json
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from helpers import made_up_track, pictures_of
from posefold import api
from posefold.body.skeleton import JOINTS, LEFT_WRIST
from posefold.cli.export import export
from posefold.errors import InputError
from posefold.export.proxy import proxy_cameras
from posefold.formats.motion.files import read_motion
from posefold.formats.sequence import open_sequence
from posefold.geometry.rotations import rotation_about

Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
BVH_NAMES = ["Hips", "Chest", "Head", "LeftArm", "LeftForeArm", "LeftHand", "RightArm", "RightForeArm", "RightHand"]
BVH_NAMES += ["LeftUpLeg", "LeftLeg", "LeftFoot", "RightUpLeg", "RightLeg", "RightFoot"]


@pytest.fixture(scope="module")
def result(walk):
    return api.track(walk, start_pose=walk / "truth.trc")


@pytest.fixture
def with_gap(result):
    joints, landmarks = result.motion.joints.copy(), result.motion.landmarks.copy()
    joints[30:33] = landmarks[30:33] = np.nan
    return replace(result, motion=replace(result.motion, joints=joints, landmarks=landmarks))


READERS = Path(__file__).parents[2] / ".venv/readers/bin/python"
READ_TRC = """
import opensim
table = opensim.TimeSeriesTableVec3(path)
flat = table.flatten()  # its matrix does not keep it alive
read = [table.getTableMetaDataAsString("Units"), opensim.MarkerData(path).getDataRate(), table.getColumnLabels()]
read.append(flat.getMatrix().to_numpy().tolist())
"""
READ_BVH = """
import bvhio
root = bvhio.readAsHierarchy(path)
read = [{each.Name: list(each.PositionWorld) for each, _, _ in root.loadPose(n).layout()} for n in range(72)]
"""


def read_by(script, path):
    """What a script leaves in `read`, when the readers' own Python runs it on a `path`."""
    if not READERS.exists():
        pytest.skip("needs the readers that `make readers` installs")
    whole = f"import json, pathlib\npath = {str(path)!r}{script}pathlib.Path('read.json').write_text(json.dumps(read))"
    subprocess.run([READERS, "-c", whole], cwd=path.parent, check=True)
    return json.loads((path.parent / "read.json").read_text())


def read_by_opensim(path):
    units, rate, labels, rows = read_by(READ_TRC, path)
    assert (units, rate, labels[:15]) == ("mm", 60, list(JOINTS))
    return np.reshape(rows, (len(rows), -1, 3))[:, :15]


def test_opensims_reader_finds_y_up_and_no_missing_value(with_gap, result, tmp_path):
    (note,) = api.export(with_gap, "opensim", tmp_path / "a.trc")
    assert "3 between poses" in note
    read = read_by_opensim(tmp_path / "a.trc")
    assert np.allclose(read[:30], result.motion.joints[:30] @ Y_UP.T, atol=0.01)
    assert np.allclose(read, result.motion.joints @ Y_UP.T, atol=30)


def test_opensims_reader_finds_the_feet_on_the_floor_in_any_world(result, tmp_path):
    askew = result.motion.moved(rotation_about(np.array([0.6, 0.8, 0]), 2.2), np.array([900, -2000, 3000]))
    api.export(replace(result, motion=askew, record={}), "opensim", tmp_path / "a.trc")
    assert np.abs(read_by_opensim(tmp_path / "a.trc")[..., 1] - result.motion.joints[..., 2]).mean() < 30


def test_ezc3d_finds_the_axes_and_the_gaps(with_gap, tmp_path):
    ezc3d = pytest.importorskip("ezc3d")
    api.export(with_gap, "c3d", tmp_path / "a.c3d")
    read = ezc3d.c3d(str(tmp_path / "a.c3d"))
    point = read["parameters"]["POINT"]
    assert (point["RATE"]["value"][0], point["UNITS"]["value"], point["LABELS"]["value"][:15]) == (
        60,
        ["mm"],
        list(JOINTS),
    )
    assert np.allclose(read["data"]["points"][:3, :15].T, with_gap.motion.joints, atol=0.01, equal_nan=True)


def test_bvh_agrees_with_opensim(result, tmp_path):
    api.export(result, "bvh", tmp_path / "a.bvh")
    for frame, places in enumerate(read_by(READ_BVH, tmp_path / "a.bvh")):
        assert np.allclose([places[name] for name in BVH_NAMES], result.motion.joints[frame] @ Y_UP.T / 10, atol=0.05)
    assert np.allclose(read_motion(tmp_path / "a.bvh").joints[:, 3:], result.motion.joints[:, 3:], atol=0.5)


def test_csv_has_positions_and_angles(with_gap, tmp_path):
    api.export(with_gap, "csv", tmp_path / "a.csv")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert float(rows[5]["left_wrist_z_mm"]) == pytest.approx(with_gap.motion.joints[5, LEFT_WRIST, 2], abs=0.01)
    assert 50 < max(float(row["left_knee_flexion_deg"] or 0) for row in rows) < 80
    assert rows[31]["right_ankle_dorsiflexion_deg"] == ""


def test_the_video_has_the_skeleton_where_the_page_does(result, walk, tmp_path):
    api.export(result, "video", tmp_path / "a.mp4")
    pictures, camera = pictures_of(tmp_path / "a.mp4"), proxy_cameras(open_sequence(walk))[0]
    x, y = camera.project(result.motion.joints[40, 10:12].mean(axis=0)).round().astype(int)
    blue, _, red = pictures[40][y, x].astype(int)
    assert (len(pictures), blue > 200, red < 120) == (72, True, True)


def test_c3d_that_starts_too_late_for_its_header_keeps_every_frame(with_gap, tmp_path):
    late = replace(with_gap, motion=replace(with_gap.motion, first_frame=70_000))
    assert "count from 1" in api.export(late, "c3d", tmp_path / "a.c3d")[0]
    assert len(read_motion(tmp_path / "a.c3d").joints) == len(late.actions)


def test_the_command_does_not_export_over_its_result(with_gap, tmp_path):
    with_gap.save(tmp_path)
    with pytest.raises(InputError, match="part of the result"):
        export(tmp_path, "opensim", tmp_path / "joints.trc")


def test_a_marker_mapping_beside_a_result_leaves_it_alone(with_gap, tmp_path):
    with_gap.save(tmp_path)
    (tmp_path / "markers.toml").write_text('head = "HEADTOP"')
    assert np.allclose(api.Track.load(tmp_path).motion.joints, with_gap.motion.joints, atol=0.01, equal_nan=True)


@pytest.mark.parametrize(("kind", "name"), [("c3d", "a.c3d"), ("opensim", "a.trc")])
def test_marker_files_have_the_known_landmarks(truth, tmp_path, kind, name):
    track = made_up_track(truth, unknown=["sternum"])
    api.export(track, kind, tmp_path / name)
    points = read_motion(tmp_path / name).points
    assert list(points) == list(track.motion.points)
    assert np.allclose(points["nose"] - points["head"], (250, 0, 0), atol=0.02)


def test_the_video_has_the_feet_and_the_heads_facing(truth, walk, tmp_path):
    track = made_up_track(truth)
    track.record["cameras"] = []
    api.export(track, "video", tmp_path / "a.mp4", sequence=walk)
    picture, camera = pictures_of(tmp_path / "a.mp4")[40], proxy_cameras(open_sequence(walk))[0]

    def colour_between(*names):
        x, y = camera.project(np.mean([track.motion.points[name][40] for name in names], axis=0)).round().astype(int)
        return picture[y, x].astype(int)

    assert colour_between("head", "nose", "nose").min() > 200
    for side, sign in (("left", 1), ("right", -1)):
        blue, _, red = colour_between(f"{side}_heel", f"{side}_toe", f"{side}_toe")
        assert sign * (blue - red) > 80
