"""Learn the built-in actions and the pose prior again: python -m posefold.manifolds.built_in CMU_FOLDER

docs/actions.md lists the trials, which come from mocap.cs.cmu.edu, and the folder's layout.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import other_side
from posefold.formats.labels import Label, read_labels
from posefold.manifolds import pose_prior, torus
from posefold.manifolds.action import BUILT_IN_CYCLES, BUILT_IN_FOLDER, Action
from posefold.manifolds.prior_training import learn_prior
from posefold.manifolds.torus_training import learn_torus
from posefold.manifolds.training import train, train_on
from posefold.manifolds.trials import load_trials

_DIP = "dip"


def learn_built_in(cmu_folder: Path, *, without: str = "") -> Iterator[Action]:
    """`without` names a subject to leave out, as in 16. An action that nobody else performs keeps them."""

    def others(paths: Iterable[Path]) -> list[Path]:
        paths = sorted(path for path in paths if path.suffix in (".amc", ".bvh"))
        return [path for path in paths if path.stem.split("_")[0] != without] or paths

    for name in BUILT_IN_CYCLES:
        yield train(others((cmu_folder / name).iterdir()), name, mirror=True)
    labels = built_in_labels(cmu_folder)

    def trials(name: str) -> list[Array]:
        paths = {cmu_folder / label.file for label in labels if label.action in (name, other_side(name))}
        return load_trials(others(paths), name, labels=labels, mirror=True)

    # Few of the trials squat, so the dips before jumps serve too, played down and then up again.
    dips = [np.concatenate([dip, dip[::-1]]).repeat(2, axis=0) for dip in trials(_DIP)]
    for name in dict.fromkeys(label.action for label in labels if label.action != _DIP):
        yield train_on(trials(name) + dips * (name == "squat"), name, str(cmu_folder), "one-off", labelled=True)


def built_in_labels(cmu_folder: Path) -> list[Label]:
    return read_labels(cmu_folder / "labels.csv") + read_labels(Path(__file__).with_name("everyday_labels.csv"))


if __name__ == "__main__":
    for action in learn_built_in(Path(sys.argv[1])):
        action.save(BUILT_IN_FOLDER / f"{action.name}.npz")
        if action.cyclic:
            learn_torus(action).save(torus.BUILT_IN_FOLDER / f"{action.name}.npz")
        print(f"{action.name}: {action.seconds:.2f} s a repetition")
    learn_prior(sorted(Path(sys.argv[1]).glob("*/*.amc"))).save(pose_prior.BUILT_IN_FILE)
