"""Telling users what went wrong, without the server's own paths."""

import errno
import re
import sys
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from posefold.errors import InputError

OWN_FAULT = "Posefold met a fault of its own. The server's log has the details."


class TooLarge(InputError):
    def __init__(self, most_bytes: int) -> None:
        super().__init__(f"This request can have a body of {_size(most_bytes)} at most. Send less at a time.")


class Stalled(InputError):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"Nothing more of the request arrived for {seconds} s. Send it again.")


_STATUSES = {TooLarge: 413, RequestDataTooBig: 413, Stalled: 408}


def explain(error: Exception) -> str | None:
    """A message that a user can act on, or None if the fault is the program's."""
    if _is_full_disk(error):
        return "The server's disk is full. Delete something and empty the bin, or free some space, then try again."
    if isinstance(error, TooManyFilesSent):
        return f"One request takes up to {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files. Choose fewer."
    if isinstance(error, TooManyFieldsSent):
        return f"One request takes up to {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields. Send fewer."
    if isinstance(error, RequestDataTooBig):
        return f"One request takes up to {_size(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)} besides its files. Send less."
    if isinstance(error, DisallowedHost):
        return "The server does not answer to this name. Add it to POSEFOLD_ALLOWED_HOSTS there."
    if not isinstance(error, InputError):
        return None
    stored = re.escape(str(settings.DATA_DIR)) + r"[/\\]\w+[/\\][\w-]+(?:[/\\]input)?"
    return re.sub(stored, "The sequence", re.sub(stored + r"[/\\](?!input\b)", "", str(error)))


def _size(count: int) -> str:
    return f"{count / 2**20:g} MB" if count >= 2**20 else f"{count / 2**10:g} kB"


def _is_full_disk(error: Exception) -> bool:
    if isinstance(error, OperationalError):
        cause: Any = error.__cause__
        return getattr(cause, "sqlite_errorname", "") == "SQLITE_FULL" or getattr(cause, "sqlstate", "") == "53100"
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def refusal(request: HttpRequest, status: int, detail: str, *, title: str = "That did not work") -> HttpResponse:
    """JSON for the API, and else a page."""
    if is_api(request):
        return JsonResponse({"detail": detail}, status=status)
    # After a fault of ours the menus may fail too, so that page goes without them.
    page = render_to_string("problem.html", {"title": title, "detail": detail}, None if status == 500 else request)
    return HttpResponse(page, status=status)


def answer_to(request: HttpRequest, error: BaseException | None) -> HttpResponse:
    if isinstance(error, Exception) and (message := explain(error)):
        return refusal(request, 507 if _is_full_disk(error) else _STATUSES.get(type(error), 400), message)
    return refusal(request, 500, OWN_FAULT)


def handler400(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django's hook for requests that it will not read."""
    if explain(exception):
        return answer_to(request, exception)
    return refusal(request, 400, "The request is malformed. Check its address, its headers and its body.")


def handler500(request: HttpRequest) -> HttpResponse:
    """Django's hook for every other error."""
    return answer_to(request, sys.exception())


class ExplainMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return answer_to(request, error) if explain(error) else None


class JsonRefusalsMiddleware(MiddlewareMixin):
    """Under /api/, what Django and other packages refuse with a page, or with no body, is refused with JSON."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if is_api(request) and response.status_code >= 400 and response.get("Content-Type") != "application/json":
            response.content = refusal(request, response.status_code, f"{response.reason_phrase}.").content
            response["Content-Type"], response["Content-Length"] = "application/json", len(response.content)
        return response
