"""A run's joint angles, positions and speeds by frame, beside the reference's. They are worked out from its result."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, views
from rest_framework.request import Request
from rest_framework.response import Response

from posefold.analysis.evaluation import lined_up, listed
from posefold.analysis.floor import Floor, floor_of
from posefold.arrays import Array
from posefold.body.skeleton import SHOWN_POINTS
from posefold.data.motion import Motion
from posefold.data.record import RunRecord
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.export.files import measured_columns
from posefold.formats.motion.files import read_reference
from posefold_web.jobs.models import Status
from posefold_web.runs.models import Run
from posefold_web.runs.publishing import results_of
from posefold_web.runs.review_files import own_reference
from posefold_web.runs.review_page import MOST_RUNS

_UNITS = {"deg": "°", "mm": "mm", "m_per_s": "m/s"}


@dataclass(frozen=True, eq=False)
class Curve:
    """The arrays have a value for each of the run's frames, and NaN in gaps."""

    name: str
    joint: str
    title: str
    unit: str
    values: Array
    confidence: Array


class _Offered(serializers.Serializer):
    name = serializers.CharField()
    joint = serializers.CharField()
    title = serializers.CharField()
    unit = serializers.CharField()


class _ByFrame(serializers.ListField):
    child = serializers.FloatField(allow_null=True)

    def to_representation(self, values: Array) -> list[float | None]:
        return listed(values.astype(float))


class CurvesSerializer(serializers.Serializer):
    offered = _Offered(many=True)
    first_frame = serializers.IntegerField()
    values = _ByFrame(required=False, help_text="Of the curve that is named, by frame. Null marks a gap.")
    confidence = _ByFrame(required=False, help_text="From 0 to 1; the frame's, if the method has none for joints.")
    reference = _ByFrame(required=False, help_text="The same curve of the reference, if it has that.")


class CurvesView(views.APIView):
    @extend_schema(parameters=[OpenApiParameter("name", description="One of `offered`.")], responses=CurvesSerializer)
    def get(self, request: Request, pk: str) -> Response:
        """The angles, positions and speeds that a finished run has, and one of them by frame. The torus has none."""
        run = get_object_or_404(Run.of(request.team), pk=pk, job__status=Status.DONE)
        first_frame, own, of_reference = _curves_of_run(run, run.sequence.reference_file, run.scorings)
        answer = {"offered": own.values(), "first_frame": first_frame}
        if name := request.query_params.get("name"):
            if name not in own:
                raise InputError(f"This run has no curve named {name[:100]}. Ask without a name for those that it has.")
            answer |= {"values": own[name].values, "confidence": own[name].confidence}
            if name in of_reference:
                answer["reference"] = of_reference[name].values
        return Response(CurvesSerializer(answer).data)


@lru_cache(MOST_RUNS)
def _curves_of_run(
    run: Run, reference_file: Path | None, _scorings: int
) -> tuple[int, dict[str, Curve], dict[str, Curve]]:
    """Its first frame, its curves and the reference's. A new reference scores it again, which renews the cache."""
    result, people = results_of(run)
    if result.trajectory:
        return result.motion.first_frame, {}, {}
    floor, reference = floor_of(result), _reference_beside(result, people, reference_file)
    level: RunRecord = {"up": floor.up.tolist(), "floor_mm": floor.height_mm}
    of_reference = _curves(Track(reference, result.actions, result.confidence, level), floor) if reference else {}
    return result.motion.first_frame, _curves(result, floor), of_reference


def _reference_beside(result: Track, people: list[Track], path: Path | None) -> Motion | None:
    """In the result's axes and at its frames, as it is scored."""
    try:
        if (path := own_reference(path, result, people)) is None:
            return None
        reference, _ = lined_up(result, read_reference(path))
    except InputError:
        return None  # the reason is among the run's warnings
    return reference.resampled(result.motion.times).timed(result.motion.times)


def _curves(track: Track, floor: Floor) -> dict[str, Curve]:
    """By name, angles first. One without any value is left out."""
    columns = {name: column.astype("f4") for name, column in measured_columns(track).items()}
    times, curves = track.motion.times, {}

    def add(joint: str, measure: str, unit: str, values: Array, rests_on: str) -> None:
        if np.isfinite(values).any():
            name, title = f"{measure}_{unit}", measure.removeprefix(f"{joint}_").replace("_", " ")
            confidence = columns.get(f"{rests_on}_confidence", track.confidence)
            curves[name] = Curve(name, joint, title, _UNITS[unit], values.astype("f4"), confidence)

    for angle in (name.removesuffix("_deg") for name in columns if name.endswith("_deg")):
        joint = next((point for point in SHOWN_POINTS if angle.startswith(point)), "thorax")  # the trunk's are there
        add(joint, angle, "deg", columns[f"{angle}_deg"], angle)
    for joint, place in track.motion.points.items():
        if joint not in SHOWN_POINTS:
            continue
        add(joint, f"{joint}_height", "mm", place @ floor.up - floor.height_mm, joint)
        if len(times) > 1:
            speed = np.linalg.norm(np.gradient(place, times, axis=0), axis=1) / 1000
            add(joint, f"{joint}_speed", "m_per_s", np.where(np.isnan(place[:, 0]), np.nan, speed), joint)
        for axis in "xyz":
            add(joint, f"{joint}_{axis}", "mm", columns[f"{joint}_{axis}_mm"], joint)
    return curves
