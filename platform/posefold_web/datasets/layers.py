"""A sequence's silhouettes and hull for the review page, made a few frames at a time as it asks for them."""

import json
from itertools import islice
from pathlib import Path

import numpy as np

from posefold.export.layers import layers
from posefold.formats.view import View
from posefold.perception.pictures import background_of
from posefold.perception.segmentation.background import Background
from posefold_web.datasets.models import LAYER_FRAMES, EarlierInputs, Sequence
from posefold_web.jobs.claim import Claim


def make_layers(claim: Claim) -> None:
    pk, chunk = claim.job.subject, claim.job.chunk or 0
    sequence = EarlierInputs.objects.filter(pk=pk).first() or Sequence.objects.get(pk=pk)
    opened, target = sequence.open(), sequence.layers_file(chunk)
    target.parent.mkdir(parents=True, exist_ok=True)
    backgrounds = [_background(view, target.with_name(f"{n}.npy"), claim) for n, view in enumerate(opened.views)]
    frames = list(islice(layers(opened, chunk * LAYER_FRAMES, backgrounds), LAYER_FRAMES))
    (claim.scratch / "layers").write_text(json.dumps(frames, separators=(",", ":")))
    with claim.finishing():
        (claim.scratch / "layers").replace(target)


def _background(view: View, kept: Path, claim: Claim) -> Background | None:
    """It is kept, since without an empty clip it takes a pass over the whole video."""
    if view.masks or view.depth:
        return None
    if not kept.is_file():
        claim.report(0, 1)
        np.save(claim.scratch / kept.name, background_of(view).planes)
        (claim.scratch / kept.name).replace(kept)
    return Background(np.load(kept))
