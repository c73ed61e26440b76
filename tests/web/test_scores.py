"""What runs are measured against, and how they are ranked."""

import csv

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from posefold.data.motion import Motion
from posefold.formats.motion.trc import write_trc
from posefold_web.jobs.models import Job
from posefold_web.runs.models import Run


@pytest.fixture
def imported(member, sequence, truth, work, tmp_path):
    def imported(name, off_mm, frames=slice(None), joints=slice(None)):
        poses = np.full_like(truth.joints, np.nan)
        poses[frames, joints] = truth.joints[frames, joints] + (off_mm, 0, 0)
        write_trc(tmp_path / "other.trc", Motion(poses, 60))
        file = SimpleUploadedFile(f"{name}.trc", (tmp_path / "other.trc").read_bytes())
        run = member.post("/api/v1/runs/import/", {"sequence": sequence.pk, "file": file}).json()["id"]
        work()
        return run

    return imported


def test_the_reference_follows_marks_and_the_bin(api, member, sequence, imported, work):
    def error_after(method, path):
        assert api(method, path).status_code == 204
        work()
        return round(Run.objects.get(pk=third).mean_error_mm)

    first, second, third = imported("a", 10), imported("b", 20), imported("c", 50)
    assert error_after("POST", f"runs/{first}/reference/") == 40
    assert error_after("POST", f"runs/{second}/reference/") == 30
    assert error_after("DELETE", f"runs/{second}/") == 40
    assert error_after("POST", f"bin/run/{second}/restore/") == 30
    assert error_after("DELETE", f"runs/{second}/reference/") == 40
    assert error_after("DELETE", f"sequences/{sequence.pk}/reference/") == 50


def test_no_error_against_the_last_reference_is_shown(api, member, imported, work):
    first, second = imported("a", 10), imported("b", 25)
    api("POST", f"runs/{first}/reference/")
    Job.objects.filter(kind="score", subject=first).update(status="done")
    assert "review" not in member.get(f"/runs/{first}/?with={second}").context
    assert api("GET", f"runs/{second}/").json()["mean_error_mm"] is None
    assert "Scoring" in member.get("/runs/").text
    work()
    assert "15.0 mm" in member.get(f"/runs/{first}/?with={second}").text


def test_a_repeat_starts_from_the_reference_that_its_source_did(api, start, imported, work):
    start(frames=":8", method="mp")
    source = Run.objects.get().pk
    api("POST", f"runs/{imported('a', 60)}/reference/")
    again = api("POST", f"runs/{source}/clone/").json()["id"]
    work()
    assert len({api("GET", f"runs/{run}/files/joints.trc/").getvalue() for run in (source, again)}) == 1


def test_runs_of_a_part_are_marked_and_ranked_after_whole_ones(api, member, imported):
    few_frames, few_joints = imported("frames", 1, frames=slice(5)), imported("joints", 2, joints=slice(3, 6))
    whole = [imported("Rival", 30), imported("Rival", 40)]
    ranked = api("GET", "runs/?ordering=mean_error_mm").json()["results"]
    assert [(run["id"], run["coverage_pct"]) for run in ranked] == [
        (whole[0], 100),
        (whole[1], 100),
        (few_joints, 20),
        (few_frames, 6.9),
    ]
    assert member.get("/runs/").text.count(">partial<") == 2
    page = member.get("/runs/?search=rival")
    assert [run.title for run in page.context["page"]] == ["Rival #4", "Rival #3"]


def test_an_experiment_opens_on_its_answer(api, member, upload, sequence, walk_files, work):
    upload(walk_files, "second")
    sweep = {"samples": [2, "2", 12]}
    request = {"name": "Density", "dataset": sequence.dataset_id, "methods": ["mp"], "sweep": sweep}
    experiment = api("POST", "experiments/", request | {"start_source": "reference"}).json()
    work()
    assert api("GET", "runs/?search=density").json()["count"] == 4
    page = member.get(experiment["page"]).context
    rows = list(csv.DictReader(api("GET", f"experiments/{experiment['id']}/summary/").text[1:].splitlines()))
    errors = [[run.mean_error_mm for run in Run.objects.filter(parameters__samples=n)] for n in (2, 12)]
    assert [row["setting"] for row in rows] == ["samples=2", "samples=12"]
    assert [float(row["mean_error_mm"]) for row in rows] == pytest.approx(np.mean(errors, axis=1), abs=0.01)
    assert [float(row["sd_error_mm"]) for row in rows] == pytest.approx(np.std(errors, axis=1, ddof=1), abs=0.01)
    best = int(np.mean(errors, axis=1).argmin())
    assert [(row["best"], row["coverage_pct"]) for row in rows] == [(str(n == best), "100.0") for n in (0, 1)]
    colours = {row.label: row.colour for row in page["rows"]}
    for chart in ("points", "curves"):
        assert {each["label"]: each["colour"] for each in page[chart]} == colours

    # One that failed on a sequence is not the best, however well it did on the rest.
    lost = Run.objects.filter(parameters__samples=(2, 12)[best]).first()
    Job.objects.filter(pk=lost.job_id).update(status="failed")
    rows = member.get(experiment["page"]).context["rows"]
    assert (rows[best].is_best, rows[best].coverage_pct, rows[1 - best].is_best) == (False, 50, True)
