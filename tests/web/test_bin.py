import shutil
import sqlite3
from types import SimpleNamespace

from django.conf import settings
from django.db import OperationalError, connection

from posefold_web.data_folder import keep_ballast
from posefold_web.datasets.models import Dataset, Sequence
from posefold_web.jobs.models import Leftover
from posefold_web.runs.models import Run


def test_what_is_deleted_is_out_of_sight_until_it_is_restored(api, member, run, work):
    work()
    urls = [run.get_absolute_url(), run.sequence.get_absolute_url(), f"/sequences/{run.sequence_id}/proxies/0.mp4"]
    api("DELETE", f"runs/{run.pk}/")
    api("DELETE", f"datasets/{run.sequence.dataset_id}/")
    assert [member.get(url).status_code for url in urls] == [404] * 3
    assert [item["kind"] for item in api("GET", "bin/").json()] == ["dataset", "run"]
    api("POST", "datasets/", {"name": "Lab"})
    api("POST", f"bin/run/{run.pk}/restore/")
    assert [member.get(url).status_code for url in urls] == [200] * 3
    assert [dataset.name for dataset in Dataset.objects.all()] == ["Lab", "Lab (2)"]


def test_deleting_a_sequence_cancels_its_runs_and_their_hulls(api, run):
    api("DELETE", f"sequences/{run.sequence_id}/")
    job = Run.objects.get().job
    assert (job.status, job.after.status) == ("cancelled", "cancelled")


def test_emptying_frees_the_disk_and_touches_nothing_else(api, log_in, upload, walk_files, run, work):
    kept = Sequence.objects.get(pk=upload(walk_files).json()["id"])
    theirs = Dataset.objects.create(team=log_in("other").membership.team, name="Theirs")
    theirs.move_to_bin()
    work()
    api("DELETE", f"sequences/{run.sequence_id}/")
    folders = [run.folder, Sequence.objects.get(pk=run.sequence_id).folder, kept.folder]
    assert all(folder.exists() for folder in folders)
    api("DELETE", "bin/")
    assert [folder.exists() for folder in folders] == [False, False, True]
    assert (list(Sequence.objects.all()), Run.objects.count(), Leftover.objects.count()) == ([kept], 0, 0)
    assert Dataset.objects.filter(pk=theirs.pk).exists()


def test_search_finds_a_sequence_by_its_subject_and_shows_its_picture(member, upload, walk_files, sequence, work):
    found = upload(walk_files, "second", subject="S07").json()["id"]
    work()
    assert [str(each.pk) for each in member.get("/?search=s07+lab").context["page"]] == [found]
    assert member.get(f"/sequences/{found}/thumbnail.jpg").content.startswith(b"\xff\xd8")


def test_a_run_outlives_its_experiments_dataset_if_its_sequence_has_moved(api, sequence):
    api("POST", "experiments/", {"name": "e", "dataset": sequence.dataset_id, "methods": ["auto"]})
    api("PATCH", f"sequences/{sequence.pk}/", {"dataset": "New"})
    api("DELETE", f"datasets/{sequence.dataset_id}/")
    api("DELETE", "bin/")
    assert api("GET", "runs/").json()["count"] == 1


def test_editing_a_sequence_keeps_a_subject_that_is_in_the_bin(api, sequence):
    api("PATCH", f"sequences/{sequence.pk}/", {"subject": "Z"})
    subject = Sequence.objects.get().subject
    subject.move_to_bin()
    api("PATCH", f"sequences/{sequence.pk}/", {"name": "other", "subject": "Z"})
    assert Sequence.objects.get().subject == subject


def test_emptying_removes_only_what_was_listed(api, member, draft, run):
    unseen, taken_out = draft({}, "unseen", dataset="Other"), draft({}, "taken out", dataset="Other")
    for url in (f"datasets/{run.sequence.dataset_id}/", f"sequences/{taken_out}/"):
        api("DELETE", url)
    question, listed = member.get("/bin/").context["question"], api("GET", "bin/").json()
    assert question.startswith("Remove 1 sequence and 1 dataset for good?")
    assert question.endswith("taken out\nLab, with 1 sequence and 1 run")
    api("POST", f"bin/sequence/{taken_out}/restore/")
    for sequence in (unseen, taken_out):
        api("DELETE", f"sequences/{sequence}/")
    assert api("POST", "bin/", {"items": listed}).status_code == 204
    assert sorted(Sequence.objects.values_list("name", flat=True)) == ["taken out", "unseen"]
    assert not run.folder.exists()


def test_deleting_frees_a_disk_that_is_quite_full(api, sequence, monkeypatch):
    def used():
        return sum(file.stat().st_size for file in settings.DATA_DIR.rglob("*") if file.is_file())

    def unless_full(execute, sql, *rest):
        if sql.startswith(("UPDATE", "INSERT", "DELETE")) and used() >= size:
            cause = sqlite3.OperationalError()
            cause.sqlite_errorname = "SQLITE_FULL"
            raise OperationalError from cause
        return execute(sql, *rest)

    keep_ballast()
    size = used()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size - used()))
    with connection.execute_wrapper(unless_full):
        assert api("DELETE", f"sequences/{sequence.pk}/").status_code == 204
        assert api("POST", "bin/", {"items": api("GET", "bin/").json()}).status_code == 204
    assert not sequence.folder.exists()
