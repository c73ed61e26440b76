from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, views
from rest_framework.request import Request
from rest_framework.response import Response

from posefold.body.person import HEIGHT_RANGE_MM
from posefold.errors import InputError
from posefold.formats.sequence import LONGEST_OFFSET_S
from posefold_web.datasets.models import Sequence
from posefold_web.datasets.saving import set_offsets
from posefold_web.datasets.versions import require_version, store_inputs
from posefold_web.jobs.api import JobSerializer
from posefold_web.runs.rig import start_rig_job
from posefold_web.teams.rest import validated

_SHOWN_S = 1e-4


class RigSerializer(serializers.Serializer):
    calibration = serializers.IntegerField(source="calibration_id", allow_null=True)
    version = serializers.IntegerField(source="rig_version")
    offsets_s = serializers.DictField(child=serializers.FloatField())
    verdict = serializers.JSONField(source="rig", allow_null=True, help_text="The last one, with its `findings`.")
    job = JobSerializer(source="rig_job", allow_null=True)


class _Height(serializers.Serializer):
    height_mm = serializers.FloatField(
        min_value=HEIGHT_RANGE_MM[0], max_value=HEIGHT_RANGE_MM[1], default=None, allow_null=True
    )


class _Time(serializers.Serializer):
    camera = serializers.CharField()
    seconds = serializers.FloatField(min_value=-LONGEST_OFFSET_S, max_value=LONGEST_OFFSET_S)


class _Timing(serializers.Serializer):
    offsets = _Time(many=True, default=list, help_text="When cameras start on the sequence's clock.")
    moments = _Time(many=True, default=list, help_text="Or when one moment shows in each, on the clock as it is now.")
    version = serializers.IntegerField(default=None, help_text="The one that you last saw; else 409.")
    go_on = serializers.BooleanField(default=False, help_text="Then check or calibrate, if the height is known.")


class RigView(views.APIView):
    @extend_schema(responses=RigSerializer)
    def get(self, request: Request, pk: str) -> Response:
        return Response(RigSerializer(get_object_or_404(Sequence.of(request.team), pk=pk)).data)

    @extend_schema(request=_Height, responses=RigSerializer)
    def post(self, request: Request, pk: str) -> Response:
        """Start a `job` that checks and mends the cameras or, if there is no calibration, finds one.

        One that was found from this sequence is first rescaled, if the height is another.
        """
        sequence = get_object_or_404(Sequence.of(request.team), pk=pk)
        start_rig_job(sequence, validated(_Height, request.data)["height_mm"])
        return self.get(request, pk)

    @extend_schema(request=_Timing, responses=RigSerializer)
    def patch(self, request: Request, pk: str) -> Response:
        """Set the cameras' offsets by hand."""
        sequence, given = get_object_or_404(Sequence.of(request.team), pk=pk), validated(_Timing, request.data)
        require_version(sequence, given["version"])
        offsets = {each["camera"]: each["seconds"] for each in given["offsets"]}
        for each in given["moments"]:
            late_s = given["moments"][0]["seconds"] - each["seconds"]
            offsets[each["camera"]] = sequence.offsets_s.get(each["camera"], 0) + late_s
        if len(sequence.camera_names) < 2 or not offsets or not offsets.keys() <= set(sequence.camera_names):
            raise InputError(f"Give a time for some of this sequence's cameras: {', '.join(sequence.camera_names)}.")
        moves = (abs(seconds - sequence.offsets_s.get(name, 0)) > _SHOWN_S for name, seconds in offsets.items())
        if any(moves) or not sequence.offsets_s:  # even zeros tell calibrating that the videos are about in step
            set_offsets(sequence, offsets)
            store_inputs(sequence, "notices")
        if given["go_on"] and (sequence.calibration_id or sequence.person.height_mm):
            start_rig_job(sequence, None)
        return self.get(request, pk)
