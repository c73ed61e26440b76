import json
import warnings
from contextlib import suppress

import c3d
import numpy as np
import pytest

from posefold.body.skeleton import JOINTS
from posefold.errors import InputError
from posefold.formats.motion.c3d_file import read_points, write_points
from posefold.formats.motion.files import read_motion
from posefold.formats.motion.markers import joints_from_markers, plain
from posefold.inspection import inspect

UNSUPPORTED = {"c3d-processor-types": "markers.toml", "trc-opensim": "left_knee"}


def test_public_samples_match_or_name_what_they_lack(shared):
    for listing in sorted(shared.glob("formats/mocap/*/expected.json")):
        expected = json.loads(listing.read_text())
        expected = next(iter(expected.get("files", {"": expected}).values()))
        if cause := UNSUPPORTED.get(listing.parent.name):
            with pytest.raises(InputError, match=cause):
                inspect(listing.parent)
            continue
        report = inspect(listing.parent)
        assert (report["frames"], report["fps"]) == (expected["frames"], expected["fps"]), listing
        # Between skin markers, the leg starts at the front of the pelvis, well above the hip's centre.
        is_skin = expected.get("leg_measured_along", [""])[0] in ("LASI", "L_IAS", "L.ASIS")
        assert report["leg_mm"] == pytest.approx(expected["leg_mm"] - 80 * is_skin, abs=1 + 25 * is_skin), listing


def test_c3d_of_every_processor(shared):
    for listing in shared.glob("formats/mocap/c3d-*/expected.json"):
        for name, expected in json.loads(listing.read_text())["files"].items():
            points, fps, first_frame = read_points(listing.with_name(name))
            assert (fps, first_frame + 1) == (expected["fps"], expected["first_frame_1_based"])
            probe = expected["probe"]
            assert np.allclose(points[probe["marker"]][probe["frame_0_based"]], probe["mm"], atol=0.01)
            assert "LKneeAngles" not in points


def test_centres_from_skin_markers_agree_with_the_labs_own_model(shared):
    points = {
        plain(n): p for n, p in read_points(shared / "formats/mocap/c3d-plug-in-gait/FunctionalWalk.c3d")[0].items()
    }
    derived = joints_from_markers({n: p for n, p in points.items() if n[1:] in ("asi", "psi", "kne", "ank")})
    for joint, own in {"hip": "lfep", "knee": "lfeo", "ankle": "ltio"}.items():
        assert np.nanmean(np.linalg.norm(derived[f"left_{joint}"] - points[own], axis=1)) < 30


def test_a_mapping_names_the_markers_of_each_joint(tmp_path, truth):
    markers = {
        f"{s}{n}": truth.points[joint] + side for n, joint in enumerate(JOINTS) for s, side in (("A", 9), ("B", -9))
    }
    write_points(tmp_path / "take.c3d", markers, 60, 0)
    (tmp_path / "markers.toml").write_text("\n".join(f'{j} = ["A{n}", "b{n}"]' for n, j in enumerate(JOINTS) if n > 1))
    assert np.allclose(read_motion(tmp_path / "take.c3d").joints, truth.joints, atol=0.02)
    (tmp_path / "markers.toml").write_text('head = "C7"')
    with pytest.raises(InputError, match="no marker named C7"):
        read_motion(tmp_path / "take.c3d")


def test_a_damaged_c3d_gives_only_clear_errors(tmp_path, truth):
    rng, path = np.random.default_rng(0), tmp_path / "take.c3d"
    write_points(path, truth.points, 60, 0)
    whole = np.fromfile(path, np.uint8)
    for _ in range(150):
        spoiled = whole.copy()
        spoiled[rng.integers(rng.choice([24, 1200]), size=2)] = rng.integers(256, size=2)
        spoiled[: rng.integers(len(whole)) if rng.random() < 0.2 else None].tofile(path)
        with suppress(InputError):
            assert read_motion(path).joints.shape[1:] == (15, 3)


def test_a_c3d_file_may_start_past_its_headers_16_bits(tmp_path):
    write_points(tmp_path / "late.c3d", {"a": np.arange(1.0, 31).reshape(10, 3)}, 100, 70_000)
    points, _, first_frame = read_points(tmp_path / "late.c3d")
    with (tmp_path / "late.c3d").open("rb") as file, warnings.catch_warnings(action="ignore"):
        stated = c3d.Reader(file).get("TRIAL:ACTUAL_START_FIELD").uint32_value  # the library's writer is one out
    assert first_frame + 1 == stated > 2**16
    assert points["a"].ravel().tolist() == list(range(1, 31))
