import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from helpers import made_up_track
from posefold.body.skeleton import LANDMARKS
from posefold.data.notices import Notice, NoticeCode
from posefold.data.record import notices_of, with_notices
from posefold.data.track import Track
from posefold.errors import InputError

(RUN_OF_0_1_0,) = (Path(__file__).parents[1] / "deployment" / "data_of_0.1.0").glob("runs/*/result")


def rewrite_record(folder, **changes):
    record = json.loads((folder / "run.json").read_text()) | changes
    (folder / "run.json").write_text(json.dumps(record))
    return record


def test_notices_are_written_with_their_codes_and_as_warnings(truth, tmp_path):
    notices = [Notice(NoticeCode.POOR_FIT, "It fits poorly.")]
    Track(truth, ["walk"] * 72, np.ones(72), with_notices({}, notices)).save(tmp_path)
    assert json.loads((tmp_path / "run.json").read_text()) == {
        "format_version": 2,
        "notices": [{"code": "poor_fit", "text": "It fits poorly."}],
        "warnings": ["It fits poorly."],
    }
    assert notices_of(Track.load(tmp_path).record) == notices


def test_a_folder_of_format_1_opens_whole_and_gets_codes(tmp_path):
    folder = shutil.copytree(RUN_OF_0_1_0, tmp_path / "old")
    texts = ["The body fits the footage poorly.", "Nobody was found in 3 of 72 frames; they are gaps."]
    old = rewrite_record(folder, warnings=texts)
    assert old["format_version"] == 1
    notices = [{"code": "other", "text": texts[0]}, {"code": "gaps", "text": texts[1]}]
    loaded = Track.load(folder)
    assert loaded.record == old | {"format_version": 2, "notices": notices}
    loaded.save(tmp_path / "new")
    assert Track.load(tmp_path / "new").record == loaded.record


def test_a_later_versions_code_is_other_and_its_format_is_refused(truth, tmp_path):
    Track(truth, ["walk"] * 72, np.ones(72), {}).save(tmp_path)
    rewrite_record(tmp_path, notices=[{"code": "rain", "text": "It rained."}])
    assert notices_of(Track.load(tmp_path).record) == [Notice(NoticeCode.OTHER, "It rained.")]
    rewrite_record(tmp_path, format_version=3)
    with pytest.raises(InputError, match="newer Posefold"):
        Track.load(tmp_path)


def test_the_docs_list_every_code():
    page = (Path(__file__).parents[2] / "docs" / "results.md").read_text()
    assert [code for code in NoticeCode if f"| `{code}` |" not in page] == []


@pytest.mark.parametrize("unknown", [(), LANDMARKS[4:]])
def test_landmarks_and_their_confidence_come_back_and_unknown_ones_are_not_written(truth, tmp_path, unknown):
    track = made_up_track(truth, unknown)
    track.save(tmp_path)
    loaded = Track.load(tmp_path)
    assert np.allclose(loaded.motion.landmarks, track.motion.landmarks, atol=0.01, equal_nan=True)
    assert np.array_equal(loaded.landmark_confidence, track.landmark_confidence, equal_nan=True)
    assert np.array_equal(loaded.joint_confidence, track.joint_confidence)
    assert ("nose" in (tmp_path / "joints.trc").read_text()) == (not unknown)
    assert ("nose_confidence" in (tmp_path / "frames.csv").read_text()) == (not unknown)
