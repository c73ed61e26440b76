import mimetypes
from typing import Any

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers, views, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from posefold.body.person import HEIGHT_RANGE_MM, Person
from posefold.errors import InputError
from posefold.export.files import SUFFIXES
from posefold.trackers.method import DEFAULT_METHOD, installed_methods, make_method
from posefold_web.datasets.api import SequenceSerializer
from posefold_web.datasets.models import Sequence, Subject
from posefold_web.jobs.api import JobSerializer
from posefold_web.jobs.models import Status
from posefold_web.media import serve_file
from posefold_web.runs import exporting, listing
from posefold_web.runs.bodies import keep_body, name_person
from posefold_web.runs.demo import add_demo
from posefold_web.runs.models import GAIT_FIELDS, IMPORTED, LARGEST_SEED, Experiment, Run, StartSource, Tag, cancel
from posefold_web.runs.people import motion_of, regrouping_of
from posefold_web.runs.reference import mark_as_reference, unmark
from posefold_web.runs.review_page import REVIEW_FILES
from posefold_web.runs.starting import RunRequest, start_edit, start_import, start_repeat, start_run
from posefold_web.runs.summary import summarise
from posefold_web.runs.sweeping import start_experiment
from posefold_web.spreadsheets import csv_response
from posefold_web.teams.editing import EditableSerializer
from posefold_web.teams.rest import TeamField, TeamSerializer, TeamViewSet

_LARGEST_FRAME = 2**31 - 1


class _Tags(serializers.ListField):
    def to_representation(self, tags: Any) -> list[str]:
        return [tag.name for tag in tags.all()]


class PersonSerializer(serializers.ModelSerializer):
    page = serializers.CharField(source="get_absolute_url")
    files = serializers.ListField(child=serializers.CharField())
    subject = serializers.StringRelatedField(allow_null=True)

    class Meta:
        model = Run
        fields = ["id", "person_number", "page", "files", "subject", "mean_error_mm"]


class RunSerializer(EditableSerializer):
    subject = serializers.CharField(
        required=False, allow_null=True, allow_blank=True, max_length=100, help_text="Who it is of, by name."
    )
    status = serializers.ChoiceField(Status.choices, read_only=True)
    job = JobSerializer(source="current_job", read_only=True)
    author = serializers.StringRelatedField(allow_null=True)
    page = serializers.CharField(source="get_absolute_url", read_only=True)
    files = serializers.ListField(child=serializers.CharField(), read_only=True)
    has_earlier_inputs = serializers.BooleanField(read_only=True, help_text="The sequence's have changed since.")
    tags = _Tags(child=serializers.CharField(max_length=40), max_length=20, required=False)

    class Meta:
        model = Run
        read_only_fields = [
            "sequence", "number", "lead", "person_number", "experiment", "source", "created",
            "method", "parameters", "actions", "cameras",
            "first_frame", "stop_frame", "seed", "start_source", "start_file_name", "rig_version", "mean_error_mm",
            "coverage_pct", "action_pct", "seconds", *GAIT_FIELDS,
        ]  # fmt: skip
        fields = ["id", "page", "author", "status", "job", "files", "notes", "tags", "subject", "has_earlier_inputs"]
        fields += read_only_fields

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if fixed := [name for name in self.initial_data if name not in ("notes", "tags", "subject", "base")]:
            raise serializers.ValidationError(
                {fixed[0]: "Only notes, tags and subject can change. Clone the run instead."}
            )
        if "subject" in attrs and not self.instance.files:
            raise serializers.ValidationError({"subject": "A person can be named once their run is done."})
        return attrs

    def reconcile(self, base: dict[str, Any]) -> None:
        """Tags never conflict: what a colleague has added or removed stays so."""
        if isinstance(seen := base.pop("tags", None), list) and "tags" in self.validated_data:
            seen_tags, given = set(map(str, seen)), set(self.validated_data["tags"])
            stored = set(self.instance.tags.values_list("name", flat=True))
            self.validated_data["tags"] = list(stored - (seen_tags - given) | (given - seen_tags))
        super().reconcile(base)

    def update(self, run: Run, validated_data: dict[str, Any]) -> Run:
        if "notes" in validated_data:
            run.notes = validated_data["notes"]
            run.save(update_fields=["notes"])
        if (name := validated_data.get("subject", str(run.subject or "")) or "") != str(run.subject or ""):
            name_person(run, Subject.of(self.team).get_or_create(name=name, team=self.team)[0] if name else None)
        if "tags" in validated_data:
            run.tags.all().delete()
            Tag.objects.bulk_create(Tag(run=run, name=name) for name in set(validated_data["tags"]))
        return run


class RunDetailSerializer(RunSerializer):
    has_preview = serializers.BooleanField(source="preview_file.is_file", read_only=True)
    people = PersonSerializer(many=True, read_only=True, help_text="With the parameter `people`; each is a run.")

    class Meta(RunSerializer.Meta):
        read_only_fields = [
            *RunSerializer.Meta.read_only_fields,
            "person",
            "corrections",
            "edit",
            "identities",
            "record",
        ]
        fields = [
            *RunSerializer.Meta.fields,
            "has_preview",
            "people",
            "person",
            "corrections",
            "edit",
            "identities",
            "record",
        ]


class ChangesSerializer(serializers.Serializer):
    """What is left out is as in the run that is cloned, or else the default."""

    method = serializers.CharField(required=False, help_text=f"By default {DEFAULT_METHOD}.")
    parameters = serializers.JSONField(required=False, help_text="An object; see `methods`.")
    actions = serializers.ListField(child=serializers.CharField(), required=False, max_length=100)
    action_files = serializers.ListField(child=serializers.FileField(), required=False, max_length=100)
    start_source = serializers.ChoiceField(StartSource.choices, required=False)
    start_file = serializers.FileField(required=False)
    cameras = serializers.ListField(child=serializers.CharField(), required=False, max_length=100)
    first_frame = serializers.IntegerField(min_value=0, max_value=_LARGEST_FRAME, required=False)
    stop_frame = serializers.IntegerField(min_value=1, max_value=_LARGEST_FRAME, required=False, allow_null=True)
    height_mm = serializers.FloatField(min_value=HEIGHT_RANGE_MM[0], max_value=HEIGHT_RANGE_MM[1], required=False)
    seed = serializers.IntegerField(min_value=0, max_value=LARGEST_SEED, required=False)

    def validate_parameters(self, parameters: Any) -> dict[str, Any]:
        if not isinstance(parameters, dict):
            raise serializers.ValidationError("Give an object, with a value for each parameter that you set.")
        return parameters

    def run_request(self, source: Run | None = None) -> RunRequest:
        given = self.validated_data
        before = source or Run(method=DEFAULT_METHOD, parameters={}, actions=[], start_source=StartSource.FOUND)
        method = given.get("method", before.method)
        same_method = method == before.method
        return RunRequest(
            make_method(method, (before.parameters if same_method else {}) | given.get("parameters", {})),
            given.get("actions", before.actions if same_method and "action_files" not in given else []),
            given.get("action_files", []),
            start_source=StartSource.FILE if "start_file" in given else given.get("start_source", before.start_source),
            start_file=given.get("start_file"),
            cameras=given.get("cameras", before.cameras),
            frames=slice(given.get("first_frame", before.first_frame), given.get("stop_frame", before.stop_frame)),
            seed=given.get("seed", before.seed),
            person=Person(given["height_mm"]) if "height_mm" in given else None,
            source=source,
        )


class CloneSerializer(ChangesSerializer):
    present_inputs = serializers.BooleanField(
        required=False, help_text="Use what the sequence has now, as any other change does too."
    )


class RegroupSerializer(serializers.Serializer):
    operation = serializers.ChoiceField(["exchange", "join", "drop"])
    other = serializers.IntegerField(required=False, help_text="The number of the person to exchange or join with.")
    frame = serializers.IntegerField(required=False, help_text="The first frame of an exchange.")

    def edit(self, run: Run) -> dict[str, Any]:
        given = self.validated_data
        wanted = {"exchange": ["other", "frame"], "join": ["other"], "drop": []}[given["operation"]]
        if missing := [name for name in wanted if name not in given]:
            raise serializers.ValidationError({missing[0]: "This field is required."})
        return {"kind": given["operation"], "person": run.person_number} | {name: given[name] for name in wanted}


class NewRunSerializer(ChangesSerializer):
    sequence = TeamField(queryset=Sequence.objects.all())


class ImportSerializer(serializers.Serializer):
    sequence = TeamField(queryset=Sequence.objects.all())
    file = serializers.FileField(help_text="Motion in the calibration's axes, from the sequence's first frame.")
    tracker = serializers.CharField(max_length=50, default="", allow_blank=True, help_text="What made it.")
    markers = serializers.FileField(required=False, help_text="A markers.toml, which names the joints' markers.")


class RunViewSet(TeamViewSet, viewsets.ReadOnlyModelViewSet, mixins.UpdateModelMixin, mixins.DestroyModelMixin):
    queryset, filterset_class, lookup_value_converter = (
        listing.for_listing(Run.objects.all()),
        listing.RunFilter,
        "uuid",
    )

    def filter_queryset(self, runs: Any) -> Any:
        return runs if self.detail else super().filter_queryset(runs)  # which leaves out further people

    def get_serializer_class(self) -> type[RunSerializer]:
        return RunSerializer if self.action == "list" else RunDetailSerializer

    @extend_schema(request=NewRunSerializer)
    def create(self, request: Request) -> Response:
        given = self.valid(NewRunSerializer, request.data)
        return self._created(start_run(given.validated_data["sequence"], request.user, given.run_request()))

    @extend_schema(request=CloneSerializer, responses={201: RunDetailSerializer})
    @action(detail=True, methods=["post"])
    def clone(self, request: Request, pk: str) -> Response:
        """Start it again, with any changes. Without changes it is repeated, on the very inputs that it used."""
        source, given = self.get_object().main, self.valid(CloneSerializer, request.data)
        changes = {name: value for name, value in given.validated_data.items() if value or name != "present_inputs"}
        if not changes or source.method == IMPORTED:
            return self._created(start_repeat(source, request.user))
        if source.is_corrected:
            raise InputError("A corrected run can only be repeated as it is. Clone its parent instead.")
        return self._created(start_run(source.sequence, request.user, given.run_request(source)))

    @extend_schema(request=RegroupSerializer, responses={201: RunDetailSerializer})
    @action(detail=True, methods=["post"])
    def regroup(self, request: Request, pk: str) -> Response:
        """Start a child run in which this person is exchanged with another from a frame on, joined, or dropped."""
        run = self.get_object()
        edit = self.valid(RegroupSerializer, request.data).edit(run)
        if not run.has_company:
            raise InputError("That takes a finished run of several people. Track with the parameter people first.")
        regrouping_of(edit, [motion_of(each) for each in run.people])  # what cannot be done is refused now
        return self._created(start_edit(run.main, request.user, edit))

    def perform_destroy(self, instance: Any) -> None:
        instance.main.move_to_bin()

    @extend_schema(request=ImportSerializer, responses={201: RunDetailSerializer})
    @action(detail=False, methods=["post"], url_path="import", url_name="import")
    def import_motion(self, request: Request) -> Response:
        """Another tracker's result, to compare like any other."""
        return self._created(
            start_import(author=request.user, **self.valid(ImportSerializer, request.data).validated_data)
        )

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        cancel(Run.objects.filter(pk=self.get_object().pk))
        return self.retrieve(request)

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"], url_path="keep-body")
    def keep_body(self, request: Request, pk: str) -> Response:
        """Make this run's fitted body that of its subject."""
        keep_body(self.get_object())
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post", "delete"])
    def reference(self, request: Request, pk: str) -> Response:
        """Make this run's poses the sequence's reference, or undo that. All its runs are scored again."""
        run = self.get_object()
        if request.method == "POST":
            mark_as_reference(run)
        else:
            unmark(run.sequence, run.pk)
        return Response(status=204)

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True, url_path="files/<str:name>")
    def file(self, request: Request, pk: str, name: str) -> HttpResponseBase:
        """One of its `files`, `gait.json`, or `evaluation.json` if it has a `mean_error_mm`.

        A re-track that `has_preview` has its new poses in `preview.json`, until it is done.
        """
        run = self.get_object()
        if name == run.preview_file.name:
            return serve_file(request, run.preview_file, "application/json")
        if not run.files or name not in (*run.files, *REVIEW_FILES):
            raise Http404
        content_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
        return serve_file(
            request, (run.result_folder if name in run.files else run.review_folder) / name, content_type, download=True
        )

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True, url_path="export/<str:kind>")
    def export(self, request: Request, pk: str, kind: str) -> HttpResponseBase:
        """As `opensim`, `c3d`, `bvh` or `csv`; or the `video`, once `overlay` has made it."""
        run = self.get_object()
        if not run.files or kind not in SUFFIXES or (kind == "video" and not run.overlay_file.is_file()):
            raise Http404
        return exporting.export_response(run, kind)

    @extend_schema(request=None, responses=JobSerializer)
    @action(detail=True, methods=["post"])
    def overlay(self, request: Request, pk: str) -> Response:
        """Make the video with the skeleton. Asking again gives the same job."""
        if not (run := self.get_object()).files:
            raise InputError("Only a finished run can be exported.")
        return Response(JobSerializer(exporting.start_overlay(run)).data)

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR}, filters=True)
    @action(detail=False)
    def table(self, request: Request) -> HttpResponse:
        """All that the filters leave, as CSV."""
        return csv_response("runs.csv", listing.csv_rows(self.filter_queryset(self.get_queryset()).iterator(500)))

    def _created(self, run: Run) -> Response:
        return Response(self.get_serializer(run).data, status=201)


class ExperimentSerializer(TeamSerializer):
    methods = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=50)
    sweep = serializers.DictField(
        child=serializers.ListField(child=serializers.JSONField(), min_length=1),
        default=dict,
        help_text="The values to try for each parameter, or for `seed`.",
    )
    actions = serializers.ListField(child=serializers.CharField(), default=list, write_only=True, max_length=100)
    start_source = serializers.ChoiceField(["found", "reference"], default="found", write_only=True)
    author = serializers.StringRelatedField(allow_null=True)
    page = serializers.CharField(source="get_absolute_url", read_only=True)

    class Meta:
        model = Experiment
        read_only_fields = ["skipped"]
        fields = ["id", "name", "dataset", "methods", "sweep", "actions", "start_source", "author", "created", "page"]
        fields += read_only_fields

    def create(self, validated_data: dict[str, Any]) -> Experiment:
        options = {name: validated_data.pop(name) for name in ("actions", "start_source")}
        experiment = Experiment(author=self.context["request"].user, **validated_data)
        start_experiment(experiment, **options)
        return experiment


class ExperimentViewSet(TeamViewSet, viewsets.ReadOnlyModelViewSet, mixins.CreateModelMixin, mixins.DestroyModelMixin):
    """Its runs are at `runs/?experiment=ID`."""

    queryset, serializer_class = Experiment.objects.select_related("author"), ExperimentSerializer
    lookup_value_converter = "uuid"

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        cancel(self.get_object().runs.all())
        return self.retrieve(request)

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    @action(detail=True)
    def summary(self, request: Request, pk: str) -> HttpResponse:
        """Each method and setting over the dataset, as CSV."""
        return csv_response("experiment.csv", [row.as_csv() for row in summarise(self.get_object())])


class ReferenceView(views.APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: str) -> Response:
        """Stop measuring against the run that was marked last, wherever that is now."""
        sequence = get_object_or_404(Sequence.of(request.team), pk=pk)
        unmark(sequence, sequence.reference_run)
        return Response(status=204)


class SampleView(views.APIView):
    @extend_schema(request=None, responses=SequenceSerializer)
    def post(self, request: Request) -> Response:
        """Fetch Pose2Sim's real sample, 51 MB, from PyPI into the dataset Demo, and track it."""
        return Response(SequenceSerializer(add_demo(request.team, "real"), context={"request": request}).data)


class MethodViewSet(viewsets.ViewSet):
    @extend_schema(
        responses=inline_serializer(
            "Method",
            {
                "name": serializers.CharField(),
                "summary": serializers.CharField(),
                "parameters": serializers.JSONField(),
            },
            many=True,
        )
    )
    def list(self, request: Request) -> Response:
        """The installed methods, each with a JSON Schema of its parameters."""
        return Response([
            {"name": name, "summary": method.summary(), "parameters": method.model_json_schema()["properties"]}
            for name, method in installed_methods().items()
        ])  # fmt: skip
