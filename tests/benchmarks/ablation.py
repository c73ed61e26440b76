"""The final fit with one term off at a time: python tests/benchmarks/ablation.py SEQUENCE...

Each sequence needs a reference and `angles.csv`. Its footage is read once, and the same observations are fitted again
for each row. A `scene.json` may name the frames in which the person stands `still`, and has their feet `planted`.
"""

import csv
import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from posefold.analysis.angles import joint_angles
from posefold.analysis.evaluation import evaluate
from posefold.body.person import ANYONE
from posefold.body.segments import JOINT_ANGLES, JOINT_LIMITS
from posefold.body.skeleton import LEFT_ANKLE, RIGHT_ANKLE
from posefold.fitting.settings import FitSettings
from posefold.formats.layout import find_reference
from posefold.formats.motion.files import read_motion
from posefold.formats.sequence import open_sequence
from posefold.manifolds.action import built_in_actions, load_action
from posefold.trackers.auto.result import fitted_track
from posefold.trackers.auto.rough_track import track_in_video
from posefold.trackers.methods import Auto

WITHOUT = {
    "Everything": {},
    "No outlines": {"outline_weight": 0},
    "No keypoints": {"keypoint_weight": 0},
    "No flow": {"flow_weight": 0},
    "No acceleration": {"acceleration_mm_s2": np.inf},
    "No angular acceleration": {"angular_acceleration_rad_s2": np.inf},
    "No planted feet": {"planted_mm_s": np.inf},
    "No standing knees": {"standing_knee_rad": np.inf},
    "No pose prior": {"pose_prior_weight": 0},
    "No manifolds": {"manifold_weight": 0},
    "No joint limits": {"limit_rad": np.inf},
    "No clock lags": {"clock_lag_s": 1e-9},
    "No camera turns": {"camera_turn_rad": 1e-9},
}


def scores(result, source):
    reference, facts = read_motion(find_reference(source)), json.loads((source / "scene.json").read_text())
    report, joints = evaluate(result, reference, align=False), result.motion.joints
    angles = joint_angles(result.motion, np.array(facts["up"], float))
    rows = list(csv.DictReader((source / "angles.csv").read_text().splitlines()))
    misses = [angles[name.removesuffix("_deg")] - [float(row[name]) for row in rows] for name in rows[0]]
    turns = result.jointed.poses[:, JOINT_ANGLES]
    found = {
        "Mean, mm": report["mean_mm"],
        "Offsets removed": report["no_offset_mm"],
        "Velocity, mm/s": reference.fps
        * np.nanmean(np.linalg.norm(np.diff(joints - reference.joints, axis=0), axis=2)),
        "Angles, °": np.nanmean(np.abs(misses)),
        "Furthest past a joint's limit, °": np.degrees(np.nanmax(np.abs(turns - turns.clip(*JOINT_LIMITS.T)))),
    }
    if "still" in facts:
        knees = [angles[f"{side}_knee_flexion"][slice(*facts["still"])] for side in ("left", "right")]
        ankles = joints[slice(*facts["planted"])][:, [LEFT_ANKLE, RIGHT_ANKLE]]
        found["Still knee, °"] = np.std(knees, axis=1).mean()
        found["Skating, mm"] = np.linalg.norm(ankles - np.median(ankles, axis=0), axis=2).mean()
    return found


def main(sources):
    actions, table = [load_action(name) for name in built_in_actions()], {name: [] for name in WITHOUT}
    for source in sources:
        sequence = open_sequence(source)
        rough, *_ = track_in_video(
            sequence, Auto(), actions, None, ANYONE, range(sequence.frame_count), lambda _: False
        )
        for name, change in WITHOUT.items():
            result = fitted_track(rough, sequence, Auto(), actions, lambda: None, replace(FitSettings(), **change))
            table[name].append(scores(result, source))
    columns = list(table["Everything"][0])
    print("| |", " | ".join(columns), "|")
    for name, rows in table.items():
        print("|", name, "|", " | ".join(f"{np.mean([row[key] for row in rows]):.1f}" for key in columns), "|")


if __name__ == "__main__":
    main([Path(word) for word in sys.argv[1:]])
