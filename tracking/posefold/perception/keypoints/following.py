"""Following everyone from picture to picture of one camera, without any calibration.

Each person in view holds a slot for as long as they are followed. Where people cross or are lost they may change slots,
so a slot says only that neighbouring looks belong together. Who is who is left to the geometry of several cameras.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import cycle

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import HEAD, LEFT_HIP, LEFT_SHOULDER, RIGHT_HIP, RIGHT_SHOULDER
from posefold.geometry.rotations import normalised
from posefold.perception.keypoints.crops import Mask, Square, closer_squares
from posefold.perception.keypoints.matching import cheapest_matches
from posefold.perception.keypoints.networks import NETWORKS
from posefold.perception.keypoints.sources import joint_pixels

MOST_PEOPLE = 5
# The thorax has no keypoint, so its row holds the top of the head.
CROWN = 1
SURE = 0.5
_HIPS, _SHOULDERS = [LEFT_HIP, RIGHT_HIP], [LEFT_SHOULDER, RIGHT_SHOULDER]
# Looks for which someone who is lost is tried for where they were, and for which they count as missing.
_MOST_MISSES, _MISSING_FOR = 3, 30
# Looks between two searches: with nobody in view, with someone missing, and with everyone so far accounted for.
_SEARCH_IF_EMPTY, _SEARCH_IF_MISSING, _SEARCH_IF_COMPLETE = 6, 2, 15
# As shares of a person's size: how near two looks of them lie, and how far they reach past their joints.
_SAME_PERSON, _FLESH = 0.09, 0.05
_MOSTLY = 0.75
# The network sees small, unsure people in clutter, so a further person must be this sure, and relatively large.
_SURE_OF_ANOTHER, _LEAST_SIZE = 0.7, 0.25


@dataclass
class _Slot:
    """Its last two looks, and the pictures that have gone by since."""

    past: list[Array] = field(default_factory=list)
    misses: int = 0

    @property
    def step(self) -> Array:
        return (self.past[-1] - self.past[0])[_HIPS, :2].mean(axis=0)

    def add(self, look: Array | None) -> None:
        self.past, self.misses = (self.past, self.misses + 1) if look is None else ([*self.past[-1:], look], 0)


def follow_ready(frames: Iterable[list[Array]], size: tuple[int, int]) -> Iterator[dict[int, Array]]:
    """Each frame's looks (15, 3) by their slot, from the KEYPOINTS of its people in any order."""
    slots: list[_Slot] = []
    for people in frames:
        looks = [look for look in map(joint_pixels, people) if np.count_nonzero(look[:, 2]) >= 9]
        found = _into_free_slots(_most_prominent(looks, size), slots, {})
        for index, slot in enumerate(slots):
            slot.add(found.get(index))
        yield found


def follow_by_network(pictures: Iterable[Array]) -> Iterator[dict[int, Array]]:
    """Each picture's looks (15, 3) by their slot."""
    slots: list[_Slot] = []
    regions, since_search, was_empty = cycle(range(3)), 0, False
    for picture in pictures:
        found, since_search = _followed(picture, slots), since_search + 1
        new, is_missing = [], sum(slot.misses < _MISSING_FOR for slot in slots) > len(found)
        if not found and (not was_empty or since_search >= _SEARCH_IF_EMPTY):
            new, since_search = _search(picture), 0
            if new:  # the detector overlooks people beside a clearer one
                new += _search_for_others(picture, new, next(regions))
        elif 0 < len(found) < MOST_PEOPLE and since_search >= (
            _SEARCH_IF_MISSING if is_missing else _SEARCH_IF_COMPLETE
        ):
            new, since_search = _search_for_others(picture, list(found.values()), next(regions)), 0
        for index, look in _into_free_slots(new, slots, found).items():
            found[index], slots[index] = look, _Slot()
        for index, slot in enumerate(slots):
            slot.add(found.get(index))
        was_empty = not found
        yield found


def _followed(picture: Array, slots: list[_Slot]) -> dict[int, Array]:
    """Where two slots' crops lead to one person, the slot that foresaw them better keeps them."""
    tried = []
    for index, slot in enumerate(slots):
        if slot.misses < _MOST_MISSES and (look := _look(picture, _square_round(slot.past[-1], slot.step))) is not None:
            tried.append((_distance(look, slot.past[-1] + (*slot.step, 0)), index, look))
    found: dict[int, Array] = {}
    for _, index, look in sorted(tried):
        if _is_new(look, found.values()):
            found[index] = look
    return found


def _into_free_slots(looks: list[Array], slots: list[_Slot], taken: dict[int, Array]) -> dict[int, Array]:
    """Each look takes the free slot whose last look is nearest. Slots are added where there are too few."""
    looks, free = looks[: MOST_PEOPLE - len(taken)], [index for index in range(len(slots)) if index not in taken]
    distances = np.array([[_distance(look, slots[index].past[-1]) for index in free] for look in looks])
    slot_of = dict(zip(*cheapest_matches(distances.reshape(len(looks), len(free)))[:2], strict=True))
    found = {free[column]: looks[row] for row, column in slot_of.items()}
    for look in (look for row, look in enumerate(looks) if row not in slot_of):
        found[len(slots)] = look
        slots.append(_Slot())
    return found


def _distance(look: Array, other: Array) -> float:
    """The median over the joints, as a share of the first one's size."""
    shared = (look[:, 2] > 0) & (other[:, 2] > 0)
    return float(np.median(np.linalg.norm((look - other)[shared, :2], axis=1)) / _size(look)) if shared.any() else 1e3


def _size(look: Array) -> float:
    return float(np.ptp(look[look[:, 2] > 0, :2], axis=0).max()) + 1e-9


def _is_new(look: Array, known: Iterable[Array]) -> bool:
    """In an unusual pose, the network may lay two different skeletons over one body."""
    return all(
        _distance(look, other) > _SAME_PERSON and min(_share_within(look, other), _share_within(other, look)) < _MOSTLY
        for other in known
    )


def _outline(look: Array) -> Array:
    return cv2.convexHull(look[look[:, 2] > 0, :2].astype(np.int32))


def _share_within(look: Array, other: Array) -> float:
    """Of the first one's joints, in the other's outline."""
    outline, joints = _outline(other), look[look[:, 2] > 0, :2].tolist()
    return float(np.mean([cv2.pointPolygonTest(outline, joint, True) > -_FLESH * _size(other) for joint in joints]))


def _most_prominent(looks: list[Array], size: Array | tuple[int, int]) -> list[Array]:
    """Those who are large, well seen and near the middle come first."""

    def prominence(look: Array) -> float:
        distance = np.linalg.norm(np.median(look[look[:, 2] > 0, :2], axis=0) - np.divide(size, 2)) / max(size)
        return float(_size(look) * look[HEAD:, 2].mean() ** 2 / (0.15 + distance))

    return sorted(looks, key=prominence, reverse=True)


def _search(picture: Array) -> list[Array]:
    """With the picture turned every way; and then closer, for someone small."""
    size = np.array(picture.shape[1::-1])
    ups = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]) * size.max() / 2
    for squares in ([Square(size / 2, up) for up in ups], closer_squares(size, ups[0])):
        if people := _detected(picture, picture, squares, []):
            return people
    return []


def _search_for_others(picture: Array, known: list[Array], region: int) -> list[Array]:
    """In the whole picture or in one end of it, with those who are known painted out."""
    size, painted = np.array(picture.shape[1::-1]), picture.copy()
    for look in known:
        outline = _outline(look)
        cv2.fillConvexPoly(painted, outline, (128, 128, 128))
        cv2.polylines(painted, [outline], True, (128, 128, 128), max(1, round(2 * _FLESH * _size(look))))
    standing = sum(_square_round(look, 0).up for look in known)
    up = np.sign(standing) * (np.abs(standing) == np.abs(standing).max()) * size.max() / 2
    shift = (0, -0.2, 0.2)[region] * size * (size == size.max())
    return _detected(picture, painted, [Square(size / 2 + shift, up * (0.6 if region else 1))], known)


def _detected(picture: Array, painted: Array, squares: list[Square], known: list[Array]) -> list[Array]:
    """Those who are found in `painted`, confirmed in the picture itself, and not yet known."""
    detected = sorted((each for s in squares for each in NETWORKS.detector.detect(painted, s)), key=lambda d: -d[0])
    squares = [
        s for _, s in detected if all(cv2.pointPolygonTest(_outline(k), s.centre.tolist(), False) < 0 for k in known)
    ]
    rough = (_look(painted, square) for square in squares[: MOST_PEOPLE - 1])
    looks = [_look(picture, _square_round(person, 0)) for person in rough if person is not None]
    people: list[Array] = []
    for look in _most_prominent([look for look in looks if look is not None], picture.shape[1::-1]):
        is_sure = look[HEAD:, 2].mean() > _SURE_OF_ANOTHER
        is_likely = all(is_sure and _size(look) > _LEAST_SIZE * _size(other) for other in known + people)
        if is_likely and _is_new(look, known + people):
            people.append(look)
    return people


def _square_round(person: Array, step: Array | float) -> Square:
    hips, shoulders = (person[pair, :2].mean(axis=0) for pair in (_HIPS, _SHOULDERS))
    radius = max(np.linalg.norm(person[HEAD:, :2] - hips, axis=1).max(), 1.75 * np.linalg.norm(shoulders - hips), 8)
    return Square(hips + step, 1.35 * radius * normalised(shoulders - hips + 1e-6))


def _look(picture: Array, square: Square) -> Array | None:
    found = NETWORKS.look(picture, square)
    if found is None or found[0][:14, 2].mean() < SURE:
        return None
    person = joint_pixels(found[0])
    person[CROWN] = _crown(found[1], person[HEAD]) if found[1] else 0
    return person


def _crown(mask: Mask, head: Array) -> Array:
    """The top of the mask over the head. The crop is upright."""
    x, y = np.linalg.solve(mask.picture_from_crop[:, :2], head[:2] - mask.picture_from_crop[:, 2]).round().astype(int)
    strip = mask.logits[max(y - 30, 0) : max(y, 0), max(x - 6, 0) : max(x + 7, 0)].max(axis=1, initial=-10)
    outside = np.flatnonzero(strip < 0)
    if not len(outside) or outside[-1] == len(strip) - 1:
        return np.zeros(3)
    above, below = strip[outside[-1] : outside[-1] + 2]
    return np.append(mask.picture_from_crop @ (x, y - len(strip) + outside[-1] + above / (above - below), 1), head[2])
