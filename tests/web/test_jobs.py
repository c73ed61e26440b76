import errno
import uuid
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.utils import timezone

from posefold_web.jobs import claim, queue
from posefold_web.jobs.models import Job, Priority, Status, Worker
from posefold_web.teams.models import Team


@pytest.fixture
def job():
    return queue.enqueue("hull", uuid.uuid4())


@pytest.fixture
def run_with(monkeypatch, job):
    def run_with(handler):
        monkeypatch.setattr(claim, "import_string", lambda path: handler)
        claim.run_next_job()
        job.refresh_from_db()

    return run_with


def store_a_result(held):
    with held.finishing():
        Team.objects.create(name="result")


def test_a_second_message_does_nothing(run_with, job):
    run_with(store_a_result)
    run_with(store_a_result)
    assert (job.status, Team.objects.count()) == (Status.DONE, 1)


def test_a_running_job_holds_a_lease_that_runs_out(run_with, job):
    began = timezone.now()
    run_with(store_a_result)
    assert began < job.due <= timezone.now() + queue.LEASE


def test_a_job_cancelled_while_it_runs_stores_nothing(run_with, job):
    def handler(held):
        queue.end(Job.objects.all(), Status.CANCELLED)
        store_a_result(held)

    run_with(handler)
    assert (job.status, Team.objects.count()) == (Status.CANCELLED, 0)


def test_a_fault_fails_the_followers_too_and_shows_no_details(run_with, job):
    follower = queue.enqueue("track", uuid.uuid4(), after=job)
    run_with(lambda held: {}["secret"])
    follower.refresh_from_db()
    assert (job.status, follower.status) == (Status.FAILED, Status.FAILED)
    assert "secret" not in follower.error


def test_a_stopping_worker_hands_its_job_back(run_with, job):
    def handler(held):
        claim.stopping.set()
        held.report(1, 2)

    run_with(handler)
    claim.stopping.clear()
    assert (job.status, job.attempts) == (Status.QUEUED, 0)


def test_a_full_disk_is_named_and_the_scraps_are_removed(run_with, job):
    def handler(held):
        (held.scratch / "half").write_bytes(b"x")
        raise OSError(errno.ENOSPC, "No space left on device")

    run_with(handler)
    assert "disk is full" in job.error
    assert not list(settings.SCRATCH_DIR.iterdir())


def test_quick_jobs_go_first_and_sweeps_last(job):
    sweep, quick = (queue.enqueue("track", uuid.uuid4(), priority) for priority in (Priority.SWEEP, Priority.QUICK))
    assert [queue.QueueState().of(each).place for each in (quick, job, sweep)] == [1, 2, 3]
    assert list(queue.startable()) == [quick, job, sweep]


def test_a_queue_without_a_live_worker_says_so(api, member, run):
    assert b"No worker is running" in member.get(run.get_absolute_url()).content
    for silent_s, no_worker in ((60, True), (0, False)):
        Worker.objects.create(pk=uuid.uuid4(), seen=timezone.now() - timedelta(seconds=silent_s))
        assert api("GET", f"runs/{run.pk}/").json()["job"]["no_worker"] is no_worker


def test_the_time_left_follows_the_pace(run_with, monkeypatch):
    def handler(held):
        for seconds, done in ((100, 0), (160, 1), (162, 2)):
            monkeypatch.setattr(claim, "time", SimpleNamespace(monotonic=lambda seconds=seconds: seconds))
            held.report(done, 10)

    run_with(handler)
    assert queue.QueueState().of(Job.objects.get()).seconds_left == 16


@pytest.mark.parametrize(
    ("lease_s", "attempts", "status"), [(9, 1, "running"), (-1, 1, "queued"), (-1, queue.MOST_ATTEMPTS, "failed")]
)
def test_an_expired_lease_is_retried_a_bounded_number_of_times(job, lease_s, attempts, status):
    Job.objects.update(status=Status.RUNNING, attempts=attempts, due=timezone.now() + timedelta(seconds=lease_s))
    queue.recover()
    assert Job.objects.get().status == status
