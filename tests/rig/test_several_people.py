from dataclasses import replace

import numpy as np
import pytest

from posefold.formats.sequence import open_sequence
from posefold.perception.keypoints.matching import cheapest_matches
from posefold.rig.calibrate import calibrate
from posefold.rig.check import check_rig
from rigs import CAMERAS, HEIGHT, bumped, recording

CENTRES = np.array([camera.centre for camera in CAMERAS])


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    return recording(tmp_path_factory.mktemp("company"), company=True)


def with_rig(sequence, rig):
    named = [replace(camera, name=own.name) for camera, own in zip(rig, sequence.cameras, strict=True)]
    return sequence.adjusted(named, sequence.offsets_s)


def test_matches_are_one_to_one_and_the_cheapest_first():
    rows, columns, costs = cheapest_matches(np.array([[2.0, 9, 5], [1, 4, 3]]))
    assert (rows.tolist(), columns.tolist(), costs.tolist()) == ([1, 0], [0, 2], [1, 5])


@pytest.mark.parametrize(
    ("rig", "found"),
    [
        (CAMERAS, []),
        ([CAMERAS[n] for n in (0, 3, 2, 1)], [("swap", ["cam2", "cam4"])]),
        ([*CAMERAS[:3], CAMERAS[3].turned(2)], [("turn", ["cam4"])]),
        ([bumped(CAMERAS[0], 8), *CAMERAS[1:]], [("bumped", ["cam1"])]),
    ],
)
def test_only_a_real_fault_is_named_and_the_main_person_is_measured(company, rig, found):
    verdict = check_rig(with_rig(company, rig))
    assert [(finding.kind, finding.cameras) for finding in verdict.findings] == found
    assert np.allclose([camera.centre for camera in verdict.cameras], CENTRES, atol=60)
    assert verdict.height_mm == pytest.approx(HEIGHT, rel=0.07)


def test_a_calibration_of_other_footage_still_stops(company):
    pair = open_sequence(company.path, cameras=["cam1", "cam2"], fps=30)
    verdict = check_rig(with_rig(pair, [bumped(CAMERAS[0], -6), bumped(CAMERAS[1], 8)]))
    assert [(finding.kind, finding.stops) for finding in verdict.findings] == [("calibration", True)]


def test_a_pair_of_cameras_is_sound_and_the_height_may_be_anyones(company):
    verdict = check_rig(open_sequence(company.path, cameras=["cam2", "cam3"], fps=30), height_mm=0.75 * HEIGHT)
    assert verdict.findings == []
    assert verdict.height_mm == pytest.approx(0.75 * HEIGHT, rel=0.07)


def test_a_late_camera_is_found_with_and_without_a_calibration(tmp_path):
    sequence, late = recording(tmp_path, late_frames=(0, 0, 10, 0), company=True), [0, 0, 1 / 3, 0]
    assert list(check_rig(sequence).offsets_s.values()) == pytest.approx(late, abs=1 / 60)
    verdict = calibrate(open_sequence(tmp_path, fps=30, offsets_s={"cam3": 0.2}), HEIGHT)
    assert list(verdict.offsets_s.values()) == pytest.approx(late, abs=1 / 30)
    found = np.array([camera.centre for camera in verdict.cameras])
    assert np.linalg.norm(found - found[0], axis=1) == pytest.approx(
        np.linalg.norm(CENTRES - CENTRES[0], axis=1), rel=0.07
    )


def test_real_footage_of_two_people_and_a_bystander_keeps_every_camera(shared):
    verdict = check_rig(open_sequence(shared / "real" / "two_people"))
    assert (verdict.findings, len(verdict.cameras)) == ([], 4)
    assert max(verdict.misses_mm.values()) < 40
