"""Resumable uploads by tus 1.0.0, with its creation, creation-with-upload and termination extensions."""

import io
from base64 import b64decode
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from posefold.errors import InputError
from posefold_web.datasets import receiving
from posefold_web.datasets.models import Sequence, Upload
from posefold_web.teams.rest import TeamField, TeamViewSet

_VERSION = "1.0.0"
_LONGEST_METADATA = 8192
_CHUNK_TYPE = "application/offset+octet-stream"
_CHUNK = {_CHUNK_TYPE: OpenApiTypes.BINARY}


class TusMiddleware(MiddlewareMixin):
    """Outside the view, since refusals by other middleware need the headers too."""

    def process_request(self, request: HttpRequest) -> None:
        # Only a POST, which is checked as any change is; a link must not be able to delete.
        if _is_tus(request) and request.method == "POST":
            request.method = request.headers.get("X-HTTP-Method-Override", "POST").upper()

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if _is_tus(request):
            response["Tus-Resumable"] = response["Tus-Version"] = _VERSION
            response["Cache-Control"] = "no-store"
        return response


def _is_tus(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/v1/uploads/")


class _Refusal(exceptions.APIException):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status_code = status


class _Unread(parsers.BaseParser):
    """The CSRF check looks for a form in the body, and must leave a chunk as it is."""

    media_type = _CHUNK_TYPE

    def parse(self, *_: Any) -> dict[str, Any]:
        return {}


class UploadSerializer(serializers.ModelSerializer):
    offset = serializers.IntegerField(read_only=True)

    class Meta:
        model = Upload
        fields = ["id", "path", "length", "offset"]


class _Destination(serializers.Serializer):
    sequence = TeamField(queryset=Sequence.objects.all())
    path = serializers.CharField(trim_whitespace=False)


def _header(name: str, kind: type, description: str) -> OpenApiParameter:
    return OpenApiParameter(name, kind, OpenApiParameter.HEADER, required=True, description=description)


_RESUMABLE = _header("Tus-Resumable", str, _VERSION)


class UploadViewSet(TeamViewSet):
    queryset, serializer_class = Upload.objects.select_related("sequence"), UploadSerializer
    lookup_value_converter, parser_classes = "uuid", [_Unread]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if "pk" in kwargs:
            self.upload: Upload = self.get_object()
        if request.method not in ("OPTIONS", "GET") and request.headers.get("Tus-Resumable") != _VERSION:
            raise _Refusal(412, f"Send the header Tus-Resumable: {_VERSION}.")

    def options(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        extensions = "creation,creation-with-upload,termination"
        return Response(status=204, headers={"Tus-Extension": extensions, "Tus-Max-Size": receiving.LARGEST_FILE_BYTES})

    @extend_schema(
        request=_CHUNK,
        responses={201: None},
        parameters=[
            _RESUMABLE,
            _header("Upload-Length", int, "In bytes."),
            _header("Upload-Metadata", str, "`sequence ID,path PATH`, each value in Base64."),
        ],
    )
    def create(self, request: Request) -> Response:
        """Begin one of a sequence's files. `Location` is where to send it."""
        length = _number(request, "Upload-Length")
        metadata = request.headers.get("Upload-Metadata", "")
        destination = _Destination(data=_destination(metadata), context={"request": request})
        destination.is_valid(raise_exception=True)
        if length > receiving.LARGEST_FILE_BYTES:
            raise _Refusal(413, f"A file can have {receiving.LARGEST_FILE_BYTES // 2**30} GB. Cut the recording.")
        upload = receiving.begin(**destination.validated_data, length=length, metadata=metadata)
        if request.content_type == _CHUNK_TYPE:
            _append(request, upload, 0)
        headers = {"Location": reverse("api-upload-detail", args=[upload.pk]), "Upload-Offset": upload.offset}
        return Response(status=201, headers=headers)

    def retrieve(self, request: Request, pk: str) -> Response:
        """How much has arrived. HEAD gives it as `Upload-Offset`."""
        upload = self.upload
        headers = {"Upload-Offset": str(upload.offset), "Upload-Length": str(upload.length)}
        headers |= {"Upload-Metadata": upload.metadata} if upload.metadata else {}
        return Response(UploadSerializer(upload).data, headers=headers)

    @extend_schema(
        request=_CHUNK, responses={204: None}, parameters=[_RESUMABLE, _header("Upload-Offset", int, "In bytes.")]
    )
    def partial_update(self, request: Request, pk: str) -> Response:
        """Send the next bytes. A request that is cut is lost whole, so send about 8 MB at a time."""
        if request.content_type != _CHUNK_TYPE:
            raise _Refusal(415, f"Send the bytes as {_CHUNK_TYPE}.")
        offset = self.headers["Upload-Offset"] = self.upload.offset
        if _number(request, "Upload-Offset") != offset:
            raise _Refusal(409, f"The server has {offset} bytes of this file. Go on from there.")
        _append(request, self.upload, offset)
        self.headers["Upload-Offset"] = self.upload.offset
        return Response(status=204)

    @extend_schema(parameters=[_RESUMABLE])
    def destroy(self, request: Request, pk: str) -> Response:
        receiving.require_open(self.upload.sequence)
        receiving.discard(self.upload)
        return Response(status=204)


def _append(request: Request, upload: Upload, offset: int) -> None:
    if offset + int(request.headers.get("Content-Length") or 0) > upload.length:
        raise _Refusal(400, f"That is more than the {upload.length} bytes that were announced.")
    receiving.append(upload, offset, request.stream or io.BytesIO())


def _number(request: Request, header: str) -> int:
    text = request.headers.get(header, "")
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise InputError(f"The header {header} needs a number of bytes.")
    return int(text)


def _destination(metadata: str) -> dict[str, str]:
    """A client's other keys may hold any bytes."""
    if len(metadata) > _LONGEST_METADATA or not (metadata.isascii() and metadata.isprintable()):
        raise InputError(f"The header Upload-Metadata can have {_LONGEST_METADATA} characters of ASCII.")
    pairs = (pair.strip().partition(" ") for pair in metadata.split(","))
    try:
        return {key: b64decode(value, validate=True).decode() for key, _, value in pairs if key in ("sequence", "path")}
    except ValueError as error:
        raise InputError("The header Upload-Metadata needs its values as UTF-8 text in Base64.") from error
