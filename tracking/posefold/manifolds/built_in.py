"""Learn the built-in actions and the pose prior again: python -m posefold.manifolds.built_in CMU_FOLDER

docs/actions.md lists the trials, which come from mocap.cs.cmu.edu, and the folder's layout.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from posefold.formats.labels import read_labels
from posefold.formats.motion.files import MOTION_SUFFIXES
from posefold.manifolds import pose_prior, torus
from posefold.manifolds.action import BUILT_IN_CYCLES, BUILT_IN_FOLDER, Action
from posefold.manifolds.prior_training import learn_prior
from posefold.manifolds.torus_training import learn_torus
from posefold.manifolds.training import train

EVERYDAY_LABELS = Path(__file__).with_name("everyday_labels.csv")


def learn_built_in(cmu_folder: Path) -> Iterator[Action]:
    def trials(subfolder: str) -> list[Path]:
        return sorted(path for path in (cmu_folder / subfolder).iterdir() if path.suffix in MOTION_SUFFIXES)

    for name in BUILT_IN_CYCLES:
        yield train(trials(name), name, mirror=True)
    for name in ("punch_left", "punch_right", "kick_left", "kick_right", "guard"):
        paths = trials("kick" if name.startswith("kick") else "punch")
        yield train(paths, name, labels=read_labels(cmu_folder / "labels.csv"), mirror=True, kind="one-off")
    everyday = read_labels(EVERYDAY_LABELS)
    for name in dict.fromkeys(label.action for label in everyday):
        paths = sorted({cmu_folder / label.file for label in everyday if label.action == name})
        yield train(paths, name, labels=everyday, mirror=True, kind="one-off")


if __name__ == "__main__":
    for action in learn_built_in(Path(sys.argv[1])):
        action.save(BUILT_IN_FOLDER / f"{action.name}.npz")
        if action.cyclic:
            learn_torus(action).save(torus.BUILT_IN_FOLDER / f"{action.name}.npz")
        print(f"{action.name}: {action.seconds:.2f} s a repetition")
    learn_prior(sorted(Path(sys.argv[1]).glob("*/*.amc"))).save(pose_prior.BUILT_IN_FILE)
