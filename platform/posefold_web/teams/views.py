from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from posefold_web.teams.models import Invitation


@login_not_required
@transaction.atomic
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = Invitation.matching(token).select_for_update().first()
    if invitation is None:
        return render(request, "teams/link_used.html", status=404)
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    if not form.is_valid():
        return render(request, "teams/join.html", {"form": form})
    user = form.save()
    invitation.team.members.add(user)
    invitation.delete()
    login(request, user)
    return redirect("home")
