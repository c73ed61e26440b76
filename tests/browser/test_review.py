import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from helpers import made_up_track
from pages import counter_at, drag, import_motion, on_canvas, run_file, seek, submit
from posefold.body.skeleton import JOINTS, LANDMARKS, LEFT_ELBOW, LEFT_WRIST
from posefold.data.motion import Motion
from posefold.export.proxy import proxy_cameras
from posefold.formats.motion.files import read_motion
from posefold.formats.sequence import open_sequence

LOST, ARM = slice(20, 56), [LEFT_ELBOW, LEFT_WRIST]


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


def open_run(page, url, frame=0):
    page.goto(f"{url}{'&' if '?' in url else '?'}frame={frame}")
    counter_at(page, frame)


def annotations(server, run):
    return server.api("GET", f"sequences/{run['sequence']}/annotations/file/").json()["annotations"]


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
    page.get_by_role("button", name="Re-track").click()
    page.get_by_text("Re-tracked in frames").wait_for(timeout=120_000)
    counter_at(page, 40)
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
    page.route("**/annotations/?pixels=proxy", lambda route: route.abort())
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


def test_two_peoples_edits_of_one_pin_meet(page, server, lost_arm, walk, truth):
    open_run(page, lost_arm["page"], 3)
    page.route("**/annotations/*since=*", lambda route: route.fulfill(json=[]))
    theirs = {"frame": 3, "camera": "cam1", "joint": "head", "points": [[1.0, 2.0]]}
    server.api(
        "POST",
        f"sequences/{lost_arm['sequence']}/annotations/",
        json={"key": "pin:3:head:cam1", "kind": "pin", "data": theirs},
    )
    head = on_canvas(page, 0, proxy_cameras(open_sequence(walk))[0], truth.joints[3, JOINTS.index("head")])
    drag(page, head, head + 20)
    expect(page.locator("#conflict")).to_contain_text("has just changed this too")
    assert annotations(server, lost_arm)[0]["data"] == theirs
    page.get_by_role("button", name="Keep mine").click()
    expect(page.locator("#save-state")).to_have_text("All saved")
    assert annotations(server, lost_arm)[0]["data"]["points"][0][0] > 100


def test_ranges_are_labelled_trained_from_and_exported(page, server, lost_arm, tmp_path):
    open_run(page, lost_arm["page"], 20)
    page.keyboard.press("i")
    seek(page, 55)
    for key in "oa":
        page.keyboard.press(key)
    page.keyboard.type("reach\n")
    page.get_by_role("button", name="Swap").click()
    page.keyboard.press("x")
    drag(page, (60, 130), (120, 190))
    expect(page.locator("#annotations li")).to_have_count(3)
    expect(page.locator("#save-state")).to_have_text("All saved")
    page.get_by_label("Kind").select_option("one-off")
    page.get_by_role("button", name="Train").click()
    page.get_by_text("It is being trained").wait_for()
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
    page.goto("/actions/")
    page.get_by_text("A one-off of").wait_for()


def test_a_link_shows_the_same_frame_layers_and_view(page, run_url):
    open_run(page, run_url, 10)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#counter")).to_have_text(re.compile(r"Frame 11 · 0.18 s · walk · \d+ mm"))
    page.get_by_text("Layers").click()
    for box in page.locator("#layers input").all():
        box.check()
    page.get_by_role("tab", name="Manifolds").click()
    page.get_by_role("button", name="Maximise cam2").click()
    page.keyboard.press("f")
    page.wait_for_url(re.compile("follow=1"))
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
