import cv2
import numpy as np
import pytest

from helpers import mean_error, rewrite_video
from posefold.analysis.evaluation import evaluate
from posefold.demo.scene import render_demo
from posefold.errors import InputError
from posefold.formats.labels import labels_beside
from posefold.formats.motion.files import read_motion
from posefold.formats.sequence import open_sequence
from posefold.manifolds.action import load_action
from posefold.perception.hull.store import HullStore
from posefold.trackers.method import installed_methods, make_method
from posefold.trackers.run import track


@pytest.fixture(scope="module")
def run(walk, tmp_path_factory):
    cache = tmp_path_factory.mktemp("hulls")
    HullStore(cache, open_sequence(walk)).build()

    def run(name, folder=walk, actions=(), seed=0, **parameters):
        options = {"actions": [load_action(action) for action in actions], "seed": seed, "hull_cache": cache}
        method = make_method(name, parameters)
        return track(open_sequence(folder), method, start_pose=folder / "truth.trc", frames=slice(0, 40), **options)

    return run


@pytest.mark.parametrize(("preset", "limit_mm"), [("posefold", 30), ("thesis", 90)])
@pytest.mark.parametrize("name", [name for name in installed_methods() if name not in ("auto", "torus")])
def test_every_method_follows_the_walk_and_repeats_itself(run, truth, name, preset, limit_mm):
    first, second = (run(name, preset=preset, seed=3) for _ in range(2))
    assert mean_error(first.motion.joints, truth.joints[:40]) < limit_mm
    assert np.array_equal(first.motion.joints, second.motion.joints)


@pytest.mark.parametrize("name", ["apf", "pf-tle"])
def test_the_seed_matters_to_a_particle_filter(run, name):
    assert not np.array_equal(run(name, seed=1).motion.joints, run(name, seed=2).motion.joints)


def test_only_the_chosen_levels_are_searched(run):
    assert list(run("hms", levels="1,3").record["searched_pct_by_level"]) == ["1", "3"]
    assert list(run("hms", levels="4,5").record["searched_pct_by_level"]) == ["4", "5"]


def test_the_thesis_preset_gives_the_published_settings_unless_overridden():
    hms, mp = make_method("hms-ma", {"preset": "thesis", "memory": 2}), make_method("mp", {"preset": "thesis"})
    assert (hms.threshold, hms.hue_tolerance, hms.colour_weight, hms.contact_weight, hms.memory) == (1, 0.2, 0.5, 0, 2)
    assert (mp.samples, mp.cues, mp.smoothing_s, mp.style_weight) == (15, ("silhouette", "depth"), 0, 0)


def test_colour_switches_itself_off_on_grey_footage(run, walk_copy):
    for video in walk_copy.rglob("*.mp4"):
        rewrite_video(video, lambda pictures: [cv2.merge([picture[..., 1] // 2 * 2] * 3) for picture in pictures])
    assert run("hms", cues="silhouette,colour").record["cues"] == ["silhouette", "colour"]
    assert run("hms", walk_copy, cues="silhouette,colour").record["cues"] == ["silhouette"]


def test_hms_ma_names_the_action_or_says_other(run, tmp_path):
    render_demo(tmp_path, action="jog", frames=40)
    assert set(run("hms-ma").actions) == {"walk"}
    assert set(run("hms-ma", tmp_path).actions) == {"jog"}
    assert set(run("hms-ma", actions=["kick_left", "guard"]).actions) == {"other"}


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("hms", {"actions": ["walk", "jog"]}, "follows one action"),
        ("hms", {"levels": "6"}, "cannot take 6 for levels"),
        ("hms", {"cues": "colour"}, "must be a cue"),
        ("mp", {"memory": 3}, "no parameter memory"),
    ],
)
def test_mistakes_are_named(run, name, options, cause):
    with pytest.raises(InputError, match=cause):
        run(name, **options)


def test_hms_ma_follows_a_change_from_walking_to_jogging(shared, tmp_path):
    scene = shared / "rendered" / "walk_jog"
    for entry in ("calibration.toml", "videos", "background"):
        (tmp_path / entry).symlink_to(scene / entry)
    truth = scene / "truth.trc"
    result = track(open_sequence(tmp_path), make_method("hms-ma", {}), start_pose=truth)
    report = evaluate(result, read_motion(truth), labels=labels_beside(truth))
    assert (report["frames_compared"], report["mean_mm"] < 25, report["action_pct"] > 95) == (439, True, True)
