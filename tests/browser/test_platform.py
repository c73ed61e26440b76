import os
import shutil

from playwright.sync_api import expect

from pages import submit, upload
from servers import wait_until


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
    page.get_by_label("Frames a second").fill("50")
    page.get_by_label(f"What {tmp_path.name}/broken.mp4 holds").select_option("masks")
    page.get_by_label("Choose files").set_input_files(walk / "calibration.toml")
    page.get_by_role("button", name="Add them").click()
    page.get_by_text("Uploaded: calibration.toml").wait_for(state="attached")
    expect(page.get_by_label(f"What {tmp_path.name}/broken.mp4 holds")).to_have_value("masks")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("has no footage")
    for number, name in enumerate(("north", "east", "south", "west"), 1):
        page.get_by_label(f"Camera of {tmp_path.name}/{name}.mp4").select_option(f"cam{number}")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("at 50 a second, from cam1, cam2, cam3, cam4").wait_for()

    page.get_by_role("link", name="Replace inputs").click()
    page.get_by_label("Choose files").set_input_files(walk / "videos" / "cam2.mp4")
    page.get_by_role("button", name="Add them").click()
    expect(page.get_by_label("Camera of replacement-1/cam2.mp4")).to_have_value("cam2")
    expect(page.get_by_label(f"Camera of {tmp_path.name}/east.mp4")).to_have_value("")
    page.get_by_label("Frames a second").clear()
    page.get_by_role("button", name="Replace").click()
    page.get_by_text("at 60 a second, from cam1, cam2, cam3, cam4").wait_for()


def test_an_upload_goes_on_after_a_reload_and_through_a_proxy_with_a_small_limit(page, server, walk, tmp_path):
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
    page.goto("/upload/")
    page.get_by_label("Choose files").set_input_files(video)
    for field, name in {"Name": "Take 3", "Dataset": "Clinic", "Subject": "S07"}.items():
        page.get_by_label(field).fill(name)
    page.get_by_role("button", name="Upload").click()
    page.get_by_text("What has arrived is kept").wait_for()
    page.reload()
    page.get_by_label("Choose files").set_input_files(video)
    page.get_by_role("button", name="Upload").click()
    page.get_by_text("Check Take 3").wait_for()
    assert offsets[:4] == [0, 0, 2**21, 2**21]
    (sequence,) = server.api("GET", "sequences/?search=Take 3").json()["results"]
    assert (sequence["dataset"], sequence["subject"]) == ("Clinic", "S07")


def test_an_experiment_is_plotted_compared_binned_and_restored(page, server, walk):
    page.goto("/upload/?dataset=Trials")
    upload(page, walk)
    page.get_by_role("link", name="Experiments").click()
    page.get_by_label("Name").fill("Samples")
    page.get_by_label("Dataset").select_option("Trials")
    page.get_by_label("auto").uncheck()
    page.get_by_label("mp", exact=True).check()
    page.get_by_label("Values to try").fill("samples = 3\nsamples = 15, 3")
    page.get_by_label("Start from").select_option("reference")
    page.get_by_role("button", name="Start experiment").dblclick(delay=60)
    expect(page.locator(".chart canvas")).to_have_count(2, timeout=120_000)
    expect(page.locator("#summary tbody tr")).to_have_count(2)
    expect(page.locator("#summary .best")).to_have_count(1)
    assert server.api("GET", "experiments/").json()["count"] == 1
    for number in (1, 2):
        page.goto(f"/runs/?search=samples+%23{number}")
        page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".differs th")).to_have_text(["samples"])
    page.get_by_role("link", name="mp").first.click()
    page.get_by_role("button", name="Details").click()
    run = f"runs/{page.url.split('/')[4]}/"
    server.api("PATCH", run, json={"notes": "A colleague's", "tags": ["theirs"]})
    page.get_by_label("Tags").fill("best, so far")
    page.get_by_label("Tags").blur()
    expect(page.get_by_label("Tags")).to_have_value("best, so far, theirs")
    expect(page.get_by_label("Notes")).to_have_value("A colleague's")
    server.api("PATCH", run, json={"notes": "Their second"})
    page.get_by_label("Notes").fill("Mine")
    page.get_by_role("button", name="Save notes and tags").click()
    expect(page.locator("#about").get_by_role("alert")).to_contain_text("“Their second”")
    page.locator("#about").get_by_role("button", name="Keep mine").click()
    page.get_by_text("Saved.").wait_for()
    assert server.api("GET", run).json()["notes"] == "Mine"
    page.get_by_role("button", name="Move to bin").click()
    page.get_by_role("button", name="Start run").wait_for()
    page.goto("/bin/")
    page.get_by_role("button", name="Restore").click()
    page.get_by_text("The bin is empty").wait_for()
    page.goto("/runs/?tag=so far")
    expect(page.locator("tbody tr")).to_have_count(1)


def test_emptying_the_bin_spares_what_a_colleague_has_just_put_there(page, server):
    seen, unseen = (server.api("POST", "sequences/", json={"name": n, "dataset": "A"}).json()["id"] for n in "xy")
    server.api("DELETE", f"sequences/{seen}/")
    page.goto("/bin/")
    server.api("DELETE", f"sequences/{unseen}/")
    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    page.get_by_role("button", name="Empty the bin").click()
    expect(page.locator("td.lead")).to_have_text(["y"])
    assert questions == ["Remove 1 sequence for good? This cannot be undone.\n\nx"]


def test_a_role_changes_only_on_purpose_and_double_clicks_make_one(page, server, walk):
    def roles():
        return [member["role"] for member in server.api("GET", "members/").json()["results"]]

    newcomer = page.context.browser.new_page()
    newcomer.goto(server.api("POST", "invitations/").json()["link"])
    for field, text in {"username": "colleague", "password1": "a long phrase", "password2": "a long phrase"}.items():
        newcomer.fill(f"[name={field}]", text)
    newcomer.get_by_role("button", name="Create account").dblclick(delay=30)
    newcomer.get_by_role("heading", name="Sequences").wait_for()
    newcomer.close()

    page.goto("/team/")
    page.get_by_label("Role of colleague").press("ArrowDown")
    page.get_by_label("Another team's name").fill("Second")
    page.get_by_role("button", name="Create").dblclick(delay=80)
    page.get_by_text("It is made").wait_for()
    expect(page.get_by_text("Switch to Second")).to_have_count(1)
    assert roles() == ["owner", "editor"]
    with page.expect_event("dialog") as asked:
        page.get_by_role("button", name="Change").last.evaluate("button => setTimeout(() => button.click())")
    assert asked.value.message == "Change the role of colleague from editor to owner?"
    asked.value.accept()
    wait_until(lambda: roles() == ["owner", "owner"])

    sequence = submit(server, walk, "--frames", ":2", "--dataset", "Twice")["sequence"]
    page.goto(f"/sequences/{sequence}/?frames=:2")
    page.get_by_role("button", name="Start run").dblclick(delay=30)
    page.wait_for_url("/runs/*/*")
    assert server.api("GET", f"runs/?sequence={sequence}").json()["count"] == 2


def test_a_token_is_shown_once_and_the_api_docs_load_locally(page, server):
    page.goto("/account/")
    page.get_by_label("Token name").fill("script")
    page.get_by_role("button", name="Make a token").click()
    server.token = page.get_by_label("To copy").input_value()
    assert server.api("GET", "account/").json()[0]["role"] == "owner"
    hosts = set()
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]) if request.url[:4] == "http" else None)
    page.goto("/api/docs/")
    page.get_by_text("datasets", exact=True).click()
    page.locator("#operations-datasets-datasets_create").click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("/api/v1/datasets/") as tried:
        page.get_by_role("button", name="Execute").click()
    assert tried.value.status == 201
    assert hosts == {server.url.split("/")[2]}
