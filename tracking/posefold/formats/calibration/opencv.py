"""OpenCV's XML and YAML, and EasyMocap's. They are only containers, and each author names the entries differently."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from posefold.errors import InputError
from posefold.formats.calibration.entries import LIMIT_MB, Cameras, camera_from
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
_MOST_TANGENTIAL = 0.02
_STEREO_SIDES = {"1": "1", "2": "2", "left": "1", "right": "2"}


def read_storage(paths: list[Path]) -> Cameras:
    """A camera's entries are in files named after it, or else they end in its name, as in K_cam1 or K1."""
    files = {path: dict(_read(path)) for path in paths}
    names = [str(name) for stored in files.values() for name in stored.get("names", [])]
    keys = {key.casefold() for stored in files.values() for key in stored}
    is_stereo = not names and any(_split(key, ["2", "right"]) in (("matrix", "2"), ("matrix", "right")) for key in keys)
    entries: dict[str, dict[str, Any]] = defaultdict(dict)
    sources = {}
    for path, stored in files.items():
        for key, value in stored.items():
            entry, name = _split(key, names or list(_STEREO_SIDES) * is_stereo)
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
    for name, found in entries.items():
        with parsing(sources.get(name, paths[0]), "OpenCV calibration"):
            size = [found["width"], found["height"]] if {"width", "height"} <= found.keys() else None
            fisheye = _is_fisheye(sources[name], name, found)
            own = found | {"size": size, "fisheye": fisheye}
            cameras.append(camera_from(sources[name], name, own, is_alone=len(entries) == 1))
    return cameras, 1000 if names else None


def _split(key: str, names: list[str]) -> tuple[str, str]:
    """The entry that a key stands for, and the camera's name that it ends in; each is empty if there is none."""
    for entry, pattern in _ENTRIES.items():
        if found := re.fullmatch(
            f"(?:{pattern})(?:_?(?P<name>{'|'.join(map(re.escape, names))}))?", key, re.IGNORECASE
        ):
            return entry, found["name"] or ""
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
            for node in ElementTree.fromstring(text):
                yield node.tag, node.findtext("data", " ".join(node.itertext())).replace('"', "").split()
        return
    import yaml  # slow to import

    with parsing(path, "OpenCV YAML", yaml.YAMLError):
        text = re.sub(r"(?m)^%YAML.*", "", text)  # OpenCV's spelling of it is not YAML
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader)):
            raise ValueError("it has aliases")
        for key, value in dict(yaml.load(text, yaml.BaseLoader)).items():
            words = value.get("data", []) if isinstance(value, dict) else value
            yield str(key), [str(word) for word in np.ravel(words)]
