from typing import Any

from django.core.paginator import Page, Paginator


class IdsFirstPaginator(Paginator):
    """Sorts and skips the ids alone, and joins the other tables only for the page's own rows."""

    def _get_page(self, rows: Any, number: int, paginator: Paginator) -> Page:
        ids = list(rows.values_list("pk", flat=True))
        whole: Any = self.object_list
        by_id = whole.order_by().in_bulk(ids)
        return Page([by_id[pk] for pk in ids if pk in by_id], number, paginator)
