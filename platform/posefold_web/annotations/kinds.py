"""What each kind of annotation holds."""

from typing import Any

import cv2
import numpy as np
from rest_framework import serializers

from posefold.body.skeleton import SHOWN_POINTS
from posefold.manifolds.action import ACTION_NAME
from posefold_web.datasets.models import Inputs, Sequence
from posefold_web.datasets.proxies import cameras_and_proxies
from posefold_web.runs.models import Run

_FURTHEST_PX = 100_000


def _frame() -> serializers.Field:
    return serializers.IntegerField(min_value=0, max_value=2**31 - 1)


def _points(count: int) -> serializers.Field:
    coordinate = serializers.FloatField(min_value=-_FURTHEST_PX, max_value=_FURTHEST_PX)
    point = serializers.ListField(child=coordinate, min_length=2, max_length=2)
    return serializers.ListField(child=point, min_length=count, max_length=count)


class _Data(serializers.Serializer):
    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        sequence: Sequence = self.context["sequence"]
        if data.get("first", 0) > data.get("last", 0):
            raise serializers.ValidationError("The range ends before it starts.")
        if data.get("frame", data.get("first", 0)) >= sequence.shown_frames:
            raise serializers.ValidationError(f"The sequence has only {sequence.shown_frames} frames.")
        if "camera" in data and data["camera"] not in sequence.camera_names:
            raise serializers.ValidationError(f"The sequence has no camera named {data['camera']}.")
        if not np.isfinite(data.get("points", 0)).all():
            raise serializers.ValidationError("A point is not a number.")
        return data


class _OfSomeone(_Data):
    """It is of whoever has its `identity` in its first frame. That is left out for 1, the sequence's main person."""

    identity = serializers.IntegerField(min_value=1, max_value=2**31 - 1, required=False)

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in super().validate(data).items() if (name, value) != ("identity", 1)}


class _Pin(_OfSomeone):
    frame, camera, points = _frame(), serializers.CharField(), _points(1)
    joint = serializers.ChoiceField(SHOWN_POINTS)


class _Person(_OfSomeone):
    frame, camera, points = _frame(), serializers.CharField(), _points(1)


class _Ignore(_Data):
    first, last, camera, points = _frame(), _frame(), serializers.CharField(), _points(4)

    def validate_points(self, points: list[list[float]]) -> list[list[float]]:
        corners = np.array(points, np.float32)
        if not (cv2.isContourConvex(corners) and cv2.contourArea(corners) >= 1):
            raise serializers.ValidationError("The corners must go round a convex region.")
        return points


class _Swap(_Data):
    """It is of one run, whose children have it made already."""

    first, last, limbs = _frame(), _frame(), serializers.ChoiceField(["arms", "legs", "body"])
    run = serializers.RegexField(r"^[0-9a-f-]{36}$")


class _Label(_OfSomeone):
    first, last = _frame(), _frame()
    action = serializers.RegexField(
        rf"^{ACTION_NAME.pattern}$", error_messages={"invalid": "Use up to 60 letters, digits, spaces, - and _."}
    )


class _Comment(_Data):
    frame, text, resolved = _frame(), serializers.CharField(max_length=4000), serializers.BooleanField(default=False)
    by = serializers.CharField(max_length=150, required=False)


KINDS = {"pin": _Pin, "person": _Person, "ignore": _Ignore, "swap": _Swap, "label": _Label, "comment": _Comment}


def is_about(run: Run, kind: str, data: dict[str, Any]) -> bool:
    """Whether it applies to this run's person. The data is on the run's frames."""
    if issubclass(KINDS[kind], _OfSomeone):
        return bool(data.get("identity", 1) == run.identity_at(data.get("frame", data.get("first", 0))))
    return bool(data.get("run", str(run.pk)) == str(run.pk))


def pin_key(data: dict[str, Any]) -> str:
    """It is fixed by what is pinned, so that two colleagues' pins of one joint meet."""
    return f"pin{data.get('identity', '')}:{data['frame']}:{data['joint']}:{data['camera']}"


def checked(sequence: Sequence, key: str, kind: str, data: Any) -> dict[str, Any]:
    given = KINDS[kind](data=data, context={"sequence": sequence})
    given.is_valid(raise_exception=True)
    valid: dict[str, Any] = dict(given.validated_data)
    wanted = pin_key(valid) if kind == "pin" else key
    if key != wanted:
        raise serializers.ValidationError(f"This pin's key must be {wanted}.")
    return valid


def moved(inputs: Inputs, data: Any, *, to_proxy: bool) -> Any:
    """With its points taken from the footage's pixels to the proxy's, or back."""
    if not (data and "points" in data and data["camera"] in inputs.camera_names):
        return data
    camera, proxy = cameras_and_proxies(inputs)[data["camera"]]
    start, end = (camera, proxy) if to_proxy else (proxy, camera)
    points = np.nan_to_num(start.pixels_in(end, np.array(data["points"]))).clip(-_FURTHEST_PX, _FURTHEST_PX)
    return data | {"points": points.round(2).tolist()}
