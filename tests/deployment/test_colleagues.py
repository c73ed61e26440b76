"""Two people, and two workers, at the same moment."""

from concurrent.futures import ThreadPoolExecutor
from copy import copy

import pytest

from posefold_web.client import Client
from servers import wait_until


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return [future.result() for future in [pool.submit(call) for call in calls]]


@pytest.mark.parametrize("new_server", ["postgresql"], indirect=True)
def test_two_editors_and_two_runs_of_a_new_subject(server, walk):
    colleague = copy(server)
    colleague.token = server.command("adduser", "colleague", "--team", "Lab", "--print-token").stdout.strip()
    client, both = Client(server.url, server.token), (server, colleague)
    sequences = [
        client.upload(walk, dataset=dataset, subject="New", fps=None, offsets_s={}, progress=lambda *_: None)["id"]
        for dataset in ("Monday", "Tuesday")
    ]
    requests = [{"sequence": sequences[0]}, {"sequence": sequences[1], "cameras": ["cam1", "cam2", "cam3"]}]
    started = at_once(
        *(
            lambda body=body: client.call("POST", "runs/", json=body, headers={"Idempotency-Key": "twice"}).json()["id"]
            for body in requests * 2
        )
    )
    assert started[:2] == started[2:]

    url = f"runs/{started[0]}/"
    for turn in range(5):
        seen = {name: server.api("GET", url).json()[name] for name in ("notes", "tags")}
        edits = [{"notes": f"{who}{turn}", "base": seen} for who in "ab"]
        answers = at_once(*(lambda n=n, e=edits: both[n].api("PATCH", url, json=e[n]) for n in (0, 1)))
        statuses = [answer.status_code for answer in answers]
        assert sorted(statuses) == [200, 409]
        edits = [{"tags": [*seen["tags"], f"{who}{turn}"], "base": seen} for who in "ab"]
        at_once(*(lambda n=n, e=edits: both[n].api("PATCH", url, json=e[n]) for n in (0, 1)))
        stored = server.api("GET", url).json()
        assert (stored["notes"], len(stored["tags"])) == (f"{'ab'[statuses.index(200)]}{turn}", 2 * turn + 2)

    wait_until(lambda: server.api("GET", "runs/?status=done").json()["count"] == 2)
    (subject,) = server.api("GET", "subjects/").json()["results"]
    for run in started[:2]:
        body = server.api("GET", f"runs/{run}/").json()["record"]["body"]
        assert body["lengths_mm"] == pytest.approx(subject["body"]["lengths_mm"], abs=0.11)

    rig = f"sequences/{sequences[0]}/rig/"
    seen = server.api("GET", rig).json()["version"]
    changes = [{"offsets": [{"camera": f"cam{n}", "seconds": 0.1}], "version": seen} for n in (2, 3)]
    answers = at_once(*(lambda n=n: both[n].api("PATCH", rig, json=changes[n]) for n in (0, 1)))
    assert sorted(answer.status_code for answer in answers) == [200, 409]
