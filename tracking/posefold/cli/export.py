from pathlib import Path
from typing import Annotated, Literal

import typer

from posefold.cli.display import progress_bar, warn
from posefold.errors import InputError


def export(
    result: Annotated[Path, typer.Argument(help="A folder that `track` wrote.")],
    kind: Annotated[Literal["opensim", "c3d", "bvh", "csv", "video"], typer.Option("--format", help="What to write.")],
    out: Annotated[Path, typer.Option(help="The file to write.")],
    sequence: Annotated[Path | None, typer.Option(help="For the video, if the footage has moved since.")] = None,
) -> None:
    """Write a result for OpenSim, as C3D, BVH or CSV with joint angles, or as a video with the skeleton."""
    from posefold import api
    from posefold.formats.run_folder import FRAMES_FILE, JOINTS_FILE, RECORD_FILE

    if out.resolve() in [(result / name).resolve() for name in (JOINTS_FILE, FRAMES_FILE, RECORD_FILE)]:
        raise InputError(f"{out}: is part of the result itself. Write to another file.")
    with progress_bar("Exporting") as progress:
        warn(api.export(api.Track.load(result), kind, out, sequence=sequence, progress=progress))
    print(f"Wrote {out}")
