from typing import Any

from rest_framework import serializers

from posefold_web.jobs.models import Job, Status
from posefold_web.jobs.queue import QueueState


class JobSerializer(serializers.Serializer):
    status = serializers.ChoiceField(Status.choices)
    stage = serializers.CharField()
    progress = serializers.FloatField(help_text="Of this stage, from 0 to 1.")
    place = serializers.IntegerField(allow_null=True, help_text="In the queue, from 1.")
    seconds_left = serializers.IntegerField(allow_null=True, help_text="Of this stage.")
    no_worker = serializers.BooleanField(help_text="It is unfinished, and no worker is running.")
    error = serializers.CharField(allow_blank=True)

    def to_representation(self, job: Job) -> dict[str, Any]:
        return vars(self.context.setdefault("queue_state", QueueState()).of(job))
