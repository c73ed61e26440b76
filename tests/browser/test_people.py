"""From a default run on two people to corrected identities. With SCREENSHOTS set to a folder, pictures are kept."""

import os
from pathlib import Path

from playwright.sync_api import expect

from pages import assert_main_fits, counter_at, pixels_of, seek, submit
from posefold.data.track import Track
from posefold.export.colours import person_colour


def test_everyone_is_tracked_picked_named_and_regrouped(page, server, pair, tmp_path):
    page.goto(submit(server, pair)["page"])
    page.get_by_role("button", name="Track everyone").click()
    people = page.locator("#people a")
    expect(people).to_have_count(2)
    seek(page, 30)
    for canvas in (page.locator("#lanes"), page.locator("#views canvas").first):
        assert len(pixels_of(canvas, person_colour(2), 40)) > 20
    page.get_by_role("tab", name="Marks").click()
    page.get_by_label("Action's name", exact=True).fill("leading")
    page.get_by_role("button", name="Label", exact=True).click()
    expect(page.locator("#annotations")).to_contain_text("leading")
    expect(page.locator("#save-state")).to_have_text("All saved")
    page.get_by_role("tab", name="Runs").click()

    people.nth(1).click()
    expect(people.nth(1)).to_have_attribute("aria-current", "true")
    counter_at(page, 30)
    page.get_by_label("Subject's name").fill("Participant 0007")
    page.get_by_role("button", name="Name", exact=True).click()
    expect(people.nth(1)).to_contain_text("Participant 0007")
    page.get_by_role("tab", name="Marks").click()
    page.get_by_label("Action's name", exact=True).fill("following")
    page.get_by_role("button", name="Label", exact=True).click()
    expect(page.locator("#save-state")).to_have_text("All saved")
    page.reload()
    expect(page.locator("#annotations li")).to_have_count(1)
    expect(page.locator("#annotations")).to_contain_text("following")

    page.get_by_role("tab", name="Runs").click()
    page.get_by_text("Exchange, join or drop").click()
    page.locator("#scene canvas").wait_for()
    for width in (390, 768, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate("() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert_main_fits(page)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"people-{width}.png"), full_page=True)
    seek(page, 25)
    page.get_by_role("button", name="Exchange", exact=True).click()
    expect(page.locator("#shown-runs")).to_contain_text("corrected")
    child = server.api("GET", page.url.removeprefix(f"{server.url}/").split("?")[0]).json()
    assert child["edit"] == {"kind": "exchange", "person": 2, "other": 1, "frame": 25}

    out = tmp_path / "result"
    (out / "people" / "3").mkdir(parents=True)
    (out / "people" / "3" / "run.json").write_text("{}")
    told = server.command(*server.submitting(pair, "--people", "all", "--frames", "20:40", "--out", out)).stdout
    assert "Person 2: " in told
    assert [each.record["person"] for each in Track.load(out).people] == [1, 2]
    assert "Person 2 matches person" in server.command("evaluate", out, pair / "people").stdout
