"""The state that a method's stages share, and the one way that they try poses."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from posefold.arrays import Array
from posefold.body.kinematics import BONES
from posefold.body.shape import Body
from posefold.manifolds.action import Action
from posefold.perception.score import Score


@dataclass(eq=False)
class Search:
    """Stages improve `pose`, the best so far for the current frame.

    `past` holds the last frames' poses, latest last; it is the start pose alone after a start or a gap.
    `places` gives the place that each manifold's search ended on. `penalty`, if set, is taken from every score, for
    departing from the `expectation`: each bone's direction, and its spread in radians.
    `offered` and `searched` count parts by level, for the run's record.
    """

    body: Body
    actions: list[Action]
    fps: float
    rng: np.random.Generator
    score: Score
    pose: Array
    past: list[Array]
    action: Action
    action_fits: bool = True
    places: dict[str, int] = field(default_factory=dict)
    style: Array = field(default_factory=lambda: np.zeros((BONES, 3)))
    penalty: Callable[[Array], Array] | None = None
    expectation: tuple[Array, Array] | None = None
    evaluations: int = 0
    offered: Counter[int] = field(default_factory=Counter)
    searched: Counter[int] = field(default_factory=Counter)
    _value: float | None = None
    _part_scores: Array | None = None

    def evaluate(self, poses: Array) -> Array:
        """The value of each pose in (N, 15, 3)."""
        self.evaluations += len(poses)
        values = self.score.total(poses)
        return values - self.penalty(poses) if self.penalty else values

    @property
    def value(self) -> float:
        """Of the best pose so far."""
        if self._value is None:
            self._value = float(self.evaluate(self.pose[None])[0])
        return self._value

    def consider(self, poses: Array) -> Array:
        """Evaluate poses, and keep the best of them if it beats the best so far."""
        held = self.value
        values = self.evaluate(poses)
        best = values.argmax()
        if values[best] > held:
            self.adopt(poses[best], values[best])
        return values

    def adopt(self, pose: Array, value: float | None = None) -> None:
        """Go on from this pose, whatever its value."""
        self.pose, self._value, self._part_scores = pose, value, None

    def needs_search(self, level: int, bones: tuple[int, ...], threshold: float) -> bool:
        """False where these parts already score over the thesis's T (equation 5.8)."""
        needed = threshold >= 1 or bool(self.part_scores()[list(bones)].mean() <= threshold)
        self.offered[level] += 1
        self.searched[level] += needed
        return needed

    def part_scores(self) -> Array:
        """Of the best pose so far."""
        if self._part_scores is None:
            self.evaluations += 1
            self._part_scores = self.score.by_part(self.pose)
        return self._part_scores


Stage = Callable[[Search], None]
