"""A calibrated camera. All lens maths is OpenCV's."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.geometry.rotations import normalised, rotation_about

# OpenCV's default of five steps leaves whole pixels of error in the corners of a wide lens.
_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01)
_UNDISTORT_FISHEYE_UNTIL = (*_UNDISTORT_UNTIL[:2], 1e-7)  # in radians, not pixels
_WIDEST_TANGENT = 2.5


@dataclass(frozen=True, eq=False)
class Camera:
    """camera point = rotation @ world point + translation, with x right, y down and z forward.

    Whole pixel coordinates are pixel centres. `size` is (width, height), or None where the calibration has none.
    `turns_to_upright` are clockwise quarter turns, where the calibration says so; a `caveat` is for the user.
    """

    name: str
    size: tuple[int, int] | None
    matrix: Array
    distortion: Array
    rotation: Array
    translation: Array
    fisheye: bool = False
    turns_to_upright: int = 0
    caveat: str = ""

    @classmethod
    def looking_at(
        cls, name: str, centre: Array, target: Array, *, size: tuple[int, int], focal_px: float, k1: float = 0.0
    ) -> Self:
        """A level camera in a world with Z up."""
        forward = normalised(target - centre)
        right = normalised(np.cross(forward, [0, 0, 1]))
        rotation = np.array([right, np.cross(forward, right), forward])
        matrix = np.array([[focal_px, 0, (size[0] - 1) / 2], [0, focal_px, (size[1] - 1) / 2], [0, 0, 1]])
        return cls(name, size, matrix, np.array([k1, 0, 0, 0, 0]), rotation, -rotation @ centre)

    @classmethod
    def unknown(cls, name: str, size: tuple[int, int]) -> Self:
        """A stand-in: a level pinhole with an ordinary lens."""
        return cls.looking_at(name, np.zeros(3), np.eye(3)[1], size=size, focal_px=1.2 * max(size))

    @cached_property
    def centre(self) -> Array:
        return -self.rotation.T @ self.translation

    @property
    def _lens(self) -> Any:
        return cv2.fisheye if self.fisheye else cv2

    @property
    def known_size(self) -> tuple[int, int]:
        if self.size is None:
            raise ValueError(f"camera {self.name} has no image size until it is paired with its footage")
        return self.size

    @property
    def pixel_from_world(self) -> Array:
        """The 3x4 projection matrix, which leaves out the distortion."""
        return self.matrix @ np.column_stack([self.rotation, self.translation])

    def project(self, world_points: Array) -> Array:
        """Pixels (..., 2) of points (..., 3)."""
        in_camera = world_points.reshape(-1, 3) @ self.rotation.T + self.translation
        pixels, _ = self._lens.projectPoints(in_camera[:, None], np.zeros(3), np.zeros(3), self.matrix, self.distortion)
        return pixels.reshape(*world_points.shape[:-1], 2)

    def faces(self, point: Array) -> bool:
        """Whether a point is near enough to the picture to project. Further out, the lens model folds back."""
        x, y, z = (self.rotation @ point + self.translation).tolist()
        (fx, _, cx), (_, fy, cy), _ = self.matrix.tolist()
        width, height = self.known_size
        if self.fisheye:
            return z * _WIDEST_TANGENT > np.hypot(x, y)
        return z > 0 and abs((fx * x / z + cx) / width - 0.5) < 1 and abs((fy * y / z + cy) / height - 0.5) < 1

    def sees(self, point: Array) -> bool:
        return self.faces(point) and all(
            0 <= at < side for at, side in zip(self.project(point), self.known_size, strict=True)
        )

    def undistort(self, pixels: Array) -> Array:
        """Points (N, 3) on the camera's plane z = 1 that show at pixels (N, 2)."""
        plane = np.ones((len(pixels), 3))
        points = pixels.reshape(-1, 1, 2).astype(float)
        until = _UNDISTORT_FISHEYE_UNTIL if self.fisheye else _UNDISTORT_UNTIL
        plane[:, :2] = self._lens.undistortPoints(points, self.matrix, self.distortion, criteria=until).reshape(-1, 2)
        return plane

    def rays(self, pixels: Array) -> Array:
        """Unit directions in the world through pixels (N, 2)."""
        return normalised(self.undistort(pixels) @ self.rotation)

    def pixels_in(self, other: Camera, pixels: Array) -> Array:
        """Where another camera at the same place shows this one's pixels (N, 2)."""
        return other.project(other.centre + 1000 * self.rays(pixels))

    def resized(self, size: tuple[int, int]) -> Self:
        """The same camera, for its pictures scaled to another size."""
        x, y = np.divide(size, self.known_size)
        new_from_old = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
        return replace(self, size=size, matrix=new_from_old @ self.matrix)

    def turned(self, quarter_turns: int) -> Self:
        """The same camera, for its pictures turned anticlockwise."""
        if quarter_turns % 4 == 0:
            return self
        (fx, _, cx), (_, fy, cy), _ = self.matrix.tolist()
        (width, height), turn = self.known_size, np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]])
        distortion = self.distortion.copy()
        if not self.fisheye:
            distortion[2:4] = -distortion[3], distortion[2]
            distortion[8:12] = np.roll(distortion[8:12], 2) * [1, 1, -1, -1][: len(distortion[8:12])]
            distortion[12:14] = distortion[13:11:-1] * [1, -1][: len(distortion[12:14])]
        once = replace(
            self,
            size=(height, width),
            matrix=np.array([[fy, 0, cy], [0, fx, width - 1 - cx], [0, 0, 1]]),
            distortion=distortion,
            rotation=turn @ self.rotation,
            translation=turn @ self.translation,
            turns_to_upright=self.turns_to_upright and (self.turns_to_upright + 1) % 4,
        )
        return once.turned(quarter_turns - 1)

    def pinhole(self, *, roll: float = 0.0, margin_px: int = 0) -> Self:
        """A camera without distortion, at the same place, whose picture holds all of this one's.

        `roll` turns the picture clockwise.
        """
        width, height = self.known_size
        steps = np.linspace(0, 1, 17)
        grid = np.stack(np.meshgrid(steps * (width - 1), steps * (height - 1)), axis=-1).reshape(-1, 2)
        turn = rotation_about(np.array([0, 0, 1]), roll)
        focal = self.matrix[0, 0]
        spread = np.clip(self.undistort(grid) @ turn.T, -_WIDEST_TANGENT, _WIDEST_TANGENT)[:, :2] * focal
        low, high = spread.min(axis=0) - margin_px, spread.max(axis=0) + margin_px
        size = np.round(high - low).astype(int) + 1
        return replace(
            self,
            size=(int(size[0]), int(size[1])),
            matrix=np.array([[focal, 0, -low[0]], [0, focal, -low[1]], [0, 0, 1]]),
            distortion=np.zeros(5),
            fisheye=False,
            turns_to_upright=0,
            rotation=turn @ self.rotation,
            translation=turn @ self.translation,
        )

    def source_pixels(self, pinhole: Camera) -> Array:
        """For each pixel of a pinhole camera at the same place, where this camera shows it: a map for cv2.remap."""
        turn = pinhole.rotation @ self.rotation.T
        maps = self._lens.initUndistortRectifyMap(
            self.matrix, self.distortion, turn, pinhole.matrix, pinhole.known_size, cv2.CV_32FC1
        )
        return cv2.merge(maps)


def middle_of(cameras: list[Camera]) -> Array:
    """The point that they look at."""
    return nearest_point(np.array([c.centre for c in cameras]), np.array([c.rotation[2] for c in cameras]))


def nearest_point(origins: Array, directions: Array, weights: Array | float = 1.0) -> Array:
    """The point closest to rays (..., N, 3), by least squares. Directions are unit vectors."""
    across = np.asarray(weights)[..., None, None] * (np.eye(3) - directions[..., :, None] * directions[..., None, :])
    return np.linalg.solve(across.sum(axis=-3) + 1e-9 * np.eye(3), (across @ origins[..., None]).sum(axis=-3))[..., 0]
