"""Several people in one run. Tracking them is slow, so each test is a whole flow on one run."""

import io
import json
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from posefold import api as library
from posefold.analysis.matching import distances_mm
from posefold.body.skeleton import JOINTS, bone_lengths
from posefold.data.track import Track
from posefold.export.colours import person_colour
from posefold.formats.motion.files import read_motion
from posefold_web.datasets.models import Subject
from posefold_web.runs.models import Run

WRIST = JOINTS.index("left_wrist")


@pytest.fixture(scope="module")
def tracked(pair):
    return library.track(pair, people="all")


@pytest.fixture
def truths(pair):
    return [read_motion(pair / "people" / f"person{number}.trc") for number in (1, 2)]


@pytest.fixture
def finish(api, work):
    def finish(path, body=None):
        answer = api("POST", path, body)
        assert answer.status_code == 201, answer.content
        work()
        run = Run.objects.get(pk=answer.json()["id"])
        assert run.status == "done", run.job.error
        return run

    return finish


@pytest.fixture
def both(upload, pair, tracked, finish, monkeypatch, tmp_path):
    """The main person's run, whose worker is given the tracking that is done already."""
    files = {path.relative_to(pair).as_posix(): path.read_bytes() for path in pair.rglob("*.*")}
    sequence = upload(files).json()
    tracked.save(tmp_path / "tracked")
    monkeypatch.setattr("posefold_web.runs.work.track", lambda *_, **__: Track.load(tmp_path / "tracked"))
    return finish("runs/", {"sequence": sequence["id"], "parameters": {"people": "all"}})


def motions(run):
    return [Track.load(each.result_folder).motion for each in run.people]


def pin(api, run, frame, shift_mm=0):
    """Of the left wrist, in two cameras."""
    place = Track.load(run.result_folder).motion.joints[frame, WRIST] + [0, 0, shift_mm]
    identity = run.identity_at(frame)
    for camera in run.inputs.cameras()[:2]:
        data = {"frame": frame, "camera": camera.name, "joint": "left_wrist", "identity": identity}
        key = f"pin{identity if identity > 1 else ''}:{frame}:left_wrist:{camera.name}"
        edit = {"key": key, "kind": "pin", "data": data | {"points": camera.project(place[None]).tolist()}}
        assert api("POST", f"sequences/{run.sequence_id}/annotations/", edit).status_code == 200
    return place


def test_the_library_evaluates_and_exports_each_person(tracked, pair, tmp_path):
    assert [each.record["sequence"] for each in tracked.people] == [str(pair)] * 2
    assert all("gait" in each.record for each in tracked.people)
    report = library.evaluate(tracked, pair / "people")
    assert [(each["person"], each["reference"]) for each in report["people"]] == [
        (1, "person1.trc"),
        (2, "person2.trc"),
    ]
    assert max(each["mean_mm"] for each in report["people"]) < 50
    assert library.evaluate(tracked, pair / "people" / "person2.trc") == report["people"][1]
    assert library.evaluate(tracked.people[1], pair / "people")["unmatched_references"] == ["person1.trc"]
    with pytest.raises(library.InputError, match="has no motion file"):
        library.evaluate(tracked, pair / "videos")

    assert "main one of 2 people" in library.export(tracked, "csv", tmp_path / "a.csv")[0]
    assert library.export(tracked.people[1], "csv", tmp_path / "b.csv") == []
    library.export(tracked, "video", tmp_path / "all.mp4")
    with av.open(tmp_path / "all.mp4") as video:
        pictures = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]

    def painted(frame, number):
        return np.sum(np.abs(pictures[frame] - list(bytes.fromhex(person_colour(number)[1:]))).max(axis=2) < 40)

    assert min(painted(5, 1), painted(30, 1)) > 200
    assert painted(30, 2) > painted(5, 2) + 200, "the second comes in frame 12; the room has a little of that colour"


def test_a_run_holds_its_people(both, api, member, finish, work, log_in):
    main, second = both.people
    assert max(main.mean_error_mm, second.mean_error_mm) < 50, "each against their own file in people/"
    assert [each["id"] for each in api("GET", "runs/").json()["results"]] == [str(main.pk)]
    assert [each["id"] for each in api("GET", f"runs/{main.pk}/").json()["people"]] == [str(main.pk), str(second.pk)]
    for each in both.people:
        portrait = member.get(f"/api/v1/runs/{each.pk}/files/portrait.jpg/").getvalue()
        assert cv2.imdecode(np.frombuffer(portrait, np.uint8), cv2.IMREAD_COLOR).shape == (128, 96, 3)
        curve = api("GET", f"runs/{each.pk}/curves/?name=pelvis_x_mm").json()
        assert abs(curve["values"][30] - curve["reference"][30]) < 80
        assert (
            f"person {each.person_number}.csv"
            in member.get(f"/api/v1/runs/{each.pk}/export/csv/")["Content-Disposition"]
        )
    assert api("GET", f"runs/{second.pk}/", client=log_in("stranger")).status_code == 404

    def name(run, subject, **more):
        return api("PATCH", f"runs/{run.pk}/", {"subject": subject, **more})

    def runs_of(subject):
        return [each["id"] for each in api("GET", f"runs/?subject={subject.pk}").json()["results"]]

    assert name(main, "Participant 1").json()["subject"] == "Participant 1"
    subject = Subject.objects.get()
    assert (subject.body, runs_of(subject)) == (main.record["body"], [str(main.pk)])
    assert name(main, "Participant 2", base={"subject": ""}).status_code == 409
    name(second, "Participant 1")  # it was the other one after all
    assert (Subject.objects.get(pk=subject.pk).body, runs_of(subject)) == (second.record["body"], [str(second.pk)])
    assert b"Participant 1" in member.get(f"/runs/{second.pk}/report/").content

    assert api("POST", f"runs/{second.pk}/reference/").status_code == 204
    work()
    assert [each.mean_error_mm for each in Run.objects.get(pk=main.pk).people] == [None, 0]

    repeat = finish(f"runs/{second.pk}/clone/")
    assert [(each.identities, each.subject) for each in repeat.people] == [([], None), (second.identities, subject)]

    api("DELETE", f"runs/{second.pk}/")
    assert [each["id"] for each in api("GET", "bin/").json()] == [str(main.pk)]
    assert member.get(second.get_absolute_url()).status_code == 404
    api("POST", f"bin/run/{main.pk}/restore/")
    work()
    assert member.get(second.get_absolute_url()).status_code == 200
    api("DELETE", f"runs/{main.pk}/")
    api("DELETE", "bin/")
    assert set(Run.objects.all()) == set(repeat.people)
    assert [each.folder.exists() for each in (main, second)] == [False, False]


def test_marks_keep_to_their_person(both, api, member, finish, tracked, monkeypatch, tmp_path):
    main, second = both.people
    marks = f"/api/v1/sequences/{both.sequence_id}/annotations/file/"
    old = {"key": "a", "kind": "label", "data": {"first": 14, "last": 40, "action": "stroll"}}
    file = SimpleUploadedFile("a.json", json.dumps({"format_version": 1, "annotations": [old]}).encode())
    assert member.post(marks, {"file": file}).json()["added"] == 1
    assert member.get(marks).json()["format_version"] == 1
    assert b"No range of this run" in api("POST", f"runs/{second.pk}/train/", {"label": "stroll"}).content
    assert api("POST", f"runs/{main.pk}/train/", {"label": "stroll"}).status_code == 201

    place = pin(api, second, 30, shift_mm=120)
    exported = member.get(marks)
    assert exported.json()["format_version"] == 2
    assert member.post(marks, {"file": io.BytesIO(exported.content)}).json() == {"added": 0, "differing": 0}
    assert b"no new correction" in api("POST", f"runs/{main.pk}/retrack/").content
    child = finish(f"runs/{second.pk}/retrack/")
    assert np.array_equal(motions(child)[0].joints, motions(both)[0].joints, equal_nan=True)
    assert np.linalg.norm(motions(child)[1].joints[30, WRIST] - place) < 40
    assert b"no new correction" in api("POST", f"runs/{child.people[1].pk}/retrack/").content

    # A later run's main person is the earlier one's second.
    tracked.people[1].save(tmp_path / "second")
    monkeypatch.setattr("posefold_web.runs.work.track", lambda *_, **__: Track.load(tmp_path / "second"))
    later = finish("runs/", {"sequence": str(both.sequence_id)})
    assert b"No range of this run" in api("POST", f"runs/{later.pk}/train/", {"label": "stroll"}).content
    assert len(api("POST", f"runs/{later.pk}/retrack/").json()["corrections"]) == 2


def test_identities_are_exchanged_joined_and_dropped(both, api, finish, truths):
    def regroup(run, operation, **more):
        return finish(f"runs/{run.pk}/regroup/", {"operation": operation, **more})

    for body, complaint in (
        ({"operation": "exchange", "other": 2}, "frame"),
        ({"operation": "exchange", "other": 2, "frame": 48}, "from 1 to 47"),
        ({"operation": "exchange", "other": 1, "frame": 9}, "two different people"),
        ({"operation": "join", "other": 3}, "no person 3"),
        ({"operation": "join", "other": 2}, "different places"),
    ):
        answer = api("POST", f"runs/{both.pk}/regroup/", body)
        assert (answer.status_code, complaint in answer.text) == (400, True)

    pin(api, both.people[1], 40)
    mixed = regroup(both, "exchange", other=2, frame=30)
    first, second = motions(mixed)
    assert distances_mm(first, truths[0])[:26].max() < 80 > distances_mm(first, truths[1])[34:].max()
    assert distances_mm(second, truths[0])[34:].max() < 80
    assert np.ptp([bone_lengths(pose[None])[-1] for pose in first.joints]) < 1, "one body throughout"
    assert b"no new correction" in api("POST", f"runs/{mixed.people[1].pk}/retrack/").content, "the pins went along"
    mended = regroup(mixed.people[1], "exchange", other=1, frame=30)
    assert [each.identities for each in mended.people] == [each.identities for each in both.people]
    for now, before in zip(mended.people, both.people, strict=True):
        assert now.mean_error_mm < before.mean_error_mm + 5

    # The first person is now in two parts: alone before the second comes, and as person 2 afterwards.
    start = int(np.flatnonzero(np.isfinite(motions(both)[1].joints[:, 0, 0]))[0])
    parted = regroup(both, "exchange", other=2, frame=start)
    api("PATCH", f"runs/{parted.people[1].pk}/", {"subject": "Participant 1"})
    alone = regroup(parted, "drop")
    assert (len(alone.people), str(alone.subject), alone.record["person"]) == (1, "Participant 1", 1)
    assert np.array_equal(motions(alone)[0].joints, motions(parted)[1].joints, equal_nan=True)
    assert api("POST", f"runs/{alone.pk}/regroup/", {"operation": "drop"}).status_code == 400
    assert finish(f"runs/{alone.pk}/clone/").edit == alone.edit


def test_two_parts_of_one_person_are_joined(both, finish, monkeypatch):
    def part(frames):
        is_kept, whole = np.isin(np.arange(48), frames), Track.load(both.result_folder)
        whole.motion.joints[~is_kept] = whole.jointed.poses[~is_kept] = np.nan
        whole.jointed.observations.discard(np.flatnonzero(~is_kept).tolist())
        return whole

    parts = (part(range(24)), part(range(24, 48)))
    monkeypatch.setattr("posefold_web.runs.work.track", lambda *_, **__: replace(parts[0], people=parts))
    broken = finish(f"runs/{both.pk}/clone/")
    joined = finish(f"runs/{broken.people[1].pk}/regroup/", {"operation": "join", "other": 1})
    assert (len(joined.people), joined.coverage_pct, joined.identities) == (1, 100, [])
    assert joined.mean_error_mm < both.mean_error_mm + 3
