from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, parsers, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request

from posefold.formats.labels import OTHER_ACTION
from posefold.formats.motion.files import MOTION_SUFFIXES
from posefold.formats.motion.markers import MAPPING_FILE
from posefold.manifolds.action import ACTION_NAME, built_in_actions
from posefold_web.actions.models import TrainedAction
from posefold_web.jobs.api import JobSerializer
from posefold_web.jobs.models import Status
from posefold_web.jobs.queue import enqueue
from posefold_web.media import serve_file, store_upload
from posefold_web.teams.rest import TeamSerializer, TeamViewSet

TRAINING_SUFFIXES = (*MOTION_SUFFIXES, ".asf", MAPPING_FILE)


class ActionSerializer(TeamSerializer):
    motions = serializers.ListField(child=serializers.FileField(), write_only=True, min_length=1, max_length=500)
    labels = serializers.FileField(write_only=True, required=False)
    kind = serializers.ChoiceField(["auto", "cyclic", "one-off"], default="auto")
    mirror = serializers.BooleanField(default=False)
    job = JobSerializer(read_only=True)

    class Meta:
        model = TrainedAction
        read_only_fields = ["cyclic", "seconds"]
        fields = ["id", "name", "motions", "labels", "kind", "mirror", "created", "job", *read_only_fields]

    def validate_name(self, name: str) -> str:
        if not ACTION_NAME.fullmatch(name):
            raise serializers.ValidationError("Use letters, digits, spaces, - and _.")
        ours = TrainedAction.with_binned(self.team).filter(name__iexact=name).exclude(job__status=Status.FAILED)
        if name.casefold() in (*built_in_actions(), OTHER_ACTION) or ours.exists():
            raise serializers.ValidationError(f"The name {name} is taken, here or in the bin. Choose another.")
        return name

    def validate_motions(self, files: list[UploadedFile]) -> list[UploadedFile]:
        names = [str(file.name).casefold() for file in files]
        for name in names:
            if not name.endswith(TRAINING_SUFFIXES) or len(name.encode()) > 200 or names.count(name) > 1:
                raise serializers.ValidationError(
                    f"{name}: each file needs a short name of its own, ending in {', '.join(TRAINING_SUFFIXES)}."
                )
        if not any(name.endswith(MOTION_SUFFIXES) for name in names):
            raise serializers.ValidationError("An ASF file or a mapping holds no motion. Add the motion files.")
        return files

    def create(self, validated_data: dict[str, Any]) -> TrainedAction:
        motions, labels = validated_data.pop("motions"), validated_data.pop("labels", None)
        trained = TrainedAction(team=self.team, **validated_data)
        for motion in motions:
            store_upload(motion, trained.input_folder / motion.name)
        if labels:
            store_upload(labels, trained.labels_file)
        with transaction.atomic():
            trained.job = enqueue("train", trained.pk)
            trained.save(force_insert=True)
        return trained


class ActionViewSet(TeamViewSet, viewsets.ReadOnlyModelViewSet, mixins.CreateModelMixin, mixins.DestroyModelMixin):
    """The team's own actions. Creating one starts its training."""

    queryset, serializer_class = TrainedAction.objects.select_related("job"), ActionSerializer
    lookup_value_converter, parser_classes = "uuid", [parsers.MultiPartParser]

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True)
    def file(self, request: Request, pk: str) -> HttpResponseBase:
        return serve_file(request, self.get_object().file, "application/octet-stream", download=True)
