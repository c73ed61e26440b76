"""Rendering a synthetic sequence folder, with its exact truth."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.body.drawing import Canvas
from posefold.body.shape import CAPSULE_NAMES
from posefold.data.motion import Motion
from posefold.demo.motion import demo_body, round_a_circle
from posefold.formats.calibration import calibration_toml
from posefold.formats.motion.trc import write_trc
from posefold.formats.video.h264 import write_video
from posefold.geometry.camera import Camera
from posefold.geometry.rotations import normalised
from posefold.manifolds.action import load_action
from posefold.progress import Progress, ignore_progress

_FPS, DEPTH_FPS = 60, 30
_SENSOR_RANGE_MM = 8000
_SIZE = (640, 480)
_ROOM_MM = 6000
_TILE_MM = 600
_LIGHT = normalised(np.array([0.4, -0.3, 0.8]))
_SHIRT, _TROUSERS, _SKIN, _SHOES = (60, 120, 235), (120, 70, 40), (120, 155, 215), (45, 45, 45)
_CLOTHES = {
    **dict.fromkeys(("chest", "shoulder", "elbow"), _SHIRT),
    **dict.fromkeys(("waist", "knee", "ankle"), _TROUSERS),
    "toe": _SHOES,
}
_CAPSULE_BGR = np.array([_CLOTHES.get(name, _SKIN) for name in CAPSULE_NAMES])
_IS_CLOTHED = np.isin(CAPSULE_NAMES, list(_CLOTHES))[:, None]


def demo_cameras() -> list[Camera]:
    """Unevenly spaced: two cameras that face each other see the same outline."""
    places = zip(np.radians([20, 115, 165, 250]), (2300, 1700, 2600, 1900), strict=True)
    centres = [np.array([5200 * np.cos(angle), 5200 * np.sin(angle), height]) for angle, height in places]
    target = np.array([0, 0, 850])
    return [
        Camera.looking_at(f"cam{n}", c, target, size=_SIZE, focal_px=760, k1=-0.2) for n, c in enumerate(centres, 1)
    ]


def render_demo(
    folder: Path,
    *,
    action: str = "walk",
    frames: int = 330,
    cameras: list[Camera] | None = None,
    progress: Progress = ignore_progress,
) -> None:
    motion = round_a_circle(load_action(action), demo_body(), frames, _FPS)
    render_people(folder, [motion], cameras or demo_cameras(), progress)
    write_trc(folder / "truth.trc", motion)


def render_people(folder: Path, motions: list[Motion], cameras: list[Camera], progress: Progress) -> None:
    """Up to three, each in other clothes, and absent in their gaps."""
    body, frames, fps = demo_body(), len(motions[0].joints), motions[0].fps
    for kind in ("videos", "background"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    (folder / "calibration.toml").write_text(calibration_toml(cameras), encoding="utf-8")

    def pictures(canvas: Canvas, room: Array, done: int) -> Iterator[Array]:
        for frame, poses in enumerate(zip(*(motion.joints for motion in motions), strict=True)):
            progress(done + frame, frames * len(cameras))
            picture, present = room.copy(), [each for each in enumerate(poses) if np.isfinite(each[1]).all()]
            for person, pose in sorted(present, key=lambda each: -np.linalg.norm(each[1][0] - canvas.camera.centre)):
                shown, normals, _ = canvas.draw(body.spheres(pose))
                on_body = np.nonzero(shown >= 0)
                colours = np.where(_IS_CLOTHED, np.roll(_CAPSULE_BGR, person, axis=1), _CAPSULE_BGR)
                picture[on_body] = colours[shown[on_body]] * (0.72 + 0.28 * normals[on_body] @ _LIGHT)[:, None]
            yield picture

    for index, camera in enumerate(cameras):
        canvas = Canvas(camera)
        room = _empty_room(canvas)
        write_video(folder / "background" / f"{camera.name}.mp4", [room] * 5, camera.known_size, fps, quality=18)
        write_video(
            folder / "videos" / f"{camera.name}.mp4",
            pictures(canvas, room, index * frames),
            camera.known_size,
            fps,
            quality=18,
        )


def render_depth_demo(folder: Path, *, frames: int = 165, progress: Progress = ignore_progress) -> None:
    """The same walk at 30 Hz, as a noisy depth camera without colour sees it."""
    camera = Camera.looking_at(
        "sensor", np.array([3700, 0, 1100]), np.array([0, 0, 900]), size=(512, 424), focal_px=365
    )
    body, canvas, rng = demo_body(), Canvas(camera), np.random.default_rng(0)
    motion = round_a_circle(load_action("walk"), body, frames, DEPTH_FPS)
    (folder / "depth" / camera.name).mkdir(parents=True, exist_ok=True)
    (folder / "calibration.toml").write_text(calibration_toml([camera]), encoding="utf-8")
    write_trc(folder / "truth.trc", motion)
    room = _room_distances(canvas).min(axis=-1)
    for frame, pose in enumerate(motion.joints):
        progress(frame, frames)
        shown, _, distances = canvas.draw(body.spheres(pose))
        depth = np.where(shown >= 0, distances, room) * (canvas.rays @ camera.rotation[2])
        depth = np.where(depth < _SENSOR_RANGE_MM, depth + rng.normal(size=depth.shape) * 6e-7 * depth**2, 0)
        cv2.imencode(".png", depth.astype(np.uint16))[1].tofile(folder / "depth" / camera.name / f"{frame:04}.png")


def _room_distances(canvas: Canvas) -> Array:
    """Along each pixel's ray, to two walls and to the floor."""
    limits = np.where(canvas.rays > 0, (_ROOM_MM, _ROOM_MM, np.inf), (-_ROOM_MM, -_ROOM_MM, 0))
    return np.abs(limits - canvas.camera.centre) / (np.abs(canvas.rays) + 1e-9)


def _empty_room(canvas: Canvas) -> Array:
    """A tiled floor between four plain walls."""
    rays, centre, distances = canvas.rays, canvas.camera.centre, _room_distances(canvas)
    surface = distances.argmin(axis=-1)
    points = centre + rays * distances.min(axis=-1, keepdims=True)
    tiles = np.floor(points[..., :2] / _TILE_MM).sum(axis=-1) % 2
    brightness = np.where(surface == 2, 150 + 12 * tiles, 200 + 14 * surface)
    return (brightness[..., None] * np.array([1.0, 1.0, 0.94])).astype(np.uint8)
