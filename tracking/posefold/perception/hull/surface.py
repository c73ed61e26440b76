"""Coloured surface points (Cheung, Baker and Kanade; the thesis, section 3.5.2.2).

The person touches each bounding edge somewhere. At that point the cameras that face it agree on the colour, so it
is taken to be the point of the edge where their colours vary least.
"""

from typing import NamedTuple

import numpy as np

from posefold.arrays import Array, kernel
from posefold.geometry.vectors import along, dot, minus, put, row

_SAMPLES = 12
# The outline's own pixels are part background, so colours are read this far under the surface.
_UNDER_SURFACE_MM = 14.0


class ColourView(NamedTuple):
    """One camera's colours. `projection` leads to `sources`, which gives pixels of the whole picture; `colours` and
    `mask` are crops of that picture from `corner`."""

    apex: Array
    projection: Array
    sources: Array
    colours: Array
    mask: Array
    corner: tuple[int, int]


class Surface(NamedTuple):
    """`points` (N, 3) in whole millimetres, and their `colours` (N, 3) as blue, green and red."""

    points: Array
    colours: Array


NO_SURFACE = Surface(np.empty((0, 3), np.int32), np.empty((0, 3), np.uint8))


def coloured_surface(edges: Array, inwards: Array, views: list[ColourView]) -> Surface:
    """`inwards` (N, 3) are the unit vectors from each edge into its own silhouette."""
    # For each sample along each edge: the cameras that see it, their sums of blue, green and red, and of squares.
    sums = np.zeros((len(edges), _SAMPLES, 5))
    for view in views:
        _add_view(sums, edges, inwards, view)
    points, colours = _least_varied(sums, edges)
    return Surface(np.rint(points).astype(np.int32), colours)


@kernel
def _add_view(sums: Array, edges: Array, inwards: Array, view: ColourView) -> None:
    apex, p = (view.apex[0], view.apex[1], view.apex[2]), view.projection
    for edge in range(len(edges)):
        start, inward = row(edges[edge], 0), row(inwards, edge)
        # The edge's own camera grazes the surface, and is just let through.
        if dot(minus(apex, start), inward) > 4 * _UNDER_SURFACE_MM:
            continue
        span = minus(row(edges[edge], 1), start)
        for sample in range(_SAMPLES):
            point = along(along(start, span, (sample + 0.5) / _SAMPLES), inward, _UNDER_SURFACE_MM)
            depth = dot(row(p, 2), point) + p[2, 3]
            u, v = (
                int((dot(row(p, 0), point) + p[0, 3]) / depth + 0.5),
                int((dot(row(p, 1), point) + p[1, 3]) / depth + 0.5),
            )
            if not (0 <= u < view.sources.shape[1] and 0 <= v < view.sources.shape[0]):
                continue
            x, y = view.sources[v, u, 0] - view.corner[0], view.sources[v, u, 1] - view.corner[1]
            if 0 <= x < view.mask.shape[1] and 0 <= y < view.mask.shape[0] and view.mask[y, x]:
                sums[edge, sample, 0] += 1
                for channel in range(3):
                    sums[edge, sample, 1 + channel] += view.colours[y, x, channel]
                    sums[edge, sample, 4] += float(view.colours[y, x, channel]) ** 2


@kernel
def _least_varied(sums: Array, edges: Array) -> tuple[Array, Array]:
    """An edge that no two cameras see has no point."""
    points, colours = np.empty((len(edges), 3)), np.empty((len(edges), 3), np.uint8)
    count = 0
    for edge in range(len(edges)):
        best, least = -1, 1e30
        for sample in range(_SAMPLES):
            seen, blue, green, red, squares = sums[edge, sample]
            if seen >= 2:
                variance = (squares - (blue * blue + green * green + red * red) / seen) / (seen - 1)
                if variance < least:
                    best, least = sample, variance
        if best >= 0:
            start = row(edges[edge], 0)
            put(points, count, along(start, minus(row(edges[edge], 1), start), (best + 0.5) / _SAMPLES))
            for channel in range(3):
                colours[count, channel] = sums[edge, best, 1 + channel] / sums[edge, best, 0]
            count += 1
    return points[:count], colours[:count]
