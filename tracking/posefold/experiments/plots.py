"""A figure for each experiment, with a row of panels for each preset."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from posefold.experiments.plan import PRESETS
from posefold.experiments.results import Row, grouped, mean_of, select

_LABELS = {
    "mean_mm": "Mean error, mm",
    "evaluations_per_frame": "Evaluations a frame",
    "action_pct": "Actions right, %",
}


def draw(experiment: str, rows: list[Row], path: Path) -> None:
    panels: list[Any] = {
        "methods": [_bars, _by_frame],
        "levels": [_lines("T, %", "mean_mm"), _lines("T, %", "evaluations_per_frame"), _evaluations_by_level],
        "cost": [_lines(None, "mean_mm")],
        "colour": [_bars, _by_frame],
        "memory": [_lines("ξ, frames", "action_pct"), _lines("ξ, frames", "mean_mm")],
    }[experiment]
    figure = Figure(figsize=(6 * len(panels), 7), layout="constrained")
    for preset, row_of_axes in zip(PRESETS, figure.subplots(len(PRESETS), len(panels), squeeze=False), strict=True):
        for panel, axes in zip(panels, row_of_axes, strict=True):
            axes.set_title(f"{preset} settings")
            panel(axes, select(rows, preset=preset))
            axes.grid(alpha=0.3)
            axes.legend(fontsize="small")
    figure.savefig(path, dpi=90)


def _series(rows: list[Row]) -> dict[str, list[Row]]:
    return grouped(rows, lambda row: row.trial.series)


def _bars(axes: Axes, rows: list[Row]) -> None:
    series, scenes = _series(rows), list(grouped(rows, lambda row: row.scene))
    width = 0.85 / len(series)
    for index, (name, group) in enumerate(series.items()):
        places = np.arange(len(scenes)) + (index - (len(series) - 1) / 2) * width
        axes.bar(places, [row.report["mean_mm"] for row in group], width, label=name)
    axes.set_xticks(range(len(scenes)), scenes, parse_math=False)
    axes.set_ylabel(_LABELS["mean_mm"])


def _by_frame(axes: Axes, rows: list[Row]) -> None:
    for name, (row, *_) in _series(rows).items():
        errors = np.array(row.report["by_frame_mm"], float)
        axes.plot(row.report["first_frame"] + np.arange(len(errors)), errors, linewidth=1, label=name)
    axes.set_xlabel(f"Frame of {rows[0].scene}", parse_math=False)
    axes.set(ylabel=_LABELS["mean_mm"], ylim=(0, None))


def _lines(setting_label: str | None, measure: str) -> Any:
    """A measure against the trials' setting or, without a label for that, against their evaluations."""

    def panel(axes: Axes, rows: list[Row]) -> None:
        for name, series in _series(rows).items():
            points = [
                (float(setting) if setting_label else mean_of(group, "evaluations_per_frame"), mean_of(group, measure))
                for setting, group in grouped(series, lambda row: row.trial.setting).items()
            ]
            axes.plot(*np.array(points, float).T, marker="o", label=name)
        axes.set(xlabel=setting_label or _LABELS["evaluations_per_frame"], ylabel=_LABELS[measure])

    return panel


def _evaluations_by_level(axes: Axes, rows: list[Row]) -> None:
    by_threshold = grouped(select(rows, series=rows[-1].trial.series), lambda row: row.trial.setting)
    for level in range(1, 6):
        counts = [
            np.mean([row.record["evaluations_by_stage"].get(f"level_{level}", 0) for row in group])
            for group in by_threshold.values()
        ]
        axes.plot([float(threshold) for threshold in by_threshold], counts, marker="o", label=f"level {level}")
    axes.set(xlabel="T, %", ylabel=f"Evaluations a frame in {rows[-1].trial.series}")
