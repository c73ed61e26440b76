import csv
from typing import Any

from django.http import HttpResponse


def csv_response(name: str, rows: list[dict[str, Any]]) -> HttpResponse:
    """To download. Its columns are those of all the rows, and no text in it is a formula."""
    response = HttpResponse("\ufeff", content_type="text/csv; charset=utf-8")  # the mark tells Excel that it is UTF-8
    response.headers["Content-Disposition"] = f'attachment; filename="{name}"'
    table = csv.DictWriter(response, list(dict.fromkeys(column for row in rows for column in row)) or ["id"])
    table.writeheader()
    table.writerows({column: _not_a_formula(value) for column, value in row.items()} for row in rows)
    return response


def _not_a_formula(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
