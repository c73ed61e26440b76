"""Telling users what went wrong, without the server's own paths."""

import errno
import re
from typing import Any

from django.conf import settings
from rest_framework.response import Response
from rest_framework.views import exception_handler

from posefold.errors import InputError


def explain(error: Exception) -> str | None:
    """A message that a user can act on, or None if the fault is the program's."""
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "The server's disk is full. Free some space, then try again."
    if not isinstance(error, InputError):
        return None
    stored = re.escape(str(settings.DATA_DIR)) + r"[/\\]\w+[/\\][\w-]+(?:[/\\]input)?"
    return re.sub(stored, "The sequence", re.sub(stored + r"[/\\](?!input\b)", "", str(error)))


def api_exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    message = explain(error)
    if message is None:
        return exception_handler(error, context)
    return Response({"detail": message}, status=400 if isinstance(error, InputError) else 507)
