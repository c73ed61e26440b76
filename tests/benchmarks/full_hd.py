"""A rendered sequence as 1080p at 30 frames/s, played to and fro for as long as is wanted. It takes ffmpeg."""

import subprocess
from dataclasses import replace

import numpy as np

from posefold.data.motion import Motion
from posefold.formats.calibration.toml import calibration_toml
from posefold.formats.motion.files import read_motion
from posefold.formats.motion.trc import write_trc
from posefold.formats.sequence import open_sequence

FPS, SIZE = 30, (1920, 1080)


def ffmpeg(*words):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, words)], check=True)


def make_full_hd(source, folder, seconds):
    truth, cameras = read_motion(source / "truth.trc"), open_sequence(source).cameras
    step, count = round(truth.fps / FPS), round(seconds * FPS)
    width = round(cameras[0].known_size[0] * SIZE[1] / cameras[0].known_size[1] / 2) * 2
    enlarge = f"setpts=N/{FPS}/TB,scale={width}:{SIZE[1]},pad={SIZE[0]}:{SIZE[1]}:0:0"
    encode = ["-r", FPS, "-preset", "veryfast", "-crf", 20, "-g", 2 * FPS, "-frames:v", count]
    for kind in ("videos", "background"):
        (folder / kind).mkdir(parents=True)
    for camera in cameras:
        name, once = f"{camera.name}.mp4", folder / "once.mp4"
        to_and_fro = f"framestep={step},split[to][back];[back]reverse[fro];[to][fro]concat,{enlarge}"
        ffmpeg("-i", source / "videos" / name, "-filter_complex", to_and_fro, *encode, once)
        ffmpeg("-stream_loop", -1, "-i", once, "-c", "copy", "-frames:v", count, folder / "videos" / name)
        ffmpeg("-i", source / "background" / name, "-vf", enlarge, *encode, folder / "background" / name)
        once.unlink()
    enlarged = [replace(camera.resized((width, SIZE[1])), size=SIZE) for camera in cameras]
    (folder / "calibration.toml").write_text(calibration_toml(enlarged))
    joints = truth.joints[::step]
    write_trc(folder / "truth.trc", Motion(np.resize([joints, joints[::-1]], (count, *joints.shape[1:])), FPS))
    return Motion(np.resize(joints, (count, *joints.shape[1:])), FPS)
