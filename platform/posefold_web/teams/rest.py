"""What the API's endpoints share: they see only the team's own data."""

from typing import Any, ClassVar

from django.db.models import QuerySet
from rest_framework import pagination, serializers, viewsets

from posefold_web.paging import IdsFirstPaginator
from posefold_web.teams.models import Binnable, TeamData


def validated(serializer: type[serializers.Serializer], data: Any) -> Any:
    given = serializer(data=data)
    given.is_valid(raise_exception=True)
    return given.validated_data


class Pages(pagination.PageNumberPagination):
    page_size, page_size_query_param, max_page_size = 50, "page_size", 200
    django_paginator_class = IdsFirstPaginator


class TeamViewSet(viewsets.GenericViewSet):
    """Subclasses set a `queryset` for its model and its joins. It is never served unscoped."""

    lookup_value_converter: ClassVar[str] = "int"
    pagination_class = Pages
    http_method_names = ["get", "post", "patch", "delete", "head", "options"]

    def get_queryset(self) -> QuerySet[Any]:
        if getattr(self, "swagger_fake_view", False):
            return self.queryset.none()
        return self.queryset.all() & self.queryset.model.of(self.request.team)

    def valid(self, serializer: type[serializers.Serializer], data: Any) -> Any:
        given = serializer(data=data, context=self.get_serializer_context())
        given.is_valid(raise_exception=True)
        return given

    def perform_destroy(self, instance: TeamData) -> None:
        if isinstance(instance, Binnable):
            instance.move_to_bin()
        else:
            instance.delete()


class TeamField(serializers.PrimaryKeyRelatedField):
    """An id of one of the team's own objects."""

    def get_queryset(self) -> QuerySet[Any]:
        return self.queryset.model.of(self.context["request"].team)


class TeamSerializer(serializers.ModelSerializer):
    serializer_related_field = TeamField

    @property
    def team(self) -> Any:
        return self.context["request"].team
