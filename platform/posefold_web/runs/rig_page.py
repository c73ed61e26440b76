from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from posefold.rig.plan import plan_svg
from posefold_web.datasets.models import Sequence
from posefold_web.runs.review_page import proxy_cameras_of
from posefold_web.teams.access import TeamRequest


@require_safe
def rig_page(request: TeamRequest, pk: UUID) -> HttpResponse:
    sequence = get_object_or_404(Sequence.of(request.team), pk=pk)
    if len(sequence.camera_names) < 2:
        raise Http404
    rig, proxies = (
        sequence.rig or {},
        {camera["name"]: camera for camera in proxy_cameras_of(sequence, sequence.rig_version, sequence.proxies)},
    )
    rows = [
        {
            "name": name,
            "offset_s": sequence.offsets_s.get(name, 0),
            "residual_px": rig.get("residuals_px", {}).get(name),
            "miss_mm": rig.get("misses_mm", {}).get(name),
            "video": proxies.get(name, {}).get("video"),
        }
        for name in sequence.camera_names
    ]
    waiting = next((job for job in (sequence.rig_job, sequence.job) if job and job.unfinished), None)
    context = {"sequence": sequence, "rows": rows, "waiting": waiting, "last_frame": sequence.shown_frames - 1}
    if sequence.calibration_id and sequence.proxies:
        context["scene"] = {
            "up": sequence.proxies["up"],
            "cameras": list(proxies.values()),
            "misses": rig.get("misses_mm", {}),
        }
    return render(request, "runs/rig.html", context)


def plan_of(sequence: Sequence) -> str:
    cameras = sequence.calibration.cameras() if sequence.calibration and len(sequence.camera_names) > 1 else []
    faulty = [
        name
        for each in (sequence.rig or {}).get("findings", [])
        if each["kind"] != "calibrated"
        for name in each["cameras"]
    ]
    return plan_svg([camera for camera in cameras if camera.name in sequence.camera_names], faulty) if cameras else ""
