"""The workers' job for a corrected copy of a run."""

from typing import Any

from posefold.data.corrections import BlindSpot, Correction, Pin, Pointer, Swap
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.formats.run_folder import JOINTS_FILE
from posefold.manifolds.action import built_in_actions, load_action
from posefold.trackers.retrack import retrack
from posefold_web.datasets.hashes import hash_of, sequence_hashes
from posefold_web.jobs.claim import Claim
from posefold_web.runs.models import Run
from posefold_web.runs.publishing import actions_of, publishing
from posefold_web.runs.review_files import write_preview


def retrack_run(claim: Claim) -> None:
    run = Run.objects.get(pk=claim.job.subject)
    parent = run.source
    if parent is None:
        raise InputError("The run that this was to correct has been removed.")
    earlier = Track.load(parent.result_folder)
    opened = run.inputs.open(earlier.record.get("cameras", run.cameras))
    used = {camera.name for camera in opened.cameras}
    result = retrack(
        opened,
        earlier,
        [_correction(each) for each in run.corrections or []],
        honoured=[_correction(each) for each in parent.corrections or []],
        other_cameras=[camera for camera in run.inputs.open().cameras if camera.name not in used],
        actions=actions_of(run) or [load_action(name) for name in built_in_actions()],
        progress=claim.report,
    )
    write_preview(claim.scratch / "preview", result)
    (claim.scratch / "preview").replace(run.preview_file)
    inputs = sequence_hashes(run.inputs, lambda: claim.report(1, 1)) | {
        "parent": hash_of(parent.result_folder / JOINTS_FILE)
    }
    result.record.pop("format_version")
    result.record.update({"inputs": result.record.get("inputs", {}) | inputs, "corrections": run.corrections})
    with publishing(claim, run, result):
        run.preview_file.unlink(missing_ok=True)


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
