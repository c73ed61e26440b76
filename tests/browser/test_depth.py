import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from pages import counter_at, drag, on_canvas, seek, submit
from posefold.data.track import Track
from posefold.export.proxy import proxy_cameras
from posefold.formats.sequence import open_sequence
from posefold.formats.video.h264 import write_video


def test_depth_is_uploaded_tracked_and_reviewed(page, depth_walk, tmp_path):
    folder = shutil.copytree(depth_walk, tmp_path / "sensor take")
    (folder / "actions.csv").write_text("start_frame,end_frame,action\n0,59,walk\n")
    page.goto("/upload/")
    page.get_by_label("Choose a folder").set_input_files(folder)
    page.get_by_role("button", name="Upload").click()
    page.get_by_label("Frames a second").fill("30")
    page.get_by_role("button", name="Save").click()
    with page.expect_response(lambda response: "/layers/" in response.url and response.status == 200) as cloud:
        page.get_by_role("button", name="Start run").click()
        counter_at(page, 0)
    assert len(cloud.value.json()[0]["points"]) > 3 * 500
    expect(page.locator("#counter")).to_contain_text("walk")
    page.get_by_label("Joint to plot").select_option("left_knee")
    expect(page.locator("#readings")).to_contain_text("°, confidence")
    expect(page.get_by_text("of its actions are named as labelled")).to_be_visible()


@pytest.mark.parametrize("view", [0, 1], ids=["depth", "colour"])
def test_a_depth_run_is_corrected_in_either_view(page, server, depth_walk, tmp_path, view):
    def wrists(run):
        return Track.load(server.data / "runs" / run / "result").motion.points["left_wrist"]

    folder = shutil.copytree(depth_walk, tmp_path / f"with colour {view}")
    (folder / "videos").mkdir()
    write_video(
        folder / "videos" / "sensor.mp4", (np.full((424, 512, 4), 90, np.uint8) for _ in range(60)), (512, 424), 30
    )
    run, (camera,) = submit(server, folder), proxy_cameras(open_sequence(folder))
    page.goto(f"{run['page']}?frame=30&follow=0")
    counter_at(page, 30)
    page.keyboard.press("p")
    expect(page.locator("#tool-person")).to_be_hidden()
    expect(page.locator("#hint")).to_have_text("Drag a joint to where it should be.")
    drawn = wrists(run["id"])[30]
    wanted = drawn + np.array([0, 0, 200])
    drag(page, on_canvas(page, view, camera, drawn), on_canvas(page, view, camera, wanted))
    expect(page.locator("#hint")).to_contain_text("The left wrist is pinned")
    seek(page, 5)
    page.keyboard.press("i")
    seek(page, 7)
    page.keyboard.press("o")
    page.get_by_role("tab", name="Marks").click()
    page.get_by_role("button", name="Swap").click()
    page.get_by_role("button", name="Ignore", exact=True).click()
    corner = on_canvas(page, view, camera, drawn)
    drag(page, corner, corner + 20)
    expect(page.locator("#annotations li")).to_have_count(3)
    page.get_by_role("button", name="Re-track").click()
    page.get_by_text("Re-tracked in frames").wait_for(state="attached", timeout=120_000)
    child = server.api("GET", f"runs/{page.url.split('/')[4]}/").json()
    assert {each["kind"] for each in child["corrections"]} == {"pin", "swap", "ignore"}
    misses_px = [
        np.linalg.norm(camera.project(each) - camera.project(wanted)) for each in (drawn, wrists(child["id"])[30])
    ]
    assert misses_px[1] < 0.3 * misses_px[0]
