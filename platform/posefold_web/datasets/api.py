from typing import Any

import django_filters
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from posefold.errors import InputError
from posefold.formats.layout import KINDS
from posefold.trackers.method import DEFAULT_METHOD, GROUND, make_method
from posefold_web.datasets import archives, pairing, receiving, saving, versions
from posefold_web.datasets.models import LAYER_FRAMES, Calibration, Dataset, Named, Sequence, Subject
from posefold_web.datasets.tus import UploadSerializer
from posefold_web.jobs.api import JobSerializer
from posefold_web.jobs.models import UNFINISHED, Job, Priority, Status
from posefold_web.jobs.queue import enqueue
from posefold_web.media import serve_file
from posefold_web.teams.editing import EditableSerializer
from posefold_web.teams.rest import TeamField, TeamViewSet


class _NamedSerializer(EditableSerializer):
    def validate_name(self, name: str) -> str:
        if self.Meta.model.of(self.team).filter(name=name).exclude(pk=self.instance and self.instance.pk).exists():
            raise serializers.ValidationError(f"The name {name} is taken. Choose another.")
        return name

    def create(self, validated_data: dict[str, Any]) -> Named:
        return super().create({**validated_data, "team": self.team})


class DatasetSerializer(_NamedSerializer):
    class Meta:
        model = Dataset
        fields = ["id", "name"]


class DatasetViewSet(TeamViewSet, viewsets.ModelViewSet):
    queryset, serializer_class, filterset_fields = Dataset.objects.all(), DatasetSerializer, {"name": ["icontains"]}


class SubjectSerializer(_NamedSerializer):
    class Meta:
        model = Subject
        fields = ["id", "name", "height_mm", "body"]

    def update(self, instance: Subject, validated_data: dict[str, Any]) -> Subject:
        if validated_data.get("height_mm", instance.height_mm) != instance.height_mm:
            validated_data["body"] = None  # they have grown, or it was fitted from a wrong guess
        return super().update(instance, validated_data)


class SubjectViewSet(TeamViewSet, viewsets.ModelViewSet):
    queryset, serializer_class = Subject.objects.all(), SubjectSerializer

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="forget-body")
    def forget_body(self, request: Request, pk: int) -> Response:
        """The next run of `auto` fits it afresh."""
        subject = self.get_object()
        subject.body = None
        subject.save(update_fields=["body"])
        return Response(self.get_serializer(subject).data)


class CalibrationSerializer(EditableSerializer):
    class Meta:
        model = Calibration
        read_only_fields = ["camera_names", "toml", "found_from", "height_mm"]
        fields = ["id", "name", "up", "floor_mm", *read_only_fields]

    up = serializers.ListField(
        child=serializers.FloatField(), allow_null=True, required=False, help_text="The vertical for its runs."
    )

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        make_method(DEFAULT_METHOD, {name: given[name] for name in GROUND if name in given})
        return given


class CalibrationViewSet(TeamViewSet, viewsets.ReadOnlyModelViewSet, mixins.UpdateModelMixin, mixins.DestroyModelMixin):
    """A calibration is kept when the first sequence with it is saved."""

    queryset, serializer_class = Calibration.objects.all(), CalibrationSerializer

    def perform_destroy(self, instance: Any) -> None:
        if user := instance.sequences.first():
            raise InputError(f"The sequence {user} has this calibration. Delete that first, and empty the bin.")
        instance.move_to_bin()

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"], url_path="forget-ground")
    def forget_ground(self, request: Request, pk: int) -> Response:
        """Later runs find the vertical and the floor for themselves."""
        Calibration.objects.filter(pk=self.get_object().pk).update(up=None, floor_mm=None)
        return Response(status=204)

    @extend_schema(responses={(200, "application/toml"): OpenApiTypes.STR})
    @action(detail=True)
    def file(self, request: Request, pk: int) -> HttpResponse:
        headers = {"Content-Disposition": 'attachment; filename="calibration.toml"'}
        return HttpResponse(self.get_object().toml, content_type="application/toml", headers=headers)


class SequenceSerializer(EditableSerializer):
    dataset = serializers.CharField(max_length=100, help_text="A name; the dataset is created if it is new.")
    subject = serializers.CharField(
        max_length=100, required=False, allow_null=True, allow_blank=True, help_text="A name, likewise."
    )
    page = serializers.CharField(source="get_absolute_url", read_only=True)
    saved = serializers.BooleanField(read_only=True)
    job = JobSerializer(read_only=True, allow_null=True, help_text="Unpacking it, or preparing its videos.")

    class Meta:
        model = Sequence
        read_only_fields = [
            "calibration",
            "camera_names",
            "synthetic",
            "fps",
            "frame_count",
            "offsets_s",
            "rig_version",
            "has_reference",
            "reference_run",
            "notices",
            "warnings",
        ]
        fields = [
            "id",
            "name",
            "dataset",
            "subject",
            "upload_key",
            "page",
            "created",
            "saved",
            "job",
            *read_only_fields,
        ]

    def create(self, validated_data: dict[str, Any]) -> Sequence:
        return super().create(self._with_objects(validated_data))

    def update(self, sequence: Sequence, validated_data: dict[str, Any]) -> Sequence:
        changes = self._with_objects(validated_data)
        if "subject" in changes:  # it is not of whom it seemed to be
            sequence.forget_its_body()
        return super().update(sequence, changes)

    def _with_objects(self, given: dict[str, Any]) -> dict[str, Any]:
        for field, model in (("dataset", Dataset), ("subject", Subject)):
            if field in given and (given[field] or "") == str(getattr(self.instance, field, None) or ""):
                del given[field]  # it stays, even if that one is in the bin
            elif field in given:
                name = given[field]
                given[field] = model.of(self.team).get_or_create(name=name, team=self.team)[0] if name else None
        return given


class SequenceFilter(django_filters.FilterSet):
    search = django_filters.CharFilter(method="_search", help_text="Words in its name, its dataset's or its subject's.")
    dataset, subject = (
        django_filters.NumberFilter(min_value=0, max_value=2**62),
        django_filters.NumberFilter(min_value=0, max_value=2**62),
    )
    upload_key = django_filters.CharFilter()

    def _search(self, sequences: QuerySet[Sequence], _: str, text: str) -> QuerySet[Sequence]:
        for word in text.split()[:10]:
            sequences = sequences.filter(
                Q(name__icontains=word) | Q(dataset__name__icontains=word) | Q(subject__name__icontains=word)
            )
        return sequences


class CalibrationChoice(serializers.Serializer):
    calibration = TeamField(
        queryset=Calibration.objects.all(), required=False, allow_null=True, help_text="A kept one."
    )
    calibration_file = serializers.CharField(
        required=False, allow_blank=True, help_text="An uploaded one, or empty for none. By default, the upload's own."
    )


class FileChoice(serializers.Serializer):
    path = serializers.CharField(trim_whitespace=False)
    kind = serializers.ChoiceField(KINDS)
    camera = serializers.CharField(allow_blank=True, max_length=100, help_text="Empty to leave the file out.")


class ProposalSerializer(FileChoice):
    guessed = serializers.BooleanField()
    summary, problem = serializers.CharField(allow_blank=True), serializers.CharField(allow_blank=True)


class SavingSerializer(CalibrationChoice):
    files = FileChoice(many=True, required=False, help_text="By default, they are paired by name.")
    fps = serializers.FloatField(min_value=1, max_value=10_000, allow_null=True, required=False)
    offsets_s = serializers.DictField(child=serializers.FloatField(), required=False, help_text="By camera.")


class ReplacingSerializer(SavingSerializer):
    version = serializers.IntegerField(required=False, help_text="The `rig_version` that you last saw; else 409.")


class _Announced(serializers.Serializer):
    path = serializers.CharField(trim_whitespace=False)
    length = serializers.IntegerField(min_value=0)

    def validate(self, file: dict[str, Any]) -> dict[str, Any]:
        if file["length"] > receiving.LARGEST_FILE_BYTES:
            limit = receiving.LARGEST_FILE_BYTES // 2**30
            raise InputError(f"{file['path']}: is over the limit of {limit} GB for a file. Cut the recording.")
        return file


class _Announcement(serializers.Serializer):
    files = _Announced(many=True, max_length=1000)


class SequenceViewSet(TeamViewSet, viewsets.ModelViewSet):
    """To upload one: create it, send its files to `uploads`, `unpack` it if any is a zip, and `save` it."""

    queryset = Sequence.objects.select_related("dataset", "subject", "job")
    serializer_class, filterset_class, lookup_value_converter = SequenceSerializer, SequenceFilter, "uuid"

    @extend_schema(responses=UploadSerializer(many=True))
    @action(detail=True, pagination_class=None, filterset_class=None)
    def uploads(self, request: Request, pk: str) -> Response:
        """The files that have been begun, to go on with an upload that was cut."""
        return Response(UploadSerializer(self.get_object().uploads.all(), many=True).data)

    @extend_schema(request=_Announcement, responses={204: None})
    @uploads.mapping.post
    def announce(self, request: Request, pk: str) -> Response:
        """Begin up to 1,000 files at once. It cannot be saved until each has arrived, or has been left out."""
        sequence, files = self.get_object(), self.valid(_Announcement, request.data).validated_data["files"]
        receiving.announce(sequence, {file["path"]: file["length"] for file in files})
        return Response(status=204)

    @extend_schema(responses={204: None})
    @uploads.mapping.delete
    def leave_out(self, request: Request, pk: str) -> Response:
        """Leave out every file that has not arrived whole."""
        receiving.discard_unfinished(self.get_object())
        return Response(status=204)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    @transaction.atomic
    def unpack(self, request: Request, pk: str) -> Response:
        """Start a `job` that unpacks its zips, if it has any."""
        sequence = Sequence.locked(self.get_object().pk)
        if not (sequence.job and sequence.job.kind == "unpack" and sequence.job.unfinished):
            receiving.require_open(sequence)
            receiving.require_whole(sequence)
            if archives.waiting_zips(sequence):
                sequence.job = enqueue("unpack", sequence.pk, Priority.QUICK)
            elif sequence.is_draft:
                sequence.job = None
            sequence.save(update_fields=["job"])
        return Response(self.get_serializer(sequence).data)

    @extend_schema(parameters=[CalibrationChoice], responses=ProposalSerializer(many=True))
    @action(detail=True, pagination_class=None, filterset_class=None)
    def pairing(self, request: Request, pk: str) -> Response:
        """Which recording seems to go with which camera."""
        sequence, choice = self.get_object(), self.valid(CalibrationChoice, request.query_params.dict()).validated_data
        found = pairing.find_files(sequence)
        file = choice.get("calibration_file", None if choice else found.usual_calibration())
        rig = found.rig(choice.get("calibration", None if choice or file else sequence.calibration), file)
        return Response([vars(each) for each in pairing.propose(found, rig)])

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def prepare(self, request: Request, pk: str) -> Response:
        """Prepare its videos for the browser again, after that has failed."""
        sequence = self.get_object()
        if sequence.is_draft or sequence.job.status != Status.FAILED:
            raise InputError("This sequence's videos have not failed to be prepared.")
        sequence.job = enqueue(sequence.job.kind, sequence.pk, Priority.QUICK)
        sequence.save(update_fields=["job"])
        return Response(self.get_serializer(sequence).data)

    @extend_schema(responses={200: OpenApiTypes.ANY, 202: JobSerializer})
    @action(detail=True, url_path="layers/<int:chunk>")
    def layers(self, request: Request, pk: str, chunk: int) -> HttpResponseBase:
        """The silhouettes and the coloured hull of 16 frames. While they are being made, it answers 202."""
        inputs = versions.asked_for(self.get_object(), request)
        if chunk * LAYER_FRAMES >= inputs.shown_frames:
            raise Http404
        if inputs.layers_file(chunk).is_file():
            inputs.layers_file(chunk).parent.touch()
            return serve_file(request, inputs.layers_file(chunk), "application/json")
        jobs = Job.objects.filter(kind="layers", subject=inputs.pk, chunk=chunk)
        job = jobs.exclude(status=Status.DONE).first() or enqueue("layers", inputs.pk, Priority.QUICK, chunk=chunk)
        jobs.exclude(status__in=UNFINISHED).delete()  # so that a failure is told once, and then tried again
        if job.status == Status.FAILED:
            raise InputError(job.error)
        return Response(JobSerializer(job).data, status=202)

    @extend_schema(request=SavingSerializer)
    @action(detail=True, methods=["post"])
    def save(self, request: Request, pk: str) -> Response:
        """Check the files, and make it ready to track. After an error they stay, and can be mended."""
        sequence = self.get_object()
        receiving.require_open(sequence)
        receiving.require_whole(sequence)
        saving.save(sequence, **self.valid(SavingSerializer, request.data).validated_data)
        return Response(self.get_serializer(sequence).data | {"page": sequence.next_page})

    @extend_schema(request=ReplacingSerializer)
    @action(detail=True, methods=["post"])
    def replace(self, request: Request, pk: str) -> Response:
        """Change a saved one's calibration, files, offsets or rate. Its runs keep what they used.

        Files that have been uploaded since it was saved take the place of those of their names or cameras. A null
        `fps` goes back to the videos' own.
        """
        sequence, choices = self.get_object(), self.valid(ReplacingSerializer, request.data).validated_data
        versions.require_version(sequence, choices.pop("version", None))
        receiving.require_open(sequence)
        receiving.require_whole(sequence)
        saving.replace_inputs(sequence, **choices)
        return Response(self.get_serializer(sequence).data | {"page": sequence.next_page})
