"""Putting a run's result in place, and scoring it again when its reference changes."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.db.models import F

from posefold.analysis.gait import gait_of_run
from posefold.data.track import Track
from posefold.manifolds.action import BUILT_IN_FOLDER, Action, load_action
from posefold_web.actions.models import TrainedAction
from posefold_web.datasets.models import Sequence
from posefold_web.jobs.claim import Claim
from posefold_web.jobs.models import Job, Priority, Status
from posefold_web.jobs.queue import enqueue
from posefold_web.runs.models import GAIT_FIELDS, Run
from posefold_web.runs.review_files import write_for_review
from posefold_web.runs.review_page import GAIT_FILE


def action_files(run: Run) -> dict[str, Path]:
    """A run from before runs had their own copies names one of its team's, which may share a later built-in's name."""
    trained = {
        each.name: each.file
        for each in TrainedAction.with_binned(run.sequence.dataset.team).filter(cyclic__isnull=False)
    }
    choices = {
        name: [run.action_file(name), trained.get(name), BUILT_IN_FOLDER / f"{name}.npz"] for name in run.actions
    }
    found = {name: next((path for path in paths if path and path.is_file()), None) for name, paths in choices.items()}
    return {name: path for name, path in found.items() if path}


def actions_of(run: Run) -> list[Action]:
    return [load_action(file) for file in action_files(run).values()]


def results_of(run: Run) -> tuple[Track, list[Track]]:
    """Its own, and everyone's of its run."""
    people = [Track.load(each.result_folder) for each in run.people or [run]]
    return people[run.person_number - 1], people


@contextmanager
def publishing(claim: Claim, results: dict[Run, Track]) -> Iterator[None]:
    """The first run is the job's own. Any others are its further people, who are not stored yet."""
    for run, result in results.items():
        result.save(claim.scratch / f"result-{run.pk}")
        run.record = result.record
        run.seconds = round(sum(result.record["seconds"].values()), 3) if "seconds" in result.record else None
    lead, *further = results
    with _with_reviews(claim, results, list(results.values())):
        lead.save(update_fields=["record", "person", "seconds", "identities", "corrections"])
        binned = Run.objects.get(pk=lead.pk).binned
        for run in further:
            run.job = Job.objects.create(kind=claim.job.kind, subject=run.pk, status=Status.DONE, progress=1)
            run.binned = binned
            run.save(force_insert=True)
        for run in results:
            _put(claim.scratch / f"result-{run.pk}", run.result_folder)
        yield


def score_again(claim: Claim) -> None:
    run = Run.objects.filter(pk=claim.job.subject).first()
    result, people = results_of(run) if run else (None, [])
    with _with_reviews(claim, {run: result}, people) if run and result else claim.finishing():
        pass


@contextmanager
def _with_reviews(claim: Claim, results: dict[Run, Track], people: list[Track]) -> Iterator[None]:
    sequence = Sequence.objects.get(pk=next(iter(results)).sequence_id)
    scores = {
        run: _write_review(claim.scratch / f"review-{run.pk}", run, result, people, sequence)
        for run, result in results.items()
    }
    with claim.finishing():
        is_outdated = Sequence.locked(sequence.pk).reference_file != sequence.reference_file
        yield
        for run, own in scores.items():
            own |= {"mean_error_mm": None, "action_pct": None} if is_outdated else {}
            _put(claim.scratch / f"review-{run.pk}", run.review_folder)
            Run.objects.filter(pk=run.pk).update(scorings=F("scorings") + 1, **own)
            if is_outdated:
                enqueue("score", run.pk, Priority.USUAL)


def _write_review(folder: Path, run: Run, result: Track, people: list[Track], sequence: Sequence) -> dict[str, Any]:
    """Returns the run's scores, by field."""
    report = write_for_review(folder, result, people, sequence, run.inputs, actions_of(run.main))
    gaits = gait_of_run(result)
    (folder / GAIT_FILE).write_text(json.dumps(gaits))
    gait = next(iter(gaits.values()), {})
    return {name: gait.get(name) for name in GAIT_FIELDS} | {
        "mean_error_mm": report.get("mean_mm"),
        "action_pct": report.get("action_pct") if run.actions else None,
        "coverage_pct": report["coverage_pct"],
        "frame_count": len(result.actions),
    }


def _put(folder: Path, place: Path) -> None:
    shutil.rmtree(place, ignore_errors=True)  # an earlier scoring's, or that of a worker that died at this very point
    place.parent.mkdir(exist_ok=True)
    folder.rename(place)
