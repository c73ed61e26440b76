"""Each angle over the gait cycle, as SVG that suits a dark page and paper alike."""

from typing import Any

import numpy as np

from posefold.analysis.gait import CYCLE_PCT
from posefold.arrays import Array

_COLOURS = {"left": "#1f9be8", "right": "#f08c00", "trunk": "#8b95a5", "pelvis": "#8b95a5"}
_ORDER = ("hip", "knee", "ankle", "pelvis", "trunk", "shoulder", "elbow")
_LEFT, _TOP, _WIDTH, _HEIGHT = 30, 20, 200, 100


def gait_plots(gait: dict[str, Any]) -> list[str]:
    """The mean, with a band of one standard deviation. Dashed lines mark the toe-offs."""
    by_angle: dict[str, dict[str, Any]] = {}
    for name, curve in gait["angles"].items():
        side = name.split("_")[0]
        by_angle.setdefault(name.removeprefix("left_").removeprefix("right_"), {})[side] = curve
    order = sorted(by_angle, key=lambda name: _ORDER.index(name.split("_")[0]))
    return [_plot(name.replace("_", " ").capitalize(), by_angle[name], gait["sides"]) for name in order]


def _plot(title: str, curves: dict[str, Any], sides: dict[str, Any]) -> str:
    bands = {side: np.add(c["mean"], np.outer([0, -1, 1], c["sd"])) for side, c in curves.items()}
    low, high = 10 * np.floor(np.min([*bands.values()]) / 10), 10 * np.floor(np.max([*bands.values()]) / 10) + 10

    def places(across_pct: Array, degrees: Array) -> str:
        xs, ys = _LEFT + across_pct * _WIDTH / 100, _TOP + _HEIGHT * (high - degrees) / (high - low)
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))

    def line(points: str, colour: str, more: str = "") -> str:
        return f'<polyline points="{points}" fill="none" stroke="{colour}" {more}/>'

    parts = [f'<text x="{_LEFT}" y="12" font-size="12">{title}, °</text>']
    for degrees in np.arange(low, high + 1, 10 * np.ceil((high - low) / 50)):
        parts.append(line(places(np.array([0, 100]), np.full(2, degrees)), "currentColor", 'opacity="0.15"'))
        y = _TOP + 3 + _HEIGHT * (high - degrees) / (high - low)
        parts.append(f'<text x="{_LEFT - 4}" y="{y:.0f}" text-anchor="end">{degrees + 0:.0f}</text>')
    for pct, anchor in ((0, "start"), (50, "middle"), (100, "end")):
        x, y = _LEFT + pct * _WIDTH // 100, _TOP + _HEIGHT + 13
        parts.append(f'<text x="{x}" y="{y}" text-anchor="{anchor}">{pct}%</text>')
    for side, (mean, least, most) in bands.items():
        outline = f"{places(CYCLE_PCT, least)} {places(CYCLE_PCT[::-1], most[::-1])}"
        parts.append(f'<polygon points="{outline}" fill="{_COLOURS[side]}" opacity="0.2"/>')
        parts.append(line(places(CYCLE_PCT, mean), _COLOURS[side], 'stroke-width="1.6"'))
        if side in sides:
            toe_off = places(np.full(2, sides[side]["stance_pct"]), np.array([low, high]))
            parts.append(line(toe_off, _COLOURS[side], 'stroke-dasharray="2 3"'))
    box = f"0 0 {_LEFT + _WIDTH + 6} {_TOP + _HEIGHT + 18}"
    head = f'viewBox="{box}" role="img" aria-label="{title}" font-size="10" fill="currentColor"'
    return f"<svg {head}>{''.join(parts)}</svg>"
