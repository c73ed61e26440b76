"""Deciding from a request's headers alone whether its body is wanted, and how large it may be."""

from typing import Any

from django.conf import settings
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.http import HttpRequest, HttpResponse
from django.urls import resolve
from django.utils.deprecation import MiddlewareMixin

from posefold_web.data_folder import check_space
from posefold_web.errors import TooLarge, answer_to
from posefold_web.teams.access import least_role, turn_away
from posefold_web.teams.models import Role

# An upload's usual chunk stays in memory. A larger body waits on the data folder's disk.
IN_MEMORY_BYTES = 9 * 2**20
_MOST_FILE_BYTES = 600 * 2**20
_FILE_TYPES = ("multipart/form-data", "application/offset+octet-stream")
# For whatever takes less than an editor, such as logging in.
_MOST_FORM_BYTES = 64 * 2**10


class Continue(HttpResponse):
    """Tells the gateway to take in the body, and then to pass the request on again, whole."""

    WANTED = "posefold.headers_only"  # the gateway's mark in the META of a request whose body is still to come
    status_code = 100

    def __init__(self, most_bytes: int) -> None:
        super().__init__()
        self.most_bytes = most_bytes

    def withdrawn_for(self, refusal: HttpResponse) -> HttpResponse:
        """The refusal, with the headers that the middleware has given this."""
        refusal["Content-Length"] = len(refusal.content)
        for name, value in self.items():
            refusal.setdefault(name, value)
        return refusal


class BodyMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if not has_body(request):
            return None
        least = least_role(request, resolve(request.path_info).func)
        if refusal := turn_away(request, least):
            return refusal
        length, most_bytes = _length(request), _most_bytes(request, least)
        if length > most_bytes:
            return answer_to(request, TooLarge(most_bytes))
        if not request.META.get(Continue.WANTED):
            return None
        if length > IN_MEMORY_BYTES:
            try:
                check_space(2 * length)  # for the body, and for the files that are copied out of it
            except OSError as error:
                return answer_to(request, error)
        return Continue(most_bytes)


class SpaceCheckingUploadHandler(TemporaryFileUploadHandler):
    """Other requests may have taken the room that there was when this one began."""

    def receive_data_chunk(self, raw_data: bytes, start: int) -> Any:
        check_space(len(raw_data))
        return super().receive_data_chunk(raw_data, start)


def has_body(request: HttpRequest) -> bool:
    return _length(request) > 0 or "Transfer-Encoding" in request.headers


def _length(request: HttpRequest) -> int:
    return int(request.META.get("CONTENT_LENGTH") or 0)


def _most_bytes(request: HttpRequest, least: str) -> int:
    if least not in (Role.EDITOR, Role.OWNER):
        return _MOST_FORM_BYTES
    return _MOST_FILE_BYTES if request.content_type in _FILE_TYPES else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
