"""Stated errors against real ones: python tests/benchmarks/reliability.py PICTURE SEQUENCE...

Each sequence needs a reference in its calibration's axes.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from posefold.api import track
from posefold.data.confidence import expected_error_of
from posefold.formats.layout import find_reference
from posefold.formats.motion.files import read_motion

EDGES_MM = [10, 12, 14, 17, 20, 25, 32, 40, 55, 80, 120, 400]


def main(picture, sources):
    pairs = []
    for source in sources:
        result = track(source)
        errors = np.linalg.norm(result.motion.joints - read_motion(find_reference(source)).joints, axis=2)
        pairs.append(np.array([expected_error_of(result.joint_confidence), errors])[:, np.isfinite(errors)])
    stated, real = np.hstack(pairs)
    print(f"{len(real)} joints; {100 * np.mean(real < 2 * stated):.1f}% within twice their stated error;", end=" ")
    print(f"{100 * np.mean((real > 100) & (stated <= 50)):.2f}% over 100 mm off at a confidence of 0.5 or more")
    bins = np.digitize(stated, EDGES_MM)
    chosen = [bins == index for index in np.unique(bins) if np.sum(bins == index) >= 20]
    middles = [stated[each].mean() for each in chosen]
    low, high = np.transpose([np.percentile(real[each], [10, 90]) for each in chosen])
    figure = Figure(figsize=(5.5, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(middles, low, high, alpha=0.2, label="Eight in ten joints")
    axes.loglog(middles, [real[each].mean() for each in chosen], "o-", label="Mean")
    axes.loglog([10, 250], [10, 250], "k--", linewidth=1, label="As stated")
    ticks = [10, 20, 50, 100, 200]
    axes.set(xlabel="Stated error, mm", ylabel="Real error, mm")
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_yticks(ticks, map(str, ticks))
    axes.legend()
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(sys.argv[1], [Path(word) for word in sys.argv[2:]])
