"""Naming on people that the actions were not learned from: python tests/benchmarks/naming.py CMU_FOLDER

For each subject, the built-in actions are learned again without them, and their trials' true joints are named.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from posefold.body.heading import Z_UP
from posefold.formats.labels import Label
from posefold.formats.motion.files import read_motion
from posefold.manifolds.built_in import built_in_labels, learn_built_in
from posefold.trackers.methods import Auto
from posefold.trackers.reading import naming_of

# Jumping jacks, knee lifts and toe touches; and balancing on one leg.
OTHERS = [
    Label("other", 0, 3500, "14_20.amc"),
    Label("other", 400, 1900, "49_09.amc"),
    Label("other", 0, 1100, "49_18.amc"),
]


def folds(folder):
    """Each trial's motion, its true names, and the actions to name it by."""
    labels, by_subject = built_in_labels(folder) + OTHERS, defaultdict(list)
    for path in sorted([*folder.glob("*/*.amc"), *folder.glob("*/*.bvh")]):
        by_subject[path.stem.split("_")[0]].append(path)
    for subject, paths in by_subject.items():
        actions = list(learn_built_in(folder, without=subject))
        for path in paths:
            motion, kind = read_motion(path), path.parent.name
            truth = np.full(len(motion.joints), kind if kind in ("walk", "jog") else "", object)
            for label in (label for label in labels if label.applies_to(path) and label.action != "dip"):
                truth[label.first : label.last + 1] = label.action
            if any(truth):
                yield motion, truth, actions


def main(folder):
    counts = defaultdict(Counter)
    for motion, truth, actions in folds(folder):
        for true, found in zip(truth, naming_of(motion, Z_UP, Auto(), actions).names, strict=True):
            counts[true][found] += 1
    print("| Action | Right, % | `other` | Wrong | Mostly taken for |")
    for name, found in sorted(counts.items())[1:]:
        right, other = found[name], found["other"] * (name != "other")
        shares = (f"{100 * count / found.total():.0f}" for count in (right, other, found.total() - right - other))
        wrong = next((each for each, _ in found.most_common() if each not in (name, "other")), "")
        print(f"| `{name}` |", " | ".join(shares), f"| {wrong} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
