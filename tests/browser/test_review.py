import base64
import re

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from pages import run_file, upload
from posefold.body.skeleton import HEAD, LEFT_ANKLE, LEFT_WRIST, RIGHT_ANKLE, THORAX
from posefold.export.proxy import proxy_cameras
from posefold.formats.motion_files import read_motion
from posefold.formats.sequence import open_sequence

LEFT_BGR, RIGHT_BGR = (255, 182, 56), (28, 159, 255)


@pytest.fixture(scope="module")
def run_url(context, walk):
    page = context.new_page()
    page.goto("/")
    page.get_by_role("link", name="Upload a sequence").click()
    upload(page, walk)
    page.get_by_label("Method", exact=True).select_option("hms")
    page.get_by_label("A start-pose file").check()
    page.get_by_label("Start-pose file", exact=True).set_input_files(walk / "truth.trc")
    page.get_by_role("button", name="Start run").click()
    page.locator("#counter", has_text="Frame 0").wait_for()
    return page.url


def show(page, frame):
    page.locator("#counter", has_text="Frame").wait_for()
    page.locator("#scrub").fill(str(frame))
    expect(page.locator("#counter")).to_contain_text(f"Frame {frame} ")
    urls = page.eval_on_selector_all("#views canvas", "canvases => canvases.map(canvas => canvas.toDataURL())")
    return [
        cv2.imdecode(np.frombuffer(base64.b64decode(url.split(",")[1]), np.uint8), cv2.IMREAD_COLOR) for url in urls
    ]


@pytest.mark.parametrize("web_codecs", [True, False])
def test_joints_are_drawn_where_the_cameras_project_them(page, run_url, walk, tmp_path, web_codecs):
    if not web_codecs:
        page.add_init_script("delete window.VideoDecoder")
    page.goto(run_url)
    (tmp_path / "joints.trc").write_bytes(run_file(page, run_url, "joints.trc").body())
    joints = read_motion(tmp_path / "joints.trc").joints
    for frame in (60, 7, 8):
        for picture, camera in zip(show(page, frame), proxy_cameras(open_sequence(walk)), strict=True):
            pixels = camera.project(joints[frame])
            at = np.rint(pixels).astype(int)
            for joint in (LEFT_WRIST, LEFT_ANKLE, RIGHT_ANKLE):
                assert tuple(picture[at[joint, 1], at[joint, 0]]) in (LEFT_BGR, RIGHT_BGR)
            # Nothing is drawn above the head's dot, so the middle of its top half gives its place to within a pixel.
            x, y = at[HEAD]
            rows, columns = np.nonzero(picture[y - 8 : y, x - 8 : x + 9].min(axis=2) > 245)
            assert abs(x - 8 + columns.mean() - pixels[HEAD, 0]) < 1
            assert abs(y - 8 + rows.min() - (pixels[HEAD, 1] - 3.3)) < 1.5
            # The picture under the skeleton is of the same frame: the orange shirt lies beside the spine.
            x, y = np.rint((pixels[0] + 2 * pixels[THORAX]) / 3).astype(int)
            beside = picture[y - 4 : y + 5, x - 9 : x + 10].astype(int)
            assert ((beside[..., 2] > 2.5 * beside[..., 0]) & (beside[..., 2] < 240)).mean() > 0.15


def test_it_plays_steps_and_plots(page, run_url):
    page.goto(run_url)
    show(page, 10)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#counter")).to_have_text(re.compile(r"Frame 11 · 0.18 s · walk · \d+ mm"))
    page.locator("#errors .u-over").click()
    expect(page.locator("#counter")).to_have_text(re.compile("Frame 3[56] "))
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#counter")).not_to_have_text(re.compile("Frame 3[56] "))
    expect(page.locator("#scene canvas")).to_be_visible()
    expect(page.locator("#problem")).to_be_hidden()


def test_an_action_is_trained_and_recognised_over_a_range(page, run_url, walk):
    page.goto("/actions/")
    page.get_by_label("Name").fill("stroll")
    page.get_by_label("Motion files").set_input_files(walk / "truth.trc")
    page.get_by_role("button", name="Train").click()
    page.get_by_text("A cycle of").wait_for()
    page.goto(run_url)
    page.get_by_role("link", name="walk", exact=True).click()
    page.get_by_label("Method", exact=True).select_option("hms-ma")
    page.get_by_role("checkbox", name="walk").uncheck()
    page.get_by_role("checkbox", name="stroll").check()
    page.get_by_text("Cameras, frames and seed").click()
    page.get_by_label("Frames", exact=True).fill("30:50")
    page.get_by_label("The reference's first frame").check()
    page.get_by_role("button", name="Start run").click()
    page.locator("#counter", has_text="Frame 30 · 0.50 s · stroll").wait_for()
