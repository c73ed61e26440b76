"""The two particle filters that the thesis compares itself with."""

import numpy as np

from posefold.arrays import Array
from posefold.body.kinematics import BONES, with_directions, with_lengths
from posefold.body.skeleton import BONE_ENDS, LEFT_ARM, LEFT_LEG, RIGHT_ARM, RIGHT_LEG, Bone
from posefold.manifolds.action import PLACES
from posefold.manifolds.hierarchy import WHOLE_BODY
from posefold.trackers.search import Search
from posefold.trackers.thesis.free_search import rigid_moves, segment_moves, trunk_moves

_WHOLE_BODY = np.isin(np.arange(BONES), WHOLE_BODY.bones)
_SEGMENTS = np.arange(Bone.NECK, BONES)
# How much each of those segments' ends is shaken, beside the others: hands and feet move most.
_SEGMENT_NOISE = np.repeat([0.5, 1, 1.5, 1, 1.5, 1, 1.5, 1, 1.5], 2)[:, None, None]
_TRUNK_NOISE = 0.5
_LIMB_JOINTS = [BONE_ENDS[list(bones), 1] for bones in (LEFT_LEG, RIGHT_LEG, LEFT_ARM, RIGHT_ARM, [Bone.NECK])]


class ManifoldParticles:
    """PF-TLE (section 4.5): particles that move along the whole-body manifold at the action's pace, with noise."""

    def __init__(self, count: int, *, noise: float, survival: float) -> None:
        self._count, self._noise, self._survival = count, noise, survival
        self._places = np.empty(0)

    def __call__(self, search: Search) -> None:
        action = search.action
        pace = PLACES / action.seconds / search.fps
        if len(search.past) == 1:
            self._places = np.full(self._count, search.places[WHOLE_BODY.name] - pace)
        self._places += pace * search.rng.normal(1, self._noise, self._count)
        if not action.cyclic:
            self._places = self._places.clip(0, PLACES - 1)
        directions = action.whole_body.directions[action.wrap(np.rint(self._places).astype(int))] + search.style
        weights = _weights(
            search.evaluate(with_directions(search.pose, search.body.lengths, _WHOLE_BODY, directions)), self._survival
        )
        mean = np.tensordot(weights, directions, 1)[None]
        search.adopt(with_directions(search.pose, search.body.lengths, _WHOLE_BODY, mean)[0])
        self._places = self._places[_resample(weights, search.rng)]


class AnnealedParticles:
    """The annealed particle filter (Deutscher, Blake and Reid) with crossover, over every freedom of the body.

    Each layer shakes the particles less than the one before, and weighs them so that the same share survives.
    """

    def __init__(self, count: int, *, layers: int, noise_mm: float, cooling: float, survival: float) -> None:
        self._count, self._survival = count, survival
        self._noises_mm = noise_mm * cooling ** np.arange(layers)
        self._spread = np.empty(0)

    def __call__(self, search: Search) -> None:
        pose, lengths = search.pose, search.body.lengths
        if len(search.past) == 1:
            self._spread = np.zeros((self._count, *pose.shape))
        particles = pose + self._spread
        segments = segment_moves(pose, _SEGMENTS, 1.0) * _SEGMENT_NOISE
        moves = np.concatenate([rigid_moves(pose, _TRUNK_NOISE), trunk_moves(pose, _TRUNK_NOISE), segments])
        for noise_mm in self._noises_mm * 60 / search.fps:
            shake = np.tensordot(search.rng.normal(0, noise_mm, (self._count, len(moves))), moves, 1)
            particles = with_lengths(particles + shake, lengths)
            weights = _weights(search.evaluate(particles), self._survival)
            mean = np.tensordot(weights, particles, 1)
            particles = _crossed(particles[_resample(weights, search.rng)], search.rng)
        self._spread = particles - mean
        search.adopt(with_lengths(mean[None], lengths)[0])


def _crossed(particles: Array, rng: np.random.Generator) -> Array:
    """Deal each limb out anew among the survivors, so that a good arm is not lost with a bad leg."""
    for joints in _LIMB_JOINTS:
        particles[:, joints] = particles[rng.permutation(len(particles))][:, joints]
    return particles


def _weights(values: Array, survival: float) -> Array:
    """exp(beta * value), with the beta that leaves an effective number of `survival` times the particles."""
    shortfall = (values.max() - values) / (values.std() + 1e-12)
    weights = np.exp(-np.geomspace(0.05, 50, 48)[:, None] * shortfall)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights[np.abs(1 / (weights**2).sum(axis=1) - survival * len(values)).argmin()]


def _resample(weights: Array, rng: np.random.Generator) -> Array:
    """Systematic resampling, which adds the least noise."""
    pointers = (rng.random() + np.arange(len(weights))) / len(weights)
    return np.minimum(np.searchsorted(weights.cumsum(), pointers), len(weights) - 1)
