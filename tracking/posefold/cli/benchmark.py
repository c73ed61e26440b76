from pathlib import Path
from typing import Annotated

import typer

from posefold.cli.display import announcing_compiles, progress_bar
from posefold.cli.options import FramesOption
from posefold.formats.frame_range import parse_frame_range


def benchmark(
    folders: Annotated[list[Path], typer.Argument(help="Folders of sequences, or sequences, with references.")],
    out: Annotated[Path, typer.Option(help="The folder for results.csv, tables.md and the plots.")],
    only: Annotated[
        str, typer.Option(help="Some of methods, levels, cost, colour and memory.", show_default=False)
    ] = "",
    frames: FramesOption = ":",
) -> None:
    """Redo the thesis's experiments, and draw their plots."""
    from posefold.experiments import plan, report, runner

    trials = plan.trials(only.replace(",", " ").split() or plan.EXPERIMENTS)
    scenes, passed_over = runner.find_scenes(folders)
    out.mkdir(parents=True, exist_ok=True)
    with announcing_compiles(), progress_bar("Running") as progress:
        rows, failures = runner.run_trials(trials, scenes, frames=parse_frame_range(frames), progress=progress)
    for reason in passed_over + failures:
        print(f"Passed over: {reason}")
    report.write_report(out, rows)
    print(f"Wrote {len(rows)} results on {len(scenes) - len(failures)} sequences into {out}")
