import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Annotated, Any

import typer

from posefold.cli.display import announce_compiling, progress_bar
from posefold.cli.options import FramesOption
from posefold.formats.frame_range import parse_frame_range
from posefold.trackers.method import DEFAULT_METHOD, installed_methods, make_method, parameter_text


def track(
    sequence: Annotated[Path, typer.Argument(help="A sequence folder, or one video.")],
    out: Annotated[Path, typer.Option(help="The folder for joints.trc, frames.csv and run.json.")],
    method: Annotated[str, typer.Option(help=f"One of {', '.join(installed_methods())}.")] = DEFAULT_METHOD,
    action: Annotated[
        list[str] | None, typer.Option(help="A built-in action, or a file from `train`. Repeat it to offer several.")
    ] = None,
    start_pose: Annotated[
        Path | None, typer.Option(help="A motion file with the first pose.  [default: found]")
    ] = None,
    cameras: Annotated[str, typer.Option(help="Use only these, as in cam1,cam3.", show_default=False)] = "",
    frames: FramesOption = ":",
    fps: Annotated[float | None, typer.Option(min=1, max=10_000, help="The frame rate; needed for images.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="For methods that draw random numbers.")] = 0,
    **parameters: str | None,
) -> None:
    """Track one person through a sequence."""
    given = {name: value for name, value in parameters.items() if value is not None}
    make_method(method, given)  # a slip in a parameter should not wait for the libraries to load
    frame_range = parse_frame_range(frames)

    from posefold import api

    announce_compiling()
    out.mkdir(parents=True, exist_ok=True)  # nor should a bad path wait for the work
    with progress_bar("Tracking") as progress:
        result = api.track(
            sequence,
            method=method,
            actions=action or [],
            start_pose=start_pose,
            cameras=[name.strip() for name in cameras.split(",") if name.strip()],
            frames=frame_range,
            fps=fps,
            seed=seed,
            progress=progress,
            **given,
        )
    result.save(out)
    for warning in result.record["warnings"]:
        print(f"Warning: {warning}", file=sys.stderr)
    for name, strides in result.record.get("strides", {}).items():
        times = strides["stride_times_s"]
        typical = f", {median(times):.2f} s a stride (the median of {len(times)})" if times else ""
        print(f"{name}: {strides['cadence_steps_per_min']:.0f} steps a minute{typical}")
    print(f"Tracked {len(result.actions)} frames in {sum(result.record['seconds'].values()):.1f} s, into {out}")


def track_command() -> Callable[..., None]:
    """`track`, with an option for each parameter of each installed method."""

    def command(**arguments: Any) -> None:
        track(**arguments)

    fixed = [p for p in inspect.signature(track).parameters.values() if p.kind is not p.VAR_KEYWORD]
    options = [*fixed, *(option for option in _method_options() if option.name not in {p.name for p in fixed})]
    command.__doc__ = track.__doc__
    command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    command.__annotations__ = {option.name: option.annotation for option in options}
    return command


def _method_options() -> list[inspect.Parameter]:
    methods = installed_methods().values()
    options = []
    for name in dict.fromkeys(name for method in methods for name in method.model_fields):
        owners = [method for method in methods if name in method.model_fields]
        field = owners[0].model_fields[name]
        only = "" if len(owners) == len(methods) else f" For {', '.join(method.name for method in owners)}."
        default = parameter_text(field.default)
        for method in owners:
            if method.model_fields[name].default != field.default:
                default += f"; {method.name}: {parameter_text(method.model_fields[name].default)}"
        option = typer.Option(metavar="VALUE", help=f"{field.description or ''}{only}  [default: {default}]")
        annotation = Annotated[str | None, option]
        options.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    return options
