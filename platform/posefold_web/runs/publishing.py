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
from posefold_web.jobs.models import Priority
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


@contextmanager
def publishing(claim: Claim, run: Run, result: Track) -> Iterator[None]:
    result.save(claim.scratch / "result")
    run.record = result.record
    run.seconds = round(sum(result.record["seconds"].values()), 3) if "seconds" in result.record else None
    with _with_review(claim, run, result):
        _put(claim.scratch / "result", run.result_folder)
        run.save(update_fields=["record", "person", "seconds"])
        yield


def score_again(claim: Claim) -> None:
    run = Run.objects.filter(pk=claim.job.subject).first()
    with _with_review(claim, run, Track.load(run.result_folder)) if run else claim.finishing():
        pass


@contextmanager
def _with_review(claim: Claim, run: Run, result: Track) -> Iterator[None]:
    sequence = Sequence.objects.get(pk=run.sequence_id)
    report: dict[str, Any] = write_for_review(claim.scratch / "review", result, sequence, run.inputs, actions_of(run))
    gaits = gait_of_run(result)
    (claim.scratch / "review" / GAIT_FILE).write_text(json.dumps(gaits))
    scores = {"mean_error_mm": report.get("mean_mm"), "action_pct": report.get("action_pct") if run.actions else None}
    scores["coverage_pct"] = report["coverage_pct"]
    gait = next(iter(gaits.values()), {})
    scores |= {name: gait.get(name) for name in GAIT_FIELDS}
    with claim.finishing():
        is_outdated = Sequence.locked(sequence.pk).reference_file != sequence.reference_file
        scores |= {"mean_error_mm": None, "action_pct": None} if is_outdated else {}
        _put(claim.scratch / "review", run.review_folder)
        Run.objects.filter(pk=run.pk).update(scorings=F("scorings") + 1, frame_count=len(result.actions), **scores)
        if is_outdated:
            enqueue("score", run.pk, Priority.USUAL)
        yield


def _put(folder: Path, place: Path) -> None:
    shutil.rmtree(place, ignore_errors=True)  # an earlier scoring's, or that of a worker that died at this very point
    folder.rename(place)
