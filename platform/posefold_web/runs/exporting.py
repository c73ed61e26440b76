"""A run's exports. The video takes a worker; the rest are written as they are asked for."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.http import FileResponse

from posefold.data.track import Track
from posefold.export.files import SUFFIXES, write_export
from posefold.export.gait_plots import gait_plots
from posefold_web.data_folder import check_space
from posefold_web.jobs.claim import Claim
from posefold_web.jobs.models import Job, Status
from posefold_web.jobs.queue import enqueue
from posefold_web.runs.models import Run
from posefold_web.runs.publishing import results_of
from posefold_web.runs.review_page import GAIT_FILE


def export_response(run: Run, kind: str) -> FileResponse:
    whose = f" person {run.person_number}" * (run.has_company and not (kind == "video" and run == run.main))
    name = f"{run.sequence.name} {run.label} {run.number}{whose}{SUFFIXES[kind]}".replace("/", "-")
    if kind == "video":
        return FileResponse(run.overlay_file.open("rb"), as_attachment=True, filename=name)
    check_space()
    with TemporaryDirectory(dir=settings.DATA_DIR) as folder:
        path = Path(folder, f"posefold{SUFFIXES[kind]}")
        write_export(path, Track.load(run.result_folder), kind)
        return FileResponse(path.open("rb"), as_attachment=True, filename=name)  # it stays open once it is removed


def overlay_job(run: Run) -> Job | None:
    return Job.objects.filter(kind="overlay", subject=run.pk).order_by("pk").last()


def start_overlay(run: Run) -> Job:
    job = overlay_job(run)
    is_usable = job and (job.unfinished or (job.status == Status.DONE and run.overlay_file.is_file()))
    return job if job and is_usable else enqueue("overlay", run.pk)


def make_overlay(claim: Claim) -> None:
    from posefold.export.overlay import write_overlay

    run = Run.objects.get(pk=claim.job.subject)
    result, people = results_of(run)
    result = result if run.lead else replace(result, people=tuple(people))
    write_overlay(claim.scratch / "overlay", result, run.inputs.open(run.cameras), claim.report)
    with claim.finishing():
        (claim.scratch / "overlay").replace(run.overlay_file)


def gait_sections(run: Run) -> list[dict[str, Any]]:
    """For the templates."""
    file = run.review_folder / GAIT_FILE
    by_action = json.loads(file.read_text()) if file.is_file() else {}
    return [gait | {"action": action, "plots": gait_plots(gait)} for action, gait in by_action.items()]
