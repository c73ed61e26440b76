"""Whole-process time and peak memory of the commands: python tests/benchmarks/timings.py SEQUENCE...

Each sequence needs a reference, which gives the start pose and the training motion.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from posefold.formats.layout import find_reference
from posefold.formats.motion import Motion
from posefold.formats.motion_files import read_motion
from posefold.formats.trc import write_trc


def measure(label, *words, frames=None):
    """The best of three, which also leaves out any first compile."""
    runs = []
    for _ in range(3):
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "posefold", *words], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{label} failed")
        runs.append((time.perf_counter() - started, usage.ru_maxrss / 1024))
    seconds, megabytes = min(runs)
    print(f"{label:32}{seconds:6.2f} s{megabytes:6.0f} MB" + (f"{frames / seconds:6.0f} frames/s" if frames else ""))


def main(sequences, work):
    measure("--help", "--help")
    for index, sequence in enumerate(sequences):
        staged, reference = work / str(index), find_reference(sequence)
        staged.mkdir()
        for entry in sequence.iterdir():
            if entry.name != "masks" or not (sequence / "background").exists():
                (staged / entry.name).symlink_to(entry.absolute())
        motion = read_motion(reference)
        for method in ("auto", "hms", "hms-ma"):
            words = ["track", staged, "--out", work / "out", "--method", method]
            words += [] if method == "auto" else ["--start-pose", reference]
            measure(f"{method} on {sequence.name}", *words, frames=len(motion.joints))
    joints = np.resize(read_motion(find_reference(sequences[0])).joints, (10_000, 15, 3))
    write_trc(work / "long.trc", Motion(joints + np.random.default_rng(0).normal(0, 3, joints.shape), 60))
    measure("train on 10,000 frames", "train", work / "long.trc", "--name", "long", "--out", work / "long.npz")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main([Path(word) for word in sys.argv[1:]], Path(scratch))
