"""The stage that searches one level of the hierarchy of manifolds (the thesis, section 5.3)."""

import numpy as np

from posefold.body.kinematics import BONES, with_directions
from posefold.manifolds.hierarchy import NODES
from posefold.trackers.search import Search


class SearchLevel:
    """For each part of a level that scores under the threshold, try places round the one that its parent ended on.

    With `keep_better`, a part stays as it is unless the manifold has something better.
    """

    def __init__(
        self, level: int, *, samples: int, spacing: int, threshold: float = 1.0, keep_better: bool = True
    ) -> None:
        self.label = f"level_{level}"
        self._nodes = [(node, np.isin(np.arange(BONES), node.bones)) for node in NODES if node.level == level]
        self._offsets = (np.arange(samples) - (samples - 1) // 2) * spacing
        self._threshold = threshold if level > 1 else 1.0  # table 5.1: the whole body is searched at every T
        self._keep_better = keep_better

    def __call__(self, search: Search) -> None:
        for node, bones in self._nodes:
            if not search.needs_search(node.level, node.bones, self._threshold):
                continue
            places = search.action.wrap(
                next(search.places[n] for n in node.lineage if n in search.places) + self._offsets
            )
            directions = search.action.manifolds[node.name].directions[places] + search.style
            poses = with_directions(search.pose, search.body.lengths, bones, directions)
            values = search.consider(poses) if self._keep_better else search.evaluate(poses)
            best = values.argmax()
            search.places[node.name] = places[best]
            if not self._keep_better:
                search.adopt(poses[best], values[best])
