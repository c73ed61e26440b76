import csv
import hashlib

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from posefold import __version__
from posefold.body.shape import Body
from posefold.body.skeleton import bone_lengths
from posefold.data.motion import Motion
from posefold.formats.motion.trc import write_trc
from posefold_web.datasets.models import Sequence, Subject
from posefold_web.jobs.models import Job
from posefold_web.runs.models import Run


@pytest.fixture
def track(api, sequence):
    def track(on=sequence.pk, **fields):
        request = {"sequence": str(on), "method": "mp", "start_source": "reference", "stop_frame": 12, **fields}
        return api("POST", "runs/", request).json()

    return track


def test_a_run_records_who_what_and_its_inputs(api, track, work, walk_files):
    run = track(seed=4)
    work()
    run = api("GET", f"runs/{run['id']}/").json()
    assert (run["author"], run["seed"], run["record"]["version"]) == ("member", 4, __version__)
    assert run["record"]["inputs"]["videos/cam3"] == hashlib.sha256(walk_files["videos/cam3.mp4"]).hexdigest()
    assert {"calibration", "start_pose", "actions/walk", "background/cam1"} <= run["record"]["inputs"].keys()


def test_only_notes_and_tags_can_change(api, track, work):
    url = f"runs/{track()['id']}/"
    work()
    assert api("PATCH", url, {"seed": 1}).status_code == 400
    assert api("PATCH", url, {"notes": "good", "tags": ["b", "a", "a"]}).json()["tags"] == ["a", "b"]
    assert [api("GET", f"runs/?{query}").json()["count"] for query in ("tag=a", "tag=c", "search=GOOD")] == [1, 0, 1]
    with pytest.raises(ValueError, match="immutable"):
        Run.objects.get().save(update_fields=["mean_error_mm"])


def test_a_repeat_gives_the_same_result_and_a_clone_shows_its_change(api, member, sequence, work, walk_files):
    start = SimpleUploadedFile("first.trc", walk_files["truth.trc"])
    request = {"sequence": sequence.pk, "method": "pf-tle", "start_file": start, "stop_frame": 12, "seed": 3}
    first = member.post("/api/v1/runs/", request).json()["id"]
    again, changed = (
        api("POST", f"runs/{first}/clone/", c).json()["id"] for c in ({}, {"parameters": {"particles": 9}})
    )
    work()
    joints = [member.get(f"/api/v1/runs/{run}/files/joints.trc/").getvalue() for run in (first, again, changed)]
    assert joints[0] == joints[1] != joints[2]
    ((name, cells),) = member.get(f"/runs/compare/?run={first}&run={changed}").context["differing"]
    assert (name, [value for _, value in cells]) == ("particles", ["9", "35"])
    assert (
        member.get(f"{sequence.get_absolute_url()}?clone={changed}").context["form"]["pf-tle.particles"].value() == "9"
    )


def test_another_trackers_result_is_measured_like_any_run(api, member, sequence, work, truth, tmp_path):
    write_trc(tmp_path / "other.trc", Motion(truth.joints[::2] + np.array([30, 0, 0]), 30))
    good, bad = (
        member.post("/api/v1/runs/import/", {"sequence": sequence.pk, "file": file, "tracker": "Rival"}).json()
        for file in ((tmp_path / "other.trc").open("rb"), SimpleUploadedFile("bad.trc", b"?"))
    )
    work()
    assert api("GET", f"runs/{good['id']}/").json()["mean_error_mm"] == pytest.approx(30, abs=1)
    assert b"review-data" in member.get(good["page"]).content
    assert api("GET", f"runs/{bad['id']}/").json()["job"]["error"].startswith("bad.trc: not a valid TRC")


def test_a_subjects_body_is_fitted_once_and_kept(api, upload, track, work, walk_files):
    first, second = (upload(walk_files, name, subject="S1").json()["id"] for name in "ab")
    track(first, method="auto", start_source="found", stop_frame=None)
    later = [
        track(second, method=method, start_source="found", cameras=["cam1", "cam2", "cam3"])
        for method in ("auto", "hms")
    ]
    work()
    subject = Subject.objects.get()
    assert "shape_mm" in subject.body
    for run in (api("GET", f"runs/{run['id']}/").json() for run in later):
        assert run["record"]["body"]["lengths_mm"] == pytest.approx(subject.body["lengths_mm"], abs=0.11)
        assert run["mean_error_mm"] < 40
    subject.move_to_bin()
    assert "S1 is in the bin" in api("POST", f"runs/{run['id']}/keep-body/").json()["detail"]
    subject.restore()
    assert api("PATCH", f"subjects/{subject.pk}/", {"height_mm": 1800}).json()["body"] is None


def test_an_experiment_gives_a_new_subject_one_body(api, upload, work, walk_files):
    two_cameras = {path: content for path, content in walk_files.items() if "cam3" not in path and "cam4" not in path}
    first, _ = (upload(files, subject="S1").json()["id"] for files in (walk_files, two_cameras))
    api("POST", "experiments/", {"name": "e", "dataset": Sequence.objects.first().dataset_id, "methods": ["mp"]})
    work()
    for run in Run.objects.all():
        assert run.record["body"]["lengths_mm"] == pytest.approx(Subject.objects.get().body["lengths_mm"], abs=0.11)
    api("PATCH", f"sequences/{first}/", {"subject": "S2"})
    assert list(Subject.objects.values_list("body", flat=True)) == [None, None]


def test_a_body_that_0_3_0_stored_is_kept(api, upload, track, work, walk_files, truth):
    sequence, old = upload(walk_files, "a", subject="S1").json()["id"], Body.average(1.02 * bone_lengths(truth.joints))
    stored = {"height_mm": 1780, "lengths_mm": old.lengths.round(1).tolist(), "sizes_mm": old.sizes.round(1).tolist()}
    Subject.objects.update(body=stored)
    runs = [track(sequence, method=method, start_source="found", stop_frame=30) for method in ("auto", "hms")]
    work()
    # Its runs stored what they knew of the person without a shape, too.
    Run.objects.update(person={"height_mm": None, "lengths_mm": stored["lengths_mm"], "sizes_mm": stored["sizes_mm"]})
    runs += [api("POST", f"runs/{run['id']}/clone/").json() for run in runs]
    work()
    for run in (api("GET", f"runs/{run['id']}/").json() for run in runs):
        assert run["record"]["body"]["lengths_mm"] == pytest.approx(stored["lengths_mm"], abs=0.11)
        assert run["mean_error_mm"] < 40
    assert Subject.objects.get().body == stored


def test_an_experiment_sweeps_its_dataset_on_shared_hulls(api, member, upload, sequence, work, walk_files):
    upload({"a.mp4": walk_files["videos/cam1.mp4"]}, "=lone")
    request = {"name": "T", "dataset": sequence.dataset_id, "methods": ["mp", "hms"], "start_source": "reference"}
    assert "None of the chosen" in api("POST", "experiments/", request | {"sweep": {"layers": [1]}}).json()["detail"]
    assert "over the limit" in api("POST", "experiments/", request | {"sweep": {"seed": [1] * 999}}).json()["detail"]
    experiment = api("POST", "experiments/", request | {"sweep": {"threshold": [0.5, "1"]}}).json()
    assert len(experiment["skipped"]) == 2
    assert Job.objects.filter(kind="hull").count() == 1
    first = Run.objects.earliest("created")
    api("DELETE", f"runs/{first.pk}/")
    api("DELETE", "bin/")
    work()
    runs = api("GET", f"runs/?experiment={experiment['id']}&ordering=-mean_error_mm&status=done").json()["results"]
    assert [run["parameters"]["threshold"] for run in runs] == [0.5, 1]


def test_the_table_downloads_with_text_kept_as_text(api, track):
    api("PATCH", f"runs/{track(parameters={'samples': 7})['id']}/", {"notes": "=1+1"})
    (row,) = csv.DictReader(api("GET", "runs/table/").content.decode("utf-8-sig").splitlines())
    assert (row["notes"], row["parameter.samples"], row["status"]) == ("'=1+1", "7", "queued")


@pytest.mark.parametrize(
    "url", ["/", "/runs/", "/experiments/", "/library/", "/bin/", "/api/v1/runs/", "/api/v1/sequences/", "SEQUENCE"]
)
def test_lists_take_a_fixed_number_of_queries(api, member, sequence, track, url):
    def queries_after_adding(count):
        for _ in range(count):
            api("PATCH", f"runs/{track(stop_frame=None)['id']}/", {"tags": ["a"]})
            api("DELETE", f"runs/{track()['id']}/")
            api("POST", "experiments/", {"name": "e", "dataset": sequence.dataset_id, "methods": ["auto"]})
            name = f"n{Sequence.objects.count()}"
            api("POST", "sequences/", {"name": name, "dataset": name, "subject": name})
        with CaptureQueriesContext(connection) as queries:
            assert member.get(url.replace("SEQUENCE", sequence.get_absolute_url())).status_code == 200
        return len(queries)

    assert queries_after_adding(1) == queries_after_adding(4)
