"""Every page on a phone, a tablet and a laptop. With SCREENSHOTS set to a folder, their pictures are kept there."""

import os
from pathlib import Path

import pytest

from pages import LAYOUT_FAULTS, import_motion, submit
from posefold_web.client import Client
from servers import wait_until


@pytest.fixture(scope="module")
def addresses(context, server, walk, truth, tmp_path_factory):
    names = ["--dataset", "Rehabilitation after surgery", "--subject", "Participant 0007"]
    run = submit(server, walk, *names)
    torus = submit(server, walk, *names, "--cameras", "cam2")
    other = import_motion(server, run["sequence"], truth, tmp_path_factory.mktemp("imported"))
    server.api("PATCH", f"runs/{run['id']}/", json={"notes": "Barefoot, second visit", "tags": ["baseline", "checked"]})
    (dataset,) = server.api("GET", "datasets/").json()["results"]
    request = {"name": "Samples of the manifold", "dataset": dataset["id"], "methods": ["mp"]}
    request["start_source"] = "reference"
    experiment = server.api("POST", "experiments/", json=request | {"sweep": {"samples": [3, 9]}}).json()
    draft, binned = (
        server.api("POST", "sequences/", json={"name": "Tuesday morning", "dataset": dataset["name"]}).json()
        for _ in range(2)
    )
    server.api("POST", f"sequences/{draft['id']}/uploads/", json={"files": [{"path": "videos/a.mp4", "length": 9}]})
    server.api("DELETE", f"sequences/{binned['id']}/")
    server.api("POST", "tokens/", json={"name": "For the analysis scripts"})
    motions = [("motions", ("walk.trc", (walk / "truth.trc").read_bytes()))]
    action = server.api("POST", "actions/", data={"name": "stroll"}, files=motions).json()
    Client(server.url, server.token).wait_for(f"actions/{action['id']}/", lambda *_: None)
    wait_until(lambda: server.api("GET", "runs/?status=done").json()["count"] == 5)
    cancelled = server.api("POST", f"runs/{run['id']}/clone/").json()
    server.api("POST", f"runs/{cancelled['id']}/cancel/")
    sequence, invitation = f"/sequences/{run['sequence']}/", server.api("POST", "invitations/").json()["link"]
    plain = ("upload", "runs", "experiments", "actions", "library", "bin", "team", "account", "login", "nowhere")
    return {name: f"/{name}/" for name in plain} | {
        "home": "/",
        "dataset": f"/datasets/{dataset['id']}/",
        "draft": draft["page"],
        "sequence": sequence,
        "inputs": f"{sequence}inputs/",
        "cameras": f"{sequence}cameras/",
        "review": f"{run['page']}?with={other['id']}",
        "torus": torus["page"],
        "report": f"{run['page']}report/",
        "cancelled": cancelled["page"],
        "compare": f"/runs/compare/?run={run['id']}&run={other['id']}&run={torus['id']}",
        "experiment": experiment["page"],
        "join": invitation,
    }


def test_no_page_scrolls_sideways_breaks_a_word_or_hides_a_control(page, addresses):
    faults = {}

    def look(name):
        for width in (1280, 768, 390):
            page.set_viewport_size({"width": width, "height": 800})
            page.evaluate("() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
            faults[name, width] = page.evaluate(LAYOUT_FAULTS)
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=True)

    for name, address in addresses.items():
        page.goto(address)
        for part in {"review": ["#scene canvas"], "torus": ["#torus canvas"]}.get(name, []):
            page.locator(part).wait_for()
        page.evaluate("() => document.querySelectorAll('details:not(.menu)').forEach(each => { each.open = true; })")
        look(name)
        for dialog in page.locator("dialog").all():
            dialog.evaluate("dialog => dialog.showModal()")
            look(f"{name} {dialog.get_attribute('id')}")
            dialog.evaluate("dialog => dialog.close()")
    found = [f"{name} at {width} px: {', '.join(own)}" for (name, width), own in faults.items() if own]
    assert not found, "\n".join(found)
