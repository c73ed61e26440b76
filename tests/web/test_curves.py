import csv
import io

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from helpers import made_up_track
from posefold.body.skeleton import LEFT_KNEE, LEFT_WRIST
from posefold.data.motion import Motion
from posefold.formats.motion.trc import write_trc
from posefold_web.runs.models import Run


@pytest.fixture
def imported(member, sequence, work, tmp_path):
    def imported(motion):
        write_trc(tmp_path / "other.trc", motion)
        file = SimpleUploadedFile("other.trc", (tmp_path / "other.trc").read_bytes())
        run = member.post("/api/v1/runs/import/", {"sequence": sequence.pk, "file": file}).json()["id"]
        work()
        return run

    return imported


def numbers(cells):
    return np.array([np.nan if cell in ("", None) else float(cell) for cell in cells])


def test_angles_and_positions_are_the_exports_with_their_confidence(api, imported, truth):
    track = made_up_track(truth)
    run = imported(track.motion)
    track.joint_confidence[10:20, LEFT_KNEE] = 0.1
    track.save(Run.objects.get().result_folder)  # an import has no confidence of its own
    rows = list(csv.DictReader(io.StringIO(api("GET", f"runs/{run}/export/csv/").getvalue().decode())))
    offered = {each["name"]: each for each in api("GET", f"runs/{run}/curves/").json()["offered"]}
    angles = [name for name in rows[0] if name.endswith("_deg")]
    assert "left_ankle_dorsiflexion_deg" in angles
    for name in [*angles, "left_toe_x_mm", "head_z_mm"]:
        curve = api("GET", f"runs/{run}/curves/?name={name}").json()
        np.testing.assert_allclose(numbers(curve["values"]), numbers(row[name] for row in rows), atol=0.006)
    knee = api("GET", f"runs/{run}/curves/?name=left_knee_flexion_deg").json()
    assert (knee["values"][15], knee["confidence"][15], knee["confidence"][25]) == (None, 0.1, 0.8)
    assert knee["reference"][15] is not None
    joints = [offered[name]["joint"] for name in ("trunk_lean_deg", "pelvis_tilt_deg", "right_hip_rotation_deg")]
    assert joints == ["thorax", "pelvis", "right_hip"]


def test_a_speed_keeps_its_gaps_and_the_reference_is_the_present_one(api, imported, truth, work):
    def speed():
        return api("GET", f"runs/{run}/curves/?name=left_wrist_speed_m_per_s").json()

    joints = truth.joints.copy()
    joints[:, LEFT_WRIST] = joints[0, LEFT_WRIST] + np.outer(np.arange(len(joints)), (3, 4, 0))  # 5 mm in 1/60 s
    joints[30] = np.nan
    run = imported(Motion(joints, 60))
    before = speed()
    assert before["values"][27:34] == pytest.approx([0.3, 0.3, None, None, None, 0.3, 0.3], abs=0.002)
    true_step_mm = np.linalg.norm(truth.joints[21, LEFT_WRIST] - truth.joints[19, LEFT_WRIST]) / 2
    assert before["reference"][20] == pytest.approx(true_step_mm * 60 / 1000, abs=0.002)
    api("POST", f"runs/{run}/reference/")
    work()
    assert speed()["reference"][20] == pytest.approx(0.3, abs=0.002)


def test_only_what_a_finished_run_has_is_given(api, imported, truth, sequence):
    joints = np.full_like(truth.joints, np.nan)
    joints[:, LEFT_WRIST] = truth.joints[:, LEFT_WRIST]
    run = imported(Motion(joints, 60))
    assert {each["joint"] for each in api("GET", f"runs/{run}/curves/").json()["offered"]} == {"left_wrist"}
    refusal = api("GET", f"runs/{run}/curves/?name=left_knee_flexion_deg")
    assert (refusal.status_code, "no curve named left_knee_flexion_deg" in refusal.text) == (400, True)
    queued = api("POST", "runs/", {"sequence": str(sequence.pk)}).json()["id"]
    assert api("GET", f"runs/{queued}/curves/").status_code == 404
