"""The workers' job that prepares a sequence for the browser."""

from posefold.errors import InputError
from posefold.export.proxy import shown_views, write_proxy
from posefold.rig.orientation import up_direction
from posefold_web.datasets.models import Sequence
from posefold_web.errors import explain
from posefold_web.jobs.claim import Claim


def make_proxies(claim: Claim) -> None:
    """A video that breaks off keeps the frames before the damage, and costs the other cameras nothing."""
    sequence = Sequence.objects.get(pk=claim.job.subject)
    opened = sequence.open()
    shown = shown_views(opened)
    counts = [0] * len(shown)
    for index, (view, pinhole) in enumerate(shown):

        def report(done: int, total: int, before: int = index) -> None:
            counts[before] = done + 1
            claim.report(before * total + done, len(shown) * total)

        try:
            write_proxy(claim.scratch / str(index), view, pinhole, opened.fps, report)
        except InputError as error:
            sequence.warnings.append(explain(error))
    cameras = [
        {
            "name": camera.name,
            "size": camera.known_size,
            "matrix": camera.matrix.tolist(),
            "rotation": camera.rotation.tolist(),
            "translation": camera.translation.tolist(),
        }
        for _, camera in shown
    ]
    with claim.finishing():
        if Sequence.objects.select_for_update().get(pk=sequence.pk).rig_version != sequence.rig_version:
            return  # a later job has the cameras as they are now
        sequence.proxy_file(0).parent.mkdir(exist_ok=True)
        for made in claim.scratch.iterdir():
            made.replace(sequence.proxy_file(int(made.name)))
        sequence.proxies = {"up": up_direction(opened.cameras + opened.unused_cameras).tolist(), "cameras": cameras}
        sequence.proxies["frame_count"] = max(counts)  # a header's count is only a promise
        sequence.save(update_fields=["proxies", "warnings"])
