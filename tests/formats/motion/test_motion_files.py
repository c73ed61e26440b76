import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given

from helpers import damaged, rngs
from posefold.body.skeleton import JOINTS, LEFT_ANKLE, LEFT_HIP, LEFT_KNEE, THORAX, bone_vectors
from posefold.data.motion import Motion
from posefold.errors import InputError
from posefold.formats.motion.files import read_motion, read_start_pose
from posefold.formats.motion.trc import write_trc


def chain(*links):
    text = "".join(f"JOINT {n} {{ OFFSET {o}\nCHANNELS 3 Zrotation Xrotation Yrotation\n" for n, o in links)
    return text + "End Site { OFFSET 0 1 0 }" + "}" * len(links) + "\n"


# In centimetres, Y up, facing +Z. In the second frame the left thigh is raised forwards.
BVH = (
    "HIERARCHY\nROOT Hips { OFFSET 0 90 0\nCHANNELS 3 Xposition Yposition Zposition\n"
    + "".join(
        chain((f"{side}UpLeg", f"{x * 9} 0 0"), (f"{side}Leg", "0 -44 0"), (f"{side}Foot", "0 -42 0"))
        + chain((f"{side}Arm", f"{x * 18} 50 0"), (f"{side}ForeArm", "0 -28 0"), (f"{side}Hand", "0 -25 0"))
        for side, x in (("Left", 1), ("Right", -1))
    )
    + "}\nMOTION\nFrames: 2\nFrame Time: 0.0333333\n"
    + ("0 90 0" + " 0" * 36 + "\n0 90 0 0 -90 0" + " 0" * 33 + "\n")
)


def read(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8", newline="")
    return read_motion(folder / name)


@pytest.fixture(scope="module")
def trc(truth, tmp_path_factory):
    path = tmp_path_factory.mktemp("trc") / "a.trc"
    write_trc(path, Motion(truth.joints[:3], 60))
    return path.read_text()


def test_bvh_comes_in_millimetres_with_z_up(tmp_path):
    motion = read(tmp_path, "a.bvh", BVH)
    assert motion.fps == 30
    assert np.allclose(motion.joints[0, [THORAX, LEFT_ANKLE]], [[0, 0, 1400], [90, 0, 40]])
    assert np.allclose(motion.joints[1, LEFT_KNEE], [90, -440, 900])


def test_trc_keeps_gaps_and_its_first_frame(truth, tmp_path):
    joints = truth.joints.copy()
    joints[3] = np.nan
    write_trc(tmp_path / "a.trc", Motion(joints, 59.94, first_frame=7))
    motion = read_motion(tmp_path / "a.trc")
    assert (motion.fps, motion.first_frame) == (59.94, 7)
    assert np.allclose(motion.joints, joints, atol=0.02, equal_nan=True)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\t", ","),
        lambda text: text.replace("\t", ";").replace(".", ","),
        lambda text: "My trial\n\n" + text.replace("\n", "\n\t\t\n"),
        str.upper,
    ],
    ids=["windows", "commas", "decimal commas", "title and empty rows", "capitals"],
)
def test_trc_as_people_save_it(tmp_path, trc, truth, change):
    assert np.allclose(read(tmp_path, "a.TRC", change(trc)).joints, truth.joints[:3], atol=0.02)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace("left_knee", "patella"), "no joint named left_knee"),
        (lambda text: text.replace("\tmm\t", "\tft\t"), "Units"),
        (lambda text: text.replace("\n2\t", "\n5\t"), "frame 5 follows frame 1"),
        (lambda text: "", "DataRate"),
    ],
)
def test_trc_mistakes_are_named(tmp_path, trc, change, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, "a.trc", change(trc))


def test_a_start_pose_must_be_of_human_size(tmp_path, trc):
    (tmp_path / "a.trc").write_text(trc.replace("\tmm\t", "\tm\t"))
    with pytest.raises(InputError, match="not of human size"):
        read_start_pose(tmp_path / "a.trc")


@given(rng=rngs)
def test_damaged_files_are_refused_or_usable(tmp_path_factory, trc, rng):
    for name, text in (("a.trc", trc), ("a.bvh", BVH)):
        with suppress(InputError):
            assert read(tmp_path_factory.mktemp("damaged"), name, damaged(text, rng)).joints.shape[1:] == (
                len(JOINTS),
                3,
            )


@given(rng=rngs)
def test_damaged_acclaim_files_are_refused_or_usable(tmp_path_factory, shared, rng):
    source, folder = shared / "formats" / "mocap" / "asf-amc", tmp_path_factory.mktemp("damaged")
    texts = [(source / "11.asf").read_text(), (source / "11_01.amc").read_text().split("\n4\n")[0]]
    spoilt = rng.integers(2)
    texts[spoilt] = damaged(texts[spoilt], rng)
    (folder / "11.asf").write_text(texts[0])
    with suppress(InputError):
        assert np.isfinite(read(folder, "11_01.amc", texts[1]).joints).all()


def test_amc_names_its_missing_skeleton(tmp_path):
    with pytest.raises(InputError, match=r"Put 16\.asf beside it"):
        read(tmp_path, "16_01.amc", "1\nroot 0 0 0 0 0 0\n")


def test_amc_matches_the_known_ankle(shared):
    motion = read_motion(shared / "formats" / "mocap" / "asf-amc" / "11_01.amc")
    assert np.allclose(motion.joints[298, LEFT_ANKLE], [674.2, 1652.9, 98.3], atol=0.2)


@pytest.mark.parametrize(
    "dialect",
    ["asf-amc", "trc-pose2sim", "trc-opencap"]
    + [f"bvh-{maker}" for maker in ("cmu", "cmu-daz", "mixamo", "lafan1", "bandai-namco", "xsens", "rokoko", "other")],
)
def test_public_samples(shared, dialect):
    folder = shared / "formats" / "mocap" / dialect
    expected = json.loads((folder / "expected.json").read_text())
    motion = read_motion(next(folder.glob("*.amc" if dialect == "asf-amc" else f"*.{dialect[:3]}")))
    leg = np.linalg.norm(np.diff(motion.joints[:, [LEFT_HIP, LEFT_KNEE, LEFT_ANKLE]], axis=1), axis=2).sum(axis=1)
    assert (len(motion.joints), motion.fps) == (expected["frames"], pytest.approx(expected["fps"], rel=1e-3))
    assert np.median(leg) == pytest.approx(expected["leg_mm"], rel=0.02)
    if not dialect.startswith("trc"):
        assert bone_vectors(motion.joints)[:, 0, 2].mean() > 200
