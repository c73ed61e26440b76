"""A synthetic sequence and a run of it, so that a new server has something to show."""

from django.db import transaction

from posefold.manifolds.action import built_in_actions
from posefold.trackers.method import DEFAULT_METHOD, make_method
from posefold_web.datasets import uploads
from posefold_web.datasets.models import Dataset, Sequence
from posefold_web.jobs.claim import Claim
from posefold_web.jobs.queue import enqueue
from posefold_web.runs.starting import RunRequest, start_run
from posefold_web.teams.models import Team


@transaction.atomic
def load_demo() -> None:
    """Once for each data folder."""
    dataset, _ = Dataset.objects.get_or_create(team=Team.first(), name="Demo")
    sequence, is_new = Sequence.objects.get_or_create(dataset=dataset, name="Walk in a circle", synthetic=True)
    if is_new:
        sequence.job = enqueue("demo", sequence.pk)
        sequence.save()


def render_and_track(claim: Claim) -> None:
    from posefold.demo.scene import render_demo  # brings in numba, which the web server does without

    sequence = Sequence.objects.get(pk=claim.job.subject)
    render_demo(sequence.input_folder, progress=claim.report)
    with claim.finishing():
        uploads.finish(sequence)
        start_run(sequence, None, RunRequest(make_method(DEFAULT_METHOD, {}), built_in_actions()))
