import numpy as np
import pytest

from posefold.formats.sequence import open_sequence
from posefold.perception.hull.stream import hulls
from posefold.perception.segmentation.background import Background
from posefold.perception.segmentation.silhouette import BackgroundSubtractor, silhouette_from_mask

FLOOR = np.full((200, 300, 3), (90, 150, 60), np.uint8)


def box_of(silhouette):
    return (*silhouette.outline.min(axis=0), *silhouette.outline.max(axis=0))


def with_person(left):
    picture = FLOOR.copy()
    picture[40:160, left : left + 40] = (40, 40, 200)
    return picture


def test_shadows_and_specks_are_not_the_person():
    picture = with_person(100)
    picture[140:170, 140:220] = 0.6 * FLOOR[0, 0]
    picture[50:52, 146:148] = picture[10:20, 270:280] = 255
    assert box_of(BackgroundSubtractor(Background.from_samples([FLOOR])).silhouette(picture)) == (100, 40, 139, 159)


def test_the_background_can_come_from_footage_with_the_person_in_it():
    subtractor = BackgroundSubtractor(Background.from_samples([with_person(left) for left in range(0, 250, 25)]))
    assert box_of(subtractor.silhouette(with_person(100))) == (100, 40, 139, 159)
    assert subtractor.silhouette(FLOOR) is None


@pytest.mark.parametrize("level", [1, 255])
def test_a_ready_mask_loses_its_pinholes_and_keeps_a_real_gap(level):
    mask = np.zeros((200, 300), np.uint8)
    mask[20:180, 100:180] = level
    mask[50:54, 120:124] = mask[100:150, 130:150] = 0
    silhouette = silhouette_from_mask(mask)
    left, top = silhouette.corner
    assert (silhouette.mask[52 - top, 122 - left], silhouette.mask[120 - top, 140 - left]) == (255, 0)


def test_a_real_seated_man_has_a_hull_of_his_size(shared):
    (hull,) = hulls(open_sequence(shared / "real" / "seated"), stop=1)
    low, high = np.percentile(hull.edges.mean(axis=1), [1, 99], axis=0)
    assert 1300 < (high - low)[2] < 1700
    assert (high - low)[:2].max() < 1100
