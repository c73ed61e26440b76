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


class BinItemSerializer(serializers.Serializer):
    kind, id, name = serializers.CharField(), serializers.CharField(), serializers.CharField()
    binned = serializers.DateTimeField()


@needs(Role.VIEWER, Role.OWNER)
class BinView(views.APIView):
    @extend_schema(responses=BinItemSerializer(many=True))
    def get(self, request: Request) -> Response:
        """What has been deleted: the latest 200 of each kind."""
        return Response(BinItemSerializer(contents.contents(request.team), many=True).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Remove all of it for good, and free its disk space."""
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
    return render(request, "bin.html", {"items": contents.contents(request.team)})
