"""Drawing a body into a camera, through its lens."""

import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.shape import CAPSULE_ENDS
from posefold.geometry.camera import Camera
from posefold.geometry.vectors import along, clamp, dot, minus, put, row, unit


class Canvas:
    """`rays` is (height, width, 3): the direction in the world through each pixel."""

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        width, height = camera.known_size
        pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1)
        self.rays = camera.rays(pixels.reshape(-1, 2)).reshape(height, width, 3)

    def draw(self, spheres: Array) -> tuple[Array, Array, Array]:
        """For each pixel: the index of the capsule that it shows, or -1; the surface's normal; and its distance."""
        centres = self.camera.project(spheres[:, :3])[CAPSULE_ENDS]
        depths = np.linalg.norm(spheres[:, :3] - self.camera.centre, axis=1)
        reach = (1.5 * self.camera.matrix[0, 0] * spheres[:, 3] / depths + 2)[CAPSULE_ENDS, None]
        boxes = np.stack([(centres - reach).min(axis=1), (centres + reach).max(axis=1)], axis=1)
        return _draw(
            self.rays,
            spheres[:, :3] - self.camera.centre,
            spheres[:, 3].copy(),
            boxes.clip(0, self.camera.known_size).astype(int),
        )


@kernel
def _draw(rays: Array, centres: Array, radii: Array, boxes: Array) -> tuple[Array, Array, Array]:
    """Each ray meets a capsule where it meets the capsule's sphere that is nearest to it."""
    shown = np.full(rays.shape[:2], -1, np.int8)
    normals = np.empty(rays.shape, np.float32)
    depths = np.empty(rays.shape[:2], np.float32)
    for capsule in range(len(boxes)):
        first, second = CAPSULE_ENDS[capsule, 0], CAPSULE_ENDS[capsule, 1]
        start = row(centres, first)
        axis = minus(row(centres, second), start)
        for y in range(boxes[capsule, 0, 1], boxes[capsule, 1, 1]):
            for x in range(boxes[capsule, 0, 0], boxes[capsule, 1, 0]):
                ray = row(rays[y], x)
                axis_across = along(axis, ray, -dot(axis, ray))
                share = clamp(-dot(start, axis_across) / (dot(axis_across, axis_across) + 1.0), 0.0, 1.0)
                centre, radius = along(start, axis, share), radii[first] + share * (radii[second] - radii[first])
                squared_half_chord = radius**2 - dot(centre, centre) + dot(centre, ray) ** 2
                if squared_half_chord > 0:
                    depth = dot(centre, ray) - np.sqrt(squared_half_chord)
                    if shown[y, x] < 0 or depth < depths[y, x]:
                        shown[y, x], depths[y, x] = capsule, depth
                        put(normals[y], x, unit(along(minus((0.0, 0.0, 0.0), centre), ray, depth)))
    return shown, normals, depths
