"""Telling users what went wrong, without the server's own paths."""

import errno
import re
from typing import Any

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from posefold.errors import InputError


def explain(error: Exception) -> str | None:
    """A message that a user can act on, or None if the fault is the program's."""
    if _is_full_disk(error):
        return "The server's disk is full. Empty the bin or free some space, then try again."
    if isinstance(error, TooManyFilesSent):
        return f"One request takes up to {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files. Choose fewer."
    if not isinstance(error, InputError):
        return None
    stored = re.escape(str(settings.DATA_DIR)) + r"[/\\]\w+[/\\][\w-]+(?:[/\\]input)?"
    return re.sub(stored, "The sequence", re.sub(stored + r"[/\\](?!input\b)", "", str(error)))


def _is_full_disk(error: Exception) -> bool:
    if isinstance(error, OperationalError):
        cause: Any = error.__cause__
        return getattr(cause, "sqlite_errorname", "") == "SQLITE_FULL" or getattr(cause, "sqlstate", "") == "53100"
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


class ExplainMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        message, status = explain(error), 507 if _is_full_disk(error) else 400
        if message is None:
            return None
        if request.path_info.startswith("/api/"):
            return JsonResponse({"detail": message}, status=status)
        return render(request, "problem.html", {"title": "That did not work", "detail": message}, status=status)
