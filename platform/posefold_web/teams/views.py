from typing import Any

from django.contrib.auth import login
from django.contrib.auth import views as auth
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe
from rest_framework.exceptions import Throttled

from posefold_web.teams.access import ANY_USER, ANYONE, TEAM_IN_SESSION, TeamRequest, needs
from posefold_web.teams.accounts import throttled
from posefold_web.teams.models import ApiToken, Invitation, LoginAttempt, Membership, Role


class _LoginForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        assert self.request
        try:
            with throttled(self.request, self.cleaned_data.get("username", "")):
                if self.errors:  # a missing password is not checked, and must not pass for a right one
                    raise ValidationError("Give your name and your password.")
                return super().clean()
        except Throttled as error:
            raise ValidationError(error.detail, code="throttled") from error


class _Login(auth.LoginView):
    form_class, template_name = _LoginForm, "teams/login.html"

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        status = 429 if form.has_error("__all__", "throttled") else 200
        return self.render_to_response(self.get_context_data(form=form), status=status)


class _SetPassword(auth.PasswordResetConfirmView):
    template_name, success_url, post_reset_login = "teams/set_password.html", "/", True

    def form_valid(self, form: Any) -> HttpResponse:
        LoginAttempt.objects.filter(username=form.user.username.casefold()).delete()
        if form.user.has_usable_password():  # whoever knew the last one may have made tokens
            ApiToken.objects.filter(membership__user=form.user).delete()
        return super().form_valid(form)


log_in = needs(ANYONE)(_Login.as_view())
log_out = needs(ANYONE)(auth.LogoutView.as_view())
set_password = needs(ANYONE)(_SetPassword.as_view())


@needs(ANYONE)
@transaction.atomic
def join(request: HttpRequest, token: str) -> HttpResponse:
    """With a new account, or with the one that is logged in. A member of that team rises to the link's role."""
    invitation = Invitation.matching(token).select_for_update().first()
    if invitation is None:
        return _join_again(request)
    form: UserCreationForm[User] | None = None if request.user.pk else UserCreationForm(request.POST or None)
    member = invitation.team.memberships.filter(user=request.user.pk).first() if request.user.pk else None
    has_role = member is not None and member.has_role(invitation.role)
    if request.method != "POST" or has_role or (form and not form.is_valid()):
        context = {"form": form, "invitation": invitation, "member": member, "has_role": has_role}
        return render(request, "teams/join.html", context)
    user: Any = form.save() if form else request.user
    invitation.team.memberships.update_or_create(user=user, defaults={"role": invitation.role})
    invitation.delete()
    login(request, user)
    request.session[TEAM_IN_SESSION] = invitation.team_id
    return _first_page()


def _join_again(request: HttpRequest) -> HttpResponse:
    """A form that was sent twice has made its account already, and logs in to it."""
    if "password1" in request.POST:
        form = _LoginForm(request, {"username": request.POST.get("username"), "password": request.POST["password1"]})
        if form.is_valid():
            login(request, form.get_user())
            return _first_page()
    return render(request, "teams/link_used.html", status=404)


def _first_page() -> HttpResponse:
    return redirect("home" if User.objects.count() > 1 else "demo")


@require_safe
def team(request: TeamRequest) -> HttpResponse:
    context = {
        "members": Membership.of(request.team).select_related("user"),
        "invitations": Invitation.of(request.team) if request.membership.is_owner else [],
        "roles": Role.values,
    }
    return render(request, "teams/team.html", context)


@needs(ANY_USER)
@require_safe
def account(request: TeamRequest) -> HttpResponse:
    return render(request, "teams/account.html", {"tokens": request.membership and request.membership.tokens.all()})
