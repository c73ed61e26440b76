from collections import Counter

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers, views
from rest_framework.request import Request
from rest_framework.response import Response

from posefold_web.bin import contents
from posefold_web.teams.access import TeamRequest, needs
from posefold_web.teams.models import Role
from posefold_web.teams.rest import validated

_MOST_NAMED = 15


class BinItemSerializer(serializers.Serializer):
    kind, id, binned = serializers.CharField(), serializers.CharField(), serializers.DateTimeField()
    name = serializers.CharField(read_only=True)
    holds = serializers.CharField(read_only=True, allow_blank=True, help_text="What would go with it.")


class _Seen(serializers.Serializer):
    items = BinItemSerializer(many=True, max_length=len(contents.KINDS) * contents.MOST_LISTED)


@needs(Role.VIEWER, Role.OWNER)
class BinView(views.APIView):
    @extend_schema(responses=BinItemSerializer(many=True))
    def get(self, request: Request) -> Response:
        """What has been deleted: the latest 200 of each kind."""
        return Response(BinItemSerializer(contents.contents(request.team), many=True).data)

    @extend_schema(request=_Seen, responses={204: None})
    def post(self, request: Request) -> Response:
        """Remove these for good, as they were listed, and free their disk space. Whatever has come since stays."""
        contents.empty(request.team, validated(_Seen, request.data)["items"])
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Remove all of it for good, whoever has just put it there."""
        contents.empty(request.team)
        return Response(status=204)


class RestoreView(views.APIView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, kind: str, pk: str) -> Response:
        try:
            item = contents.binned(request.team, kind).filter(pk=pk).first()
        except KeyError, ValueError, ValidationError:
            item = None
        if item is None:
            raise exceptions.NotFound
        contents.restore(item)
        return Response(status=204)


@require_safe
def bin_page(request: TeamRequest) -> HttpResponse:
    items = contents.contents(request.team)
    names = [item.name + (f", with {item.holds}" if item.holds else "") for item in items[:_MOST_NAMED]]
    rest = [f"… and the other {len(items) - len(names)} on this page"] * (len(items) > len(names))
    counts = contents.counted(Counter(item.kind for item in items))
    question = "\n".join([f"Remove {counts} for good? This cannot be undone.\n", *names, *rest])
    return render(request, "bin.html", {"items": items, "question": question})
