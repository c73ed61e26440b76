"""The workers' jobs on sequences."""

import tempfile
from pathlib import Path

from posefold.export.proxy import proxy_cameras, write_proxy
from posefold.rig.orientation import up_direction
from posefold_web.datasets.models import Sequence
from posefold_web.jobs.claim import Claim


def make_proxies(claim: Claim) -> None:
    sequence = Sequence.objects.get(pk=claim.job.subject)
    opened = sequence.open()
    pinholes = proxy_cameras(opened)
    cameras = [
        {
            "name": camera.name,
            "size": camera.known_size,
            "matrix": camera.matrix.tolist(),
            "rotation": camera.rotation.tolist(),
            "translation": camera.translation.tolist(),
        }
        for camera in pinholes
    ]
    with tempfile.TemporaryDirectory(dir=sequence.folder) as scratch:
        for index, (view, pinhole) in enumerate(zip(opened.views, pinholes, strict=True)):

            def report(done: int, total: int, before: int = index) -> None:
                claim.report(before * total + done, len(pinholes) * total)

            write_proxy(Path(scratch, str(index)), view, pinhole, opened.fps, report)
        with claim.finishing():
            sequence.proxy_file(0).parent.mkdir(exist_ok=True)
            for index in range(len(pinholes)):
                Path(scratch, str(index)).replace(sequence.proxy_file(index))
            sequence.proxies = {"up": up_direction(opened.cameras).tolist(), "cameras": cameras}
            sequence.save(update_fields=["proxies"])
