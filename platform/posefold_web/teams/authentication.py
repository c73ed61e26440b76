from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication
from rest_framework.request import Request


class BearerToken(authentication.BaseAuthentication):
    """The access middleware has checked it. It comes before the session's, which would ask for a CSRF token."""

    def authenticate(self, request: Request) -> tuple[Any, None] | None:
        plain = request._request
        return (plain.user, None) if plain.by_token and plain.user else None


class _BearerTokenInSchema(OpenApiAuthenticationExtension):
    target_class, name = BearerToken, "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
