from pathlib import Path
from typing import Annotated, Any

import typer

from posefold.cli import options
from posefold.cli.display import announcing_compiles, progress_bar, summarise_run
from posefold.formats.frame_range import parse_frame_range
from posefold.trackers.method import DEFAULT_METHOD, make_method


@options.with_method_options
def track(
    sequence: options.SequenceArgument,
    out: Annotated[Path, typer.Option(help="The folder for joints.trc, frames.csv and run.json.")],
    method: options.MethodOption = DEFAULT_METHOD,
    action: options.ActionOption = None,
    start_pose: options.StartPoseOption = None,
    cameras: options.CamerasOption = "",
    frames: options.FramesOption = ":",
    fps: options.FpsOption = None,
    height_mm: options.HeightOption = None,
    seed: options.SeedOption = 0,
    offset: options.OffsetOption = "",
    moment: options.MomentOption = "",
    **parameters: Any,
) -> None:
    """Track the main person through a sequence, or several with --people."""
    make_method(method, parameters)  # a slip in a parameter should not wait for the libraries to load
    frame_range, offsets_s = parse_frame_range(frames), options.offsets_from(offset, moment)

    from posefold import api

    out.mkdir(parents=True, exist_ok=True)  # nor should a bad path wait for the work
    with announcing_compiles(), progress_bar("Tracking") as progress:
        result = api.track(
            sequence,
            method=method,
            actions=action or [],
            start_pose=start_pose,
            cameras=options.camera_names(cameras),
            frames=frame_range,
            fps=fps,
            height_mm=height_mm,
            seed=seed,
            offsets_s=offsets_s,
            progress=progress,
            **parameters,
        )
    result.save(out)
    summarise_run(result.record, [each.record for each in result.people])
    print(f"Tracked {len(result.actions)} frames in {sum(result.record['seconds'].values()):.1f} s, into {out}")
