import errno

import pytest

from posefold_web.teams.access import AccessMiddleware


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(KeyError("secret"), 500, "fault of its own"), (OSError(errno.ENOSPC, "secret"), 507, "disk is full")],
)
def test_a_fault_outside_a_view_is_told_in_json_or_on_a_page(member, monkeypatch, error, status, words):
    def fail(*_):
        raise error

    monkeypatch.setattr(AccessMiddleware, "process_view", fail)
    member.raise_request_exception = False
    answer, page = member.get("/api/v1/runs/"), member.get("/runs/")
    assert (answer.status_code, page.status_code, page["Content-Type"]) == (status, status, "text/html; charset=utf-8")
    for text in (answer.json()["detail"], page.text):
        assert (words in text, "secret" in text) == (True, False)
