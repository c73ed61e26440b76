import csv
import io
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import parsers, serializers, views
from rest_framework.request import Request
from rest_framework.response import Response

from posefold.errors import InputError
from posefold.formats.run_folder import JOINTS_FILE
from posefold_web.actions.api import ActionSerializer
from posefold_web.annotations import editing, kinds
from posefold_web.annotations.models import Revision
from posefold_web.annotations.retiming import as_in
from posefold_web.datasets.models import Sequence
from posefold_web.datasets.versions import asked_for
from posefold_web.runs.api import RunDetailSerializer
from posefold_web.runs.models import Run
from posefold_web.runs.starting import start_retrack
from posefold_web.teams.rest import validated

_HISTORY_PAGE = 100


class RevisionSerializer(serializers.ModelSerializer):
    author = serializers.StringRelatedField(allow_null=True)

    class Meta:
        model = Revision
        fields = ["id", "key", "kind", "data", "author", "created"]

    def to_representation(self, revision: Revision) -> dict[str, Any]:
        shown: dict[str, Any] = super().to_representation(revision)
        inputs = self.context["inputs"]
        shown["data"] = as_in(inputs, revision.sequence, revision.kind, revision.data)
        if self.context["pixels"] == "proxy":
            shown["data"] = kinds.moved(inputs, shown["data"], to_proxy=True)
        return shown


class _Query(serializers.Serializer):
    pixels = serializers.ChoiceField(
        ["footage", "proxy"], default="footage", help_text="Points are in the footage's own pixels, or in its proxy's."
    )
    version = serializers.IntegerField(
        required=False, help_text="Frames and points are those of this `rig_version`, and not of the present one."
    )


class _Since(_Query):
    since = serializers.IntegerField(
        default=0, min_value=0, max_value=2**62, help_text="Only what changed after this revision, with any removals."
    )


class _Before(_Query):
    before = serializers.IntegerField(default=2**62, min_value=0, max_value=2**62, help_text="A revision's id.")


class EditSerializer(serializers.Serializer):
    key = serializers.CharField(
        max_length=200, help_text="Your own; for a pin, `pin:FRAME:JOINT:CAMERA`, or `pin2:…` for identity 2."
    )
    kind = serializers.ChoiceField(list(kinds.KINDS))
    data = serializers.JSONField(allow_null=True, help_text="Null removes it.")
    base = serializers.IntegerField(default=0, help_text="The id of its revision that you last saw.")
    mark = serializers.CharField(
        default="", max_length=64, help_text="A request that repeats one's mark is not made again."
    )


def _sequence(request: Request, pk: str) -> Sequence:
    sequence = get_object_or_404(Sequence.of(request.team), pk=pk)
    if not sequence.saved:
        raise InputError("This sequence is not saved yet. Finish its upload first.")
    return sequence


def _asked(request: Request, pk: str, query: type[_Query]) -> tuple[Sequence, dict[str, Any]]:
    sequence = _sequence(request, pk)
    return sequence, validated(query, request.query_params.dict()) | {"inputs": asked_for(sequence, request)}


class AnnotationsView(views.APIView):
    @extend_schema(parameters=[_Since], responses=RevisionSerializer(many=True))
    def get(self, request: Request, pk: str) -> Response:
        """Each annotation's latest revision."""
        sequence, query = _asked(request, pk, _Since)
        latest = sequence.revisions.filter(is_latest=True, pk__gt=query["since"]).select_related("author")
        return Response(RevisionSerializer(latest, many=True, context=query).data)

    @extend_schema(
        parameters=[_Query], request=EditSerializer, responses={200: RevisionSerializer, 409: RevisionSerializer}
    )
    def post(self, request: Request, pk: str) -> Response:
        """Add, change or remove one. If it has changed since your `base`, 409 gives the revision that you missed."""
        sequence, query = _asked(request, pk, _Query)
        edit = validated(EditSerializer, request.data)
        if not query["inputs"].has_the_frames_of(sequence):
            raise InputError("The sequence's videos, offsets or rate have changed. Mark this on a run of the new ones.")
        if edit["data"] is not None:
            data = kinds.checked(sequence, edit["key"], edit["kind"], edit["data"])
            edit["data"] = kinds.moved(query["inputs"], data, to_proxy=False) if query["pixels"] == "proxy" else data
        try:
            return Response(RevisionSerializer(editing.edit(sequence, request.user, **edit), context=query).data)
        except editing.Conflict as conflict:
            return Response(RevisionSerializer(conflict.latest, context=query).data, status=409)


class HistoryView(views.APIView):
    @extend_schema(parameters=[_Before], responses=RevisionSerializer(many=True))
    def get(self, request: Request, pk: str) -> Response:
        """The last hundred edits, latest first."""
        sequence, query = _asked(request, pk, _Before)
        earlier = sequence.revisions.filter(pk__lt=query["before"]).select_related("author").order_by("-pk")
        return Response(RevisionSerializer(earlier[:_HISTORY_PAGE], many=True, context=query).data)


class _File(serializers.Serializer):
    file = serializers.FileField()


class FileView(views.APIView):
    parser_classes = [parsers.MultiPartParser]

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: str) -> JsonResponse:
        """Export the annotations."""
        headers = {"Content-Disposition": 'attachment; filename="annotations.json"'}
        return JsonResponse(editing.exported(_sequence(request, pk)), headers=headers, json_dumps_params={"indent": 1})

    @extend_schema(
        request=_File,
        responses=inline_serializer("Imported", {name: serializers.IntegerField() for name in ("added", "differing")}),
    )
    def post(self, request: Request, pk: str) -> Response:
        """Import some. Those that the sequence has already stay as they are, even if they are `differing`."""
        return Response(
            editing.import_file(_sequence(request, pk), request.user, validated(_File, request.data)["file"])
        )


class RetrackView(views.APIView):
    @extend_schema(request=None, responses={201: RunDetailSerializer})
    def post(self, request: Request, pk: str) -> Response:
        """Start a child run that honours this person's pins, marks and swaps, and the ignored regions.

        It is the main person's run, and has the other people as they were.
        """
        parent = get_object_or_404(Run.of(request.team), pk=pk)
        corrections = [{"kind": kind, **data} for kind, data in _marks_on(parent, "pin", "person", "ignore", "swap")]
        child = start_retrack(parent, request.user, corrections)
        return Response(RunDetailSerializer(child, context={"request": request}).data, status=201)


class _Lesson(serializers.Serializer):
    label = serializers.CharField(help_text="The ranges with this label are used.")
    name = serializers.CharField(required=False, allow_blank=True, help_text="The action's; by default the label.")
    kind = serializers.ChoiceField(["auto", "cyclic", "one-off"], default="auto")


class TrainView(views.APIView):
    @extend_schema(request=_Lesson, responses={201: ActionSerializer})
    def post(self, request: Request, pk: str) -> Response:
        """Train an action from this run's poses in labelled ranges."""
        run = get_object_or_404(Run.of(request.team), pk=pk)
        lesson = validated(_Lesson, request.data)
        if not run.files or run.is_torus:
            raise InputError("An action is trained from a finished run that has measured the joints.")
        name, table = lesson.get("name") or lesson["label"], io.StringIO()
        rows = [[*span, name] for span in _ranges(run, lesson["label"])]
        if not rows:
            raise InputError(f"No range of this run is labelled {lesson['label']}. Label one first.")
        csv.writer(table).writerows([["start_frame", "end_frame", "action"], *rows])
        motion = SimpleUploadedFile(JOINTS_FILE, (run.result_folder / JOINTS_FILE).read_bytes())
        given = {"name": name, "kind": lesson["kind"], "motions": [motion]}
        action = ActionSerializer(
            data=given | {"labels": SimpleUploadedFile("labels.csv", table.getvalue().encode())},
            context={"request": request},
        )
        action.is_valid(raise_exception=True)
        action.save()
        return Response(action.data, status=201)


def _ranges(run: Run, label: str) -> list[tuple[int, int]]:
    """First and last frames, within the run's."""
    last_frame = run.first_frame + run.frame_count - 1
    labels = [data for _, data in _marks_on(run, "label")]
    ranges = [(max(d["first"], run.first_frame), min(d["last"], last_frame)) for d in labels if d["action"] == label]
    return [(first, last) for first, last in ranges if first < last]


def _marks_on(run: Run, *wanted: str) -> list[tuple[str, dict[str, Any]]]:
    """The kind and the data of each that applies to its person, on the run's own frames."""
    current = Revision.current(run.sequence).filter(kind__in=wanted).values_list("kind", "data")
    moved = [(kind, as_in(run.inputs, run.sequence, kind, data)) for kind, data in current]
    return [(kind, data) for kind, data in moved if data and kinds.is_about(run, kind, data)]
