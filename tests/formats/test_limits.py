"""Each reader refuses what is over its limits, before it allocates for it."""

import struct
import tracemalloc

import av
import cv2
import numpy as np
import pytest

import oversized
from posefold.body.skeleton import JOINTS
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.formats.calibration import calibration_toml, cameras_in_toml, read_calibration
from posefold.formats.labels import Label, read_labels
from posefold.formats.motion.c3d_file import write_points
from posefold.formats.motion.files import read_motion
from posefold.formats.openpose import KeypointFiles
from posefold.formats.sequence import open_sequence
from posefold.formats.video.depth import Depth
from posefold.formats.video.footage import open_footage
from posefold.manifolds.action import load_action
from posefold.manifolds.trials import load_trials

CAMERA = "[cam]\nmatrix = [500, 0, 320, 0, 500, 240, 0, 0, 1]\n"
POSE = [1] * 3 * len(JOINTS)
TOO_DEEP, TOO_LARGE = "nested over the limit of 20 levels", "over the limit of 8192 px a side"


def assert_refused(message, read, *arguments, **options):
    """tracemalloc sees Python's and NumPy's memory, and with that the pictures that OpenCV returns."""
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read(*arguments, **options)
        assert tracemalloc.get_traced_memory()[1] < 30 * 2**20
    finally:
        tracemalloc.stop()


def written(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


CALIBRATIONS = {
    "brackets.yml": (oversized.NESTED_YAML, TOO_DEEP),
    "dashes.yml": ("- " * 1000, TOO_DEEP),
    "aliases.yml": ("a: &a [1]\nb: [*a, *a]", "has YAML aliases"),
    "long.yml": ("K: [" + "1," * 200_000 + "]", "limit of 100,000 items"),
    "one_wide_word.yml": (f"K: [{'x' * 100_000}{',1' * 1000}]", "not a valid OpenCV calibration"),
    "names.yml": (f"names: {list(range(2000))}", "2,000 cameras, over the limit of 1,000"),
    "keys.xml": ("<s>" + "".join(f"<k{n}/>" for n in range(11_000)) + "</s>", "limit of 10,000 items"),
    "entities.xml": ('<!DOCTYPE s [<!ENTITY a "aa">]><s>&a;</s>', "declares XML entities"),
    "entities.xcp": ('<!DOCTYPE s [<!ATTLIST s a CDATA "aa">]><s/>', "declares XML entities"),
    "nested.qca.txt": ("<a>" * 300_000, "limit of 250,000 items"),
    "cameras.xcp": ("<s>" + "<Camera/>" * 2000 + "</s>", "limit of 1,000"),
    "dotted.toml": (oversized.DOTTED_TOML, TOO_DEEP),
    "quoted.toml": ("[" + " . ".join(['"a b"', "'c'"] * 400) + "]", TOO_DEEP),
    "tables.toml": ("".join(f"[t{n}.a.b.c.d.e.f.g]\n" for n in range(20_000)), "limit of 100,000 items"),
    "brackets.toml": ("a = " + "[" * 5000, "nested too deeply"),
    "number.toml": ("a = 0." + "1" * 10**6, "1,000 characters or more"),
    "size.toml": (f"{CAMERA}size = [100000000, 100000000]", "limit of 50,000 px"),
    "lists.json": ("[" + "[]," * 10**6 + "]", "limit of 250,000 items"),
    "lines.cal": ("1\n" * 10**6, "limit of 250,000 items"),
}


@pytest.mark.parametrize("name", CALIBRATIONS)
def test_calibrations(tmp_path, name):
    content, message = CALIBRATIONS[name]
    assert_refused(message, read_calibration, written(tmp_path / name, content))


def test_a_set_of_calibration_files_is_limited_as_a_whole(tmp_path):
    for number in range(3):
        written(tmp_path / f"cam{number}.yml", "K: [" + "1," * 90_000 + "]")
    assert_refused("limit of 250,000 items", read_calibration, tmp_path)


def test_the_most_cameras_can_be_kept_as_toml(walk):
    camera = read_calibration(walk / "calibration.toml")[0]
    assert len(cameras_in_toml(calibration_toml([camera] * 1000), walk)) == 1000


MOTIONS = {
    "wide.bvh": (oversized.bvh(), "1,000,000 frames of 999 joints or markers, over the limit of 30,000,000"),
    "still.bvh": (oversized.bvh(30), "30 joints or markers, but only 1 values a frame"),
    "long.bvh": (oversized.bvh(1, 2 * 10**9), "claims 2,000,000,000 frames"),
    "overfull.bvh": (oversized.bvh(1, 1) + b"0\n" * 3 * 10**6, "holds more values"),
    "blank.trc": ("\n" * 3 * 10**6, "limit of 2,000,100 lines"),
    "one_line.trc": ("\t" * 10**6, "line over the limit"),
    "markers.trc": (oversized.trc([[1, 0]], map(str, range(2000))), "limit of 1,000 joints or markers"),
    "empty_rows.trc": (oversized.trc([[1, 0]] * 1000, map(str, range(999))), "but only 2 values a frame"),
    "slow.trc": (oversized.trc([[1, 0, *POSE]], JOINTS, rate=1e-9), "hours, over the limit of 10"),
    "late.trc": (oversized.trc([[1e30, 0, *POSE]], JOINTS), "first frame is 1e\\+30"),
    "leap.trc": (oversized.trc([[1, 0, *POSE], [2, 3600, *POSE]], JOINTS, rate=10_000), "claims 36,000,000 frames"),
}


@pytest.mark.parametrize("name", MOTIONS)
def test_motions(tmp_path, name):
    content, message = MOTIONS[name]
    assert_refused(message, read_motion, written(tmp_path / name, content))


def test_a_marker_mapping(tmp_path):
    path = written(tmp_path / "take.trc", oversized.trc([[1, 0, 1, 1, 1]]))
    written(tmp_path / "markers.toml", oversized.DOTTED_TOML)
    assert_refused(f"markers.toml: is {TOO_DEEP}", read_motion, path)
    written(tmp_path / "markers.toml", f"head = {['marker'] * 1000}")
    assert_refused("limit of 100 markers", read_motion, path)


def test_an_amc_file_of_bones_that_never_move(tmp_path):
    bones = "".join(f"begin\nname b{n}\ndirection 0 0 1\nlength 1\naxis 0 0 0 xyz\nend\n" for n in range(999))
    root = ":units\nlength 1\n:root\norder rx\naxis xyz\norientation 0 0 0\n"
    written(tmp_path / "take.asf", f"{root}:bonedata\n{bones}:hierarchy\nroot {' '.join(f'b{n}' for n in range(999))}")
    assert_refused("but only 1 values a frame", read_motion, written(tmp_path / "take.amc", "root 0\n" * 10**6))


def test_a_c3d_file_that_claims_billions_of_names(tmp_path):
    write_points(tmp_path / "take.c3d", {"marker": np.ones((3, 3))}, 60, 0)
    content = bytearray((tmp_path / "take.c3d").read_bytes())
    start = content.index(b"LABELS") + len("LABELS") + 3  # past its offset and its type, at its dimensions
    content[start : start + 7] = [5, 0, 255, 255, 255, 255, 0]
    assert_refused("POINT:LABELS claims over", read_motion, written(tmp_path / "take.c3d", content))


def test_labels_and_the_training_frames_that_they_multiply(walk, tmp_path):
    assert_refused("limit of 100,000 lines", read_labels, written(tmp_path / "labels.csv", "\n" * 10**7))
    slow = written(tmp_path / "slow.trc", (walk / "truth.trc").read_text().replace("\n60\t", "\n0.01\t", 1))
    assert_refused("limit of 55 minutes", load_trials, [slow], "walk", labels=[Label("walk", 0, 71)] * 1000)


@pytest.mark.parametrize(("shape", "dtype"), [((10**10,), "<f4"), ((10**10, 0), "<f4"), ((), [("a", "V0", (10**9,))])])
def test_action_files(tmp_path, shape, dtype):
    assert_refused("not a valid action file", load_action, written(tmp_path / "a.npz", oversized.npz(shape, dtype)))


def test_a_run_folder(walk, tmp_path):
    written(tmp_path / "run.json", "[" * 3 * 10**6)
    assert_refused("run.json: is over the limit of 2,000,000 items", Track.load, tmp_path)
    written(tmp_path / "run.json", '{"format_version": 2}')
    written(tmp_path / "joints.trc", oversized.trc([[1, 0, *POSE]], JOINTS))
    written(tmp_path / "frames.csv", "action,confidence,phase\nwalk,1,0")
    written(tmp_path / "torus.npz", oversized.npz((10**10,)))
    assert_refused("torus.npz: .*its arrays claim over", Track.load, tmp_path)


def test_keypoints(tmp_path):
    written(tmp_path / "0.json", '{"people": [' + "[]," * 10**6 + "[]]}")
    assert_refused("limit of 200,000 items", KeypointFiles.open, tmp_path)
    written(tmp_path / "0.json", '{"people": [' + "{}," * 500 + "{}]}")
    assert_refused("limit of 200 people", KeypointFiles.open, tmp_path)


def test_a_huge_picture_as_a_first_or_a_later_frame(tmp_path):
    path = written(tmp_path / "1.png", oversized.png(32_000))
    assert_refused(TOO_LARGE, open_footage, path)
    cv2.imwrite(tmp_path / "0.png", np.full((8, 8), 2000, np.uint16))
    assert_refused(TOO_LARGE, list, open_footage(tmp_path).frames((8, 8)))
    assert_refused(TOO_LARGE, Depth.open, tmp_path)


@pytest.mark.parametrize("suffix", [".jpg", ".bmp", ".tif", ".pgm", ".webp"])
def test_every_kind_of_picture_up_to_the_limit_whatever_its_name(tmp_path, suffix):
    def picture(width):
        return written(tmp_path / "0.png", cv2.imencode(suffix, np.zeros((2, width), np.uint8))[1].tobytes())

    assert open_footage(picture(8192)).size == (8192, 2)
    assert_refused(TOO_LARGE, open_footage, picture(8193))


def test_videos(tmp_path):
    assert_refused("claims 2,000,000,000 frames", open_footage, written(tmp_path / "a.avi", oversized.endless_avi()))
    assert_refused(
        TOO_LARGE, open_footage, written(tmp_path / "b.avi", oversized.video("avi", "mjpeg", (9000, 16), "yuvj420p"))
    )
    content = bytearray(oversized.video("mp4", "libx264", (640, 480), pixel_width=20))
    assert_refused(TOO_LARGE, open_footage, written(tmp_path / "stretched.mp4", content))
    struct.pack_into(">II", content, content.index(b"stsz") + 8, 10, 5_000_000)  # each sample's size, and their number
    assert_refused("limit of 3,000,000 packets", open_footage, written(tmp_path / "endless.mp4", content))


def test_raw_sound_is_counted_in_packets_and_not_in_samples(tmp_path):
    with av.open(tmp_path / "a.mov", "w") as output:
        video, sound = output.add_stream("mpeg4", rate=30), output.add_stream("pcm_u8", rate=48_000, layout="mono")
        output.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64), np.uint8), "gray")) + video.encode())
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 4_000_000), np.uint8), "u8", "mono")
        silence.sample_rate = 48_000
        output.mux(sound.encode(silence))
    assert open_footage(tmp_path / "a.mov").frame_count == 1


def test_rates_and_offsets(walk):
    hour = dict.fromkeys(["cam2", "cam3", "cam4"], 3600)
    assert_refused(
        "10000 frames a second are over the limit of 1,000,000", open_sequence, walk, fps=1e4, offsets_s=hour
    )
    assert_refused("not within the limit of 0 to 10,000", open_sequence, walk, fps=1e9)
    assert_refused("hours, over the limit of 10", open_sequence, walk, fps=1e-6)
