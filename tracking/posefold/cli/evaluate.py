import json
from pathlib import Path
from typing import Annotated

import typer


def evaluate(
    result: Annotated[Path, typer.Argument(help="A folder that `track` wrote, or a motion file.")],
    reference: Annotated[Path, typer.Argument(help="A motion file, in the same axes.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print everything, with the error of each frame.")] = False,
) -> None:
    """Measure the joints' distance from a reference."""
    from posefold.analysis import evaluation
    from posefold.formats.motion_files import read_motion
    from posefold.formats.track import Track

    motion = Track.load(result).motion if result.is_dir() else read_motion(result)
    report = evaluation.evaluate(motion, read_motion(reference))
    if as_json:
        print(json.dumps(report))
        return
    print(f"Compared {report['frames_compared']} of {report['frames']} frames")
    for name, error in {
        "mean": report["mean_mm"],
        "worst frame": report["worst_frame_mm"],
        **report["by_joint_mm"],
    }.items():
        print(f"{name:16}" + ("       -" if error is None else f"{error:8.1f} mm"))
