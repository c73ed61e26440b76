import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from posefold_web.jobs import claim, queue
from posefold_web.jobs.models import Job, Status
from posefold_web.teams.models import Team


@pytest.fixture
def job():
    return queue.enqueue("hull", uuid.uuid4())


@pytest.fixture
def run_with(monkeypatch, job):
    def run_with(handler):
        monkeypatch.setattr(claim, "import_string", lambda path: handler)
        claim.run_job(job.pk)
        job.refresh_from_db()

    return run_with


def store_a_result(held):
    with held.finishing():
        Team.objects.create(name="result")


def test_a_second_message_does_nothing(run_with, job):
    run_with(store_a_result)
    run_with(store_a_result)
    assert (job.status, Team.objects.count()) == (Status.DONE, 1)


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


@pytest.mark.parametrize(
    ("lease_s", "attempts", "status"), [(9, 1, "running"), (-1, 1, "queued"), (-1, queue.MOST_ATTEMPTS, "failed")]
)
def test_an_expired_lease_is_retried_a_bounded_number_of_times(job, lease_s, attempts, status):
    Job.objects.update(status=Status.RUNNING, attempts=attempts, due=timezone.now() + timedelta(seconds=lease_s))
    queue.recover()
    assert Job.objects.get().status == status
