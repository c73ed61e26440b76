"""From a sequence's files to one hull for each frame."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial

import numpy as np

from posefold.arrays import Array
from posefold.formats.sequence import Sequence
from posefold.formats.view import View
from posefold.perception.hull.cones import ConeMaker, Hull, build_hull
from posefold.perception.pictures import background_of, working_camera, working_size
from posefold.perception.prefetch import side_by_side
from posefold.perception.segmentation.background import Background
from posefold.perception.segmentation.silhouette import BackgroundSubtractor, Silhouette, silhouette_from_mask

_FRAMES_AHEAD = 48
_GREY_CHROMA = 12


def hulls(
    sequence: Sequence, *, start: int = 0, stop: int | None = None, colour: bool = False
) -> Generator[Hull | None]:
    """One for each frame until the shortest footage ends; None where nobody is in view.

    With `colour`, hulls have a coloured surface, from the cameras whose videos are not grey.
    """
    views = sequence.views
    read = partial(silhouettes, start=start, colour=colour)
    with closing(side_by_side(views, read, count=stop and stop - start, depth=_FRAMES_AHEAD)) as frames:
        makers = [ConeMaker(working_camera(view), len(views)) for view in views]
        for frame in frames:
            yield hull_from(makers, frame)


def hull_from(makers: list[ConeMaker], seen: list[Silhouette | None]) -> Hull | None:
    cones = [silhouette and maker.cone(silhouette) for maker, silhouette in zip(makers, seen, strict=True)]
    return build_hull([cone for cone in cones if cone])


def silhouettes(
    view: View, *, start: int = 0, colour: bool = False, even_grey: bool = False, background: Background | None = None
) -> Iterator[Silhouette | None]:
    """At the view's working size. Ready masks are preferred to the video. Grey footage has no `colour`."""
    size = working_size(view)
    colour = colour and (
        even_grey
        or (view.video is not None and not _is_grey(next(getattr(view.video, "source", view.video).frames(size))))
    )
    pictures = view.footage.frames(size, start=start)
    if view.masks:
        masked = map(silhouette_from_mask, view.masks.frames(size, grey=True, start=start))
        if not colour:
            return masked
        pairs: Iterator[tuple[Silhouette | None, Array]] = zip(masked, pictures, strict=False)
    else:
        subtractor = BackgroundSubtractor(background or background_of(view))
        pairs = (
            (subtractor.silhouette(picture) if view.is_running(frame) else None, picture)
            for frame, picture in enumerate(pictures, start)
        )
    return (seen.coloured(picture) if seen and colour else seen for seen, picture in pairs)


def _is_grey(picture: Array) -> bool:
    return bool(np.ptp(picture[::4, ::4], axis=2).max() < _GREY_CHROMA)
