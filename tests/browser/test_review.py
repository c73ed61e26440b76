import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from helpers import made_up_track
from pages import assert_main_fits, counter_at, drag, import_motion, on_canvas, pixels_of, run_file, seek, submit
from posefold.body.skeleton import HEAD, JOINTS, LANDMARKS, LEFT_ELBOW, LEFT_KNEE, LEFT_WRIST
from posefold.data.motion import Motion
from posefold.demo.scene import demo_cameras
from posefold.export.proxy import proxy_cameras
from posefold.formats.motion.files import read_motion
from posefold.formats.sequence import open_sequence
from servers import wait_until

LOST, ARM = slice(20, 56), [LEFT_ELBOW, LEFT_WRIST]
LEFT, RIGHT, MARK, THEIRS, REFERENCE, SECOND_RUN = "#38b6ff", "#ff9f1c", "#ff4fd8", "#ffe45e", "#9be564", "#c08bff"
SKIN = "#8a90a4"
MIDDLE_OF_PICTURE = """(canvas, [x, y]) => {
    const point = canvas.getContext("2d").getTransform().transformPoint({ x, y });
    return [point.x, point.y];
}"""


@pytest.fixture(scope="module")
def run_url(context, server, walk):
    return submit(server, walk, "--method", "hms", "--start-pose", walk / "truth.trc")["page"]


@pytest.fixture
def lost_arm(context, server, walk, truth, tmp_path, request):
    """A run of a sequence of its own, with the left arm held out in front for a while."""
    joints = truth.joints.copy()
    joints[LOST, LEFT_ELBOW] += (150, 100, 150)
    joints[LOST, LEFT_WRIST] += (300, 200, 380)
    run = submit(server, walk, "--frames", ":2", "--dataset", request.node.name[:90])
    return import_motion(server, run["sequence"], Motion(joints, 60), tmp_path)


def open_run(page, url, frame=0, *, follow=False):
    page.goto(f"{url}{'&' if '?' in url else '?'}frame={frame}{'' if follow else '&follow=0'}")
    counter_at(page, frame)


def annotations(server, run):
    return server.api("GET", f"sequences/{run['sequence']}/annotations/file/").json()["annotations"]


def add_mark(server, run, key, kind, data, base=0):
    edit = {"key": key, "kind": kind, "data": data, "base": base}
    return server.api("POST", f"sequences/{run['sequence']}/annotations/", json=edit).raise_for_status().json()["id"]


def comment(page, text):
    page.keyboard.press("c")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def pink_pixels(page, view):
    return (
        page.locator("#views canvas")
        .nth(view)
        .evaluate(
            """canvas => {
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            return data.filter((red, at) => at % 4 === 0 && Math.min(red, data[at + 2]) > data[at + 1] + 40).length;
        }"""
        )
    )


def test_pinning_a_lost_arm_in_two_views_mends_the_stretch_in_a_child(page, server, lost_arm, walk, truth, tmp_path):
    def joints_of(url):
        (tmp_path / "joints.trc").write_bytes(run_file(page, url, "joints.trc").body())
        return read_motion(tmp_path / "joints.trc").joints

    parent, cameras = joints_of(lost_arm["page"]), proxy_cameras(open_sequence(walk))
    open_run(page, lost_arm["page"])
    page.keyboard.press("n")
    counter_at(page, LOST.start)
    seek(page, 40)
    for joint in ARM[::-1]:
        wrong, right = (
            [on_canvas(page, n, cameras[n], pose[40, joint]) for n in (0, 1)] for pose in (parent, truth.joints)
        )
        before = pink_pixels(page, 1)
        drag(page, wrong[0], right[0])
        expect(page.locator("#hint")).to_contain_text(f"Now click the {JOINTS[joint].replace('_', ' ')} on the line")
        assert pink_pixels(page, 1) > before + 100
        page.mouse.click(*right[1])
        expect(page.locator("#hint")).to_contain_text("is fixed in 3D")

    # The skeleton stays the run's own, and the pins are marks beside it.
    view = page.locator("#views canvas").nth(1)
    drawn, pinned = (on_canvas(page, 1, cameras[1], pose[40, LEFT_WRIST]) for pose in (parent, truth.joints))
    assert np.linalg.norm(drawn - pinned) > 15
    assert np.linalg.norm(pixels_of(view, LEFT) - drawn, axis=1).min() < 4
    assert np.linalg.norm(pixels_of(view, MARK, 60) - (drawn + pinned) / 2, axis=1).min() < 3
    assert len(pixels_of(page.locator("#scene canvas"), MARK)) > 30

    # The page does not leave from under someone who is typing, and what they typed goes with them.
    held = []
    page.route("**/retrack/", lambda route: held.append(route))
    with page.expect_request("**/retrack/"):
        page.get_by_role("button", name="Re-track").click()
    page.keyboard.press("c")
    page.keyboard.type("is this bett")
    held[0].continue_()
    page.get_by_text("The re-track is done").wait_for(timeout=120_000)
    page.keyboard.type("er?")
    page.get_by_role("button", name="Open it now").click()
    page.get_by_text("Re-tracked in frames").wait_for(state="attached")
    counter_at(page, 40)
    expect(page.get_by_label("Comment on this frame")).to_have_value("is this better?")
    child = joints_of(page.url)
    errors = [np.linalg.norm(poses - truth.joints, axis=2)[LOST, ARM].mean() for poses in (parent, child)]
    assert errors[1] < 0.2 * errors[0]
    assert np.array_equal(child[:3], parent[:3])
    assert np.array_equal(joints_of(lost_arm["page"]), parent)
    expect(page.locator("#shown-runs li")).to_have_count(2)
    (pin,) = (each["data"] for each in annotations(server, lost_arm) if each["key"] == "pin:40:left_wrist:cam2")
    assert pin["points"][0] == pytest.approx(
        open_sequence(walk).cameras[1].project(truth.joints[40, LEFT_WRIST]), abs=2
    )


@pytest.mark.parametrize(("point", "unknown"), [("left_toe", LANDMARKS[4:]), ("nose", ())])
def test_a_landmark_is_pinned_as_a_joint_is(page, server, walk, truth, tmp_path, point, unknown):
    motion, cameras = made_up_track(truth, unknown).motion, proxy_cameras(open_sequence(walk))
    sequence = submit(server, walk, "--frames", ":2", "--dataset", point)["sequence"]
    run = import_motion(server, sequence, motion, tmp_path)
    open_run(page, run["page"], 40)
    drawn, right = motion.points[point][40], motion.points[point][40] + (0, 0, 150)
    drag(page, on_canvas(page, 0, cameras[0], drawn), on_canvas(page, 0, cameras[0], right))
    expect(page.locator("#hint")).to_contain_text(f"Now click the {point.replace('_', ' ')} on the line")
    page.mouse.click(*on_canvas(page, 1, cameras[1], right))
    expect(page.locator("#hint")).to_contain_text("is fixed in 3D")
    expect(page.locator("#save-state")).to_have_text("All saved")
    pins = {each["key"]: each["data"]["points"][0] for each in annotations(server, run)}
    assert pins == {
        f"pin:40:{point}:{camera.name}": pytest.approx(camera.project(right), abs=2)
        for camera in open_sequence(walk).cameras[:2]
    }


def test_edits_survive_a_dead_server_and_a_closed_tab_and_can_be_undone(page, server, lost_arm):
    open_run(page, lost_arm["page"], 7)
    page.route("**/annotations/?*pixels=proxy", lambda route: route.abort())
    comment(page, "<b>look</b> here")
    expect(page.locator("#save-state")).to_contain_text("1 not saved")
    with page.expect_event("dialog") as warning:
        page.evaluate("setTimeout(() => location.reload())")
    assert warning.value.type == "beforeunload"
    warning.value.accept()
    page.unroute_all()
    expect(page.locator("#save-state")).to_have_text("All saved")
    assert [each["data"]["text"] for each in annotations(server, lost_arm)] == ["<b>look</b> here"]
    page.get_by_role("tab", name="Comments (1)").click()
    page.get_by_role("button", name="Resolve").click()
    for key, listed in (("Control+z", "Resolve"), ("Control+z", ""), ("Control+Shift+z", "<b>look</b> here")):
        expect(page.locator("#save-state")).to_have_text("All saved")
        page.keyboard.press(key)
        expect(page.locator("#comments")).to_have_text(re.compile(re.escape(listed) if listed else "^$"))
    page.get_by_role("tab", name="History").click()
    expect(page.locator("#history li")).to_have_count(5)
    expect(page.locator("#history li").first).to_contain_text("tester")

    page.get_by_role("tab", name="Comments").click()
    page.get_by_role("button", name="Resolve").click()
    page.get_by_role("button", name="Undo").click()
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Pause")
    expect(page.locator("#comments")).to_contain_text("Resolve")

    # C, while it plays, stops on a frame. The comment stays there through a seek and a reload.
    page.keyboard.press("c")
    page.keyboard.type("a slip")
    frame = int(page.get_by_label("On frame").input_value())
    counter_at(page, frame)
    expect(page.locator("#play")).to_have_text("Play")
    seek(page, (frame + 30) % 72)
    page.wait_for_url(re.compile(f"frame={(frame + 30) % 72}&.*tab=comments"))
    page.reload()
    counter_at(page, (frame + 30) % 72)
    page.get_by_label("Comment on this frame").press("Enter")
    expect(page.locator("#save-state")).to_have_text("All saved")
    slip = annotations(server, lost_arm)[-1]
    assert (slip["data"]["frame"], slip["data"]["text"]) == (frame, "a slip")

    # An edit builds on the comment as it was when the edit began.
    page.locator("#comments li", has_text="a slip").get_by_role("button", name="Edit").click()
    page.get_by_label("The comment's text").fill("a stumble")
    latest = server.api("GET", f"sequences/{lost_arm['sequence']}/annotations/").json()[-1]["id"]
    add_mark(server, lost_arm, slip["key"], "comment", slip["data"] | {"text": "a trip"}, latest)
    expect(page.locator("#comments")).to_contain_text("a trip")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#conflict")).to_contain_text(re.compile("Yours: Comment: a stumble.*Comment: a trip"))
    page.get_by_role("button", name="Keep mine").click()
    expect(page.locator("#save-state")).to_have_text("All saved")
    assert annotations(server, lost_arm)[-1]["data"] == slip["data"] | {"text": "a stumble"}

    # A button that the keyboard has reached still takes Space.
    page.get_by_role("button", name="Next frame").focus()
    for key in ("Tab", "Tab", "Space"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Loop")).to_have_attribute("aria-pressed", "false")


def test_two_peoples_edits_of_one_pin_meet(page, server, lost_arm, walk, truth):
    def stored_at():
        return annotations(server, lost_arm)[0]["data"]["points"][0]

    open_run(page, lost_arm["page"], 3)
    camera, proxy = open_sequence(walk).cameras[0], proxy_cameras(open_sequence(walk))[0]
    their_place = truth.joints[3, HEAD] - (0, 0, 600)
    head, theirs_on_page = (on_canvas(page, 0, proxy, place) for place in (truth.joints[3, HEAD], their_place))
    theirs = {"frame": 3, "camera": "cam1", "joint": "head", "points": [camera.project(their_place).tolist()]}
    page.mouse.move(*head)
    page.mouse.down()
    page.mouse.move(*(head + 20), steps=2)
    with page.expect_response(lambda response: "since=" in response.url and response.json()):  # in mid-drag
        add_mark(server, lost_arm, "pin:3:head:cam1", "pin", theirs)
    held, saving = [], "**/annotations/?*pixels=proxy"
    page.route(saving, lambda route: held.append(route), times=1)
    with page.expect_request(saving):
        page.mouse.up()
    seek(page, 50)
    held[0].continue_()
    expect(page.locator("#conflict")).to_contain_text("has just changed this too")
    counter_at(page, 3)
    for colour, place in ((MARK, head + 20), (THEIRS, theirs_on_page)):
        assert np.linalg.norm(pixels_of(page.locator("#views canvas").first, colour, 50) - place, axis=1).min() < 8
    assert stored_at() == theirs["points"][0]
    page.get_by_role("button", name="Keep mine").click()
    expect(page.locator("#save-state")).to_have_text("All saved")
    mine = stored_at()
    assert mine[0] > theirs["points"][0][0] + 20

    # One's own edit, saved in the middle of the next drag, is no conflict.
    page.route(saving, lambda route: held.append(route), times=1)
    with page.expect_request(saving):
        drag(page, head + 20, head + 30)
    page.mouse.down()
    page.mouse.move(*(head + 40), steps=2)
    held[1].continue_()
    expect(page.locator("#save-state")).to_have_text("All saved")
    with page.expect_response(saving) as saved:
        page.mouse.up()
    assert saved.value.status == 200
    assert stored_at()[0] > mine[0] + 20


def test_ranges_are_labelled_trained_from_and_exported(page, server, lost_arm, tmp_path):
    open_run(page, lost_arm["page"], 20)
    page.keyboard.press("i")
    seek(page, 55)
    for key in "oa":
        page.keyboard.press(key)
    page.keyboard.type("reech\n")
    page.get_by_role("button", name="Swap").click()
    page.keyboard.press("x")
    drag(page, (60, 130), (120, 190))
    expect(page.locator("#annotations li")).to_have_count(3)
    expect(page.locator("#save-state")).to_have_text("All saved")
    page.get_by_label("Kind").select_option("one-off")
    for last, outcome in ((22, "reach was not trained. .* Supply at least one whole"), (55, "reach is trained")):
        page.get_by_role("button", name="Edit").click()
        page.get_by_label("The label's action").fill("reach")
        page.get_by_label("Its last frame").fill(str(last))
        page.get_by_role("button", name="Save", exact=True).click()
        page.get_by_role("button", name="Train").click()
        expect(page.locator("#training")).to_contain_text(re.compile(outcome), timeout=120_000)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export the marks").click()
    assert {each["kind"] for each in json.loads(download.value.path().read_text())["annotations"]} == {
        "label",
        "swap",
        "ignore",
    }
    page.get_by_role("button", name="Remove").first.click()
    expect(page.locator("#save-state")).to_have_text("All saved")
    page.get_by_label("Import").set_input_files(download.value.path())
    expect(page.locator("#annotations li")).to_have_count(3)

    # A long list is all there: its first rows at once, and the rest as they are scrolled to.
    many = [
        {"key": f"n{n}", "kind": "label", "data": {"first": 60, "last": 70, "action": f"take {n}"}} for n in range(900)
    ]
    (tmp_path / "many.json").write_text(json.dumps({"format_version": 1, "annotations": many}))
    page.get_by_label("Import").set_input_files(tmp_path / "many.json")
    expect(page.locator("#mark-count")).to_have_text("(903)")
    expect(page.locator("#annotations li")).to_have_count(400)
    for block, last in ((1, "take 796"), (2, "take 899")):
        page.locator("#annotations ul").nth(block).scroll_into_view_if_needed()
        expect(page.locator("#annotations")).to_contain_text(last)
    page.goto("/actions/")
    page.get_by_text("A one-off of").wait_for()


def test_a_link_shows_the_same_frame_layers_and_view(page, run_url):
    open_run(page, run_url, 10, follow=True)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#counter")).to_have_text(re.compile(r"Frame 11 · 0.18 s · walk · \d+ mm"))
    page.get_by_text("Layers").click()
    for box in page.locator("#layers input").all():
        box.check()
    page.get_by_role("tab", name="Manifolds").click()
    page.get_by_role("button", name="Maximise cam2").click()
    page.wait_for_url(re.compile("view=cam2"))
    pictures = []
    for _ in range(2):
        counter_at(page, 11)
        expect(page.locator("#building")).to_have_js_property("hidden", True, timeout=120_000)
        expect(page.locator("#views canvas:visible")).to_have_count(1)
        pictures.append(page.locator("#views canvas:visible").evaluate("canvas => canvas.toDataURL()"))
        page.reload()
    assert pictures[0] == pictures[1]
    expect(page.locator("#manifold-action")).to_have_text("The pose on walk")
    expect(page.locator(".manifolds canvas")).to_have_count(15)
    page.keyboard.press("?")
    expect(page.locator("#help")).to_contain_text("Next doubtful stretch")


def test_a_viewer_plots_a_joint_for_each_run_and_the_reference(context, server, run_url, walk, truth, tmp_path):
    run = server.api("GET", run_url.lstrip("/")).json()
    bent = truth.joints.copy()
    bent[:, LEFT_KNEE, 2] += 100
    bent[:, HEAD] = np.nan
    other = import_motion(server, run["sequence"], Motion(bent, 60), tmp_path)
    link = server.command("adduser", "guest", "--team", "My team", "--role", "viewer").stdout.split()[-1]
    page = context.browser.new_page(base_url=server.url, viewport={"width": 1280, "height": 720})
    page.set_default_timeout(90_000)
    page.goto(f"{server.url}/password/{link.split('/password/')[1]}")
    for field in page.locator("[type=password]").all():
        field.fill("another long phrase")
    page.get_by_role("button", name="Set password").click()
    page.wait_for_url("/")
    open_run(page, f"{run_url}?with={other['id']}", 10)
    expect(page.get_by_role("button", name="Re-track")).to_have_count(0)

    page.mouse.click(*on_canvas(page, 1, proxy_cameras(open_sequence(walk))[1], truth.joints[10, LEFT_KNEE]))
    page.wait_for_url(re.compile("joint=left_knee&curve=left_knee_flexion_deg"))
    page.get_by_label("What to plot").select_option("z, mm")
    page.wait_for_url(re.compile("curve=left_knee_z_mm"))
    page.reload()
    counter_at(page, 10)
    plot = page.locator("#curve-plot")
    box = plot.bounding_box()
    x = 84 + (box["width"] - 84) * 40.5 / len(bent)  # after the labels
    plot.click(position={"x": x, "y": 30})
    counter_at(page, 40)
    true_mm = truth.joints[40, LEFT_KNEE, 2]
    readings = [re.compile(each) for each in (r"\d mm, confidence 0\.", f"{true_mm + 100:.0f} mm", f"{true_mm:.0f} mm")]
    expect(page.locator("#readings span")).to_contain_text(readings)
    top_of = {colour: pixels_of(plot, colour, 50)[:, 1].min() for colour in (SECOND_RUN, REFERENCE)}
    assert top_of[SECOND_RUN] < top_of[REFERENCE] - 10

    # Zooming in the plot zooms the timeline: a click at the left of its lanes no longer goes to the start.
    plot.hover(position={"x": box["width"] - 5, "y": 30})
    page.mouse.wheel(0, -2000)
    page.evaluate("new Promise(requestAnimationFrame)")
    page.locator("#lanes").click(position={"x": 90, "y": 20})
    expect(page.locator("#counter")).to_contain_text(re.compile("Frame 3[12] "))

    # Without a head, the import has no surface of its own, and gets an average body.
    open_run(page, other["page"], follow=True)
    wait_until(lambda: len(pixels_of(page.locator("#scene canvas"), SKIN, 25)) > 1500)
    page.close()


def test_the_views_frame_the_person_and_the_page_fits_every_width(page, run_url):
    def extent(canvas):
        """Of the limbs, as shares of the canvas: left and top, then right and bottom."""
        box, limbs = canvas.bounding_box(), np.vstack([pixels_of(canvas, colour) for colour in (LEFT, RIGHT)])
        return (np.array([limbs.min(axis=0), limbs.max(axis=0)]) - (box["x"], box["y"])) / (box["width"], box["height"])

    open_run(page, f"{run_url}?joint=left_knee&in=5&out=70", 71, follow=True)
    camera, scene = page.locator("#views canvas").nth(1), page.locator("#scene canvas")
    followed = extent(camera)
    page.keyboard.press("f")
    assert np.ptp(followed[:, 1]) > max(1.3 * np.ptp(extent(camera)[:, 1]), 0.45)
    page.keyboard.press("f")
    assert len(pixels_of(scene, SKIN, 25)) > 1500

    # The picture glides: from frame to frame, its movement changes by less than a pixel.
    places = []
    for frame in range(30, 38):
        seek(page, frame)
        places.append(camera.evaluate(MIDDLE_OF_PICTURE, [size / 2 for size in demo_cameras()[1].size]))
    assert np.ptp(places, axis=0).max() > 1
    assert np.abs(np.diff(places, 2, axis=0)).max() < 1

    for width in (390, 768, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        for tab in page.get_by_role("tab").all():
            tab.dispatch_event("click")
            assert_main_fits(page)
        for canvas in (camera, scene):
            canvas.scroll_into_view_if_needed()
            shares = extent(canvas)
            assert shares.min() > 0.02
            assert shares.max() < 0.98
            assert np.ptp(shares, axis=0).max() > 0.3


def test_it_plays_between_its_in_and_out_points(page, run_url):
    open_run(page, f"{run_url}?in=30&out=40")
    page.get_by_role("button", name="Loop").click()
    page.get_by_role("button", name="Play").click()
    counter_at(page, 40)
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    expect(page.locator("#scene canvas")).to_be_visible()
    page.get_by_role("link", name="Run on this range").click()
    expect(page.get_by_label("Frames", exact=True)).to_have_value("30:41")


def test_an_action_is_trained_and_recognised_over_a_range(page, run_url, walk):
    page.goto("/actions/")
    page.get_by_label("Name").fill("stroll")
    page.get_by_label("Motion files").set_input_files(walk / "truth.trc")
    page.get_by_role("button", name="Train").click()
    page.get_by_text("A cycle of").wait_for()
    page.goto(run_url)
    page.get_by_role("link", name="walk", exact=True).click()
    page.get_by_label("Method", exact=True).select_option("hms-ma")
    page.get_by_role("checkbox", name="walk", exact=True).uncheck()
    page.get_by_role("checkbox", name="stroll").check()
    page.get_by_text("Cameras, frames and seed").click()
    page.get_by_label("Frames", exact=True).fill("30:50")
    page.get_by_label("The reference's first frame").check()
    page.get_by_role("button", name="Start run").click()
    page.locator("#counter", has_text="Frame 30 · 0.50 s · stroll").wait_for()
