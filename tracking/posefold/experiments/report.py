"""The experiments' results as tables."""

import csv
from collections.abc import Iterator
from pathlib import Path

from posefold.experiments import plots
from posefold.experiments.plan import PRESETS
from posefold.experiments.results import Row, grouped, mean_of, select

_MEASURES = (
    "mean_mm",
    "no_offset_mm",
    "worst_frame_mm",
    "frames",
    "frames_compared",
    "action_pct",
    "evaluations_per_frame",
)


def write_report(folder: Path, rows: list[Row]) -> None:
    with (folder / "results.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["experiment", "preset", "series", "setting", "sequence", *_MEASURES, "seconds"])
        for row in rows:
            trial, seconds = row.trial, round(sum(row.record["seconds"].values()), 2)
            scene = "'" + row.scene if row.scene[:1] in "=+-@" else row.scene  # or a spreadsheet would run it
            measures = [row.report.get(name) for name in _MEASURES]
            table.writerow([trial.experiment, trial.preset, trial.series, trial.setting, scene, *measures, seconds])
    lines = []
    for experiment, its_rows in grouped(rows, lambda row: row.trial.experiment).items():
        plots.draw(experiment, its_rows, folder / f"{experiment}.png")
        for preset in PRESETS:
            lines += [f"## {experiment}, {preset} settings", "", *_errors(select(its_rows, preset=preset)), ""]
            if experiment == "levels":
                lines += [*_searched(select(its_rows, preset=preset, series=its_rows[-1].trial.series)), ""]
    (folder / "tables.md").write_text("\n".join(lines), encoding="utf-8")


def _table(header: list[str], rows: list[list[str]]) -> Iterator[str]:
    return ("| " + " | ".join(cells) + " |" for cells in (header, ["---"] * len(header), *rows))


def _errors(rows: list[Row]) -> Iterator[str]:
    """Mean error in mm for each sequence, and over them."""
    lines = []
    for name, group in grouped(rows, lambda row: f"{row.trial.series} {row.trial.setting}".strip()).items():
        recognised = mean_of(group, "action_pct") if group[0].trial.method == "hms-ma" else None
        figures = [*(row.report["mean_mm"] for row in group), mean_of(group, "mean_mm")]
        gaps = sum(row.report["frames"] - row.report["frames_compared"] for row in group)
        cost = f"{mean_of(group, 'evaluations_per_frame'):.0f}"
        lines.append(
            [name, *(f"{mm:.1f}" for mm in figures), cost, f"{recognised:.1f}" if recognised else "", str(gaps)]
        )
    scenes = list(grouped(rows, lambda row: row.scene))
    return _table(["Error, mm", *scenes, "Mean", "Evaluations", "Actions right, %", "Frames in gaps"], lines)


def _searched(rows: list[Row]) -> Iterator[str]:
    """The thesis's table 5.1: the share of each level's parts that were searched."""
    lines = []
    for threshold, group in grouped(rows, lambda row: row.trial.setting).items():
        shares = (
            sum(row.record["searched_pct_by_level"].get(level, 0) for row in group) / len(group) for level in "12345"
        )
        lines.append([threshold, *(f"{share:.0f}" for share in shares), f"{mean_of(group, 'mean_mm'):.1f}"])
    return _table(["T, %", *(f"Level {level} searched, %" for level in "12345"), "Error, mm"], lines)
