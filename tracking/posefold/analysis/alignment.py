"""Lining up a reference that was recorded in other axes, or from another moment."""

from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np

from posefold.arrays import Array
from posefold.data.motion import Motion

# The 24 turns that take axes to axes; the first leaves them as they are.
_TURNS = np.array([
    turn for order in permutations(range(3)) for signs in product((1, -1), repeat=3)
    if np.linalg.det(turn := np.eye(3)[list(order)] * np.array(signs)[:, None]) > 0
])  # fmt: skip
_LEAST_TURN = np.radians(3)
_MOMENTS, _NEAR_MM, _ELSEWHERE_MM, _NEAR_S = 24, 100.0, 1000.0, 0.5
_MOST_DELAYS = 500_000
# A tracker that is merely poor must not be flattered: an alignment has to explain most of the error.
_CLEARLY_BETTER, _MATCHING_MM = 0.6, 150.0


@dataclass(frozen=True, eq=False)
class Alignment:
    """The reference's pose at time t + `delay_s`, turned and shifted, is the sequence's at t."""

    delay_s: float
    turn: Array
    shift: Array

    def applied_to(self, reference: Motion) -> Motion:
        moved = reference.moved(self.turn, self.shift)
        return replace(moved, uneven_times=moved.times - self.delay_s) if self.delay_s else moved

    def __str__(self) -> str:
        parts = [f"read {abs(self.delay_s):.3f} s {'later' if self.delay_s > 0 else 'earlier'}"] * bool(self.delay_s)
        if self.shift.any():
            parts.append("turned and shifted onto the result, without scaling")
        elif not np.array_equal(self.turn, _TURNS[0]):
            parts.append(
                "taken as " + ", ".join("-" * bool(row.sum() < 0) + "xyz"[np.abs(row).argmax()] for row in self.turn)
            )
        return f"The reference is {' and '.join(parts)}." if parts else ""


AS_IT_IS = Alignment(0.0, _TURNS[0], np.zeros(3))


def find_alignment(result: Motion, reference: Motion, *, any_axes: bool) -> Alignment:
    """The least that makes the two match: nothing, a delay, or the axes in another order.

    With `any_axes`, as after a calibration from the motion, a rigid move may do at last; but never a mere shift.
    """
    seen = np.flatnonzero(np.isfinite(result.joints).any(axis=(1, 2)))
    if len(seen) < _MOMENTS or len(reference.joints) < _MOMENTS:
        return AS_IT_IS
    chosen = seen[np.linspace(0, len(seen) - 1, _MOMENTS).astype(int)]
    found, times, step = result.joints[chosen], result.times[chosen], 1 / result.fps

    def error(alignment: Alignment) -> float:
        misses = np.linalg.norm(found - alignment.applied_to(reference).at(times), axis=2)
        return float(np.nanmean(misses)) if np.isfinite(misses).any() else np.inf

    as_it_is = error(AS_IT_IS)
    first, last = (
        (-_NEAR_S, _NEAR_S) if as_it_is < _NEAR_MM else (reference.times[0] - times[-1], reference.times[-1] - times[0])
    )
    step = max(step, (last - first) / _MOST_DELAYS)
    delays = np.arange(round(first / step), round(last / step) + 1) * step
    options = []
    for is_rigid in (False, True)[: 1 + any_axes]:
        costs = np.concatenate(
            [
                _fits(found, reference, times, some, is_rigid)[0]
                for some in np.array_split(delays, len(delays) // 2000 + 1)
            ]
        )
        near = delays[costs.argmin()] + np.arange(-4, 5) * step / 4
        for tried in (np.zeros(1), near):
            costs, turns, shifts = _fits(found, reference, times, tried, is_rigid)
            best = costs.argmin()
            options += [Alignment(float(tried[best]), turns[best], shifts[best])] * bool(np.isfinite(costs[best]))
    chosen_one, least = AS_IT_IS, as_it_is
    for option in options:
        # With both a rigid move and a delay, any stride of a gait matches any other.
        is_far = least > _NEAR_MM and (as_it_is > _ELSEWHERE_MM or not option.delay_s)
        is_allowed = not option.shift.any() or (is_far and option.turn.trace() < 1 + 2 * np.cos(_LEAST_TURN))
        if is_allowed and (own := error(option)) < min(_CLEARLY_BETTER * least, _MATCHING_MM):
            chosen_one, least = option, own
    return chosen_one


def _fits(found: Array, reference: Motion, times: Array, delays: Array, is_rigid: bool) -> tuple[Array, Array, Array]:
    """For each delay: the mean squared error, and the best turn and shift."""
    truth = reference.at((delays[:, None] + times).ravel()).reshape(len(delays), -1, 3)
    known = np.isfinite(truth + found.reshape(-1, 3)).all(axis=2, keepdims=True)
    a, b = (np.where(known, points, 0) for points in (found.reshape(-1, 3), truth))
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    middles = [is_rigid * points.sum(axis=1, keepdims=True) / counts for points in (a, b)]
    a, b = (a - middles[0]) * known, (b - middles[1]) * known
    products = a.swapaxes(1, 2) @ b
    if is_rigid:
        left, _, right = np.linalg.svd(products)
        left[..., 2] *= np.linalg.det(left @ right)[:, None]
        turns = left @ right
    else:
        turns = _TURNS[np.tensordot(products, _TURNS, ((1, 2), (1, 2))).argmax(axis=1)]
    costs = ((a - b @ turns.swapaxes(1, 2)) ** 2).sum(axis=(1, 2)) / counts.ravel()
    # At least half of the shorter of the two must be compared.
    span = np.ptp(reference.times) / max(np.ptp(times), 1e-9)
    is_enough = known.reshape(len(delays), len(times), -1).any(axis=2).mean(axis=1) >= 0.5 * min(span, 1)
    return np.where(is_enough, costs, np.inf), turns, (middles[0] - middles[1] @ turns.swapaxes(1, 2))[:, 0]
