"""Writing BVH: centimetres, Y up, with a T-pose that faces +Z at rest."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from posefold.arrays import Array
from posefold.body.skeleton import SIDES
from posefold.data.motion import Motion
from posefold.geometry.rotations import normalised

_X, _Y, _Z = np.eye(3)
# Each node's parent, the joint that it is at, and the way to it from its parent at rest.
_NODES = {"Hips": ("", "pelvis", _Y), "Spine": ("Hips", "pelvis", _Y), "Chest": ("Spine", "thorax", _Y)}
_NODES |= {"Neck": ("Chest", "thorax", _Y), "Head": ("Neck", "head", _Y)}
for _side, _out in zip(SIDES, (_X, -_X), strict=True):
    _own = _side.title()
    _NODES |= {
        f"{_own}Arm": ("Chest", f"{_side}_shoulder", _out),
        f"{_own}ForeArm": (f"{_own}Arm", f"{_side}_elbow", _out),
        f"{_own}Hand": (f"{_own}ForeArm", f"{_side}_wrist", _out),
        f"{_own}UpLeg": ("Hips", f"{_side}_hip", _out),
        f"{_own}Leg": (f"{_own}UpLeg", f"{_side}_knee", -_Y),
        f"{_own}Foot": (f"{_own}Leg", f"{_side}_ankle", -_Y),
    }
# The spine and the neck bend, and the shoulders shrug, so these joints' distances from their parents vary.
_STRETCHING = ("Chest", "Head", "LeftArm", "RightArm")
_END_CM = {"Head": 2 * _Y, "LeftHand": 10 * _X, "RightHand": -10 * _X, "LeftFoot": 15 * _Z, "RightFoot": 15 * _Z}


def write_bvh(path: Path, motion: Motion) -> None:
    """Of an even motion without gaps, with Y up. A limb's twist is not measured, and is the least that fits."""
    points = {name: point / 10 for name, point in motion.points.items()}
    spans = {name: points[joint] - points[_NODES[parent or name][1]] for name, (parent, joint, _) in _NODES.items()}
    offsets = {name: _NODES[name][2] * np.median(np.linalg.norm(span, axis=1)) for name, span in spans.items()}
    turns = {"Hips": _across(spans["LeftUpLeg"], spans["Chest"]), "Chest": _across(spans["LeftArm"], spans["Chest"])}
    for name, (parent, joint, _) in _NODES.items():
        if name in turns:
            continue
        child = next((other for other, node in _NODES.items() if node[0] == name), None)
        if child:
            turns[name] = _swing(turns[parent].apply(_NODES[child][2]), spans[child]) * turns[parent]
        elif joint.endswith("ankle") and motion.feet is not None:
            foot = points[joint.replace("ankle", "toe")] - points[joint.replace("ankle", "heel")]
            turns[name] = _swing(turns[parent].apply(_Z), foot) * turns[parent]
        else:
            turns[name] = turns[parent]
    places = {name: np.outer(np.linalg.norm(spans[name], axis=1), _NODES[name][2]) for name in _STRETCHING}
    places["Hips"] = points["pelvis"]
    order: list[str] = []

    def hierarchy(name: str, indent: str) -> Iterator[str]:
        order.append(name)
        channels = "6 Xposition Yposition Zposition" if name in places else "3"
        yield f"{indent}{'JOINT' if indent else 'ROOT'} {name}\n{indent}{{\n{indent}\tOFFSET {_words(offsets[name])}"
        yield f"{indent}\tCHANNELS {channels} Zrotation Xrotation Yrotation"
        for child in (other for other, node in _NODES.items() if node[0] == name):
            yield from hierarchy(child, indent + "\t")
        if name in _END_CM:
            yield f"{indent}\tEnd Site\n{indent}\t{{\n{indent}\t\tOFFSET {_words(_END_CM[name])}\n{indent}\t}}"
        yield f"{indent}}}"

    header = "\n".join(["HIERARCHY", *hierarchy("Hips", ""), "MOTION", f"Frames: {len(motion.joints)}"])
    local = (turns[_NODES[name][0]].inv() * turns[name] if _NODES[name][0] else turns[name] for name in order)
    columns = []
    for name, turn in zip(order, local, strict=True):
        columns += [places[name]] if name in places else []
        columns.append(np.degrees(np.unwrap(turn.as_euler("ZXY"), axis=0)))
    np.savetxt(
        path,
        np.hstack(columns),
        "%.4f",
        header=f"{header}\nFrame Time: {1 / motion.fps:.9f}",
        comments="",
    )


def _across(left: Array, spine: Array) -> Rotation:
    x = normalised(left)
    z = normalised(np.cross(x, spine))
    return Rotation.from_matrix(np.stack([x, np.cross(z, x), z], axis=2))


def _swing(start: Array, end: Array) -> Rotation:
    """The shortest turn from one direction to another."""
    axis = np.cross(start, end) + 1e-12
    return Rotation.from_rotvec(
        normalised(axis) * np.arctan2(np.linalg.norm(axis, axis=1), np.vecdot(start, end))[:, None]
    )


def _words(vector: Array) -> str:
    return " ".join(f"{value + 0:.4f}" for value in vector)
