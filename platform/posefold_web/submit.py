"""`posefold submit`: tracking a sequence on a team's server."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from posefold.cli import options
from posefold.cli.display import progress_bar, summarise_run
from posefold.formats.frame_range import parse_frame_range
from posefold.trackers.method import DEFAULT_METHOD, make_method


@options.with_method_options
def submit(
    sequence: Annotated[Path, typer.Argument(help="A sequence folder, a zip of one, or one video.")],
    server: Annotated[str, typer.Option(envvar="POSEFOLD_SERVER", help="Its address, as in http://lab:8000.")],
    token: Annotated[str, typer.Option(envvar="POSEFOLD_TOKEN", help="From your account's page.")],
    wait: Annotated[bool, typer.Option("--wait", help="Wait until the run ends.")] = False,
    out: Annotated[Path | None, typer.Option(help="Wait, and download the result into this folder.")] = None,
    dataset: Annotated[str, typer.Option(help="It is created if it is new.")] = "Recordings",
    subject: Annotated[str, typer.Option(help="Who was filmed.", show_default=False)] = "",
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
    """Upload a sequence to a server and track it there. An upload that was cut goes on where it stopped."""
    from posefold_web.client import Client

    make_method(method, parameters)
    frame_range, offsets_s = parse_frame_range(frames), options.offsets_from(offset, moment)
    action_files = [Path(name) for name in action or [] if Path(name).is_file()]
    attached = [("action_files", path) for path in action_files] + ([("start_file", start_pose)] if start_pose else [])
    files = [(field, (path.name, path.read_bytes())) for field, path in attached]
    if out:
        out.mkdir(parents=True, exist_ok=True)
    client = Client(server, token)
    with progress_bar("Uploading") as progress:
        stored = client.upload(
            sequence, dataset=dataset, subject=subject, fps=fps, offsets_s=offsets_s, progress=progress
        )
    request = {
        "sequence": stored["id"],
        "method": method,
        "parameters": json.dumps(parameters),
        "actions": [name for name in action or [] if Path(name) not in action_files],
        "cameras": options.camera_names(cameras),
        "first_frame": frame_range.start or 0,
        "stop_frame": frame_range.stop,
        "height_mm": height_mm,
        "seed": seed,
    }
    run = client.call("POST", "runs/", data={k: v for k, v in request.items() if v is not None}, files=files).json()
    print(f"Run {run['id']} is at {client.address}{run['page']}", flush=True)
    if wait or out:
        with progress_bar("Tracking") as progress:
            run = client.wait_for(f"runs/{run['id']}/", progress)
        people = [client.call("GET", f"runs/{each['id']}/").json()["record"] for each in run.get("people", [])]
        summarise_run(run["record"], people)
    if out:
        client.download(run, out)
        print(f"The result is in {out}")
