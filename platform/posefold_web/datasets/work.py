"""The workers' job that prepares a sequence for the browser."""

import os
import sys
from functools import partial
from pathlib import Path

from posefold.data.notices import Notice, NoticeCode
from posefold.errors import InputError
from posefold.export.proxy import shown_views, write_proxy
from posefold.formats.view import View
from posefold.geometry.camera import Camera
from posefold.progress import Progress
from posefold.threads import in_threads
from posefold_web.datasets.models import Sequence
from posefold_web.datasets.proxies import described
from posefold_web.errors import explain
from posefold_web.jobs.claim import Claim

# A run that is under way goes first: its page can show clips meanwhile.
_NICENESS = 12


def make_proxies(claim: Claim) -> None:
    """A video that breaks off keeps the frames before the damage, and costs the other cameras nothing."""
    sequence = Sequence.objects.get(pk=claim.job.subject)
    opened = sequence.open()
    shown = shown_views(opened)
    tasks = [partial(_write, claim.scratch / str(index), *each, opened.fps) for index, each in enumerate(shown)]
    written = in_threads(tasks, len(shown) * opened.frame_count, claim.report)
    faults = [explain(error) for _, error in written if error]
    sequence.add_notices(*(Notice(NoticeCode.CUT_SHORT, text) for text in faults if text))
    with claim.finishing():
        if Sequence.locked(sequence.pk).rig_version != sequence.rig_version:
            return  # a later job has the cameras as they are now
        sequence.proxy_file(0).parent.mkdir(exist_ok=True)
        for made in claim.scratch.iterdir():
            made.replace(sequence.proxy_file(int(made.name)))
        sequence.proxies = described(opened)
        sequence.proxies["frame_count"] = max(count for count, _ in written)  # a header's count is only a promise
        sequence.save(update_fields=["proxies", "notices"])


def _write(path: Path, view: View, pinhole: Camera, fps: float, progress: Progress) -> tuple[int, InputError | None]:
    """How many frames it has, and why it broke off, if it did."""
    if sys.platform == "linux":  # where each thread has a priority of its own
        os.nice(max(_NICENESS - os.nice(0), 0))
    written = 0

    def count(done: int, total: int) -> None:
        nonlocal written
        progress(written := done, total)

    try:
        write_proxy(path, view, pinhole, fps, count)
    except InputError as error:
        return written, error
    return written, None
