from typing import Any

from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.db import transaction
from django.db.models import QuerySet
from django.middleware.csrf import rotate_token
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import exceptions, mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from posefold_web.teams.access import ANY_USER, TEAM_IN_SESSION, needs
from posefold_web.teams.accounts import password_link, throttled
from posefold_web.teams.editing import EditableSerializer
from posefold_web.teams.models import ApiToken, Invitation, Membership, Role, Team
from posefold_web.teams.rest import TeamViewSet

# Answers that hold a secret are stored nowhere: not by a browser, nor for a request that is repeated.
_has_secrets = method_decorator(never_cache, "dispatch")


class TeamNameSerializer(EditableSerializer):
    class Meta:
        model = Team
        fields = ["id", "name"]


class MemberSerializer(EditableSerializer):
    username = serializers.CharField(source="user.username", read_only=True)
    team = TeamNameSerializer(read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "username", "team", "role"]


class PasswordSerializer(serializers.Serializer):
    old_password = serializers.CharField(trim_whitespace=False)
    new_password = serializers.CharField(trim_whitespace=False)


@needs(ANY_USER)
class AccountViewSet(viewsets.GenericViewSet):
    pagination_class = None
    queryset, serializer_class = Membership.objects.none(), MemberSerializer

    def list(self, request: Request) -> Response:
        """Your memberships. A token has only its own."""
        memberships = [request.membership] if request.by_token else request.memberships
        return Response(MemberSerializer(memberships, many=True).data)

    @extend_schema(request=PasswordSerializer, responses={204: None})
    @action(detail=False, methods=["post"])
    def password(self, request: Request) -> Response:
        """Change it, which logs your other browsers out."""
        given = PasswordSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        old, new = given.data["old_password"], given.data["new_password"]
        form = PasswordChangeForm(request.user, {"old_password": old, "new_password1": new, "new_password2": new})
        with throttled(request, request.user.username):
            if form.has_error("old_password"):
                raise exceptions.ValidationError({"detail": form.errors["old_password"][0]})
        if not form.is_valid():
            raise exceptions.ValidationError({"detail": " ".join(map(str, next(iter(form.errors.values()))))})
        form.save()
        if not request.by_token:
            update_session_auth_hash(request, request.user)
        return Response(status=204)

    @extend_schema(request=inline_serializer("Switch", {"team": serializers.IntegerField()}), responses={204: None})
    @action(detail=False, methods=["post"])
    def switch(self, request: Request) -> Response:
        """Make another of your teams the one that this browser shows."""
        team = serializers.IntegerField().run_validation(isinstance(request.data, dict) and request.data.get("team"))
        if request.by_token or team not in [membership.team_id for membership in request.memberships]:
            raise exceptions.NotFound
        request.session[TEAM_IN_SESSION] = team
        rotate_token(request._request)  # so that a tab left open on the last team cannot put data into this one
        return Response(status=204)


@needs(Role.VIEWER, Role.OWNER)
class TeamsViewSet(
    mixins.CreateModelMixin, mixins.RetrieveModelMixin, mixins.UpdateModelMixin, viewsets.GenericViewSet
):
    queryset, serializer_class, lookup_value_converter = Team.objects.none(), TeamNameSerializer, "int"
    http_method_names = TeamViewSet.http_method_names

    def get_queryset(self) -> QuerySet[Team]:
        return Team.objects.filter(pk=self.request.team.pk)

    @transaction.atomic
    def perform_create(self, serializer: TeamNameSerializer) -> None:
        Membership.objects.create(team=serializer.save(), user=self.request.user, role=Role.OWNER)


@needs(Role.VIEWER, Role.OWNER)
@_has_secrets
class MemberViewSet(TeamViewSet, mixins.ListModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin):
    queryset, serializer_class = Membership.objects.select_related("user", "team"), MemberSerializer

    @transaction.atomic
    def perform_update(self, serializer: MemberSerializer) -> None:
        self._lock_the_team()
        if not serializer.save().is_owner:
            serializer.instance.invitations.all().delete()
        self._keep_an_owner()

    @transaction.atomic
    def perform_destroy(self, instance: Any) -> None:
        self._lock_the_team()
        instance.delete()
        self._keep_an_owner()

    @extend_schema(request=None, responses=inline_serializer("PasswordLink", {"link": serializers.URLField()}))
    @action(detail=True, methods=["post"], url_path="password-link")
    def password_link(self, request: Request, pk: int) -> Response:
        """A link with which this member sets a new password. It works once, for three days."""
        user = self.get_object().user
        if user.memberships.exclude(team=request.team).exists():  # the link would open that team too
            raise exceptions.PermissionDenied(
                f"{user} is also in another team. Whoever runs the server can make the link, with `posefold adduser`."
            )
        return Response({"link": request.build_absolute_uri(password_link(user))})

    def _lock_the_team(self) -> None:
        Team.objects.select_for_update().get(pk=self.request.team.pk)

    def _keep_an_owner(self) -> None:
        if not Membership.of(self.request.team).filter(role=Role.OWNER).exists():
            raise exceptions.ValidationError({"detail": "A team needs an owner. Make someone else one first."})


class InvitationSerializer(serializers.ModelSerializer):
    link = serializers.URLField(read_only=True, allow_null=True, help_text="Given only once, when it is made.")

    class Meta:
        model = Invitation
        fields = ["id", "role", "created", "link"]

    def create(self, validated_data: dict[str, Any]) -> Invitation:
        request = self.context["request"]
        invitation, token = Invitation.issue(team=request.team, author=request.membership, **validated_data)
        vars(invitation)["link"] = request.build_absolute_uri(reverse("join", args=[token]))
        return invitation


@needs(Role.OWNER)
@_has_secrets
class InvitationViewSet(TeamViewSet, mixins.ListModelMixin, mixins.CreateModelMixin, mixins.DestroyModelMixin):
    queryset, serializer_class = Invitation.objects.all(), InvitationSerializer


class TokenSerializer(serializers.ModelSerializer):
    token = serializers.CharField(read_only=True, allow_null=True, help_text="Given only once, when it is made.")

    class Meta:
        model = ApiToken
        fields = ["id", "name", "created", "token"]

    def create(self, validated_data: dict[str, Any]) -> ApiToken:
        stored, token = ApiToken.issue(membership=self.context["request"].membership, **validated_data)
        vars(stored)["token"] = token
        return stored


@needs(Role.VIEWER)
@_has_secrets
class TokenViewSet(TeamViewSet, mixins.ListModelMixin, mixins.CreateModelMixin, mixins.DestroyModelMixin):
    queryset, serializer_class = ApiToken.objects.all(), TokenSerializer

    def get_queryset(self) -> QuerySet[ApiToken]:
        return super().get_queryset().filter(membership__user=self.request.user.pk)
