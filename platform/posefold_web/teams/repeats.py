"""A request that is sent twice with one key is carried out once, and both get the same answer."""

import hashlib
import time
from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from posefold_web.teams.models import Receipt

HEADER, FORM_FIELD = "Idempotency-Key", "idempotency_key"
_KEPT = timedelta(days=1)
_PATIENCE_S, _POLL_S = 30, 0.05


class RepeatMiddleware(MiddlewareMixin):
    def process_view(self, request: Any, *_: Any) -> HttpResponse | None:
        if not (request.method == "POST" and request.membership and (digest := _digest(request))):
            return None
        Receipt.objects.filter(created__lt=timezone.now() - _KEPT).delete()
        deadline = time.monotonic() + _PATIENCE_S
        while time.monotonic() < deadline:
            receipt, is_first = Receipt.objects.get_or_create(digest=digest)
            if is_first:
                request.receipt = receipt
                return None
            if receipt.status:
                return HttpResponse(receipt.body, status=receipt.status, headers=receipt.headers)
            time.sleep(_POLL_S)
        return _refusal("This was sent before, and has not been answered. Look whether it was done, then try again.")

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if not (receipt := getattr(request, "receipt", None)):
            return response
        # A page that answers with its form again has refused it.
        if not (200 <= response.status_code < 300 if HEADER in request.headers else response.status_code == 302):
            receipt.delete()
            return response
        is_secret = "no-store" in response.get("Cache-Control", "")
        kept = _refusal("This was made already, and it is shown only once.") if is_secret else response
        receipt.status, receipt.body = kept.status_code, kept.text
        receipt.headers = {name: kept[name] for name in ("Content-Type", "Location") if name in kept}
        receipt.save()
        return response


def _digest(request: Any) -> str | None:
    """Of all that makes it this request, so that a key which is used again for another does no harm."""
    key = request.headers.get(HEADER) if request.path_info.startswith("/api/") else request.POST.get(FORM_FIELD)
    if not key or request.path_info.startswith("/api/v1/uploads/"):  # tus has its own way
        return None
    body = request.body if request.content_type == "application/json" else b""
    files = [(file.name, file.size) for _, own in request.FILES.lists() for file in own]
    parts = request.membership.pk, request.get_full_path(), key, body, list(request.POST.lists()), files
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _refusal(detail: str) -> JsonResponse:
    return JsonResponse({"detail": detail}, status=409)
