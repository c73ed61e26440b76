"""A rendered walk, laid out as HumanEva is shipped."""

import numpy as np

from helpers import pictures_of
from posefold.formats.motion.c3d_file import write_points
from posefold.formats.motion.files import read_motion
from posefold.formats.sequence import open_sequence
from posefold.formats.video.h264 import write_video
from posefold.geometry.rotations import normalised

EARLY_FRAMES = {"C1": 3, "C2": 0, "C3": 5, "BW1": 1}
MOCAP_LEAD, ZEROED = 10, slice(70, 74)


def lay_out(root, walk):
    """The take's first frame is the walk's. The videos and the mocap, at 120 Hz, start before it."""
    subject = root / "S1"
    for folder in ("Image_Data", "Calibration_Data", "Sync_Data", "Mocap_Data", "../Background"):
        (subject / folder).mkdir(parents=True)
    for view, (name, early) in zip(open_sequence(walk).views, EARLY_FRAMES.items(), strict=True):
        pictures, c = pictures_of(view.video.path), view.camera
        write_video(subject / f"Image_Data/Walking_1_({name}).avi", pictures[:1] * early + pictures, c.size, 60)
        write_video(root / f"Background/Background_1_({name}).avi", pictures_of(view.background.path), c.size, 60)
        numbers = [*c.matrix.diagonal()[:2], *c.matrix[:2, 2], 0, *c.distortion, *c.rotation.ravel(), *c.translation]
        np.savetxt(subject / f"Calibration_Data/{name}.cal", numbers)
        np.savetxt(subject / f"Sync_Data/Walking_1_({name}).ofs", [early + 21, MOCAP_LEAD + 41, 2])
    truth = read_motion(walk / "truth.trc")
    at = dict(zip(truth.points, truth.at(np.maximum(np.arange(-MOCAP_LEAD, 143), 0) / 120).swapaxes(0, 1), strict=True))
    points, across = {"TRXO": at["thorax"]}, at["left_hip"] - at["right_hip"]

    def segment(name, origin, upward):
        up = normalised(upward)
        forward = normalised(np.cross(across, up))
        points.update(
            {
                name + end: origin + 100 * axis
                for end, axis in zip("OPAL", (0, up, forward, np.cross(up, forward)), strict=True)
            }
        )

    spine = at["thorax"] - at["pelvis"]
    segment("PEL", at["pelvis"], spine + 80 * normalised(np.cross(across, spine)))  # a pelvis tilts forward
    segment("HED", at["head"], at["head"] - at["thorax"])
    for side in ("left", "right"):
        s, (shoulder, elbow, wrist) = side[0].upper(), (at[f"{side}_{j}"] for j in ("shoulder", "elbow", "wrist"))
        segment(f"{s}HU", elbow, shoulder - elbow)
        segment(f"{s}RA", wrist, elbow - wrist)
        own = {"CLO": "shoulder", "SHO": "shoulder", "FEP": "hip", "FEO": "knee", "TIO": "ankle", "HEE": "ankle"}
        points |= {s + name: at[f"{side}_{joint}"].copy() for name, joint in own.items()}
    points["LHEE"][ZEROED] = 0
    write_points(subject / "Mocap_Data/Walking_1.c3d", {f"S1:{name}": point for name, point in points.items()}, 120, 0)
    (subject / "Mocap_Data/S1.mp").write_text("$LShoulderOffset = 40\n$RShoulderOffset = 40\n")
    return subject
