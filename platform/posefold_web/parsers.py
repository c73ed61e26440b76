import json
from typing import Any

from rest_framework import exceptions, parsers


class JsonParser(parsers.JSONParser):
    """JSON can spell text that no database stores, and nest deeper than Python goes."""

    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            data = super().parse(*args, **kwargs)
            text = json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError) as error:
            raise exceptions.ParseError("The JSON has broken text, too large a number, or too many levels.") from error
        if b"\\u0000" in text.replace(b"\\\\", b""):
            raise exceptions.ParseError("The JSON has a null character.")
        return data
