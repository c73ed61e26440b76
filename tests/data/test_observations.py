import numpy as np
import pytest

from posefold.data.observations import Cue, ObservationStore, observed


@pytest.fixture
def store():
    store, rng = ObservationStore(), np.random.default_rng(0)
    store.add(observed(Cue.KEYPOINT, rng.normal(size=(30, 2)), frame=np.arange(30) % 3, marker=40))
    store.add(observed(Cue.OUTLINE, rng.normal(size=(5, 2)), frame=1))
    return store


def test_a_saved_store_gives_the_same_frames(store, tmp_path):
    store.save(tmp_path / "saved")
    loaded = ObservationStore.load(tmp_path / "saved")
    assert [len(loaded.of([frame])) for frame in range(4)] == [10, 15, 10, 0]
    assert loaded.of([2, 1]).tobytes() == store.of([2, 1]).tobytes()


def test_a_changed_copy_leaves_the_first_file_as_it_was(store, tmp_path):
    store.save(tmp_path / "parent")
    before, child = (tmp_path / "parent").read_bytes(), ObservationStore.load(tmp_path / "parent").copy()
    child.save(tmp_path / "child")
    child.discard([1])
    child.save(tmp_path / "child")
    assert (tmp_path / "parent").read_bytes() == before
    assert len(ObservationStore.load(tmp_path / "child").of(range(3))) == 20


@pytest.mark.parametrize("kept", [slice(0), slice(-1), slice(1, None), slice(100)])
def test_a_damaged_file_is_refused(store, tmp_path, kept):
    store.save(file := tmp_path / "saved")
    file.write_bytes(file.read_bytes()[kept])
    with pytest.raises(ValueError, match=r"cut short|does not match"):
        ObservationStore.load(file)
