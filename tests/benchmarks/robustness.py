"""`auto` on spoiled copies, or without a cue: python tests/benchmarks/robustness.py spoils|cues SEQUENCE...

Each sequence needs videos, background clips and a reference. It prints Markdown tables of the mean error in mm.
"""

import multiprocessing
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from posefold.analysis.evaluation import evaluate
from posefold.formats.calibration import calibration_toml
from posefold.formats.layout import find_reference
from posefold.formats.motion.files import read_motion
from posefold.formats.sequence import open_sequence
from posefold.formats.video.h264 import write_video
from posefold.geometry.rotations import rotation_about
from posefold.trackers.method import make_method
from posefold.trackers.run import track


def with_pillar(picture):
    picture = picture.copy()
    picture[:, picture.shape[1] // 3 : 2 * picture.shape[1] // 3] = (95, 100, 110)
    return picture


# Each takes a camera's index, a picture, its frame and the count of frames, and returns a picture or None.
SPOILS = {
    "none": None,
    "light drifts by 20%": lambda camera, picture, frame, count: (picture * (1 - 0.2 * frame / count)).astype(np.uint8),
    "a pillar hides a third of one view": lambda camera, picture, *_: picture if camera else with_pillar(picture),
    "one camera is black for a second": lambda camera, picture, frame, _: (
        picture * (camera != 1 or not 90 <= frame < 150)
    ),
    "every second frame is dropped": lambda camera, picture, frame, _: None if frame % 2 else picture,
    "one camera is turned by 0.5°": None,
    "the calibration's last digits differ": None,
}
CUES = {"everything": {}, "no outlines": {"cues": "keypoints"}, "no keypoints": {"cues": "silhouette,colour"}}


def spoiled(source, name, folder):
    sequence, cameras = open_sequence(source), open_sequence(source).cameras
    if "turned" in name:
        turn = rotation_about(np.array([0, 1, 0]), np.radians(0.5))
        cameras[2] = replace(cameras[2], rotation=turn @ cameras[2].rotation, translation=turn @ cameras[2].translation)
    if "digits" in name:
        rng = np.random.default_rng(0)
        cameras = [replace(c, translation=c.translation * rng.normal(1, 1e-7, 3)) for c in cameras]
    (folder / "calibration.toml").write_text(calibration_toml(cameras))
    for kind in ("background", "videos"):
        shutil.copytree(source / kind, folder / kind, copy_function=shutil.copyfile)
        (folder / kind).chmod(0o700)
    for index, view in enumerate(sequence.views if SPOILS[name] else []):
        size, count = view.video.size, sequence.frame_count
        pictures = (SPOILS[name](index, picture, n, count) for n, picture in enumerate(view.video.frames(size)))
        fps = sequence.fps / (2 if "dropped" in name else 1)
        write_video(
            folder / "videos" / view.video.path.name, (p for p in pictures if p is not None), size, fps, quality=17
        )
    return folder


def run(job):
    source, spoil, parameters, camera_count = job
    with tempfile.TemporaryDirectory() as scratch:
        names = [camera.name for camera in open_sequence(source).cameras][:camera_count]
        sequence = open_sequence(spoiled(source, spoil, Path(scratch)), cameras=names)
        result = track(sequence, make_method("auto", parameters))
    return evaluate(result, read_motion(find_reference(source)))


def main(kind, sources):
    if kind == "spoils":
        rows = {name: (name, {}, None) for name in SPOILS}
    else:
        rows = {f"{n} cameras, {name}": ("none", change, n) for n in (4, 2) for name, change in CUES.items()}
        rows["2 cameras, other last digits"] = ("the calibration's last digits differ", {}, 2)
    print("| |", " | ".join(source.name for source in sources), "| Mean | Offsets removed | Frames in gaps |")
    with multiprocessing.get_context("spawn").Pool() as pool:
        results = pool.imap(run, [(source, *row) for row in rows.values() for source in sources])
        for name in rows:
            reports = [next(results) for _ in sources]
            errors = [report["mean_mm"] for report in reports]
            figures = [*errors, np.mean(errors), np.mean([report["no_offset_mm"] for report in reports])]
            gaps = sum(report["frames"] - report["frames_compared"] for report in reports)
            print("|", name, "|", " | ".join(f"{figure:.1f}" for figure in figures), f"| {gaps} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], [Path(word) for word in sys.argv[2:]])
