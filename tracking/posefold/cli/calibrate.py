from pathlib import Path
from typing import Annotated

import typer

from posefold.cli import options
from posefold.cli.display import progress_bar, summarise_rig
from posefold.errors import InputError


def calibrate(
    sequence: options.SequenceArgument,
    out: Annotated[Path, typer.Option(help="The .toml file to write.")],
    height_mm: options.HeightOption = None,
    refine: Annotated[bool, typer.Option("--refine", help="Mend the sequence's own calibration, in its axes.")] = False,
    cameras: options.CamerasOption = "",
    fps: options.FpsOption = None,
    offset: options.OffsetOption = "",
    moment: options.MomentOption = "",
) -> None:
    """Find the cameras' places and lenses from a person who walks about."""
    offsets_s = options.offsets_from(offset, moment)

    from posefold import api

    if out.exists() and sequence.resolve() in out.resolve().parents:
        raise InputError(f"{out}: exists already, in the sequence. Write to another file, or remove that one first.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with progress_bar("Calibrating") as progress:
        rig = api.calibrate(
            sequence,
            height_mm=height_mm,
            refine=refine,
            cameras=options.camera_names(cameras),
            fps=fps,
            offsets_s=offsets_s,
            progress=progress,
        )
    out.write_text(rig["calibration"], encoding="utf-8")
    summarise_rig(rig)
    print(f"Wrote {out}")
