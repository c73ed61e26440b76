"""A picture of a rig from above."""

from collections.abc import Collection
from html import escape

import numpy as np

from posefold.geometry.camera import Camera
from posefold.geometry.rotations import level_axis
from posefold.rig.orientation import up_direction

_SIDE, _MARGIN, _WEDGE = 320, 44, 26
_HEAD = (
    f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_SIDE} {_SIDE}" role="img" aria-label="The cameras from above" '
    'font-family="sans-serif" font-size="16" fill="#8b95a5"'
)


def plan_svg(cameras: list[Camera], faulty: Collection[str] = ()) -> str:
    """Each camera is a wedge as wide as its view, with its name; `faulty` ones are red."""
    up = up_direction(cameras)
    right = level_axis(up)
    page_from_world = np.array([right, np.cross(right, up)])
    places = np.array([camera.centre for camera in cameras]) @ page_from_world.T
    across_mm = max(np.ptp(places, axis=0).max(), 1000)
    px_per_mm = (_SIDE - 2 * _MARGIN) / across_mm
    places = _SIDE / 2 + (places - (places.min(axis=0) + places.max(axis=0)) / 2) * px_per_mm
    bar_mm = 10 ** np.floor(np.log10(across_mm))
    parts = [f'<path d="M8 {_SIDE - 6}h{bar_mm * px_per_mm:.1f}" stroke="#8b95a5"/>']
    parts.append(f'<text x="8" y="{_SIDE - 10}">{bar_mm / 1000:g} m</text>')
    for camera, (x, y) in zip(cameras, places, strict=True):
        ahead = page_from_world @ camera.rotation[2]
        heading, half = np.arctan2(ahead[1], ahead[0]), np.arctan(camera.matrix[0, 2] / camera.matrix[0, 0])
        corners = " ".join(
            f"{x + _WEDGE * np.cos(a):.1f},{y + _WEDGE * np.sin(a):.1f}" for a in (heading - half, heading + half)
        )
        colour = "#f05555" if camera.name in faulty else "#1f9be8"
        parts.append(
            f'<polygon points="{x:.1f},{y:.1f} {corners}" fill="{colour}" fill-opacity="0.35" stroke="{colour}"/>'
        )
        behind = y + 4 - 13 * np.sign(ahead[1] or 1)
        parts.append(f'<text x="{x:.0f}" y="{behind:.0f}" text-anchor="middle">{escape(camera.name[-14:])}</text>')
    return f"<svg {_HEAD}>{''.join(parts)}</svg>"
