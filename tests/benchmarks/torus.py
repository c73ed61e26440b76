"""The torus paper's table, and the method's speed: python tests/benchmarks/torus.py SEQUENCE...

Each sequence needs a calibration, masks and a reference. Each camera is tracked alone, without the calibration.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from posefold.analysis.evaluation import evaluate
from posefold.api import track
from posefold.data.motion import Motion
from posefold.formats.layout import find_reference
from posefold.formats.motion.files import read_motion
from posefold.formats.motion.trc import write_trc
from posefold.formats.sequence import open_sequence
from posefold.manifolds import torus_training
from posefold.manifolds.action import load_action
from posefold.manifolds.training import train

OWN_FRAMES = 100
VARIANTS = [{"dynamics": dynamics, "smooth": smooth} for smooth in (False, True) for dynamics in (False, True)]


def alone(work, kind, footage):
    folder = Path(tempfile.mkdtemp(dir=work))
    (folder / kind).mkdir()
    (folder / kind / footage.path.name).symlink_to(footage.path.absolute())
    return folder


def errors(folder, camera, truth, **options):
    result = track(folder, method="torus", **options)
    result.record["camera_centre_mm"] = camera.centre.tolist()  # for scoring alone
    report = evaluate(result, truth, frames=slice(OWN_FRAMES, None))
    return report["mean_mm"], report["view_deg"]


def main(path, work):
    views, truth = open_sequence(path).views, read_motion(find_reference(path))
    write_trc(work / "cycle.trc", Motion(truth.joints[:OWN_FRAMES], truth.fps))
    train([work / "cycle.trc"], "own").save(work / "own.npz")
    started = time.perf_counter()
    torus = torus_training.learn_torus(load_action(work / "own.npz"))
    print(f"{path.name}: a torus is built in {time.perf_counter() - started:.1f} s")
    torus_training.learn_torus = lambda *_: torus  # the same one would be built for every run
    videos = [(alone(work, "videos", view.video), view.camera) for view in views]
    for label, actions in (("own cycle", [work / "own.npz"]), ("built in", [])):
        rows = [np.mean([errors(*v, truth, actions=actions, **each) for v in videos], axis=0) for each in VARIANTS]
        print(f"  {label}: " + " | ".join(f"{mm:.1f} mm, {degrees:.1f}°" for mm, degrees in rows))
    for kind, folder in (("masks", alone(work, "masks", views[0].masks)), ("video", videos[0][0])):
        for actions in (["walk"], ["walk", "jog"]):
            seconds = sum(track(folder, actions=actions).record["seconds"].values())
            print(f"  from {kind}, {' and '.join(actions)}: {len(truth.joints) / seconds:.0f} frames/s")


if __name__ == "__main__":
    learn = torus_training.learn_torus
    for word in sys.argv[1:]:
        torus_training.learn_torus = learn
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(word), Path(scratch))
