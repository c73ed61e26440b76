from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from posefold_web.data_folder import shed_ballast

Handler = Callable[[HttpRequest], HttpResponse]


def room_to_delete(get_response: Handler) -> Handler:
    """On a full disk, logging in and moving things to the bin must still be able to write to the database."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method not in ("GET", "HEAD"):
            shed_ballast()
        return get_response(request)

    return middleware
