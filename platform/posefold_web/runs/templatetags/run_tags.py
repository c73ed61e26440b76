from typing import Any

from django import template

from posefold_web.runs.listing import changed_parameters, variant_of
from posefold_web.runs.models import Run

register = template.Library()
register.filter("variant", variant_of)


@register.filter
def changes(run: Run) -> list[tuple[str, str]]:
    return list(changed_parameters(run).items())


@register.inclusion_tag("runs/sorter.html", takes_context=True)
def sorter(context: Any, key: str, title: str, kind: str = "") -> dict[str, Any]:
    """A table's heading that sorts by its column, and the other way on a second click."""
    query = context["request"].GET.copy()
    order = {key: "ascending", f"-{key}": "descending"}.get(query.get("ordering", "-created"))
    query["ordering"] = f"-{key}" if order == "ascending" else key
    query.pop("page", None)
    return {"title": title, "order": order, "query": query.urlencode(), "kind": kind}
