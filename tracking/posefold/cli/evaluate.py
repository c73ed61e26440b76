import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from posefold.cli.options import FramesOption
from posefold.formats.frame_range import parse_frame_range


def evaluate(
    result: Annotated[Path, typer.Argument(help="A folder that `track` wrote, or a motion file.")],
    reference: Annotated[Path, typer.Argument(help="A motion file, or a folder with one for each person.")],
    labels: Annotated[Path | None, typer.Option(help="True actions.  [default: actions.csv beside REFERENCE]")] = None,
    frames: FramesOption = ":",
    align: Annotated[bool, typer.Option(help="Line up a reference in other axes, or from another moment.")] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything, with the error of each frame.")] = False,
) -> None:
    """Measure a result against a reference."""
    from posefold.analysis.matching import evaluate_people
    from posefold.data.track import Track
    from posefold.formats.motion.files import read_motion

    found = Track.load(result) if result.is_dir() else read_motion(result)
    report = evaluate_people(found, reference, labels=labels, frames=parse_frame_range(frames), align=align)
    print(json.dumps(report) if as_json else "\n\n".join(_paragraphs(report)))


def _paragraphs(report: dict[str, Any]) -> Iterator[str]:
    yield from ("\n".join(_lines(each)) for each in report.get("people", [report]))
    yield from (f"Person {number} matches no reference." for number in report.get("unmatched_people", []))
    yield from (f"Nobody matches {name}." for name in report.get("unmatched_references", []))


def _lines(report: dict[str, Any]) -> Iterator[str]:
    if "person" in report:
        yield f"Person {report['person']} matches {report['reference']}."
    yield f"Compared {report['frames_compared']} of {report['frames']} frames. {report['alignment']}".rstrip()
    overall = {name: report[f"{name}_mm"] for name in ("mean", "worst_frame", "no_offset", "body_centred")}
    sections = {"Error": overall} | {f"By {kind}": report[f"by_{kind}_mm"] for kind in ("half", "action", "joint")}
    for title, errors in sections.items():
        if errors:
            yield f"\n{title}, mm"
            yield from (f"  {name:16}" + ("      -" if mm is None else f"{mm:7.1f}") for name, mm in errors.items())
    if report.get("phase_pct") is not None:
        view = "" if report.get("view_deg") is None else f", and the view by {report['view_deg']:.1f} degrees"
        yield f"\nAll errors are body-centred. The phase is off by {report['phase_pct']:.1f}% of a cycle{view}."
    if report.get("action_pct") is not None:
        yield f"\nActions: {report['action_pct']:.1f}% right. Rows are true, columns recognised."
        columns = sorted({said for row in report["confusion"].values() for said in row})
        yield " " * 18 + "".join(f"{said:>13}" for said in columns)
        for true, row in report["confusion"].items():
            yield f"  {true:16}" + "".join(f"{row.get(said, 0):13}" for said in columns)
    if report.get("evaluations_per_frame"):
        yield f"\n{report['evaluations_per_frame']:.0f} evaluations a frame"
