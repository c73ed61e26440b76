import json
from pathlib import Path
from typing import Annotated, Any

import typer

from posefold.cli import options
from posefold.cli.display import progress_bar, summarise_rig, warn
from posefold.errors import InputError


def inspect(
    path: Annotated[Path, typer.Argument(help="A sequence, a calibration, a motion file, a video or keypoints.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print it all as JSON.")] = False,
    picture: Annotated[Path | None, typer.Option(help="An .svg file to draw the cameras into, from above.")] = None,
    cameras: options.CamerasOption = "",
    fps: options.FpsOption = None,
    height_mm: options.HeightOption = None,
    offset: options.OffsetOption = "",
) -> None:
    """Say how a file is understood, or check a sequence's cameras against the person in it."""
    offsets_s = options.offsets_from(offset, "")

    from posefold import inspection

    with progress_bar("Checking") as progress:
        report = inspection.inspect(
            path,
            cameras=options.camera_names(cameras),
            fps=fps,
            height_mm=height_mm,
            offsets_s=offsets_s,
            progress=progress,
        )
    plan = report.pop("plan_svg", None)
    if picture:
        if not plan:
            raise InputError(f"{path}: has no calibrated cameras to draw. Leave out --picture.")
        picture.write_text(plan, encoding="utf-8")
    if as_json:
        print(json.dumps(report))
    else:
        _show(report)


def _show(report: dict[str, Any]) -> None:
    for key, value in report.items():
        if not isinstance(value, list | dict | None):
            print(f"{key:12} {value}")
    for camera in report.get("cameras", []):
        centre, focal = (", ".join(f"{value:.0f}" for value in camera[key]) for key in ("centre_mm", "focal_px"))
        size = "no size" if camera["size"] is None else "x".join(map(str, camera["size"]))
        print(f"{camera['name']:12} at {centre} mm; focal length {focal} px; {size}" + "; fisheye" * camera["fisheye"])
    warn(report.get("warnings", []))
    if "findings" in report:
        summarise_rig(report)
