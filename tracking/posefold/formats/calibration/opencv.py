"""OpenCV's XML and YAML, and EasyMocap's. They are only containers, and each author names the entries differently."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from posefold.errors import InputError
from posefold.formats.calibration.entries import LIMIT_MB, Cameras, camera_from, few_cameras
from posefold.formats.documents import check_items, parse_xml, parse_yaml
from posefold.formats.text import parsing, read_text

# The part of a file's name that says nothing of its camera.
FILLER = re.compile(r"[_\-. ]?(intr|extr)(insics?|i)?[_\-. ]?|^config$|^calibration$", re.IGNORECASE)
_ENTRIES = {
    "matrix": r"camera_?matrix|intrinsics?(_?matrix)?|k|m|mtx",
    "distortions": r"dist(ortion)?_?(s|coeffs?|coefficients)?|d",
    "rotation": r"rot(ation)?(_?vector|_?matrix)?|rvecs?|r",
    "translation": r"translation(_?vector)?|tvecs?|t",
    "width": r"(image_?)?width|w",
    "height": r"(image_?)?height|h",
    "model": r"distortion_?model|fisheye(_?model)?",
}
_ANY_ENTRY = re.compile("|".join(f"(?P<{entry}>{pattern})" for entry, pattern in _ENTRIES.items()), re.IGNORECASE)
_LONGEST_ENTRY_NAME, _MOST_KEYS = 24, 10_000
_MOST_TANGENTIAL = 0.02
_STEREO_SIDES = {"1": "1", "2": "2", "left": "1", "right": "2"}


def read_storage(paths: list[Path]) -> Cameras:
    """A camera's entries are in files named after it, or else they end in its name, as in K_cam1 or K1."""
    files = {path: dict(_read(path)) for path in paths}
    check_items(paths[0], sum(map(len, files.values())), _MOST_KEYS)
    listed = few_cameras(paths[0], (name for stored in files.values() for name in stored.get("names", [])))
    names = {name.casefold() for name in listed}
    keys = {key.casefold() for stored in files.values() for key in stored}
    is_stereo = not names and any(_split(key, ["2", "right"]) in (("matrix", "2"), ("matrix", "right")) for key in keys)
    entries: dict[str, dict[str, Any]] = defaultdict(dict)
    sources = {}
    for path, stored in files.items():
        for key, value in stored.items():
            entry, name = _split(key, _STEREO_SIDES if is_stereo else names)
            if is_stereo and entry in ("rotation", "translation"):
                owners = [] if name else ["2"]  # R and T lead from the first to the second; R1 and R2 only rectify
            elif is_stereo:
                owners = [_STEREO_SIDES[name.casefold()]] if name else ["1", "2"]
            else:
                owners = [name or FILLER.sub("", path.stem) or path.absolute().parent.name] if name or not names else []
            for owner in owners if entry else ():
                entries[owner][entry], sources[owner] = value, path
    if is_stereo:
        entries["1"] |= {"rotation": [0, 0, 0], "translation": [0, 0, 0]}
    cameras = []
    for name, found in few_cameras(paths[0], entries.items()):
        with parsing(sources.get(name, paths[0]), "OpenCV calibration"):
            size = [found["width"], found["height"]] if {"width", "height"} <= found.keys() else None
            fisheye = _is_fisheye(sources[name], name, found)
            own = found | {"size": size, "fisheye": fisheye}
            cameras.append(camera_from(sources[name], name, own, is_alone=len(entries) == 1))
    return cameras, 1000 if names else None


def _split(key: str, names: Collection[str]) -> tuple[str, str]:
    """The entry that a key stands for, and the camera's name that it ends in; each is empty if there is none.

    The `names` are in lower case.
    """
    for cut in range(min(len(key), _LONGEST_ENTRY_NAME), 0, -1):
        if found := _ANY_ENTRY.fullmatch(key[:cut]):
            for name in (key[cut:].removeprefix("_"), key[cut:]):
                if cut == len(key) or name.casefold() in names:
                    return str(found.lastgroup), name
    return "", ""


def _is_fisheye(path: Path, name: str, found: dict[str, Any]) -> bool:
    model = "".join(found.get("model", "")).lower()
    if model not in ("", "0", "1", "false", "true", "fisheye", "equidistant", "plumb_bob", "rational_polynomial"):
        raise InputError(f"{path}: camera {name} has the lens model {model:.30}. Calibrate with OpenCV's usual one.")
    distortions = np.array(found.get("distortions", ()), float)
    if not model and len(distortions) == 4 and np.abs(distortions[2:]).max() > _MOST_TANGENTIAL:
        raise InputError(
            f"{path}: camera {name}'s four distortions could be a fisheye's or the usual model's. "
            "Add an entry fisheye_model, of 1 or 0."
        )
    return model in ("1", "true", "fisheye", "equidistant")


def _read(path: Path) -> Iterator[tuple[str, Any]]:
    """Each entry as its words."""
    text = read_text(path, limit_mb=LIMIT_MB).lstrip()
    if path.suffix.lower() == ".xml":
        with parsing(path, "OpenCV XML"):
            for node in parse_xml(path, text):
                yield node.tag, node.findtext("data", " ".join(node.itertext())).replace('"', "").split()
        return
    with parsing(path, "OpenCV YAML"):
        for key, value in dict(parse_yaml(path, text)).items():
            yield str(key), _flattened(value.get("data", []) if isinstance(value, dict) else value)


def _flattened(value: Any) -> list[str]:
    return [word for each in value for word in _flattened(each)] if isinstance(value, list) else [str(value)]
