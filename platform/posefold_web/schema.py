"""What the OpenAPI schema cannot learn from the views: the errors that they all share."""

from typing import Any

_ERRORS = {
    "400": "A mistake in the input: a `detail`, or messages by field.",
    "401": "No valid token.",
    "403": "Your role may not do this.",
    "404": "It does not exist, is in the bin, or is another team's.",
    "4XX": "Another refusal, whose `detail` says why.",
    "507": "The server's disk is full.",
}


def add_errors(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    for operations in result["paths"].values():
        for operation in operations.values():
            for status, description in _ERRORS.items():
                operation["responses"].setdefault(status, {"description": description})
    return result
