"""The workers' job that prepares a sequence for the browser."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor, wait

from posefold.errors import InputError
from posefold.export.proxy import shown_views, write_proxy
from posefold.formats.view import View
from posefold.geometry.camera import Camera
from posefold.rig.orientation import up_direction
from posefold_web.datasets.models import Sequence
from posefold_web.errors import explain
from posefold_web.jobs.claim import Claim, Interrupted

_MOST_AT_ONCE = 4  # each holds a decoder and an encoder in memory


def make_proxies(claim: Claim) -> None:
    """A video that breaks off keeps the frames before the damage, and costs the other cameras nothing."""
    sequence = Sequence.objects.get(pk=claim.job.subject)
    opened = sequence.open()
    shown = shown_views(opened)
    counts, errors = _write_side_by_side(claim, shown, opened.fps)
    sequence.warnings += [explain(error) for error in errors]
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


def _write_side_by_side(
    claim: Claim, shown: list[tuple[View, Camera]], fps: float
) -> tuple[list[int], list[InputError]]:
    """How many frames each view has, and why any broke off. Only this thread talks to the database."""
    counts, abandoned = [0] * len(shown), threading.Event()

    def write(index: int) -> InputError | None:
        def count(done: int, total: int) -> None:
            counts[index] = done + 1
            if abandoned.is_set():
                raise Interrupted

        try:
            write_proxy(claim.scratch / str(index), *shown[index], fps, count)
        except InputError as error:
            return error
        return None

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_AT_ONCE)) as pool:
        writing = [pool.submit(write, index) for index in range(len(shown))]
        try:
            while wait(writing, 0.1).not_done:
                claim.report(sum(counts), sum(view.footage.frame_count for view, _ in shown))
        finally:
            abandoned.set()
    return counts, [error for each in writing if (error := each.result())]
