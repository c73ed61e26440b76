"""Uploading: create a sequence, PUT each of its files, then finish it."""

import io
from typing import Any

from django.db.models import QuerySet
from rest_framework import exceptions, mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from posefold_web.datasets import uploads
from posefold_web.datasets.models import Dataset, Sequence
from posefold_web.teams.models import Team


class SequenceSerializer(serializers.ModelSerializer):
    dataset = serializers.CharField(max_length=100, help_text="A name; the dataset is created if it is new.")
    page = serializers.CharField(source="get_absolute_url", read_only=True)

    class Meta:
        model = Sequence
        read_only_fields = ["synthetic", "fps", "frame_count", "has_reference", "warnings"]
        fields = ["id", "name", "dataset", "page", "created", *read_only_fields]

    def create(self, validated_data: dict[str, Any]) -> Sequence:
        team = Team.of(self.context["request"].user)
        uploads.discard_abandoned()
        dataset, _ = Dataset.objects.get_or_create(team=team, name=validated_data["dataset"])
        return Sequence.objects.create(dataset=dataset, name=validated_data["name"])


class FinishSerializer(serializers.Serializer):
    fps = serializers.FloatField(min_value=1, max_value=10_000, allow_null=True, default=None)


class SequenceViewSet(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    serializer_class = SequenceSerializer
    lookup_value_converter = "uuid"

    def get_queryset(self) -> QuerySet[Sequence]:
        return Sequence.visible_to(self.request.user).select_related("dataset")

    @action(detail=True, methods=["put"], url_path="files/<path:path>")
    def files(self, request: Request, pk: str, path: str) -> Response:
        uploads.store_file(self._unfinished(), path, request.stream or io.BytesIO())
        return Response(status=204)

    @action(detail=True, methods=["post"])
    def finish(self, request: Request, pk: str) -> Response:
        sequence, options = self._unfinished(), FinishSerializer(data=request.data)
        options.is_valid(raise_exception=True)
        uploads.finish(sequence, options.validated_data["fps"])
        return Response(self.get_serializer(sequence).data)

    def destroy(self, request: Request, pk: str) -> Response:
        uploads.discard(self._unfinished())
        return Response(status=204)

    def _unfinished(self) -> Sequence:
        sequence: Sequence = self.get_object()
        if sequence.job_id is not None:
            raise exceptions.ValidationError({"detail": "This sequence's upload is finished, and its files are fixed."})
        return sequence
