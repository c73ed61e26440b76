import os
import shutil

from playwright.sync_api import expect

from pages import upload


def test_dropped_files_are_paired_corrected_and_saved(page, walk, tmp_path):
    for number, name in enumerate(("north", "east", "south", "west"), 1):
        shutil.copy(walk / "videos" / f"cam{number}.mp4", tmp_path / f"{name}.mp4")
    (tmp_path / "broken.mp4").write_bytes(b"?")
    page.goto("/upload/")
    drag = {"x": 300, "y": 200, "data": {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}}
    browser = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": kind, **drag})
    expect(page.locator(".drop")).to_contain_text("5 files")
    page.get_by_role("button", name="Upload").click()
    page.get_by_text("cannot be read as a video").wait_for()
    page.get_by_label("Choose files").set_input_files(walk / "calibration.toml")
    page.get_by_role("button", name="Add them").click()
    page.get_by_text("Uploaded: calibration.toml").wait_for(state="attached")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("has no footage")
    for number, name in enumerate(("north", "east", "south", "west"), 1):
        page.get_by_label(f"Camera of {tmp_path.name}/{name}.mp4").select_option(f"cam{number}")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("from cam1, cam2, cam3, cam4").wait_for()


def test_an_upload_goes_on_after_a_reload_and_through_a_proxy_with_a_small_limit(page, walk, tmp_path):
    video = shutil.copy(walk / "videos" / "cam1.mp4", tmp_path / "big.mp4")
    with video.open("ab") as file:
        file.write((2**23 + 8).to_bytes(4) + b"free" + os.urandom(2**23))
    offsets = []

    def proxy(route):
        if route.request.method != "PATCH":
            return route.continue_()
        offsets.append(int(route.request.headers["upload-offset"]))
        return route.fulfill(status={1: 413, 3: 400}[len(offsets)]) if len(offsets) in (1, 3) else route.continue_()

    page.route("**/api/v1/uploads/*/", proxy)
    for outcome in ("What has arrived is kept", "Check big"):
        page.goto("/upload/")
        page.get_by_label("Choose files").set_input_files(video)
        page.get_by_role("button", name="Upload").click()
        page.get_by_text(outcome).wait_for()
    assert offsets[:4] == [0, 0, 2**21, 2**21]


def test_an_experiment_is_plotted_compared_binned_and_restored(page, walk):
    page.goto("/upload/?dataset=Trials")
    upload(page, walk)
    page.get_by_role("link", name="Experiments").click()
    page.get_by_label("Name").fill("Samples")
    page.get_by_label("Dataset").select_option("Trials")
    page.get_by_label("auto").uncheck()
    page.get_by_label("mp", exact=True).check()
    page.get_by_label("Values to try").fill("samples = 3, 15")
    page.get_by_role("button", name="Start experiment").click()
    expect(page.locator(".chart canvas")).to_have_count(2, timeout=40_000)
    for box in page.get_by_role("checkbox").all():
        box.check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".differs th")).to_have_text(["samples"])
    page.get_by_role("link", name="mp").first.click()
    page.get_by_role("button", name="Details").click()
    page.get_by_label("Tags").fill("best, so far")
    page.get_by_label("Notes").click()
    page.get_by_text("Saved.").wait_for()
    page.get_by_role("button", name="Move to bin").click()
    page.get_by_role("button", name="Start run").wait_for()
    page.goto("/bin/")
    page.get_by_role("button", name="Restore").click()
    page.get_by_text("The bin is empty").wait_for()
    page.goto("/runs/?tag=so far")
    expect(page.locator("tbody tr")).to_have_count(1)


def test_a_token_is_shown_once_and_the_api_docs_load_locally(page, server):
    page.goto("/account/")
    page.get_by_label("Token name").fill("script")
    page.get_by_role("button", name="Make a token").click()
    server.token = page.get_by_label("To copy").input_value()
    assert server.api("GET", "account/").json()[0]["role"] == "owner"
    hosts = set()
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]) if request.url[:4] == "http" else None)
    page.goto("/api/docs/")
    page.get_by_text("experiments", exact=True).wait_for()
    assert hosts == {server.url.split("/")[2]}
