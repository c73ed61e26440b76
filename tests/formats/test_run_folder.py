import json
import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from helpers import made_up_track
from posefold.body.segments import DOFS
from posefold.body.skeleton import LANDMARKS
from posefold.data.jointed import JointedMotion
from posefold.data.notices import Notice, NoticeCode
from posefold.data.observations import Cue, ObservationStore, observed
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


def test_any_name_of_an_action_comes_back(truth, tmp_path):
    actions = ["walk", "", 'a "hop",, twice', "été"] * 18
    Track(truth, actions, np.ones(72), {}).save(tmp_path)
    assert Track.load(tmp_path).actions == actions


@pytest.fixture
def parent(truth, tmp_path):
    """As it is loaded from the folder `parent`, with an observation in each of its first three frames."""
    store = ObservationStore()
    store.add(observed(Cue.OUTLINE, np.ones((3, 2)), frame=np.arange(3)))
    replace(made_up_track(truth), jointed=JointedMotion(np.zeros((72, DOFS)), store)).save(tmp_path / "parent")
    return Track.load(tmp_path / "parent")


def observed_frames(folder):
    return Track.load(folder).jointed.observations.of(range(72))["frame"].tolist()


def test_unchanged_observations_are_shared_until_either_result_is_replaced(parent, tmp_path):
    folders = tmp_path / "parent", tmp_path / "child"
    for folder in folders:
        parent.save(folder)
    assert Path.samefile(*(folder / "observations.bin" for folder in folders))
    assert not list(tmp_path.rglob("*.part"))
    changed = parent.jointed.observations.copy()
    changed.discard([0])
    changed.add(observed(Cue.OUTLINE, np.ones((1, 2)), frame=9))
    replace(parent, jointed=replace(parent.jointed, observations=changed)).save(folders[0])
    assert [observed_frames(folder) for folder in folders] == [[1, 2, 9], [0, 1, 2]]
    parent.save(tmp_path / "later")
    assert observed_frames(tmp_path / "later") == [0, 1, 2]


def test_observations_are_copied_where_there_are_no_hard_links(parent, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "hardlink_to", Mock(side_effect=OSError))
    parent.save(tmp_path / "child")
    assert (tmp_path / "child" / "observations.bin").stat().st_nlink == 1
    assert observed_frames(tmp_path / "child") == [0, 1, 2]
