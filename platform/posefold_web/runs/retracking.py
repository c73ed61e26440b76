"""The workers' job for a corrected copy of a run."""

from time import perf_counter
from typing import Any

from posefold.body.person import Person
from posefold.data.corrections import BlindSpot, Correction, Pin, Pointer, Swap
from posefold.errors import InputError
from posefold.formats.run_folder import JOINTS_FILE
from posefold.manifolds.action import built_in_actions, load_action
from posefold.trackers.retrack import retrack
from posefold.trackers.splicing import spliced
from posefold_web.datasets.hashes import hash_of, sequence_hashes
from posefold_web.jobs.claim import Claim
from posefold_web.runs.models import Run
from posefold_web.runs.people import heirs, regrouping_of
from posefold_web.runs.publishing import actions_of, publishing, results_of
from posefold_web.runs.review_files import write_preview


def retrack_run(claim: Claim) -> None:
    run = Run.objects.get(pk=claim.job.subject)
    if run.source is None:
        raise InputError("The run that this was to correct has been removed.")
    parents, (_, earlier) = run.source.people or [run.source], results_of(run.source)
    opened = run.inputs.open(earlier[0].record.get("cameras", run.cameras))
    used = {camera.name for camera in opened.cameras}
    options: dict[str, Any] = {
        "other_cameras": [camera for camera in run.inputs.open().cameras if camera.name not in used],
        "actions": actions_of(run) or [load_action(name) for name in built_in_actions()],
        "progress": claim.report,
    }
    edit = run.edit or {"kind": "retrack", "person": 1, "corrections": run.corrections}
    started = perf_counter()
    if edit["kind"] == "retrack":
        index, people, results = edit["person"] - 1, heirs(run, parents), list(earlier)
        honoured, people[index].corrections = _corrections(parents[index]), edit["corrections"]
        results[index] = retrack(opened, earlier[index], _corrections(people[index]), honoured=honoured, **options)
        write_preview(claim.scratch / "preview", results[index])
        (claim.scratch / "preview").replace(run.preview_file)
    else:
        regrouping = regrouping_of(edit, [each.motion for each in earlier])
        people, results = heirs(run, parents, regrouping), []
        for each, own, origins in zip(people, regrouping.kept, regrouping.origins, strict=True):
            known: dict[str, Any] = {"person": Person(**each.person or {}), "corrections": _corrections(each)}
            results.append(spliced(opened, earlier, own, origins, **options | known))
            results[-1].record["seconds"] = {edit["kind"]: round(perf_counter() - started, 4)}
    inputs = sequence_hashes(run.inputs, lambda: claim.report(1, 1)) | {
        "parent": hash_of(run.source.result_folder / JOINTS_FILE)
    }
    for each, result in zip(people, results, strict=True):
        result.record.pop("format_version")
        result.record.update({"inputs": result.record.get("inputs", {}) | inputs, "corrections": each.corrections})
        if "person" in result.record:
            result.record["person"] = each.person_number
    with publishing(claim, dict(zip(people, results, strict=True))):
        if edit["kind"] != "retrack":
            run.save(update_fields=["named", "own_subject"])
        run.preview_file.unlink(missing_ok=True)


def _corrections(run: Run) -> list[Correction]:
    return [_correction(each) for each in run.corrections or []]


def _correction(given: dict[str, Any]) -> Correction:
    points = tuple((x, y) for x, y in given.get("points", []))
    match given["kind"]:
        case "pin":
            return Pin(given["frame"], given["camera"], given["joint"], points[0])
        case "person":
            return Pointer(given["frame"], given["camera"], points[0])
        case "ignore":
            return BlindSpot(given["first"], given["last"], given["camera"], points)
    return Swap(given["first"], given["last"], given["limbs"])
