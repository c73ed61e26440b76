from django.db.models import QuerySet
from rest_framework import serializers, viewsets

from posefold_web.runs.models import Run


class RunSerializer(serializers.ModelSerializer):
    status = serializers.CharField()
    stage = serializers.CharField(source="current_job.stage")
    progress = serializers.FloatField(source="current_job.progress")
    error = serializers.CharField(source="job.error")
    page = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Run
        fields = [
            "id", "sequence", "page", "created", "method", "parameters", "actions", "cameras", "first_frame",
            "stop_frame", "seed", "start_source", "start_file_name", "status", "stage", "progress", "error",
            "mean_error_mm", "action_pct",
        ]  # fmt: skip


class RunViewSet(viewsets.ReadOnlyModelViewSet):
    serializer_class = RunSerializer
    lookup_value_converter = "uuid"

    def get_queryset(self) -> QuerySet[Run]:
        return Run.visible_to(self.request.user).select_related("job__after")
